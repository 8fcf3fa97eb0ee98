"""Start a stdio server on this machine, and end its process group afterwards."""

import os
import re
import shutil
import signal
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen

import anyio
from anyio.abc import Process
from mcp.os.posix.utilities import terminate_posix_process_tree

from tollscan.model.redaction import Redactor
from tollscan.transport.credentials import url_credentials
from tollscan.transport.errors import TransportError
from tollscan.transport.messages import MessageReader
from tollscan.transport.stdio import open_stdio
from tollscan.transport.streams import Streams, in_background

MAX_STDERR_BYTES = 64 * 1024

# What launchers need to find their runtime, cache, registry, proxy and CAs. Tokens and passwords are left out.
_INHERITED = re.compile(
    r"""PATH | HOME | USER | LOGNAME | SHELL | TERM | TMPDIR | TZ | LANG | LC_(ALL|CTYPE)
    | XDG_(CACHE_HOME|CONFIG_HOME|DATA_HOME|RUNTIME_DIR)
    | (HTTP|HTTPS|ALL|NO)_PROXY | SSL_CERT_(FILE|DIR) | (REQUESTS|CURL)_CA_BUNDLE | NODE_(EXTRA_CA_CERTS|USE_ENV_PROXY)
    | NPM_CONFIG_(REGISTRY|CACHE|PREFIX|CAFILE|USERCONFIG|GLOBALCONFIG|PROXY|HTTPS_PROXY|NOPROXY|OFFLINE|PREFER_OFFLINE)
    | PIP_(INDEX_URL|EXTRA_INDEX_URL|CERT|CONFIG_FILE|TRUSTED_HOST|CACHE_DIR)
    | UV_(INDEX|DEFAULT_INDEX|INDEX_URL|EXTRA_INDEX_URL|CACHE_DIR|TOOL_DIR|CONFIG_FILE|NATIVE_TLS|SYSTEM_CERTS|OFFLINE)
    | UV_PYTHON(_INSTALL_DIR|_DOWNLOADS|_PREFERENCE)?
    | PYENV_(ROOT|VERSION) | NVM_DIR | VOLTA_HOME | (ASDF|MISE)_DATA_DIR
    | DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH|TLS_VERIFY) | CONTAINER_HOST""",
    re.VERBOSE | re.IGNORECASE,
)
# Long enough for a container runtime's client to pass the signal on, short enough not to be noticed.
_GRACE_SECONDS = 0.2
_EXIT_STATUS_WAIT_SECONDS = 0.5
_WATCHDOG = f'read -r _; kill -s TERM -- "-$0" && sleep {_GRACE_SECONDS}; kill -s KILL -- "-$0"'


def inherited_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}


def inherited_credentials() -> list[str]:
    """The credentials in the URLs of proxies and registries that a server inherits. A proxy's may lack its scheme."""
    settings = inherited_environment().items()
    urls = [
        f"//{value}" if name.upper().endswith("PROXY") and "://" not in value else value for name, value in settings
    ]
    return url_credentials(" ".join(urls))


@asynccontextmanager
async def open_command(
    argv: Sequence[str], env: Mapping[str, str], reader: MessageReader, cwd: str | None = None
) -> AsyncIterator[Streams]:
    """`env` is added to the inherited variables. A TransportError that leaves the block gains the server's stderr."""
    process = await _start(argv, inherited_environment() | dict(env), cwd)
    server = _Server(process)
    async with AsyncExitStack() as cleanup:
        cleanup.push_async_callback(server.aclose)
        cleanup.enter_context(_watchdog(process.pid))
        await cleanup.enter_async_context(in_background(server.collect_stderr, server.end_group_on_exit))
        try:
            async with open_stdio(server, reader) as streams:
                yield streams
        except TransportError as error:
            if error.reason == "ServerExited":
                error = TransportError(error.reason, f"{error.message} {await server.describe_exit()}")
            error.stderr = Redactor(inherited_credentials()).text(server.stderr())
            raise error from None


@contextmanager
def _watchdog(group: int) -> Iterator[None]:
    """Keep a shell that ends the group when its stdin closes, which happens even if this process gets SIGKILL."""
    argv = ["/bin/sh", "-c", _WATCHDOG, str(group)]
    with Popen(argv, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True) as shell:
        try:
            yield
        finally:
            shell.kill()


async def _start(argv: Sequence[str], env: Mapping[str, str], cwd: str | None) -> Process:
    if not argv or not argv[0]:
        raise TransportError("InvalidCommand", "The command is empty. Name the program that starts the server.")
    try:
        return await anyio.open_process(argv, env=env, cwd=cwd, start_new_session=True)
    except ValueError:
        cause = "The command or environment has a NUL or invalid text, or a variable's name has '='."
        raise TransportError("InvalidCommand", f"{cause} Fix it.") from None
    except OSError as error:
        # The same error number means a missing interpreter if the command itself is there.
        if isinstance(error, FileNotFoundError) and not shutil.which(argv[0], path=env.get("PATH")):
            advice = "Install it, or give its full path."
            raise TransportError("CommandNotFound", f"The command {argv[0]} was not found. {advice}") from None
        raise TransportError(
            "CommandNotExecutable",
            f"The command {argv[0]} could not be started: {error.strerror}. "
            "Check its permissions and its #! line, or put its interpreter before it.",
        ) from None


class _Server:
    """A ByteChannel to a process that leads its own process group."""

    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._stdin, self._stdout, self._stderr = process.stdin, process.stdout, process.stderr
        self._stderr_tail = b""
        self._stderr_ended = anyio.Event()

    async def read(self) -> bytes:
        return await anext(self._stdout, b"")

    async def write(self, data: bytes) -> None:
        with suppress(OSError, anyio.BrokenResourceError, anyio.ClosedResourceError):
            await self._stdin.send(data)

    async def collect_stderr(self) -> None:
        async for chunk in self._stderr:
            # One byte more than is kept shows whether the first line is whole.
            self._stderr_tail = (self._stderr_tail + chunk)[-MAX_STDERR_BYTES - 1 :]
        self._stderr_ended.set()

    def stderr(self) -> str:
        """Whole lines only: a secret that is cut in two can no longer be redacted."""
        tail = self._stderr_tail
        return (tail.partition(b"\n")[2] if len(tail) > MAX_STDERR_BYTES else tail).decode(errors="replace")

    async def end_group_on_exit(self) -> None:
        """A child that the server leaves behind would hold stdout open, and hide the exit."""
        await self._process.wait()
        await self.end_group()

    async def end_group(self) -> None:
        await self._stdin.aclose()
        await terminate_posix_process_tree(self._process, _GRACE_SECONDS)

    async def aclose(self) -> None:
        with anyio.CancelScope(shield=True):
            async with self._process:
                await self.end_group()

    async def describe_exit(self) -> str:
        with anyio.move_on_after(_EXIT_STATUS_WAIT_SECONDS):
            await self._process.wait()
            await self._stderr_ended.wait()
        status = self._process.returncode
        if status is None:
            return "It closed its stdout."
        if status < 0:
            return f"It was ended by signal {-status} ({signal.strsignal(-status)})."
        return f"Its exit status was {status}."
