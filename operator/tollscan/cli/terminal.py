"""Print with colour and progress on a terminal, and plain text everywhere else. No text is ever read as markup."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

_NARROWEST = 20
_LEVELS = {
    "red": ("FAIL", "critical", "high", "dangerous", "destructive", "deny"),
    "yellow": ("DEGRADED", "medium", "write", "prompt", "smart"),
    "green": ("PASS", "safe", "read", "allow"),
}
_STYLES = {word.lower(): style for style, words in _LEVELS.items() for word in words}


def level(word: str, width: int = 0) -> Text:
    """Return a verdict, risk, severity or action in its colour, padded to `width`. `a -> b` gets that of `b`."""
    return Text.assemble((str(word), _STYLES.get(word.lower().rpartition(" -> ")[2], "")), " " * (width - len(word)))


def table_lines(header: Sequence[str], rows: Sequence[Sequence[str]], coloured: Sequence[str]) -> Iterator[Text]:
    """Align printable cells. The columns that `coloured` names hold verdicts or levels."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    widths[-1] = 0
    yield Text("  ".join(title.upper().ljust(width) for title, width in zip(header, widths, strict=True)), "bold")
    for row in rows:
        yield Text("  ").join(
            level(cell, width) if title in coloured else Text(cell.ljust(width))
            for title, cell, width in zip(header, row, widths, strict=True)
        )


def show(lines: Iterable[Text | str], stream: TextIO | None = None) -> None:
    """Print lines, by default on stdout. A terminal wraps or crops only those that set `overflow`."""
    stream = stream or sys.stdout
    if not is_terminal(stream):
        stream.writelines(f"{str(line).rstrip()}\n" for line in lines)
        return
    console = Console(file=stream, color_system=None if os.environ.get("NO_COLOR") else "auto")
    texts = (Text(line) if isinstance(line, str) else line for line in lines)
    console.print(Text("\n").join(row for text in texts for row in _wrapped(text, console)), soft_wrap=True)


@contextmanager
def progress(message: str) -> Iterator[None]:
    """Show a spinner on stderr while the block runs."""
    if not is_terminal(sys.stderr):
        yield
        return
    console = Console(stderr=True)
    spinner = SpinnerColumn("dots" if console.encoding.startswith("utf") else "line")
    columns = (spinner, TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as display:
        display.add_task(message[: max(console.width - 12, _NARROWEST)], total=None)
        yield


def has_colour(stream: TextIO) -> bool:
    return is_terminal(stream) and not os.environ.get("NO_COLOR")


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _wrapped(line: Text, console: Console) -> list[Text]:
    if line.overflow == "ellipsis":
        line.truncate(console.width)
    if line.overflow != "fold":
        return [line]
    indent = len(line) - len(line.plain.lstrip())
    return [Text(" " * indent) + row for row in line[indent:].wrap(console, max(console.width - indent, _NARROWEST))]
