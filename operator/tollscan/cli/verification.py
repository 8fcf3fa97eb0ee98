"""What `tollscan verify` found out about one verdict, and what it could not check."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from rich.text import Text

from tollscan.api.levels import Verdict
from tollscan.cli.inputs import field_of
from tollscan.cli.terminal import level
from tollscan.model.printable import printable
from tollscan.verdict.predicate import Binding, PolicySummary, Predicate, SignedTarget
from tollscan.verdict.verify import VerificationError, VerifiedVerdict, policy_digest, verify_policy, verify_verdict

EXIT_REFUSED = 1
EXIT_DEGRADED = 3


@dataclass
class Verification:
    subject: str
    verdict: VerifiedVerdict | None = None
    failure: VerificationError | None = None
    verified: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        if self.failure or self.verdict is None or self.verdict.predicate.verdict is Verdict.FAIL:
            return EXIT_REFUSED
        return 0 if self.verdict.accepted else EXIT_DEGRADED

    @property
    def binding(self) -> Binding | None:
        return self.verdict.predicate.mcpserver if self.verdict else None

    @property
    def target(self) -> SignedTarget | None:
        return self.verdict.predicate.target if self.verdict else None

    @property
    def about(self) -> list[str]:
        """What a verdict from the shell names: its source, package and policy."""
        if (target := self.target) is None:
            return []
        lines = [f"source {target.source}"]
        if package := target.package:
            lines.append(f"{package.registry} package {package.name}, version {package.version or 'unknown'}")
        if policy := target.policy:
            lines.append(f"{policy.format} policy {policy.digest}")
        return lines


def check_envelope(subject: str, envelope: object, keys: list[Ed25519PublicKey], now: datetime) -> Verification:
    result = _check(subject, envelope, None, keys, now)
    if binding := result.binding:
        result.not_checked.append(
            f"that {binding.namespace}/{binding.name} still has this verdict and spec: give the McpServer for that"
        )
    return result


def check_server(server: Mapping[str, Any], keys: list[Ed25519PublicKey], now: datetime) -> Verification:
    place = (field_of(server, "metadata", key) for key in ("namespace", "name"))
    subject = "/".join(part for part in place if isinstance(part, str)) or "McpServer"
    result = _check(subject, field_of(server, "status", "attestation"), server, keys, now)
    if result.verdict is None:
        return result
    result.verified.append("it is bound to this McpServer's namespace, name and UID")
    if result.verdict.for_current_spec:
        result.verified.append("it is for the current spec")
        return result
    edited = "waivers, approval or policy settings" if result.verdict.inputs_are_current else "scan inputs"
    stale = f"the verdict is not for the current spec: the {edited} differ from the signed ones"
    result.failure = VerificationError("NotCurrent", f"{stale}; wait for the operator to sign a new one")
    return result


def check_policy(result: Verification, binding: Binding, config_map: Mapping[str, Any] | None) -> None:
    try:
        verify_policy(binding, None if config_map is None else policy_digest(config_map))
        result.verified.append(f"the policy ConfigMap {binding.policy_config_map} matches the signed digest")
    except VerificationError as error:
        result.failure = error


def skip_policy(result: Verification) -> Verification:
    if binding := result.binding:
        result.not_checked.append(f"the policy ConfigMap {binding.policy_config_map}: give a name in the cluster")
    return result


def _check(
    subject: str, envelope: object, server: Mapping[str, Any] | None, keys: list[Ed25519PublicKey], now: datetime
) -> Verification:
    try:
        verdict = verify_verdict(envelope, keys, mcpserver=server, now=now)
    except VerificationError as error:
        return Verification(subject, failure=error)
    result, predicate = Verification(subject, verdict), verdict.predicate
    result.verified += [f"it is signed by the trusted key {verdict.key_id}", "it is a complete static-scan-verdict"]
    result.warnings += _exceptions(predicate)
    if predicate.expires_at:
        result.verified.append(f"it is valid until {_time(predicate.expires_at)}")
    else:
        result.not_checked.append("expiry: the verdict states none")
    if predicate.image:
        result.not_checked.append(f"that what runs is the scanned image, {predicate.image.digest}")
    if predicate.target and predicate.target.policy:
        result.not_checked.append("that the policy in use has the signed digest")
    result.not_checked.append("that the server still declares the scanned surface")
    return result


def _exceptions(predicate: Predicate) -> Iterator[str]:
    """Say what a PASS alone would hide: a saved surface, waived findings, held tools and loosened rules."""
    summary = predicate.policy_summary or PolicySummary()
    # A verdict without a summary has the first two counts in its layers.
    waived, held = summary.waived or _metric(predicate, "waived"), summary.held or _metric(predicate, "held_tools")
    if predicate.target and predicate.target.saved_surface:
        yield "the scan read a saved surface, and not the server itself"
    if waived:
        yield f"findings waived: {waived:,}"
    for finding in (finding for layer in predicate.layers for finding in layer.findings if finding.waived):
        yield f"waived: {finding.severity} {finding.check_id}: {finding.message}"
    if held:
        yield f"tools held until their change is approved: {held:,}"
    if summary.loosened:
        yield f"tools that spec.policy treats more loosely than the default: {summary.loosened:,}"


def _metric(predicate: Predicate, name: str) -> int:
    return sum(count for layer in predicate.layers if isinstance(count := layer.metrics.get(name), int))


def _actions(result: Verification) -> list[str]:
    summary = result.verdict.predicate.policy_summary if result.verdict else None
    if summary is None:
        return []
    counts = summary.model_dump(include={"allowed", "smart", "prompted", "denied"}, exclude_none=True)
    return [", ".join(f"{count:,} {action}" for action, count in counts.items())]


def _time(moment: datetime | None) -> str | None:
    return moment.isoformat().replace("+00:00", "Z") if moment else None


def verification_lines(result: Verification) -> Iterator[Text]:
    yield Text.assemble(printable(result.subject), ": ", _headline(result))
    groups = (
        ("failed", "red", [result.failure.message] if result.failure else []),
        ("warning", "yellow", result.warnings),
        ("signed for", "dim", result.about),
        ("verified", "green", result.verified),
        ("tools", "dim", _actions(result)),
        ("scope", "dim", [result.verdict.predicate.coverage_qualifier] if result.verdict else []),
        ("not checked", "dim", result.not_checked),
    )
    for label, style, texts in groups:
        for text in texts:
            yield Text.assemble("  ", (label.ljust(11), style), "  ", printable(text, 600))


def _headline(result: Verification) -> Text:
    if result.failure or result.verdict is None:
        return Text.assemble(("NOT VERIFIED", "red"), f" ({result.failure.reason})" if result.failure else "")
    verdict = result.verdict.predicate.verdict
    if verdict is Verdict.DEGRADED:
        return level(verdict) + (", accepted by allowDegraded" if result.verdict.accepted else ", not accepted")
    return level(verdict)


def verification_json(result: Verification) -> dict[str, Any]:
    signed = result.verdict
    summary = signed.predicate.policy_summary if signed else None
    return {
        "subject": result.subject,
        "ok": result.exit_status == 0,
        "reason": result.failure.reason if result.failure else None,
        "message": result.failure.message if result.failure else None,
        "verdict": signed.predicate.verdict if signed else None,
        "keyId": signed.key_id if signed else None,
        "expiresAt": _time(signed.predicate.expires_at) if signed else None,
        "forCurrentSpec": signed.for_current_spec if signed else None,
        "policySummary": summary.model_dump() if summary else None,
        "target": result.target.model_dump() if result.target else None,
        "subjects": [subject.model_dump() for subject in signed.statement.subject] if signed else [],
        "verified": result.verified,
        "warnings": result.warnings,
        "notChecked": result.not_checked,
    }
