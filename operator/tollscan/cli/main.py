"""The `tollscan` command. It imports only the subcommand that runs, since some of them load slowly."""

import io
import os
import sys
from contextlib import suppress
from importlib import import_module

from tollscan import __version__
from tollscan.cli.errors import EXIT_NO_RESULT, CliError
from tollscan.model.printable import printable

# What a shell reports for a process that SIGINT or SIGPIPE ended.
EXIT_INTERRUPTED = 130
EXIT_PIPE_CLOSED = 141

# Each module has `run(argv) -> int`. A command without a summary is internal.
_COMMANDS = {
    "scan": ("tollscan.cli.scan.command", "Scan a server, rate its tools and generate a policy"),
    "verify": ("tollscan.cli.verify", "Verify a signed verdict"),
    "report": ("tollscan.cli.report", "Show the full report of a McpServer, or of the whole fleet"),
    "diff": ("tollscan.cli.diff", "Compare the approved surface with the current one"),
    "operator": ("tollscan.cli.operator", "Run the Kubernetes operator"),
    "webhook": ("tollscan.cli.webhook", "Run the admission webhook"),
    "sidecar": ("tollscan.cli.sidecar", None),
}


def main(argv: list[str] | None = None) -> int:
    """Statuses 0, 1 and 3 are verdicts, so no failure may end with one of them, as an uncaught exception would."""
    try:
        _replace_closed_streams()
        _tolerate_any_locale()
        try:
            return _dispatch(sys.argv[1:] if argv is None else argv)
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
            raise
        _complain(f"tollscan: {request.code}")
    except BaseException as error:
        _report_crash(error)
    return EXIT_NO_RESULT


def _dispatch(argv: list[str]) -> int:
    match argv:
        case []:
            _complain(_help())
            return EXIT_NO_RESULT
        case ["help", name] if name in _COMMANDS:
            return _dispatch([name, "--help"])
        case ["-h" | "--help" | "help", *_]:
            print(_help())
        case ["-V" | "--version" | "version", *_]:
            print(f"tollscan {__version__}")
        case [name, *rest] if name in _COMMANDS:
            status: int = import_module(_COMMANDS[name][0]).run(rest)
            return status
        case _:
            raise CliError(f"unknown command '{printable(argv[0], 40)}'; `tollscan --help` lists the commands")
    return 0


def _help() -> str:
    commands = "\n".join(f"  {name:<10}{summary}" for name, (_, summary) in _COMMANDS.items() if summary)
    return (
        "usage: tollscan <command> [options]\n\n"
        "Scan MCP servers, sign the verdict and publish a gateway policy.\n\n"
        f"commands:\n{commands}\n\n"
        "`tollscan <command> --help` lists a command's options, and `tollscan --version` prints the version."
    )


def _replace_closed_streams() -> None:
    """After `2>&-` Python has no sys.stderr, and the next file to be opened would get its descriptor."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, errors="backslashreplace"))


def _tolerate_any_locale() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _report_crash(error: BaseException) -> None:
    import traceback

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
    """Python flushes stdout once more as it exits, and would complain again."""
    with suppress(OSError, ValueError, AttributeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
