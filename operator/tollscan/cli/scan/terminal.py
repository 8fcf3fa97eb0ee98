"""Colour and progress on a terminal, and plain text everywhere else. No text is ever read as markup."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, TextIO

Piece = str | tuple[str, str]
"""Text, or text and its style."""


@dataclass(frozen=True)
class Line:
    pieces: tuple[Piece, ...] = ()
    indent: int = 0
    overflow: Literal["wrap", "crop", "keep"] = "wrap"
    """What a narrow terminal does to it. `keep` adds no line break, for text that people copy."""


def show(lines: Iterable[Line], stream: TextIO) -> None:
    if not _is_terminal(stream):
        for line in lines:
            text = "".join(piece if isinstance(piece, str) else piece[0] for piece in line.pieces)
            stream.write((" " * line.indent + text).rstrip() + "\n")
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(file=stream, color_system=None if os.environ.get("NO_COLOR") else "auto")
    rows = []
    for line in lines:
        styled, width = Text.assemble(*line.pieces), max(console.width - line.indent, 20)
        if line.overflow == "crop":
            styled.truncate(width, overflow="ellipsis")
        parts = styled.wrap(console, width) if line.overflow == "wrap" else [styled]
        rows += [Text(" " * line.indent) + part for part in parts]
    console.print(Text("\n").join(rows), soft_wrap=True)


@contextmanager
def progress(message: str) -> Iterator[None]:
    if not _is_terminal(sys.stderr):
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    spinner = SpinnerColumn("dots" if console.encoding.startswith("utf") else "line")
    columns = (spinner, TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as display:
        display.add_task(message[: max(console.width - 12, 20)], total=None)
        yield


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"
