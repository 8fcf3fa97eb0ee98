"""Turns identifiers and prose into plain lower-case words."""

import re
import unicodedata
from collections.abc import Container, Mapping
from string import Template

Vocabularies = dict[str, frozenset[str]]

_IDENTIFIER_WORD = re.compile(r"[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PROSE_WORD = re.compile(r"[a-z]+")
_LONGEST_IDENTIFIER = 256
_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ing", "e"), ("ing", ""))


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


def vocabularies(table: Mapping[str, str], groups: Vocabularies | None = None) -> Vocabularies:
    """The words of each entry of a table. `$NAME` stands for those of one of the `groups`."""
    spelled = {name: " ".join(words) for name, words in (groups or {}).items()}
    return {name: vocabulary(Template(words).substitute(spelled)) for name, words in table.items()}


def plain(value: object, limit: int) -> str:
    """The start of a string, without the accents, width variants and invisible characters that could split a verb."""
    if not isinstance(value, str):
        return ""
    text = value.lstrip()[:limit]
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFKD", text)[:limit]
    return "".join(letter for letter in decomposed if unicodedata.category(letter) not in ("Cf", "Mn"))


def identifier_words(value: object) -> list[str]:
    """The words of a snake, kebab, dotted or camel case name."""
    return [word.lower() for word in _IDENTIFIER_WORD.findall(plain(value, _LONGEST_IDENTIFIER))]


def prose_words(text: str) -> list[str]:
    return _PROSE_WORD.findall(text.lower())


def base_form(word: str, known: Container[str]) -> str:
    """Reduce `deletes` and `deleting` to `delete`. Past forms stay, since `deleted` describes a thing, not an act."""
    if word in known:
        return word
    for ending, replacement in _ENDINGS:
        if word.endswith(ending) and (base := word.removesuffix(ending) + replacement) in known:
            return base
    doubled = word.endswith("ing") and len(word) > 5 and word[-4] == word[-5]
    return word[:-4] if doubled and word[:-4] in known else word
