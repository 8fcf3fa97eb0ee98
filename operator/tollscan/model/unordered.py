"""Normal forms of JSON that ignore the order of lists, because some servers build their lists from sets.

Stored hashes, waivers and approvals depend on what `unordered` returns, so it must not change.
"""

import re
from collections.abc import Callable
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
_CONNECTIVE = re.compile(
    "after|always|and|before|but|do|else|except|finally|first|if|instead|last|never|next|no|not|only|or|otherwise"
    "|second|then|unless"
)
_LEAD_IN = 60
_ANNOUNCES_CHOICES = re.compile(
    r"(?i)(?:\b(?:allow|permit|support|available|valid|accept|enabled|disabled|blocked|denied|possible|option|choice"
    r"|formats|types|(?:one|any) of)[^.\n]*|(?:\{|set\(\[?) *)\Z"
)
_ANNOUNCES_POSITIONS = re.compile(r"(?i)\b(?:arg|param|operand|column|position|tuple|fallback|prefer)[^.\n]*\Z")
# No call takes this many values by position.
_LONG_LIST = 8


def unordered(value: Any) -> Any:
    """Sort the arrays that are sets, and every plain list inside a string. Entry hashes and finding ids use this."""
    return _normalised(value, _sorted_list)


def with_meaningful_order(value: Any) -> Any:
    """Like `unordered`, but keep and mark each list inside a string that is not plainly a set.

    So it equals `unordered(value)` only if no list in `value` has an order that may carry meaning.
    """
    return _normalised(value, _sorted_set)


def _normalised(value: Any, arrange: Callable[[re.Match[str]], str], literal: bool = False) -> Any:
    if isinstance(value, str):
        return _RUN.sub(arrange, value) if "," in value else value
    if isinstance(value, list):
        return [_normalised(item, arrange, literal) for item in value]
    if isinstance(value, dict):
        result = {
            key: _normalised(value[key], arrange, literal or _is_literal(key, value[key])) for key in sorted(value)
        }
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


def _sorted_list(run: re.Match[str]) -> str:
    return _with_sorted_items(run[0]) if _is_plain_list(run) else run[0]


def _sorted_set(run: re.Match[str]) -> str:
    if not _is_plain_list(run):
        return run[0]
    lead_in = _lead_in(run)
    offers_choices = len(_ITEMS.findall(run[0])) >= _LONG_LIST or _ANNOUNCES_CHOICES.search(lead_in)
    is_a_set = offers_choices and not _ANNOUNCES_POSITIONS.search(lead_in)
    return _with_sorted_items(run[0]) if is_a_set else f"\0{run[0]}"


def _with_sorted_items(run: str) -> str:
    ordered = iter(sorted(_ITEMS.findall(run)))
    return _ITEMS.sub(lambda _: next(ordered), run)


def _lead_in(run: re.Match[str]) -> str:
    return run.string[max(run.start() - _LEAD_IN, 0) : run.start()]


def _is_plain_list(run: re.Match[str]) -> bool:
    """Whether a run of comma-separated items is a list. Commas also join clauses, digits and a call's arguments."""
    items, lead_in = _ITEMS.findall(run[0]), _lead_in(run)
    opens = bool(_OPENS.search(lead_in))
    ends = opens + bool(_CLOSES.match(run.string, run.end()))
    quoted = all(item[0] in "'\"`" for item in items)
    is_list = ends == 2 or (len(items) > 2 and (ends == 1 or quoted or " " not in run[0]))
    if not is_list:
        return False
    in_prose = not quoted and " " in run[0] and any(_CONNECTIVE.fullmatch(item.lower()) for item in items)
    numbers = not any(map(str.isalpha, run[0]))
    is_call = lead_in.endswith("(") and not opens
    return not (in_prose or numbers or is_call or _ANNOUNCES_ORDER.search(lead_in))
