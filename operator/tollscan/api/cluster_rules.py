"""The limits that apply to one McpServer, and the settings that they leave it. Pure."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from pydantic import Field

from tollscan.api.allowed_sources import source_refusal
from tollscan.api.cluster_policy import ClusterMcpPolicy, Limits
from tollscan.api.digests import digest_json
from tollscan.api.model import ApiModel
from tollscan.api.settings import DecisionSettings
from tollscan.api.spec import McpServerSpec
from tollscan.api.times import parse_duration

_Settings = TypeVar("_Settings", bound=DecisionSettings)

_DRIFT_ORDER = ("Accept", "Hold", "Fail")


class SourceRefusal(NamedTuple):
    policy: str
    limit: str
    reason: str

    def __str__(self) -> str:
        return f"{self.reason} (ClusterMcpPolicy {self.policy}, {self.limit})"


class ClusterRules(ApiModel):
    """It is stored in scan records."""

    policies: dict[str, Limits] = Field(default_factory=dict)
    """By the name of the ClusterMcpPolicy, in order."""

    @classmethod
    def enforced(cls, selecting: Iterable[ClusterMcpPolicy]) -> "ClusterRules":
        enforcing = sorted((each for each in selecting if each.spec.mode == "Enforce"), key=lambda each: each.name)
        return cls(policies={policy.name: policy.spec.limits for policy in enforcing})

    @property
    def digest(self) -> str | None:
        """None without any policy. Signed verdicts hold it, so its form must never change."""
        return digest_json({name: each.to_json() for name, each in self.policies.items()}) if self.policies else None

    def source_refusals(self, spec: McpServerSpec) -> Iterator[SourceRefusal]:
        for name, limits in self.policies.items():
            if refusal := source_refusal(limits, spec):
                yield SourceRefusal(name, *refusal)

    def effective(self, settings: _Settings) -> _Settings:
        """The settings, each at its strictest. Actions and waivers are limited later, since that needs the report."""
        for limits in self.policies.values():
            settings = settings.model_copy(update=_stricter_settings(limits, settings))
        return settings


NO_RULES = ClusterRules()


def _stricter_settings(limits: Limits, settings: DecisionSettings) -> dict[str, Any]:
    changes: dict[str, Any] = {
        "max_risk": min(settings.max_risk, limits.max_risk or settings.max_risk, key=lambda risk: risk.rank),
        "allow_degraded": settings.allow_degraded and limits.allow_degraded,
        "on_drift": max(settings.on_drift, limits.on_drift or settings.on_drift, key=_DRIFT_ORDER.index),
    }
    if limits.allowed_sources is not None or limits.require_pinned:
        changes["policy"] = settings.policy.model_copy(update={"command": []})
    if isinstance(settings, McpServerSpec) and limits.max_valid_for:
        scan, longest = settings.scan, parse_duration(limits.max_valid_for)
        if parse_duration(scan.valid_for) > longest:
            # A rescan needs time to fail and be tried again before the verdict expires.
            interval = min(parse_duration(scan.interval), longest / 2).total_seconds()
            shorter = {"valid_for": limits.max_valid_for, "interval": f"{interval:.0f}s"}
            changes["scan"] = scan.model_copy(update=shorter)
    return changes
