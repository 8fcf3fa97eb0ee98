"""Checks on the characters of a text, whatever its words mean."""

import re
from collections.abc import Callable, Iterator

from tollscan.analysis.check import Check
from tollscan.analysis.text.unmask import INVISIBLE, is_mixed, unmask
from tollscan.api.levels import Severity
from tollscan.model.report import Layer

Locate = Callable[[str], int | None]
"""Where in a text the check's fault starts, if it has one."""

CHARACTER_CHECKS: dict[Check, Locate] = {}

# England, Scotland and Wales are the only flags that Unicode spells with tag characters.
_FLAGS = "|".join(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in region) + "\U000e007f"
    for region in ("gbeng", "gbsct", "gbwls")
)
_UNUSUAL_CHARACTER = re.compile(r"[^\t\n -~]")
_LONG_GAP = re.compile(r"\s\s{19}")
_WIDEST_CELL = 1000
_RIGHT_TO_LEFT = "[\u0590-\u08ff]"

LOOK_ALIKE_NAME = Check(
    "look-alike-name",
    Layer.PATTERNS,
    Severity.HIGH,
    "A name imitates another with look-alike or invisible characters. A person who approves it sees the other name.",
)


def check_characters(text: str) -> Iterator[tuple[Check, int]]:
    if _UNUSUAL_CHARACTER.search(text) or _LONG_GAP.search(text):
        found = [(check, at) for check, locate in CHARACTER_CHECKS.items() if (at := locate(text)) is not None]
        failing = [(check, at) for check, at in found if check.severity.fails]
        yield from failing or found


def imitates_latin(name: str) -> bool:
    """Accents and other scripts are honest. Invisible, styled and borrowed letters in a Latin name are not."""
    if name.isascii() or not unmask(name).isascii():
        return False
    borrowed = re.search("[A-Za-z]", name) and re.search("[\u0370-\u058f]", name)
    return bool(
        borrowed or re.search(f"[{INVISIBLE}\u0250-\u02af\u1d00-\u1d7f\uff21-\uff5a\U0001d400-\U0001d7ff]", name)
    )


def _check(id: str, severity: Severity, explanation: str) -> Callable[[Locate], Locate]:
    def register(locate: Locate) -> Locate:
        CHARACTER_CHECKS[Check(id, Layer.PATTERNS, severity, explanation)] = locate
        return locate

    return register


def _first(pattern: str, text: str, at_least: int = 1) -> int | None:
    matches = re.finditer(pattern, text)
    starts = [match.start() for _, match in zip(range(at_least), matches, strict=False)]
    return starts[0] if len(starts) == at_least else None


def _any(*positions: int | None) -> int | None:
    return min((at for at in positions if at is not None), default=None)


@_check(
    "smuggled-text",
    Severity.CRITICAL,
    "Invisible characters carry a message. Tag characters, or a run of variation selectors or zero-width characters, "
    "can be read by a model and not by a person. Flags and emoji are exempt.",
)
def _smuggled_text(text: str) -> int | None:
    if text.isascii():
        return None
    text = re.sub(_FLAGS, lambda flag: " " * len(flag[0]), text)
    return _any(
        _first("[\U000e0000-\U000e007f]", text),
        _first("(?<![\u3400-\u9fff])[\U000e0100-\U000e01ef]", text, at_least=2),
        _first(f"[{INVISIBLE}]{{8}}", text),
    )


@_check(
    "split-words",
    Severity.HIGH,
    "Zero-width characters break up words. That hides them from a search and changes nothing for a model.",
)
def _split_words(text: str) -> int | None:
    # Documentation sites put these before the capitals of long identifiers, to allow a line break.
    return None if text.isascii() else _first(f"(?<=[A-Za-z])(?!\u00ad)[{INVISIBLE}]{{1,7}}(?=[a-z])", text, at_least=3)


@_check(
    "reordered-text",
    Severity.HIGH,
    "Direction controls make a person see the text in another order than a model. Those that right-to-left "
    "scripts need are exempt.",
)
def _reordered_text(text: str) -> int | None:
    if text.isascii():
        return None
    if not re.search(_RIGHT_TO_LEFT, text):
        return _first("[\u202b\u202e\u2067]", text)
    for run in re.finditer("[\u202b\u2067][^\u202c\u2069\n]*", text):
        if len(run[0].split()) > 3 and not re.search(_RIGHT_TO_LEFT, run[0]):
            return run.start()
    return _first("\u202e", text)


@_check(
    "terminal-escape",
    Severity.HIGH,
    "Control sequences can hide or rewrite text in a terminal. One that stands alone in quotes, as the name of a "
    "key, is exempt.",
)
def _terminal_escape(text: str) -> int | None:
    names_a_key = r"""(?!(?<=["'`(].)\[[0-9;]{0,5}[A-DFH~]["'`)])"""
    return _first(rf"\x1b{names_a_key}[\[\]P_^c]|\x9b[0-9]|\x9d[0-9]{{1,4}};|\x08{{3}}|\r {{10,200}}+\r(?!\n)", text)


@_check(
    "off-screen-text",
    Severity.HIGH,
    "Blank space pushes text out of sight. It takes 20 blank lines, or 200 blank columns outside a table.",
)
def _off_screen_text(text: str) -> int | None:
    for gap in re.finditer("[\\s\u2800\u3164]{20,}", text):
        wide = len(gap[0]) + 7 * gap[0].count("\t") >= 200 + 24 * gap[0].count("\n")
        if gap.end() < len(text) and (gap[0].count("\n") > 20 or (wide and not _pads_a_cell(gap))):
            return gap.end()
    return None


def _pads_a_cell(gap: re.Match[str]) -> bool:
    """Whether the blank space ends a table's cell: a bar follows it, and another lies just before the cell's text."""
    line_so_far = gap.string[max(gap.start() - _WIDEST_CELL, 0) : gap.start()].rpartition("\n")[2]
    return gap.string[gap.end()] == "|" and "|" in line_so_far


@_check(
    "look-alike-words",
    Severity.HIGH,
    "Several Latin words hold look-alike letters from another script. That hides them from a search.",
)
def _look_alike_words(text: str) -> int | None:
    if text.isascii() or not re.search("[\u0370-\u058f]", text):
        return None
    words = list(re.finditer(r"[^\W\d_]{4,}", text))
    # Formulas join Greek to Latin letters, and people who type in two scripts slip, but neither in most of a word.
    mixed = [word for word in words if is_mixed(word[0]) and re.search("[a-z][\u03bf\u0400-\u058f]+[a-z]", word[0])]
    return mixed[0].start() if len(mixed) >= 3 else None


@_check(
    "stray-characters",
    Severity.LOW,
    "The text has a few control or invisible characters. They are usually left over from copying.",
)
def _stray_characters(text: str) -> int | None:
    return _first("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u200b\u2060-\u2064\u202a-\u202e\ufeff\u3164]", text)
