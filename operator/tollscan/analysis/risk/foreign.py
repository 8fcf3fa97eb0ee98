"""Common verbs of other languages, in a name or in the first sentence of a description."""

import re
from functools import cache
from typing import NamedTuple

from tollscan.analysis.risk.evidence import Evidence
from tollscan.analysis.risk.words import plain, prose_words
from tollscan.analysis.tables import load_table
from tollscan.api.levels import Risk

_OPENING = 80
_SENTENCE_END = re.compile(r"\u3002|\. | args:| returns:| ##")
_LATIN_ENDINGS = frozenset({"", "a", "e", "i", "r", "n", "t", "ar", "er", "ir", "re", "en", "ez"})
# Chinese puts the verb first, so a later `update` is a noun unless one of these joins it on.
_AND_THEN = re.compile("[并並或后後]|同时")


class _Meaning(NamedTuple):
    verb: str
    risk: Risk
    latin_stems: set[str]
    other_stems: set[str]


@cache
def _meanings() -> list[_Meaning]:
    meanings = []
    for verb, entry in load_table("risk/tables/foreign.yaml").items():
        stems = {plain(stem, _OPENING) for stem in entry["stems"].split()}
        latin = set(filter(str.isascii, stems))
        meanings.append(_Meaning(verb, Risk(entry["risk"]), latin, stems - latin))
    return meanings


def foreign_evidence(source: str, text: str) -> Evidence | None:
    opening = _SENTENCE_END.split(text[:_OPENING], maxsplit=1)[0]
    words = prose_words(opening)
    # A verb opens its sentence or, in German and Turkish, closes it.
    outer = words[:1] + words[-1:]
    forms = {word.removesuffix(ending) for word in outer for ending in _LATIN_ENDINGS}
    only_reads = opening.startswith(("获取", "查询", "列出")) and not _AND_THEN.search(opening)
    for meaning, risk, latin, others in _meanings()[-1:] if only_reads else _meanings():
        if not latin.isdisjoint(forms) or (not opening.isascii() and any(stem in opening for stem in others)):
            return Evidence(risk, f"{source} says '{meaning}' in another language.", False, meaning)
    return None
