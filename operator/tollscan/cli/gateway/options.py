"""Parse the command line of `tollscan gateway`."""

import argparse
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from tollscan.cli.clients.wrapping import MARK, PLACEHOLDER
from tollscan.cli.errors import CliError
from tollscan.cli.inputs import read_text
from tollscan.cli.scan.options import Options, add_target_options, is_url, options_from
from tollscan.gateway.core import Settings
from tollscan.gateway.serve.access import Access, admit_anyone, admit_tokens, is_loopback
from tollscan.gateway.serve.sessions import SessionLimits
from tollscan.model.printable import printable

MIN_TOKEN_LENGTH = 16

_USAGE = """\
tollscan gateway [options] -- <package | command | URL> [args...]
       tollscan gateway [options] -c FILE
       tollscan gateway [options] --bundle FILE --key PEM_OR_FOLDER [-- <package | command | URL> [args...]]
       tollscan gateway install | uninstall [--yes] CLIENT_CONFIGURATION"""
_EPILOG = """\
examples:
  tollscan gateway -- npx -y @modelcontextprotocol/server-memory
  tollscan gateway -c tollgate.yaml -s memory
  tollscan gateway --listen 127.0.0.1:8080 --observe -- https://mcp.example.com/mcp

exit status: 0 stopped, 1 the scan was not accepted, 2 could not start"""


@dataclass(frozen=True)
class Listener:
    host: str
    port: int
    access: Access
    limits: SessionLimits


@dataclass(frozen=True)
class GatewayOptions:
    scan: Options
    """The target, if there is one, and how to scan it."""
    config: Path | None
    bundle: Path | None
    keys: tuple[Path, ...]
    server: str | None
    roots: tuple[str, ...]
    audit: Path | None
    settings: Settings
    listener: Listener | None


def parse(argv: list[str]) -> GatewayOptions:
    given = _parser().parse_args(argv)
    given.argv = given.argv[1:] if given.argv[:1] == ["--"] else given.argv
    if given.is_installed_line:
        _fill_placeholders(given)
    scan = options_from(given)
    if bool(scan.argv or given.bundle) == bool(given.config):
        raise CliError("give either a server after `--`, a policy with -c, or --bundle; see `tollscan gateway --help`")
    if bool(given.bundle) != bool(given.key):
        raise CliError("--bundle and --key go together: a bundle is believed only under a key that you trust")
    if given.config and (scan.env or scan.server_name):
        raise CliError("-e and -n are for a server on the command line. With -c, use its `env`, and pick it with -s")
    if given.server and not (given.config or given.bundle):
        raise CliError("-s names the server in the file of -c or --bundle")
    return GatewayOptions(
        scan=scan,
        config=given.config,
        bundle=given.bundle,
        keys=tuple(given.key),
        server=given.server,
        roots=tuple(str(Path(root).expanduser().absolute()) for root in given.root),
        audit=given.audit,
        settings=Settings(given.observe, given.call_timeout, asks_in_client=given.approval is None),
        listener=_listener(given),
    )


def _fill_placeholders(given: argparse.Namespace) -> None:
    """Read the URL and headers that `install` moved to the environment. Like Codex, skip a header that has no value."""
    if given.argv == ["{MCP_URL}"]:
        if not is_url(url := os.environ.get("MCP_URL", "")):
            raise CliError("MCP_URL must hold the server's URL. Set it in the entry's env")
        given.argv = [url]
    headers = []
    for header in given.headers or ():
        if unset := [name for name in PLACEHOLDER.findall(header) if name not in os.environ]:
            print(f"tollscan: {printable(unset[0])} is not set, so its header is not sent.", file=sys.stderr)
        else:
            headers.append(PLACEHOLDER.sub(lambda match: os.environ[match[1]], header))
    given.headers = headers


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CliError(f"{printable(message)}; see `tollscan gateway --help`")


def _parser() -> _Parser:
    parser = _Parser(
        usage=_USAGE,
        description="Stand between an MCP client and a server, and enforce the server's policy on every call.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("argv", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    add = parser.add_argument_group("the policy").add_argument
    add("-c", "--config", type=_path, metavar="FILE", help="a tollgate.yaml, with its pins in the .lock beside it")
    add("--bundle", type=_path, metavar="FILE", help="a signed bundle that the operator published")
    add("--key", type=_path, action="append", default=[], metavar="PEM_OR_FOLDER", help="the keys that may sign it")
    add(
        "-s", "--server", metavar="NAME", help="the server in the policy; or whose bundle it must be, as NAMESPACE/NAME"
    )
    add("--observe", action="store_true", help="log what would be refused, and refuse nothing")
    add("--approval", choices=["command"], help="never ask in the client, only through `tollscan approvals`")
    add("--root", action="append", default=[], metavar="DIR", help="a folder in which the server is meant to work")
    add("--allow-degraded", action="store_true", help="serve a server whose first scan was incomplete")
    add("--audit", type=_path, metavar="FILE", help="the audit log (default: audit.jsonl in the state folder)")
    seconds: dict[str, Any] = {"type": _positive, "metavar": "SECONDS"}
    add("--call-timeout", default=Settings.call_seconds, help="for the server to answer (default: 3600)", **seconds)
    add(
        MARK,
        dest="is_installed_line",
        action="store_true",
        help="marks a line of `install`; {NAME} in a header is read from the environment",
    )
    add_target_options(parser)

    add = parser.add_argument_group("serving HTTP").add_argument
    add("--listen", type=_address, metavar="HOST:PORT", help="serve Streamable HTTP at /mcp, in place of stdio")
    add("--token-file", metavar="FILE", help="the callers: a bearer token on each line, optionally after a name")
    add("--allow-anonymous", action="store_true", help="serve anyone who can connect, also off loopback")
    add("--allow-host", action="append", default=[], metavar="NAME", help="a host name that clients use")
    add("--allow-origin", action="append", default=[], metavar="ORIGIN", help="an Origin header to accept")
    add("--max-sessions", type=_count, default=SessionLimits.most, metavar="N", help="default: 64")
    add("--idle-timeout", default=SessionLimits.idle_seconds, help="for a session (default: 1800)", **seconds)
    return parser


def _path(text: str) -> Path:
    if text in ("", "-"):
        raise argparse.ArgumentTypeError("name a file")
    return Path(text).expanduser().absolute()


def _positive(text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and float(text) > 0):
        raise argparse.ArgumentTypeError("give a number above 0")
    return float(text)


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError("give a whole number above 0")
    return int(text)


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise argparse.ArgumentTypeError("give a host and a port, such as 127.0.0.1:8080 or [::1]:8080")
    return host.strip("[]"), int(port)


def _listener(given: argparse.Namespace) -> Listener | None:
    if given.listen is None:
        if given.token_file or given.allow_anonymous or given.allow_host or given.allow_origin:
            raise CliError("--token-file, --allow-anonymous, --allow-host and --allow-origin need --listen")
        return None
    host, port = given.listen
    has_tokens = given.token_file is not None
    if has_tokens and given.allow_anonymous:
        raise CliError("give --token-file or --allow-anonymous, not both")
    if not (has_tokens or given.allow_anonymous or is_loopback(host)):
        raise CliError("off loopback the gateway needs authentication. Give --token-file, or else --allow-anonymous")
    access = Access(
        admit_tokens(_callers(given.token_file)) if has_tokens else admit_anyone,
        hosts=frozenset(name.lower().partition(":")[0] for name in (host, *given.allow_host)),
        origins=frozenset(origin.lower().removesuffix("/") for origin in given.allow_origin),
    )
    return Listener(host, port, access, SessionLimits(given.max_sessions, given.idle_timeout))


def _callers(path: str) -> dict[str, str]:
    """Map each token to its caller. One without a name is called by its line."""
    callers = {}
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        words = line.split()
        if not words or words[0].startswith("#"):
            continue
        if len(words) > 2 or len(words[-1]) < MIN_TOKEN_LENGTH or words[-1] in callers:
            raise CliError(
                f"--token-file, line {number}: write TOKEN or NAME TOKEN, "
                f"with a token of at least {MIN_TOKEN_LENGTH} characters that no other line has"
            )
        callers[words[-1]] = words[0] if len(words) == 2 else f"token-{number}"
    if not callers:
        raise CliError("--token-file has no token")
    return callers
