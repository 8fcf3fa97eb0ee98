import pytest

from tollscan import __version__
from tollscan.cli import main as entry
from tollscan.cli.errors import CliError
from tollscan.cli.scan import command, scanning


def test_help_and_version(capsys):
    assert entry.main(["--help"]) == entry.main(["--version"]) == 0
    output = capsys.readouterr().out
    assert "verify" in output and "sidecar" not in output and output.endswith(f"tollscan {__version__}\n")


@pytest.mark.parametrize(("argv", "message"), [([], "required: COMMAND"), (["scna"], "invalid choice: 'scna'")])
def test_no_command_is_bad_usage(capsys, argv, message):
    assert entry.main(argv) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (CliError("no such thing"), 2, "tollscan: no such thing\n"),
        (SystemExit("gave up"), 2, "tollscan: gave up\n"),
        (RuntimeError("\x1b[2J"), 2, "RuntimeError: <U+001B>[2J\n"),
        (MemoryError(), 2, "internal error"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_no_failure_looks_like_a_verdict(monkeypatch, capsys, error, status, message):
    def run(argv):
        raise error

    monkeypatch.setattr(command, "run", run)
    assert entry.main(["scan"]) == status
    complaint = capsys.readouterr().err
    assert message in complaint and bool(message) == bool(complaint)


def test_a_crash_does_not_show_a_secret(monkeypatch, capsys):
    async def discover(target, tokens):
        raise ValueError(target.env["TOKEN"])

    monkeypatch.setattr(scanning, "discover", discover)
    assert entry.main(["scan", "-e", "TOKEN=hunter2", "./server"]) == 2
    assert "ValueError: [REDACTED]" in capsys.readouterr().err
