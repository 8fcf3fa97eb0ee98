"""Colour. It only ever wraps text, so nothing that a server wrote can be taken for markup."""

import os
import sys
from dataclasses import dataclass
from typing import Self

_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "removed": "9;31", "added": "4;32"}
_LEVELS = {
    "red": ("FAIL", "critical", "high", "dangerous", "destructive", "deny"),
    "yellow": ("DEGRADED", "medium", "write", "prompt", "smart"),
    "green": ("PASS", "safe", "read", "allow"),
}
_STYLE_OF_LEVEL = {level: style for style, levels in _LEVELS.items() for level in levels}


@dataclass(frozen=True)
class Paint:
    enabled: bool = False

    @classmethod
    def for_stdout(cls) -> Self:
        return cls(sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")

    def __call__(self, text: str, style: str | None) -> str:
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self.enabled and style else text

    def level(self, word: str, width: int = 0) -> str:
        """A verdict, risk, severity or action, in its colour."""
        return self(word, _STYLE_OF_LEVEL.get(word)) + " " * (width - len(word))
