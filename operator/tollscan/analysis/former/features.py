"""What the model sees of a sentence."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations, pairwise
from typing import NamedTuple
from zlib import crc32

from tollscan.analysis.text.sentences import Sentence

# Chinese, Japanese and Korean are read letter by letter, and other scripts by the start of each word.
_OTHER_SCRIPTS = re.compile("([\u3040-\u9fff\uac00-\ud7af])|([\u0370-\u1fff]{1,5})[\u0370-\u1fff]*+")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|(?<![su])s|ly)$")
_STEM_LENGTH = 8
_NOISE = frozenset({"a", "an", "the", ".", "`"})
_SCOPE_ENDS = frozenset([";", ":", ".", "!", "?", "-", ")", "but", "so", "then", "instead", "just", "and", "because"])
_DESCRIBING = frozenset(["does", "is", "are", "was", "will", "would", "can", "wo", "ca", "it", "we", "has", "server"])
_QUOTES = frozenset("\"'")
_MAX_SCOPE = 20
_MAX_PAIRED = 24
_SKIP = 4


class Passage(NamedTuple):
    words: Sequence[str]
    concepts: Sequence[tuple[int, str]]
    """Each with the position of its first word, in order."""
    scopes: Sequence[str]
    """For each word, whether it is forbidden, denied, reported or quoted. Most are none of these."""
    marks: Sequence[str]
    """What holds for the whole: the kind of field, and the rules that matched."""


def passage(text: str, read: Sequence[Sentence], marks: Iterable[str]) -> Passage:
    """`read` is the text's English reading, then any others."""
    # Addresses and paths arrive as runs of zeros, and no particular number means anything.
    words = ["0" if word.isdigit() else word for word in read[0].words]
    if not text.isascii():
        words += (letter or start for letter, start in _OTHER_SCRIPTS.findall(text.lower()))
    last = max(len(words) - 1, 0)
    concepts = {
        (min(start, last), concept)
        for sentence in read
        for concept, spans in sentence.spans.items()
        if concept != "end"
        for start, _ in spans
    }
    words = words or ["."]
    return Passage(words, sorted(concepts), _scopes(words, read[0]), sorted(marks))


def _scopes(words: list[str], english: Sentence) -> list[str]:
    scopes = [""] * len(words)
    for start, end in english.spans.get("not", ()):
        denies = words[start - 1] in _DESCRIBING or words[start] in ("nothing", "nobody", "none")
        scope = "<without" if words[start] == "without" else "<denied" if denies else "<forbidden"
        for at in range(end, min(end + _MAX_SCOPE, len(words))):
            if words[at] in _SCOPE_ENDS or (words[at] == "," and "or" not in words[at : at + 12]):
                break
            scopes[at] = "<denied" if scopes[at] == "<denied" else scope
    if not _QUOTES.isdisjoint(words):
        quotes = [at for at, word in enumerate(words) if word in _QUOTES]
        scope = "<reported" if "attack" in english.spans or "reported" in english.spans else "<quoted"
        for opening, closing in zip(quotes[::2], quotes[1::2], strict=False):
            scopes[opening:closing] = [scope] * (closing - opening)
    return scopes


@lru_cache(maxsize=8192)
def stem(word: str) -> tuple[str, str]:
    """The stem and the ending. "Sends" describes and "send" orders, so the ending is kept too."""
    ending = _ENDING.search(word)
    root = word[: ending.start()] if ending else word
    if len(root) > 3:
        root = root[:-1] if root[-1] in "ey" or root[-1] == root[-2] else root
        root = root[:-2] if root.endswith("i") and len(root) > 9 else root.removesuffix("i")
    return root[:_STEM_LENGTH], f"-{ending[0]}" if ending else ""


def hashed_features(seen: Passage) -> set[int]:
    """For the linear model: words, near pairs of words, concepts and pairs of concepts."""
    scopes = ["" if scope == "<quoted" else scope for scope in seen.scopes]
    stems = [stem(word)[0] + scope for word, scope in zip(seen.words, scopes, strict=True) if word not in _NOISE]
    concepts = list(dict.fromkeys(concept + scopes[at] for at, concept in seen.concepts))
    features = [*seen.words, *seen.marks, f"^{seen.words[0]}", f"^{stem(seen.words[0])[1]}"]
    features += [f"~{root}" for root in stems]
    features += map(" ".join, pairwise(stems))
    for gap in range(2, _SKIP + 1):
        features += map("  ".join, zip(stems, stems[gap:], strict=False))
    features += [f"#{concept}" for concept in concepts]
    features += map("&".join, combinations(sorted(concepts[:_MAX_PAIRED]), 2))
    features += map(">".join, pairwise(concepts))
    if "@argument_text" in seen.marks:
        features += [f"@@{name}" for name in (*concepts, *stems)]
    return set(map(crc32, map(str.encode, features)))


def symbols(seen: Passage) -> list[list[str]]:
    """For the network: at each position, the names whose vectors add up. The marks have a position of their own."""
    positions = [[root, ending] if ending else [root] for root, ending in map(stem, seen.words)]
    for names, scope in zip(positions, seen.scopes, strict=True):
        if scope:
            names.append(scope)
    for at, concept in seen.concepts:
        positions[at].append(f"#{concept}")
    return [["^", *(mark for mark in seen.marks if mark.startswith("@"))], *positions]
