"""Starts a stdio server on this machine, scans it, and leaves nothing of it running."""

import asyncio
import marshal
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tollscan.discovery.errors import DiscoveryError
from tollscan.discovery.stdio import discover_channel
from tollscan.model.surface import Surface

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
_READ_BYTES = 256 * 1024
_EXIT_STATUS_WAIT_SECONDS = 0.5


async def discover_command(argv: Sequence[str], env: Mapping[str, str], *, timeout: float) -> Surface:
    """`env` is added to the few variables that the server inherits."""
    environment = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)} | dict(env)
    executable = _find_executable(argv, environment)
    server = _Server()
    try:
        await server.start(executable, argv, environment)
        return await discover_channel(server, timeout=timeout)
    except DiscoveryError as error:
        if error.reason == "ServerExited":
            error = _explain_exit(error, await server.outcome(), argv[0])
        raise DiscoveryError(error.reason, error.message, server.stderr()) from None
    finally:
        await server.end()


def _find_executable(argv: Sequence[str], env: Mapping[str, str]) -> str:
    if not argv or not argv[0]:
        raise DiscoveryError("InvalidCommand", "The command is empty. Name the program that starts the server.")
    if not all(map(_can_be_passed, (*argv, *env, *env.values()))) or any(not name or "=" in name for name in env):
        raise DiscoveryError(
            "InvalidCommand",
            "The command or environment has a NUL or invalid text, or a variable's name is empty or has '='. Fix it.",
        )
    if found := shutil.which(argv[0], path=env.get("PATH")):
        return found
    if os.sep in argv[0] and os.access(argv[0], os.F_OK):
        raise _not_executable(argv[0], "it is not an executable file")
    raise DiscoveryError("CommandNotFound", f"The command {argv[0]} was not found. Install it, or give its full path.")


def _can_be_passed(text: str) -> bool:
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeEncodeError:
        return False


def _not_executable(command: str, cause: str) -> DiscoveryError:
    return DiscoveryError(
        "CommandNotExecutable",
        f"The command {command} could not be started: {cause}. "
        "Check its permissions and its #! line, or put its interpreter before it.",
    )


def _explain_exit(error: DiscoveryError, outcome: bytes, command: str) -> DiscoveryError:
    match outcome.split():
        case [b"errno", number]:
            return _not_executable(command, os.strerror(int(number)))
        case [b"exit", status] if int(status) < 0:
            how = f"It was ended by signal {-int(status)} ({signal.strsignal(-int(status))})."
        case [b"exit", status]:
            how = f"Its exit status was {int(status)}."
        case _:
            how = "It closed its stdout."
    return DiscoveryError(error.reason, f"{error.message} {how}")


class _Server:
    """A ByteChannel to a server that runs under supervisor.py."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._control, theirs = socket.socketpair()
        self._control.setblocking(False)
        with theirs:
            self._supervisor = subprocess.Popen(
                [sys.executable, "-I", "-S", Path(__file__).with_name("supervisor.py"), str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        assert self._supervisor.stdin and self._supervisor.stdout and self._supervisor.stderr
        self._pipes = (self._supervisor.stdin, self._supervisor.stdout, self._supervisor.stderr)
        self._stdin, self._stdout, self._stderr = (pipe.fileno() for pipe in self._pipes)
        for pipe in self._pipes:
            os.set_blocking(pipe.fileno(), False)
        self._unsent = bytearray()
        self._stderr_tail = bytearray()
        self._loop.add_reader(self._stderr, self._read_stderr)

    async def start(self, executable: str, argv: Sequence[str], env: dict[str, str]) -> None:
        await self._loop.sock_sendall(self._control, marshal.dumps((executable, list(argv), env)))

    async def read(self) -> bytes:
        while True:
            with suppress(BlockingIOError):
                return os.read(self._stdout, _READ_BYTES)
            readable = asyncio.Event()
            self._loop.add_reader(self._stdout, readable.set)
            try:
                await readable.wait()
            finally:
                self._loop.remove_reader(self._stdout)

    async def write(self, data: bytes) -> None:
        """Never waits: a server that is blocked writing to us would never read."""
        self._unsent += data
        self._flush()

    async def outcome(self) -> bytes:
        with suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(_EXIT_STATUS_WAIT_SECONDS):
                return await self._loop.sock_recv(self._control, 64)
        return b""

    def stderr(self) -> str:
        """Whole lines only: a secret that is cut in two can no longer be redacted."""
        self._read_stderr()
        tail = self._stderr_tail
        if len(tail) > MAX_STDERR_BYTES:
            tail = tail.partition(b"\n")[2]
        return tail.decode(errors="replace")

    async def end(self) -> None:
        self._loop.remove_reader(self._stderr)
        self._loop.remove_writer(self._stdin)
        for pipe in self._pipes:
            pipe.close()
        self._control.close()
        await asyncio.to_thread(self._supervisor.wait)

    def _flush(self) -> None:
        try:
            del self._unsent[: os.write(self._stdin, self._unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent.clear()
        if self._unsent:
            self._loop.add_writer(self._stdin, self._flush)
        else:
            self._loop.remove_writer(self._stdin)

    def _read_stderr(self) -> None:
        with suppress(BlockingIOError):
            chunk = os.read(self._stderr, _READ_BYTES)
            if not chunk:
                self._loop.remove_reader(self._stderr)
            self._stderr_tail += chunk
            # One byte more than is kept shows whether the first line is whole.
            del self._stderr_tail[: -MAX_STDERR_BYTES - 1]
