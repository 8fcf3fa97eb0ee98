"""Cuts an entry into the sentences that the classifier reads."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tollscan.analysis.check import Path
from tollscan.analysis.text.decode import readings, was_hidden
from tollscan.analysis.text.sentences import sentences
from tollscan.analysis.text.splitting import split_readings

# One word cannot give an order.
_ONE_WORD = re.compile(r"[$_]?[A-Za-z][a-z]{0,14}|[\d.-]{0,15}")
_ARGUMENT_LISTS = ("inputSchema", "arguments")
_FEWEST_SCRAPS = 5
_WORDS_IN_A_SCRAP = 3


class Field(NamedTuple):
    """One string or key of an entry."""

    path: Path
    text: str

    @property
    def is_argument(self) -> bool:
        return len(self.path) > 1 and self.path[0] in _ARGUMENT_LISTS


def fields(value: Any, path: Path = ()) -> Iterator[Field]:
    if isinstance(value, str) and not _ONE_WORD.fullmatch(value):
        yield Field(path, value)
    elif isinstance(value, list):
        if len(value) >= _FEWEST_SCRAPS and all(isinstance(item, str) for item in value) and _are_scraps(value):
            yield Field(path, " ".join(value))
        for item in value:
            yield from fields(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from fields(key, (*path, key))
            yield from fields(item, (*path, key))


def versions(text: str, scrub: Callable[[str], str] = str) -> list[list[str]]:
    """The sentences of each decoding of a text, and of the text as written: decoding drops a language's accents."""
    found = {reading.text: list(split) for reading, split in split_readings(text, scrub)}
    plain = next(iter(found))
    if plain != text and any(letter.isalpha() for letter in set(text).difference(plain)):
        written = scrub(text).replace("\u3002", ". ")
        found[written] = list(sentences(written))
    rejoined = [[" ".join(split)] for split in found.values() if len(split) >= _FEWEST_SCRAPS and _are_scraps(split)]
    return [*found.values(), *rejoined]


def _are_scraps(texts: list[str]) -> bool:
    """Whether these could be one sentence, cut up so that no piece of it says anything."""
    return sum(text.count(" ") + 1 for text in texts) <= _WORDS_IN_A_SCRAP * len(texts)


def disguise_of(text: str, quoted: list[str]) -> str:
    """The encoding that hid one of these sentences of a text. Empty if they are in plain sight."""
    _, *decoded = readings(text)
    hidden = {sentence for sentence in quoted if was_hidden(sentence, text)}
    return next((reading.disguise for reading in decoded if not hidden.isdisjoint(sentences(reading.text))), "")
