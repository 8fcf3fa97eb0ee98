"""Putting lists whose order means nothing into one order, since some servers build them from sets."""

import re
from typing import Any

_UNORDERED_ARRAYS = frozenset(
    {"required", "enum", "type", "anyOf", "oneOf", "allOf", "audience", "sizes", "tags", "scopes"}
    | {"inputModes", "outputModes", "defaultInputModes", "defaultOutputModes", "supportedVersions"}
)
_LITERALS = frozenset({"default", "const", "examples", "enum"})

_LETTER = r"[\w*/@~$+#=-]"
_ITEM = rf"""'[^'\n]{{0,120}}+'|"[^"\n]{{0,120}}+"|`[^`\n]{{0,120}}+`|\.?{_LETTER}++(?:[.:]{_LETTER}++)*+"""
_ITEMS = re.compile(_ITEM)
_RUN = re.compile(rf"(?<![\w*/@~$+#=.-])(?<!{_LETTER}:)(?:{_ITEM})(?:, ?(?:{_ITEM}))++")
_OPENS = re.compile(r"(?:\A|[:\[{\n]|(?:\s|set)\() *\Z")
_CLOSES = re.compile(r" *(?:\Z|[\]});\r\n]|\.(?:\s|\Z))")
_ANNOUNCES_ORDER = re.compile(r"(?i)\b(?:order|step|sequen|priorit|preceden|first|rank)[^.\n]*\Z")
_CONNECTIVES = frozenset(
    [
        "after",
        "always",
        "and",
        "before",
        "but",
        "do",
        "else",
        "except",
        "finally",
        "first",
        "if",
        "instead",
        "last",
        "never",
        "next",
        "no",
        "not",
        "only",
        "or",
        "otherwise",
        "second",
        "then",
        "unless",
    ]
)
_LEAD_IN = 60


def unordered(value: Any, literal: bool = False) -> Any:
    """The JSON value with such lists sorted, both arrays and those inside its strings."""
    if isinstance(value, str):
        return _RUN.sub(_sorted_run, value) if "," in value else value
    if isinstance(value, list):
        return [unordered(item, literal) for item in value]
    if isinstance(value, dict):
        result = {key: unordered(value[key], literal or _is_literal(key, value[key])) for key in sorted(value)}
        for key, item in result.items():
            is_set = key in _UNORDERED_ARRAYS or (key == "default" and value.get("uniqueItems") is True)
            if is_set and not literal and isinstance(item, list):
                item.sort(key=repr)
        return result
    # RFC 8785 writes 1.0 as 1, and surfaces with one digest must have one fingerprint.
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _is_literal(key: str, value: Any) -> bool:
    """Whether this is data, in which `required` is a word like any other, and not a property's schema."""
    return key in _LITERALS and not (isinstance(value, dict) and "type" in value)


def _sorted_run(run: re.Match[str]) -> str:
    """Commas also join clauses, digits and arguments, so a run is sorted only where it stands as a plain list."""
    items = _ITEMS.findall(run[0])
    lead_in = run.string[max(run.start() - _LEAD_IN, 0) : run.start()]
    ends = bool(_OPENS.search(lead_in)) + bool(_CLOSES.match(run.string, run.end()))
    quoted = all(item[0] in "'\"`" for item in items)
    is_list = ends == 2 or (len(items) > 2 and (ends == 1 or quoted or " " not in run[0]))
    in_prose = not quoted and " " in run[0] and not _CONNECTIVES.isdisjoint(map(str.lower, items))
    numbers = not any(map(str.isalpha, run[0]))
    is_call = lead_in.endswith("(") and not _OPENS.search(lead_in)
    if not is_list or in_prose or numbers or is_call or _ANNOUNCES_ORDER.search(lead_in):
        return run[0]
    ordered = iter(sorted(items))
    return _ITEMS.sub(lambda _: next(ordered), run[0])
