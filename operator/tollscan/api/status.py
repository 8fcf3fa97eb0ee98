"""The status of a McpServer."""

from typing import Literal

from pydantic import Field

from tollscan.api.levels import Risk, Severity, Verdict
from tollscan.api.model import ApiModel
from tollscan.api.patterns import ObjectName
from tollscan.api.times import Time

Mode = Literal["Enforce", "Audit"]


class Condition(ApiModel):
    type: str = Field(
        description="Ready, Reconciling, Stalled, Drifted, RescanFailed, ReconcileFailed, Expiring or UnusedSettings."
    )
    status: Literal["True", "False", "Unknown"] = Field(description="Whether it holds.")
    reason: str = Field(description="The cause, as one word.")
    message: str = Field(description="The cause, and what to do.")
    observed_generation: int = Field(description="The generation that it describes.")
    last_transition_time: Time = Field(description="When status last changed.")


class Summary(ApiModel):
    safe: int = Field(description="Tools that touch nothing.")
    read: int = Field(description="Tools that only read.")
    write: int = Field(description="Tools that change something, or give no evidence either way.")
    destructive: int = Field(description="Tools that can delete or overwrite.")
    dangerous: int = Field(description="Tools that run code or commands of the caller's choice.")


class Counts(ApiModel):
    allowed: int = Field(description="Tools that run without asking.")
    smart: int = Field(description="Tools whose calls are judged by their arguments.")
    prompted: int = Field(description="Tools that need a person's approval for each call.")
    denied: int = Field(description="Tools that never run, the held ones included.")
    held: int = Field(description="Tools that are denied until their change is approved.")
    waived: int = Field(description="Findings that a waiver covers.")
    loosened: int = Field(description="Tools that spec.policy treats more mildly than the default policy would.")


class StatusFinding(ApiModel):
    id: str = Field(description="What a waiver names.")
    check_id: str = Field(description="The check that found it.")
    severity: Severity = Field(description="High and critical fail the verdict unless waived.")
    place: str = Field(description="Where in the surface.")
    message: str = Field(description="What was found.")
    waived: bool = Field(False, description="A waiver covers it.")


class Signature(ApiModel):
    keyid: str = Field(description="Hex SHA-256 of the raw public key.")
    sig: str = Field(description="Ed25519 signature, in base64.")


class Attestation(ApiModel):
    payload_type: str = Field(description="application/vnd.in-toto+json.")
    payload: str = Field(description="The in-toto statement, in base64.")
    signatures: list[Signature] = Field(description="Signatures over the type and payload.")


class PolicyStatus(ApiModel):
    config_map_name: ObjectName = Field(description="The ConfigMap that gateways mount.")
    digest: str = Field(description="SHA-256 of the RFC 8785 form of its data.")
    rollout_pending: bool = Field(False, description="The policy changed, and opted-in gateways are yet to be rolled.")


class GatewayStatus(ApiModel):
    url: str = Field(description="Where clients connect, by Streamable HTTP.")
    ready: bool = Field(description="The gateway and the server run, and the policy lets the server be used.")
    source: str | None = Field(None, description="What is served. It is the old one until an upgrade is accepted.")


class Override(ApiModel):
    rule: str = Field(description="The field of the ClusterMcpPolicy.")
    message: str = Field(description="What it changes.")


class AppliedPolicy(ApiModel):
    name: str = Field(description="The ClusterMcpPolicy.")
    mode: Mode = Field(description="In Audit mode, the overrides are only what it would change.")
    overrides: list[Override] = Field([], description="Each of its rules that changes something here.")


class Failure(ApiModel):
    attempt: str = Field(description="Digest of what was tried. Editing the spec or asking for a rescan changes it.")
    count: int = Field(description="Failures in a row.")
    time: Time = Field(description="When the last one ended.")
    reason: str = Field(description="The cause, as one word.")
    message: str = Field(description="The cause, and what to do.")


class McpServerStatus(ApiModel):
    observed_generation: int = Field(description="The generation that this status describes; -1 before the first.")
    conditions: list[Condition] = Field(
        [],
        description="Ready, Reconciling and Stalled follow kstatus. Only Ready and Drifted are ever False.",
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]},
    )
    verdict: Verdict | None = Field(None, description="For people. Programs should verify the attestation instead.")
    overall_risk: Risk | None = Field(None, description="The worst rating of any tool.")
    tool_count: int | None = Field(None, description="How many tools, or skills, the server declares.")
    summary: Summary | None = Field(None, description="Tools by risk.")
    counts: Counts | None = Field(None, description="What the policy does with the tools, and what is waived.")
    findings: list[StatusFinding] = Field([], description="The worst findings. `tollscan report` lists them all.")
    findings_total: int | None = Field(None, description="How many findings there are.")
    surface_digest: str | None = Field(None, description="SHA-256 of the declared surface.")
    fingerprint: str | None = Field(None, description="Identity of the surface, for spec.approvedFingerprint.")
    baseline_fingerprint: str | None = Field(
        None, description="The last accepted surface, against which drift is found."
    )
    attestation: Attestation | None = Field(None, description="The signed static-scan-verdict, a DSSE envelope.")
    last_scan_time: Time | None = Field(None, description="When the last successful scan ended.")
    next_scan_time: Time | None = Field(None, description="When the next scan, or retry, is due.")
    expires_at: Time | None = Field(None, description="validFor after the scan, or the first waiver's expiry.")
    resolved_image: str | None = Field(None, description="The scanned image, by digest.")
    resolved_version: str | None = Field(None, description="The scanned version of an npm or PyPI package.")
    policy: PolicyStatus | None = Field(None, description="The published policy.")
    gateway: GatewayStatus | None = Field(None, description="The endpoint, with spec.gateway.")
    cluster_policies: list[AppliedPolicy] = Field([], description="The ClusterMcpPolicies that select this McpServer.")
    last_failure: Failure | None = Field(None, description="The last failed scan, until one succeeds.")
