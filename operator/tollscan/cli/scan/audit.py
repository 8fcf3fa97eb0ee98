"""What a scan from the shell tells an auditor: in its signed verdict, and in the files of `--html` and `--csv`."""

from collections.abc import Sequence
from dataclasses import replace

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tollscan.api.digests import digest_bytes
from tollscan.cli.audit_files import write_audit_files
from tollscan.cli.render.audit import AuditedServer
from tollscan.cli.scan.failure import ScanFailure
from tollscan.cli.scan.plan import ScanPlan
from tollscan.cli.scan.policy_file import policy_text
from tollscan.cli.scan.provenance import source_of
from tollscan.cli.scan.result import ScanResult
from tollscan.cli.scan.target import Target
from tollscan.cli.verification import check_envelope
from tollscan.model.printable import printable
from tollscan.policy.counts import count
from tollscan.verdict.predicate import SignedPackage, SignedPolicy, SignedTarget
from tollscan.verdict.statement import build_statement, sign_statement


def signed(result: ScanResult, key: Ed25519PrivateKey) -> ScanResult:
    counts = count(result.judgement, result.decisions, result.gateway.name)
    target = _signed_target(result)
    statement = build_statement(result.scan, result.judgement, result.expires_at, counts=counts, target=target)
    return replace(result, attestation=sign_statement(statement, key))


def _signed_target(result: ScanResult) -> SignedTarget:
    """Say what was scanned, and which policy `-g` gives for it alone."""
    target, gateway, policy = result.target, result.gateway, None
    lacks_command = gateway.starts_server and not (target.argv or target.url or target.spec)
    if not lacks_command and not gateway.unsupported(result.surface.protocol, result.command.launch):
        policy = SignedPolicy(format=gateway.name, digest=digest_bytes(policy_text([result]).encode()))
    return SignedTarget(
        source=_source(target),
        saved_surface=target.surface_file is not None,
        package=_package(result),
        policy=policy,
    )


def write_for_auditor(plan: ScanPlan, outcomes: Sequence[ScanResult | ScanFailure]) -> None:
    servers = [
        _audited(outcome, plan.key) if isinstance(outcome, ScanResult) else AuditedServer(outcome, _source(target))
        for target, outcome in zip(plan.targets, outcomes, strict=True)
    ]
    scope = f"Scan of {servers[0].title if len(servers) == 1 else f'{len(servers):,} servers'}"
    write_audit_files(servers, scope, html=plan.options.html, csv=plan.options.csv)


def _audited(result: ScanResult, key: Ed25519PrivateKey | None) -> AuditedServer:
    target, view = result.target, result.view
    signature = check_envelope(target.label, result.attestation, [key.public_key()], view.now) if key else None
    return AuditedServer(view, _source(target), signature, redactor=target.redactor)


def _source(target: Target) -> str:
    named = replace(target, source=target.spec.source) if target.spec else target
    return printable(target.safe(named.label), 300)


def _package(result: ScanResult) -> SignedPackage | None:
    """Name the scanned package. An image is left out, since it is a subject of the statement."""
    source = result.source or source_of(result.target)
    if source is None or source.kind == "image":
        return None
    version = printable(source.version, 100) if source.version else None
    return SignedPackage(registry=source.kind, name=printable(source.name, 300), version=version)
