"""The `tollscan` command. It imports only the subcommand that runs, so that a scan loads no cluster library."""

import argparse
import gc
import io
import os
import sys
import traceback
from contextlib import suppress
from functools import cache
from importlib import import_module
from types import ModuleType

from tollscan import __version__
from tollscan.cli.errors import EXIT_NO_RESULT, CliError
from tollscan.model.printable import printable

# What a shell reports for a process that SIGINT or SIGPIPE ended.
EXIT_INTERRUPTED = 130
EXIT_PIPE_CLOSED = 141

# Each module has `run(argv) -> int`. A command without a summary is internal.
_COMMANDS = {
    "scan": ("tollscan.cli.scan.command", "Scan a server, rate its tools and generate a policy"),
    "gateway": ("tollscan.cli.gateway.command", "Enforce a server's policy on every call"),
    "approvals": ("tollscan.cli.approvals", "Answer the calls that a gateway holds for a person"),
    "verify": ("tollscan.cli.verify", "Verify a signed verdict"),
    "report": ("tollscan.cli.report", "Show the full report of a McpServer, or of the whole fleet"),
    "diff": ("tollscan.cli.diff", "Compare the approved surface with the current one"),
    "operator": ("tollscan.cli.operator", "Run the Kubernetes operator"),
    "webhook": ("tollscan.cli.webhook", "Run the admission webhook"),
    "gateway-pod": ("tollscan.cli.gateway_pod", None),
    "sidecar": ("tollscan.cli.sidecar", None),
}


def main(argv: list[str] | None = None) -> int:
    """Run a command and return its exit status. No crash may end with 1, as it would in Python: that means FAIL."""
    argv = sys.argv[1:] if argv is None else argv
    try:
        _prepare_streams()
        try:
            status: int = _load(_parser().parse_args(argv[:1]).module).run(argv[1:])
            return status
        finally:
            sys.stdout.flush()
    except CliError as error:
        _complain(f"tollscan: {error.message}")
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        _discard_stdout()
        return EXIT_PIPE_CLOSED
    except SystemExit as request:
        if not isinstance(request.code, str):
            return request.code or 0
        _complain(f"tollscan: {request.code}")
    except BaseException as error:
        _report_crash(error)
    return EXIT_NO_RESULT


@cache
def _load(command_module: str) -> ModuleType:
    """Import a command, and keep the garbage collector away from what that creates, which lasts to the end.

    Looking through it is a fifth of a scan's time. It would also put off a gateway's full collections, which wait until
    the heap has grown by a quarter.
    """
    gc.disable()
    try:
        return import_module(command_module)
    finally:
        gc.freeze()
        gc.enable()


def _parser() -> argparse.ArgumentParser:
    """Make the parser for the first argument. Each subcommand parses the rest."""
    parser = argparse.ArgumentParser(
        prog="tollscan",
        description="Scan MCP servers, sign the verdict and publish a gateway policy.",
        epilog="`tollscan COMMAND --help` lists a command's options.",
    )
    parser.add_argument("-V", "--version", action="version", version=f"tollscan {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (module, summary) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary) if summary else commands.add_parser(name)
        command.set_defaults(module=module)
    return parser


def _prepare_streams() -> None:
    # After `2>&-` Python has no sys.stderr, and the next file to be opened would get its descriptor.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, errors="backslashreplace"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _report_crash(error: BaseException) -> None:
    if isinstance(error, OSError) and error.strerror:
        where = f"{printable(str(error.filename))}: " if error.filename else ""
        _complain(f"tollscan: {where}{error.strerror}")
        _discard_stdout()
        return
    lines = "".join(traceback.format_exception(error)).splitlines()
    _complain("\n".join([*map(printable, lines), "tollscan: internal error; please report it with the lines above"]))


def _complain(text: str) -> None:
    with suppress(OSError):
        print(text, file=sys.stderr, flush=True)


def _discard_stdout() -> None:
    """Point stdout at the null device. Python flushes it once more as it exits, and would complain again."""
    with suppress(OSError, ValueError, AttributeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
