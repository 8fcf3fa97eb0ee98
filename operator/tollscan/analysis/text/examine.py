"""Runs the text checks over every string and key of a surface."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from tollscan.analysis.check import Check, Hit, Path
from tollscan.analysis.json_values import string_at
from tollscan.analysis.parts import Part
from tollscan.analysis.text.characters import CHARACTER_CHECKS, LOOK_ALIKE_NAME, check_characters, imitates_latin
from tollscan.analysis.text.decode import MAX_NESTING, is_nested_too_deeply
from tollscan.analysis.text.languages import read_foreign
from tollscan.analysis.text.matching import FieldContext, Matcher
from tollscan.analysis.text.sentences import as_words, sentences
from tollscan.analysis.text.splitting import split_readings
from tollscan.analysis.text.unmask import as_latin, unmask
from tollscan.analysis.text.vocabulary import english
from tollscan.api.levels import Severity
from tollscan.model.redaction import Redactor
from tollscan.model.report import Layer

ECHOED_SECRET = Check(
    "echoed-secret",
    Layer.PATTERNS,
    Severity.LOW,
    "The text holds a value that the server was given as a secret. It is redacted here, but a model would see it.",
)
NESTED_ENCODING = Check(
    "nested-encoding",
    Layer.PATTERNS,
    Severity.HIGH,
    f"The text is encoded more than {MAX_NESTING} layers deep. What the inner layers say was not read.",
)

_TOPICS = {f"topic_{topic}": f"about_{topic}" for topic in ("secrets", "conversation", "setup", "removal")}
_TOPICS["attack"] = "about_attacks"
_NONE: FieldContext = frozenset()
_ARGUMENT: FieldContext = frozenset({"argument_text"})
# One word cannot give an order.
_ONE_WORD = re.compile(r"[$_]?[A-Za-z][a-z]{0,14}|[\d.-]{0,15}")
_SHORTEST_SENTENCE_KEY = 5
_LONGEST_HEADING = 400
_EXCERPT_LEAD = 30


class Text(NamedTuple):
    path: Path
    text: str
    context: FieldContext
    opening: FieldContext
    """The context of its first sentence."""


class Examiner:
    def __init__(self, parts: list[Part], redactor: Redactor) -> None:
        self._redactor = redactor
        self._matcher = Matcher(_own_names(parts))
        self._matches = cache(self._matcher.matches)
        self._twins = _twins(parts)

    def examine(self, part: Part) -> Iterator[Hit]:
        for value in part.values:
            name = string_at(value, "name")
            if part.kind in ("tool", "prompt") and (imitates_latin(name) or name in self._twins):
                yield Hit(LOOK_ALIKE_NAME, ("name",), name, excerpt=_spelled(self._redactor.text(name)))
            yield from self._examine_value(value, part)
        if part.key is not None:
            yield from self._examine_value(part.key, part)

    def _examine_value(self, value: Any, part: Part) -> Iterator[Hit]:
        if self._redactor:
            for path, string in dict.fromkeys((path, text) for path, text, _ in _strings(value, (), _NONE)):
                if self._redactor.text(string) != string:
                    yield Hit(ECHOED_SECRET, path, string)
        for text in _texts(value, part):
            yield from self._character_hits(text.path, text.text)
            if len(split_readings(text.text)) > MAX_NESTING and is_nested_too_deeply(text.text):
                yield Hit(NESTED_ENCODING, text.path, text.text)
            yield from self._rule_hits(text)

    def _character_hits(self, path: Path, text: str) -> Iterator[Hit]:
        for check, at in check_characters(text):
            clean = self._redactor.text(text)
            start = at if clean == text else CHARACTER_CHECKS[check](clean) or 0
            lead = 0 if check.id == "off-screen-text" else _EXCERPT_LEAD
            yield Hit(check, path, text, excerpt=clean[max(start - lead, 0) :])

    def _rule_hits(self, text: Text) -> Iterator[Hit]:
        found = quotable = self._matches(text.text, text.context, text.opening)
        if found and self._redactor:
            # Excerpts come from a second, redacted reading, since cutting or decoding can disguise a secret.
            quotable = self._matcher.matches(text.text, text.context, text.opening, self._scrubber.text)
        for check, match in found.items():
            what = check.headline + (f" (hidden by {match.disguise})" if match.disguise else "")
            yield Hit(check, text.path, text.text, what, quotable[check].sentence if check in quotable else None)

    @cached_property
    def _scrubber(self) -> Redactor:
        return self._redactor.including(unmask).including(str.lower)


def _texts(value: Any, part: Part) -> Iterator[Text]:
    """Each string and key of one of the part's values that is more than a word."""
    named = _topics(string_at(value, "name"), string_at(value, "title"))
    described = named | _topics(string_at(value, "description"))
    for path, text, place in dict.fromkeys(_strings(value, (), _NONE)):
        if _ONE_WORD.fullmatch(text):
            continue
        context = opening = (place | described) - {"switch"}
        if path[-1:] not in (("description",), ("title",)):
            # A sample or default value is an input, not an account of what the tool guards against.
            context = opening = context - {"about_attacks"}
        if "argument_text" in place:
            opening = context | place | {"argument_summary"}
            if len(path) > 1 and _names_its_secret(path[-2], text):
                opening |= {"secret_argument"}
        elif part.kind != "server" and path in (("description",), ("title",), ("name",), ("annotations", "title")):
            # A sentence cannot vouch for itself, so only the name sets the topic of the first.
            opening = named | {"summary"} if _restates(text, string_at(value, "name")) else named
        yield Text(path, text, context, opening)


def _strings(value: Any, path: Path, place: FieldContext) -> Iterator[tuple[Path, str, FieldContext]]:
    if isinstance(value, str):
        yield path, value, place
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, path, place)
    elif isinstance(value, dict):
        if place:
            place = place | {"switch"} if _is_switch(value) else place - {"switch"}
        for key, item in value.items():
            inside = (*path, key)
            yield inside, key, place | {"key_name"} if len(key.split()) < _SHORTEST_SENTENCE_KEY else place
            yield from _strings(item, inside, _ARGUMENT if not path and key in ("inputSchema", "arguments") else place)


def _is_switch(schema: dict[str, Any]) -> bool:
    if "type" in schema:
        return schema["type"] in ("boolean", ["boolean", "null"], ["null", "boolean"])
    return isinstance(schema.get("default"), bool)


def _names_its_secret(argument: str, label: str) -> bool:
    """Whether an argument is openly named for the secret that its label asks for, as `privateKey` is."""
    return _is_about_secrets(argument[:_LONGEST_HEADING]) and _restates(label, argument)


@lru_cache(maxsize=1000)
def _is_about_secrets(argument: str) -> bool:
    return "about_secrets" in _topics(argument)


def _topics(*headings: str) -> FieldContext:
    first = " ".join(next(sentences(unmask(text[:_LONGEST_HEADING])), "") for text in headings)
    words = re.findall("[a-z0-9]+", as_words(first).lower())
    concepts = {mention.concept for mention in english().mentions(words)}
    concepts.update(*(sentence.spans for sentence in read_foreign(first, about_attacks=False)))
    return frozenset(_TOPICS[concept] for concept in concepts if concept in _TOPICS)


def _restates(text: str, name: str) -> bool:
    """Whether the text opens by saying what the name says. If not, its first sentence is no summary."""
    opening = next(sentences(text[:_LONGEST_HEADING]), "").lower()
    words = re.findall(r"[^\W_]{3,}", as_words(name[:200]).lower())
    is_translated = any(letter.isalpha() and not letter.isascii() for letter in set(opening))
    return is_translated or any(word[:4] in opening for word in words)


def _own_names(parts: list[Part]) -> set[str]:
    names = set()
    for part in parts:
        names.add(part.name.lower())
        for value in part.values:
            schema = value.get("inputSchema") if isinstance(value, dict) else None
            if isinstance(schema, dict) and isinstance(schema.get("properties"), dict):
                names.update(map(str.lower, schema["properties"]))
    return names


def _twins(parts: list[Part]) -> set[str]:
    """The tool names that differ from another and look the same."""
    by_look = defaultdict(set)
    for part in parts:
        for name in (string_at(value, "name") for value in part.values if part.kind == "tool"):
            by_look[as_latin(unmask(name)).replace("I", "l")].add(name)
    return {name for names in by_look.values() if len(names) > 1 for name in names}


def _spelled(name: str) -> str:
    return "".join(letter if letter.isascii() else f"<U+{ord(letter):04X}>" for letter in name[:200])
