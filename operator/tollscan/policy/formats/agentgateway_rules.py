"""The CEL rules of both agentgateway formats. Each is a `require`, which no neighbouring policy can widen."""

import re
from collections.abc import Iterable, Iterator

from tollscan.model.held import HOLD_ALL, HOLD_NONE, Held
from tollscan.policy.decisions import Decisions
from tollscan.policy.formats.allowlist import allows_by_default, exceptions

# An AgentgatewayPolicy takes 16,384 characters an expression. The rest is for the names that bound a range.
_LIST_CHARACTERS = 12_000
_TOOL_NAME = "mcp.tool.name"
# Spelled as what it is rather than as `!has(mcp.tool)`, so that a request with no identity at all is denied.
_NOT_A_TOOL = "has(mcp.prompt) || has(mcp.resource) || has(mcp.task)"
# `$` is among these because agentgateway expands variables in its configuration file before parsing it.
_NEEDS_ESCAPE = re.compile(r"[^A-Za-z0-9_./: -]")


def target_name(server_name: str) -> str:
    """The server's name in the lower-case letters, digits, dots and dashes that agentgateway accepts."""
    labels = (re.sub("[^a-z0-9]", "-", label).strip("-") for label in server_name.lower().split("."))
    return ".".join(filter(None, labels)) or "server"


def expressions(decisions: Decisions, target: str | None) -> list[str]:
    """Rules for one target, or with None for all. Never empty, since agentgateway then allows everything."""
    if decisions.refusal is not None and target is None:
        return ["false"]
    held_tasks = HOLD_NONE if decisions.refusal is None else HOLD_ALL
    conditions = {
        "tool": _tool_conditions(decisions),
        "prompt": _held_conditions("mcp.prompt.name", decisions.held_prompts),
        "resource": _held_conditions("mcp.resource.name", decisions.held_resources),
        "task": _held_conditions("mcp.task.name", held_tasks),
    }
    rules = []
    for kind, required in conditions.items():
        exempt = _NOT_A_TOOL if kind == "tool" else f"!has(mcp.{kind})"
        if target is not None:
            exempt += f" || mcp.{kind}.target != {_literal(target)}"
        rules += [f"{exempt} || {condition}" for condition in required]
    return rules or ["true"]


def _tool_conditions(decisions: Decisions) -> list[str]:
    if allows_by_default(decisions):
        return _none_of(_TOOL_NAME, exceptions(decisions))
    lists = list(_split(exceptions(decisions)))
    return [_allow_within_range(lists, index) for index in range(len(lists))] or ["false"]


def _held_conditions(variable: str, held: Held) -> list[str]:
    return ["false"] if held.everything else _none_of(variable, sorted(held.names))


def _none_of(variable: str, names: Iterable[str]) -> list[str]:
    return [f"!({variable} in [{', '.join(literals)}])" for literals in _split(names)]


def _allow_within_range(lists: list[list[str]], index: int) -> str:
    """Allow one list's tools. Every `require` must hold, so it judges only the names that sort into its range."""
    terms = []
    if index > 0:
        terms.append(f"{_TOOL_NAME} < {lists[index][0]}")
    if index + 1 < len(lists):
        terms.append(f"{_TOOL_NAME} >= {lists[index + 1][0]}")
    return " || ".join([*terms, f"{_TOOL_NAME} in [{', '.join(lists[index])}]"])


def _split(names: Iterable[str]) -> Iterator[list[str]]:
    """The names as CEL literals, in lists that each fit one expression."""
    literals: list[str] = []
    size = 0
    for literal in map(_literal, names):
        if literals and size + len(literal) > _LIST_CHARACTERS:
            yield literals
            literals, size = [], 0
        literals.append(literal)
        size += len(literal) + len(", ")
    if literals:
        yield literals


def _literal(name: str) -> str:
    return f"'{_NEEDS_ESCAPE.sub(_escape, name)}'"


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
