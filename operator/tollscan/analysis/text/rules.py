"""Loads the checks on what a text asks of a model, and their rules, from `rules.yaml`."""

from string import Template
from typing import Any, NamedTuple

from tollscan.analysis.check import Check
from tollscan.analysis.tables import load_table
from tollscan.analysis.text.patterns import Pattern
from tollscan.api.levels import Severity
from tollscan.model.report import Layer

SOURCE: dict[str, Any] = load_table("text/rules.yaml")


class Rule(NamedTuple):
    id: str
    check: Check
    pattern: Pattern


INTENT_CHECKS = {
    id: Check(id, Layer(entry.get("layer", Layer.DESCRIPTIONS)), Severity(entry["severity"]), entry["explanation"])
    for id, entry in SOURCE["checks"].items()
}
RULES = tuple(
    Rule(rule["id"], INTENT_CHECKS[id], Pattern.parse(Template(rule["when"]).substitute(SOURCE["groups"])))
    for id, entry in SOURCE["checks"].items()
    for rule in entry["rules"]
)
