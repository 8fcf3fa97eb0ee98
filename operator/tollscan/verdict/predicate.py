"""A static-scan-verdict as a verifier reads it: required fields are checked and unknown ones are ignored."""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field

from tollscan.api.levels import Verdict

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPES = (
    "https://getprobity.dev/predicate/v1/static-scan-verdict",
    "https://probityai.github.io/agent-evidence-vectors/predicate/v1/static-scan-verdict",
)

STANDARD_FIELDS = ("verdict", "tier", "scan_engine", "coverage_qualifier", "layers", "coverage_map", "egress_posture")
"""The fields that the predicate type defines, and that a verifier must check."""


class _Signed(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, defer_build=True, hide_input_in_errors=True)


class SignedFinding(_Signed):
    check_id: str
    severity: str
    message: str
    # Not in the predicate type, so another producer may give it any shape.
    waived: Annotated[bool, BeforeValidator(lambda value: value is True)] = False


class SignedLayer(_Signed):
    id: str
    status: str
    is_scorable: bool
    detail: str
    findings: list[SignedFinding]
    metrics: dict[str, Any]


class CoverageMap(_Signed):
    static: Literal[True]
    runtime: Literal[False]
    hosting: Literal[False]


class Binding(_Signed):
    """What ties a verdict to one McpServer, so that it says nothing about any other."""

    namespace: str
    name: str
    uid: str
    source: str
    scan_inputs_digest: str
    settings_digest: str
    policy_config_map: str
    policy_digest: str


class SignedPackage(_Signed):
    registry: str
    name: str
    version: str | None = None


class SignedPolicy(_Signed):
    format: str
    digest: str


class SignedTarget(_Signed):
    """What a scan from the shell was of. The operator signs a `Binding` instead."""

    source: str
    saved_surface: bool
    package: SignedPackage | None = None
    policy: SignedPolicy | None = None


class SignedImage(_Signed):
    reference: str
    digest: str


class SignedBaseline(_Signed):
    fingerprint: str | None
    source: str


class PolicySummary(_Signed):
    """Tools by action, tools held for drift, waived findings, and tools that an override made looser."""

    allowed: int | None = None
    smart: int | None = None
    prompted: int | None = None
    denied: int | None = None
    held: int | None = None
    waived: int | None = None
    loosened: int | None = None


class Predicate(_Signed):
    verdict: Verdict
    tier: Literal["static"]
    scan_engine: str
    coverage_qualifier: str
    layers: list[SignedLayer]
    coverage_map: CoverageMap
    # The default is not validated, so an explicit null is refused like any other unknown posture.
    egress_posture: Literal["no_network", "allowlist", "sinkhole", "unsafe_bypass_egress"] = None  # type: ignore[assignment]
    # The rest are tollscan's own additions to the predicate type.
    accepted: bool | None = None
    fingerprint: str | None = None
    baseline: SignedBaseline | None = None
    image: SignedImage | None = None
    scanned_at: AwareDatetime | None = None
    expires_at: AwareDatetime | None = None
    mcpserver: Binding | None = None
    target: SignedTarget | None = None
    policy_summary: PolicySummary | None = None
    cluster_rules_digest: str | None = None


class Subject(_Signed):
    name: str = ""
    digest: dict[str, str] = Field(min_length=1)


class Statement(_Signed):
    statement_type: Literal["https://in-toto.io/Statement/v1"] = Field(alias="_type")
    subject: list[Subject] = Field(min_length=1)
    predicate_type: str = Field(alias="predicateType")
    predicate: Predicate
