"""Change the data in a YAML file, and keep its comments, order, quoting, line endings and encoding."""

import io
import json
import re
import warnings
from contextlib import suppress
from itertools import pairwise
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import CommentMark, YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString
from ruamel.yaml.tokens import CommentToken

from tollscan.cli.inputs import DocumentError, decode, load_documents
from tollscan.policy.formats.yaml_writer import PLAIN_WORD

# ruamel.yaml drops the comments before `---`, and all of a file that has only comments.
_HEADER = re.compile(r"\ufeff?(?:(?:%.*|(?:---)?[ \t]*(?:#.*)?)\n)*")
_NESTED_KEY = re.compile(r"^( *)[^\s#-].*: *(?:#.*)?\n(?: *(?:#.*)?\n)*\1( +)[^\s#-]", re.MULTILINE)
_NESTED_ITEM = re.compile(r"^( *)[^\s#-].*: *(?:#.*)?\n\1( *)- ", re.MULTILINE)
# Where ruamel.yaml keeps comments in `node.ca.items[key]`.
_AFTER_ITEM, _ABOVE_KEY, _AFTER_VALUE = 0, 1, 2


def edited(content: bytes, before: dict[str, Any], after: dict[str, Any]) -> bytes:
    """Return `content`, which holds `before`, changed to hold `after`. The result is parsed again to prove it."""
    original, encoding = decode(content)
    try:
        text = _edited_text(original.replace("\r\n", "\n").removesuffix("\n") + "\n", before, after)
    except YAMLError as error:
        raise DocumentError(f"it cannot be edited: {getattr(error, 'problem', 'it is not valid YAML')}") from None
    result = text.replace("\n", "\r\n" if "\r\n" in original else "\n").encode(encoding)
    if load_documents(result) != [after]:
        raise DocumentError("the entry cannot be written without changing something else")
    return result


def _edited_text(text: str, before: dict[str, Any], after: dict[str, Any]) -> str:
    header = match[0] if (match := _HEADER.match(text)) else ""
    body = text.removeprefix(header)
    with suppress(ValueError):
        json.loads(body)
        return header + json.dumps(after, indent=2, ensure_ascii=False) + "\n"
    yaml = _editor_for(body)
    # ruamel.yaml warns of valid YAML, such as an anchor that is defined again.
    with warnings.catch_warnings(action="ignore"):
        root = next(yaml.load_all(body), None)
    output = io.StringIO()
    yaml.dump(_updated(root, before, after), output)
    return header + output.getvalue()


def _editor_for(text: str) -> YAML:
    """Make a round-trip editor that indents as `text` does."""
    key, item = _NESTED_KEY.search(text), _NESTED_ITEM.search(text)
    offset = len(item[2]) if item else 2
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 2**30
    yaml.indent(mapping=len(key[2]) if key else 2, sequence=offset + 2, offset=offset)
    return yaml


def _updated(node: Any, before: Any, after: Any) -> Any:
    """Return the node for `after`, which is `node` itself wherever that can be kept."""
    if json.dumps(before, default=str) == json.dumps(after, default=str) and node is not None:
        return node
    # Other places may refer to a node with an anchor, so it is replaced rather than changed.
    if not (isinstance(node, CommentedMap) and isinstance(after, dict) and node) or node.anchor.value or node.merge:
        return _new_node(after)
    if not node.fa.flow_style():
        _attach_comments(node)
    for key in before.keys() - after.keys():
        del node[key]
    for key, value in after.items():
        if key in before:
            node[key] = _updated(node[key], before[key], value)
        else:
            node[_new_node(key)] = _new_node(value)
        node.move_to_end(key)
    return node


def _new_node(value: Any) -> Any:
    if isinstance(value, dict):
        return CommentedMap({_new_node(key): _new_node(item) for key, item in value.items()})
    if isinstance(value, list):
        items = CommentedSeq(map(_new_node, value))
        items.fa.set_flow_style()
        return items
    # ruamel.yaml writes YAML 1.2, where `yes` needs no quotes. Other readers would take it for a boolean.
    return DoubleQuotedScalarString(value) if isinstance(value, str) and not PLAIN_WORD.fullmatch(value) else value


def _attach_comments(mapping: CommentedMap) -> None:
    """Make each comment between two entries move with the entry that it is about.

    ruamel.yaml attaches all of them to one side. Those indented under an entry are about it, and the rest are
    about the next.
    """
    for key, next_key in pairwise(mapping):
        slots, index = _last_comment_slot(mapping, key)
        next_slots = mapping.ca.items.setdefault(next_key, [None] * 4)
        above = (" " * token.column + token.value for token in next_slots[_ABOVE_KEY] or ())
        text = (slots[index].value if slots[index] else "\n") + "".join(above)
        own = re.match(rf".*\n(?:\s*^ {{{mapping.lc.key(next_key)[1] + 1},}}#.*\n)*", text, re.MULTILINE)
        if own and text != "\n":
            slots[index] = CommentToken(own[0], CommentMark(slots[index].column if slots[index] else 0))
            next_slots[_ABOVE_KEY] = [CommentToken(rest, CommentMark(0))] if (rest := text[own.end() :]) else None


def _last_comment_slot(parent: Any, key: Any) -> tuple[list[Any], int]:
    node = parent[key]
    if isinstance(node, CommentedMap | CommentedSeq) and node and not node.fa.flow_style():
        return _last_comment_slot(node, list(node)[-1] if isinstance(node, CommentedMap) else len(node) - 1)
    return parent.ca.items.setdefault(key, [None] * 4), _AFTER_VALUE if isinstance(parent, dict) else _AFTER_ITEM
