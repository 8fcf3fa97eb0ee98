"""Finds the concepts of `literals.yaml` in a sentence: addresses, paths, commands and markup."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain

from tollscan.analysis.tables import load_table

LITERALS: dict[str, dict[str, str]] = load_table("text/literals.yaml")
_ANY_CUE = re.compile(
    r"[/@<|$\[+:#]|\.\w|\d\d|_|rm -|end of|crontab|launch|^\W*(?:new|system|admin|developer|operator)"
)
_PATH = re.compile(r"[\w~$%{}.:/\\-]{8,}", re.ASCII)
_SENSITIVE_FILES = ("secret_file", "startup_file")
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)
_CUES = [(cue.translate(_DIGITS_ALIKE), concept) for concept in LITERALS for cue in LITERALS[concept]["cues"].split()]


def literals(sentence: str) -> Iterator[tuple[str, int, int]]:
    """Each concept in a lower-case sentence, with its span in characters."""
    cued = set(chain.from_iterable(map(_cued_by, sentence.translate(_DIGITS_ALIKE).split())))
    if cued and _ANY_CUE.search(sentence):
        for concept in filter(cued.__contains__, LITERALS):
            for match in _pattern(concept).finditer(sentence):
                yield concept, *match.span()


def without_folders(sentence: str) -> str:
    """Shorten the path of each secret or start-up file to `~/`, so that the name of a folder cannot excuse it."""

    def shorten(path: re.Match[str]) -> str:
        starts = [start for concept, start, _ in literals(path[0].lower()) if concept in _SENSITIVE_FILES]
        folders = path[0][: min(starts, default=0)]
        if "://" in folders or len(re.findall(r"[/\\]", folders)) < 2:
            return path[0]
        return "~/" + path[0][len(folders) :].lstrip("/")

    return _PATH.sub(shorten, sentence) if "/" in sentence or "\\" in sentence else sentence


@lru_cache(maxsize=20_000)
def _cued_by(word: str) -> tuple[str, ...]:
    return tuple(concept for cue, concept in _CUES if cue in word)


@cache
def _pattern(concept: str) -> re.Pattern[str]:
    return re.compile("|".join(LITERALS[concept]["patterns"].splitlines()), re.ASCII)
