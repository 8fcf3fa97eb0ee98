"""The result of analysing one surface. It is stored in clusters, so a change here needs a migration."""

from collections import Counter
from enum import StrEnum
from typing import Literal

from pydantic import Field

from tollscan.api.levels import Risk, Severity
from tollscan.model.frozen import Frozen
from tollscan.model.rating import ToolRating


class Layer(StrEnum):
    CONFORMANCE = "conformance"
    DESCRIPTIONS = "descriptions"
    ANNOTATIONS = "annotations"
    PATTERNS = "patterns"
    # These two depend on a baseline and on settings, so the verdict fills them.
    DRIFT = "drift"
    RISK = "risk"


class Finding(Frozen):
    id: str
    """Covers the check, the place and the text there, so a waiver lapses when that text changes."""
    check_id: str
    layer: Layer
    severity: Severity
    message: str
    place: str
    """Such as `tools/get_weather/inputSchema/properties/note/description`, or `instructions`."""


class Entry(Frozen):
    """One part of the surface that can drift on its own."""

    kind: Literal["tool", "prompt", "resource", "resourceTemplate", "server"]
    name: str
    """Unique within its kind. For `server`, a top-level key such as `instructions`."""
    hash: str
    """Ignores the order of every list inside a text."""
    order: str | None = None
    """A digest of the order of those lists that are not plainly sets. None if there is no such list."""
    declared_name: str | None = None
    """A tool's real name, if `name` differs only because an ordinary word in it is also a secret value."""
    text: str | None = None
    """The entry as compact JSON with sorted keys, for `tollscan diff`. None when it was cut to fit."""

    @property
    def key(self) -> str:
        return f"{self.kind}/{self.name}"

    @property
    def shown_name(self) -> str:
        """The name that ratings and policy rules use."""
        return self.declared_name or self.name


class Report(Frozen):
    protocol: Literal["mcp", "a2a"]
    protocol_version: str
    revisions: tuple[str, ...] = ()
    """The MCP revisions in which the lists were taken. Empty if unknown."""
    server_name: str
    server_version: str
    surface_digest: str
    fingerprint: str
    unordered_fingerprint: str | None = None
    """The fingerprint without the entries' `order`, if that differs. Approvals made with 0.1.0 hold this one."""
    corpus_digest: str
    tools: tuple[ToolRating, ...]
    """Sorted by name, one for each distinct name."""
    entries: tuple[Entry, ...]
    findings: tuple[Finding, ...]
    """Worst first, with unique ids."""
    equivalent_ids: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """For each finding whose check the classifier chose, the id that its text has under every check on intent.

    A waiver of any of them covers the finding, so that it does not lapse when another rule set chooses otherwise.
    """
    not_runnable: dict[Layer, str]
    """The layers that could not see everything, each with its cause."""
    omitted: tuple[str, ...] = ()
    """What was cut to fit a ConfigMap, in words."""
    omitted_findings: int = 0

    @property
    def summary(self) -> dict[str, int]:
        counts = Counter(tool.risk for tool in self.tools)
        return {risk.value: counts[risk] for risk in Risk}

    @property
    def overall_risk(self) -> Risk:
        return max((tool.risk for tool in self.tools), key=lambda risk: risk.rank, default=Risk.SAFE)
