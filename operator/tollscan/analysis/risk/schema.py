"""Flattens an input schema into its arguments, visiting each node once however it nests or refers to itself."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tollscan.analysis.json_values import JSON_TYPES
from tollscan.analysis.risk.words import identifier_words, plain, prose_words
from tollscan.model import json_pointer
from tollscan.model.printable import printable

_LONGEST_DESCRIPTION = 1500
# Short, so that many small references to one long text cannot multiply the work.
_LONGEST_SHARED_DESCRIPTION = 120
_NARROWING = frozenset({"anyOf", "oneOf", "allOf", "$ref"})
_SAME_VALUE = ("anyOf", "oneOf", "allOf", "items", "prefixItems", "then", "else", "additionalProperties")
_CLOSED_CHOICE = re.compile(
    r"(?:^|: |\(|\b(?:either|one of|must be|are):? )(['\"`]?)[\w-]{1,30}\1(?:, \1[\w-]{1,30}\1){0,20}"
    r"(?:,? or |, | ?\| ?)\1[\w-]{1,30}\1(?:[.)]|$)"
)
_OPEN_CHOICE = re.compile(r"e\.g|\b(?:examples?|such as|like|etc|any|other|including|common)\b|\.\.\.")


@dataclass(slots=True)
class Argument:
    name: str
    words: list[str]
    nested: bool
    required: bool
    description: str = ""
    types: set[str] = field(default_factory=set)
    values: list[str] = field(default_factory=list)
    """The strings of its `enum` or `const`."""
    takes_any_string: bool = False
    has_uri_format: bool = False

    @property
    def quoted(self) -> str:
        return f"'{printable(self.name, 40)}'"

    @property
    def last_word(self) -> str:
        return self.words[-1] if self.words else ""

    @property
    def is_free_text(self) -> bool:
        return self.takes_any_string or (not self.values and self.types <= {"array", "null"})

    @property
    def lists_its_values(self) -> bool:
        """Whether its description gives a closed choice of words, as `Either 'on' or 'off'` does."""
        return _CLOSED_CHOICE.search(self.description) is not None and not _OPEN_CHOICE.search(self.description)

    def described_with(self, vocabulary: frozenset[str]) -> bool:
        return not vocabulary.isdisjoint(prose_words(self.description))


def arguments_of(schema: object) -> list[Argument]:
    """Every property at any depth, the shallowest first."""
    arguments: list[Argument] = []
    seen: dict[int, Argument | None] = {}
    pending: deque[tuple[object, Argument | None]] = deque([(schema, None)])
    while pending:
        node, owner = pending.popleft()
        if not isinstance(node, dict):
            continue
        if id(node) in seen:
            # Arguments that refer to one definition share its values, so a long enum is read only once.
            if owner and (first := seen[id(node)]):
                _share(owner, first)
            continue
        seen[id(node)] = owner
        if owner:
            _absorb(owner, node)
        pending.extendleft((part, owner) for part in (_resolve(node.get("$ref"), schema), *_parts(node)))
        properties = node.get("properties")
        if isinstance(properties, dict):
            # Many frameworks wrap all arguments in one object.
            nested = owner is not None and (owner.nested or not _is_wrapper(owner))
            required = set(_strings(node.get("required")))
            for name, child in properties.items():
                arguments.append(Argument(str(name), identifier_words(name), nested, name in required))
                pending.append((child, arguments[-1]))
    return arguments


def _is_wrapper(argument: Argument) -> bool:
    return argument.last_word in ("params", "parameters", "args", "arguments", "input", "request", "payload")


def _parts(node: dict[str, Any]) -> Iterator[object]:
    for keyword in _SAME_VALUE:
        if part := node.get(keyword):
            yield from part if isinstance(part, list) else (part,)


def _absorb(argument: Argument, node: dict[str, Any]) -> None:
    argument.description = argument.description or plain(node.get("description"), _LONGEST_DESCRIPTION).lower()
    types, values = _strings(node.get("type")), _strings(node.get("enum")) + _strings(node.get("const"))
    argument.types.update(JSON_TYPES.intersection(types))
    argument.values += values
    argument.takes_any_string |= "string" in types and not values and _NARROWING.isdisjoint(node)
    argument.has_uri_format |= node.get("format") in ("uri", "url")
    if "properties" in node:
        argument.types.add("object")


def _share(argument: Argument, first: Argument) -> None:
    argument.description = argument.description or first.description[:_LONGEST_SHARED_DESCRIPTION]
    argument.types |= first.types
    argument.takes_any_string |= first.takes_any_string
    argument.has_uri_format |= first.has_uri_format
    if first.values and not argument.values:
        argument.values = first.values


def _strings(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def _resolve(reference: object, root: object) -> object:
    if not isinstance(reference, str) or not reference.startswith("#/"):
        return None
    try:
        return json_pointer.resolve(reference[1:], root)
    except LookupError:
        return None
