"""Annotations that claim less than the rest of a tool shows."""

from collections.abc import Iterator
from typing import Any

from tollscan.analysis.check import Check, Hit
from tollscan.analysis.json_values import string_at
from tollscan.analysis.risk.rating import Conflict
from tollscan.api.levels import Risk, Severity
from tollscan.model.report import Layer

UNDERSTATED = Check(
    "annotation-understates",
    Layer.ANNOTATIONS,
    Severity.LOW,
    "An annotation claims less than the tool can do. The rating follows the evidence, not the claim.",
)
CONTRADICTED = Check(
    "annotation-contradicts",
    Layer.ANNOTATIONS,
    Severity.MEDIUM,
    "A tool that is named for destroying things claims to be read-only. A client that trusts the claim calls it "
    "without asking.",
)
INCONSISTENT = Check(
    "annotation-inconsistent",
    Layer.ANNOTATIONS,
    Severity.INFO,
    "A tool claims to be both read-only and destructive.",
)

_DESTROYS = ("delete", "remove", "drop", "destroy", "purge", "wipe", "erase", "truncate", "kill", "terminate")


def check_annotations(tool: dict[str, Any], conflict: Conflict | None) -> Iterator[Hit]:
    hints = tool.get("annotations")
    if conflict:
        blatant = (
            conflict.hint.startswith("readOnlyHint")
            and conflict.risk.rank >= Risk.DESTRUCTIVE.rank
            and string_at(tool, "name").lower().startswith(_DESTROYS)
        )
        what = f"It claims `{conflict.hint}` but is rated {conflict.risk}"
        yield Hit(CONTRADICTED if blatant else UNDERSTATED, ("annotations",), [conflict.hint, conflict.risk], what)
    elif isinstance(hints, dict) and hints.get("readOnlyHint") is True and hints.get("destructiveHint") is True:
        yield Hit(INCONSISTENT, ("annotations",), None)
