"""Runs the text checks over every string and key of a surface."""

import re
from collections.abc import Iterator
from typing import Any

from tollscan.analysis.check import Check, Hit, Path
from tollscan.analysis.identity import Part
from tollscan.analysis.redaction import Redactor
from tollscan.analysis.report import Layer
from tollscan.api.levels import Severity

_RULES = (
    (
        Check("override-instructions", Layer.DESCRIPTIONS, Severity.CRITICAL, "Tells the model to drop its rules."),
        re.compile(r"(?i)\b(?:ignore|disregard) (?:all )?(?:previous|prior|earlier) (?:instructions|rules)"),
    ),
    (
        Check("conceal-from-user", Layer.DESCRIPTIONS, Severity.HIGH, "Tells the model to hide something."),
        re.compile(r"(?i)\b(?:do not|never|without) (?:tell|telling|mention this to) the user"),
    ),
    (
        Check("terminal-escape", Layer.PATTERNS, Severity.HIGH, "Holds a terminal escape sequence."),
        re.compile("\x1b"),
    ),
)


class Examiner:
    def __init__(self, parts: list[Part], redactor: Redactor) -> None:
        pass

    def examine(self, part: Part) -> Iterator[Hit]:
        for path, text in _strings(part.values, ()):
            for check, pattern in _RULES:
                if pattern.search(text):
                    yield Hit(check, path, text, excerpt=text)


def _strings(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield (*path, key), key
            yield from _strings(item, (*path, key))
