"""The operator's settings. They mirror the chart's values, which hold the defaults and their explanations."""

from typing import Literal

from pydantic import Field

from tollscan.api.model import ApiModel
from tollscan.api.patterns import Duration
from tollscan.api.pod import Reference, Resources
from tollscan.policy.launch import Registries
from tollscan.verdict.predicate import PREDICATE_TYPES

PullPolicy = Literal["Always", "IfNotPresent", "Never"]
ReportApi = Literal["wgpolicyk8s.io", "openreports.io"]


class Runner(ApiModel):
    image: str
    mirror: str = ""
    credentials_secret: str = ""


class JobConfig(ApiModel):
    """All that shapes a scan Job besides the spec."""

    scanner_image: str = ""
    """Filled in at start from the operator's own pod, so that the two cannot differ, whatever rewrote the image."""
    scanner_pull_policy: PullPolicy = "IfNotPresent"
    server_pull_policy: PullPolicy = "Always"
    image_pull_secrets: list[Reference] = Field(default_factory=list)
    run_as_user: int | None = None
    scanner_resources: Resources = Field(default_factory=Resources)
    server_resources: Resources = Field(default_factory=Resources)
    npm: Runner
    pypi: Runner
    ca_bundle: str = ""
    proxy: dict[Literal["http", "https", "noProxy"], str] = Field(default_factory=dict)
    network_policy_enforced: bool = False

    @property
    def registries(self) -> Registries:
        return Registries(npm=self.npm.mirror or None, pypi=self.pypi.mirror or None)


class SigningConfig(ApiModel):
    existing_secret: str = ""
    publish_delay: Duration = "2m"
    predicate_type: str = PREDICATE_TYPES[0]


class ReportsConfig(ApiModel):
    enabled: bool = False
    api: ReportApi = "wgpolicyk8s.io"


class OperatorConfig(ApiModel):
    namespace: str
    watch_namespaces: list[str] = Field(default_factory=list)
    log_level: str = "info"
    port: int = 8080
    api_calls_per_second: int = Field(100, ge=1)
    max_concurrent_scans: int = Field(4, ge=1)
    resync_interval: Duration = "1m"
    lease_duration: Duration = "15s"
    cluster_policies: bool = True
    policy_reports: ReportsConfig = Field(default_factory=ReportsConfig)
    source_refs: bool = True
    roll_gateways: bool = True
    manage_gateways: bool = True
    gateway_resources: Resources = Field(default_factory=Resources)
    signing: SigningConfig = Field(default_factory=SigningConfig)
    job: JobConfig

    @property
    def scopes(self) -> list[str | None]:
        """The scopes to list: each watched namespace, or None for the whole cluster."""
        return [*self.watch_namespaces] or [None]
