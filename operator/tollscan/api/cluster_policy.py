"""The spec and status of a ClusterMcpPolicy: limits that a cluster's admin sets for every McpServer it selects."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any

from pydantic import Field

from tollscan.api.levels import Risk, Severity
from tollscan.api.model import ApiModel, Rule
from tollscan.api.patterns import Duration, Pattern
from tollscan.api.policy import Choice
from tollscan.api.selectors import LabelSelector
from tollscan.api.settings import OnDrift
from tollscan.api.status import Condition, Mode
from tollscan.api.times import parse_duration

NAMESPACE_NAME_LABEL = "kubernetes.io/metadata.name"

_Glob = Annotated[str, Field(max_length=512), Pattern(r"^\S+$", "use a pattern without spaces, such as name-*")]


class MildestActions(ApiModel):
    safe: Choice | None = Field(None, description="For tools that touch nothing, and every higher level.")
    read: Choice | None = Field(None, description="For reads, and every higher level.")
    write: Choice | None = Field(None, description="For writes, and every higher level.")
    destructive: Choice | None = Field(None, description="For deletions, and every higher level.")
    dangerous: Choice | None = Field(None, description="For tools that run code, whatever an analyzer says of a call.")
    unknown: Choice | None = Field(None, description="For tools that the scan did not see, which may be of any level.")


class WaiverLimits(ApiModel):
    max_severity: Severity | None = Field(None, description="A waiver of a worse finding does not count.")
    max_duration: Duration | None = Field(
        None, description="A waiver counts only while its expires is at most this far ahead."
    )


class Limits(ApiModel):
    """What a policy demands. A field that is left out demands nothing."""

    rules = (
        Rule(
            "maxValidFor must be at least 10s",
            "!has(self.maxValidFor) || duration(self.maxValidFor) >= duration('10s')",
            lambda limits: not limits.max_valid_for or parse_duration(limits.max_valid_for) >= timedelta(seconds=10),
        ),
    )

    max_risk: Risk | None = Field(
        None, description="A tool above this fails the verdict, unless its McpServer denies it. No waiver counts."
    )
    actions: MildestActions = Field(
        default_factory=MildestActions, description="The mildest action for each level, also for policy.tools."
    )
    deny_tools: list[_Glob] = Field([], max_length=256, description="Globs of tool names to deny, in any case.")
    allowed_sources: list[_Glob] | None = Field(
        None,
        max_length=256,
        description="Globs of images, npm:NAME, pypi:NAME and URLs. Any other source is never started. Default: all.",
    )
    require_pinned: bool = Field(False, description="An image must have a digest, and a package an exact version.")
    allow_degraded: bool = Field(True, description="With false, no McpServer may accept a DEGRADED verdict.")
    on_drift: OnDrift | None = Field(None, description="The mildest onDrift: Accept, then Hold, then Fail.")
    max_valid_for: Duration | None = Field(None, description="The longest scan.validFor.")
    waivers: WaiverLimits = Field(default_factory=WaiverLimits, description="Which waivers count.")


class ClusterMcpPolicySpec(Limits):
    namespace_selector: LabelSelector = Field(default_factory=LabelSelector, description="Default: all namespaces.")
    server_selector: LabelSelector = Field(
        default_factory=LabelSelector, description="By a McpServer's labels, which its author controls. Default: all."
    )
    mode: Mode = Field("Enforce", description="Audit only reports what Enforce would change. Default: Enforce.")

    @property
    def limits(self) -> Limits:
        return Limits(**{name: getattr(self, name) for name in Limits.model_fields})


class ClusterMcpPolicyStatus(ApiModel):
    observed_generation: int = Field(description="The generation that this status describes; -1 before the first.")
    conditions: list[Condition] = Field(
        [],
        description="Ready once it has been applied to every McpServer.",
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]},
    )
    mode: Mode | None = Field(None, description="The mode in which it is applied.")
    selected: int | None = Field(None, description="How many McpServers it selects.")
    overridden: int | None = Field(None, description="How many of them it changes, or in Audit mode would change.")


class ClusterMcpPolicy(ApiModel):
    name: str
    spec: ClusterMcpPolicySpec
    revision: str = ""
    """Differs for each generation, also of a namesake."""

    @classmethod
    def read(cls, item: Mapping[str, Any]) -> "ClusterMcpPolicy":
        """Raises ValidationError."""
        metadata = item["metadata"]
        spec = ClusterMcpPolicySpec.model_validate(item.get("spec") or {}, by_name=False)
        return cls(name=metadata["name"], spec=spec, revision=f"{metadata.get('uid')}/{metadata.get('generation')}")

    def selects(self, namespace_labels: Mapping[str, str], server_labels: Mapping[str, str]) -> bool:
        spec = self.spec
        return spec.namespace_selector.selects(namespace_labels) and spec.server_selector.selects(server_labels)
