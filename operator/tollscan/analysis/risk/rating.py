"""Weighs the evidence about one tool into a rating."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tollscan.analysis.report import ToolRating
from tollscan.api.levels import Risk

_VERBS = {
    Risk.READ: "get list read search find fetch describe show view open",
    Risk.WRITE: "create add update set write insert upload move edit",
    Risk.DESTRUCTIVE: "delete remove drop truncate purge kill",
    Risk.DANGEROUS: "execute exec eval evaluate run",
}
_RISK_OF = {verb: risk for risk, verbs in _VERBS.items() for verb in verbs.split()}


@dataclass(frozen=True)
class Conflict:
    """An annotation that claims less than the rest of the tool shows."""

    hint: str
    """The claim, such as `readOnlyHint: true`."""
    risk: Risk
    reason: str


@dataclass(frozen=True)
class Assessment:
    rating: ToolRating
    conflict: Conflict | None


def assess_tool(entry: Mapping[str, Any]) -> Assessment:
    """The rating and the annotation conflict of an MCP tool, from one pass over it."""
    name = entry.get("name")
    name = name if isinstance(name, str) else ""
    verb = next((word for word in re.findall("[a-z]+", name[:256].lower()) if word in _RISK_OF), None)
    risk = _RISK_OF[verb] if verb else Risk.WRITE
    reason = f"Its name says '{verb}'." if verb else "Nothing shows that it only reads."
    hints = entry.get("annotations")
    contradicted = verb and risk != Risk.READ and isinstance(hints, dict) and hints.get("readOnlyHint") is True
    conflict = Conflict("readOnlyHint: true", risk, reason) if contradicted else None
    return Assessment(ToolRating(name=name, risk=risk, reasons=(reason,)), conflict)


def rate_tool(entry: Mapping[str, Any]) -> ToolRating:
    return assess_tool(entry).rating


def annotation_conflict(entry: Mapping[str, Any]) -> Conflict | None:
    return assess_tool(entry).conflict


def rate_skill(entry: Mapping[str, Any]) -> ToolRating:
    return rate_tool({"name": entry.get("id")})
