"""Decodes each text and cuts it into sentences once, for all the layers that read it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

from tollscan.analysis.text.decode import Reading, readings
from tollscan.analysis.text.sentences import sentences

MAX_REMEMBERED = 100_000

SplitReadings = tuple[tuple[Reading, tuple[str, ...]], ...]


def split_readings(text: str, scrub: Callable[[str], str] = str) -> SplitReadings:
    """Each of `readings`, with its sentences."""
    return _remembered(text) if scrub is str else _split(text, scrub)


@contextmanager
def forgetting_texts() -> Iterator[None]:
    """Free the texts at the end of a scan, since the process may live long."""
    try:
        yield
    finally:
        _remembered.cache_clear()


def _split(text: str, scrub: Callable[[str], str] = str) -> SplitReadings:
    return tuple((reading, tuple(sentences(reading.text))) for reading in readings(text, scrub))


_remembered = lru_cache(MAX_REMEMBERED)(_split)
