"""Turn a target's surface into its verdict and decisions."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from tollscan.analysis.analyse import analyse
from tollscan.api.levels import Risk
from tollscan.api.settings import DecisionSettings, ScanSettings
from tollscan.api.status import AppliedPolicy
from tollscan.api.times import utc_now
from tollscan.cli.render.comparison import Comparison
from tollscan.cli.render.view import ReportView
from tollscan.cli.scan.connect import Discovered
from tollscan.cli.scan.launch import PolicyCommand, policy_command
from tollscan.cli.scan.options import Options
from tollscan.cli.scan.provenance import source_of
from tollscan.cli.scan.target import Target
from tollscan.cli.scan.versions import installed_version, package_in
from tollscan.discovery.saved import SurfaceSource
from tollscan.model.redaction import REDACTED, Redactor
from tollscan.model.report import Report
from tollscan.model.surface import Surface
from tollscan.policy.decisions import Decisions, decide
from tollscan.policy.formats import FORMATS, reported_format
from tollscan.policy.formats.interface import GatewayFormat
from tollscan.policy.overrides import applied_policy
from tollscan.verdict.drift import next_baseline
from tollscan.verdict.expiry import expires_at
from tollscan.verdict.judgement import Judgement, judge, unwaivable_risks
from tollscan.verdict.scan import ENGINE, Scan


@dataclass(frozen=True)
class ScanResult:
    target: Target
    surface: Surface
    """Not redacted."""
    scan: Scan
    judgement: Judgement
    decisions: Decisions
    gateway: GatewayFormat
    unwaivable: frozenset[str]
    """The ids of the findings for tools above `--max-risk`."""
    cluster_policies: list[AppliedPolicy]
    source: SurfaceSource | None = None
    comparison: Comparison | None = None
    """With the surface in `--baseline`."""
    attestation: dict[str, Any] | None = None
    """The signed verdict, with `--sign`."""

    @cached_property
    def command(self) -> PolicyCommand:
        return policy_command(self.target, self.scan)

    @property
    def expires_at(self) -> datetime:
        settings = self.target.rules.effective(self.target.spec).scan if self.target.spec else ScanSettings()
        return expires_at(self.scan.scanned_at, settings.valid_for, self.judgement)

    @property
    def view(self) -> ReportView:
        target, warnings = self.target, list(self.target.notes)
        for policy in self.cluster_policies:
            label = f"ClusterMcpPolicy {policy.name}{', if it were enforced' if policy.mode == 'Audit' else ''}"
            warnings += [f"{label}, {each.rule}: {each.message}." for each in policy.overrides]
        if self.judgement.drift:
            warnings.append(
                "The fingerprint is not spec.approvedFingerprint. A cluster with no stored surface that matches denies "
                "everything, and any other denies what changed."
            )
        if self.unwaivable and target.spec:
            warnings.append("A manifest cannot waive --max-risk. Deny those tools in spec.policy, or raise --max-risk.")
        if target.secrets and any(REDACTED in tool.name for tool in self.scan.report.tools):
            warnings.append("A secret value occurs in a tool's name, so that tool is denied. Scan with another value.")
        return ReportView(
            origin=target.origin,
            scan=self.scan,
            judgement=self.judgement,
            decisions=self.decisions,
            gateway=self.gateway,
            now=self.scan.scanned_at,
            facts=[("Read from", "a saved surface" if target.surface_file else self.scan.transport)],
            warnings=warnings,
            unwaivable=self.unwaivable,
            comparison=self.comparison,
        )


def judge_surface(target: Target, discovered: Discovered, options: Options) -> ScanResult:
    report = analyse(discovered.surface, Redactor(target.secrets))
    report = _with_redacted_prose(report, Redactor(set(target.private) - set(target.secrets)))
    is_started = bool(target.argv) and not target.surface_file
    needs_version = options.generate_config or options.save_surfaces or options.update_baseline
    is_audited = options.sign or options.html or options.csv
    package = package_in(target.argv) if is_started and (needs_version or is_audited) else None
    scan = Scan(
        report=report,
        scanned_at=utc_now(),
        engine=ENGINE,
        started_process=is_started,
        transport=discovered.surface.transport,
        image=target.spec.image if target.spec else None,
        image_digest=discovered.image_digest,
        package_version=installed_version(package, target.env) if package else None,
        env_from_names=target.env_from_names,
    )
    settings, unwaivable = _settings(target, options, scan)
    baseline = None
    if target.spec and settings.approved_fingerprint:
        baseline = next_baseline(None, report, settings, target.spec.source)
    judgement = judge(report, settings, scan.scanned_at, baseline, rules=target.rules)
    unlimited = judge(report, settings, scan.scanned_at, baseline) if target.cluster_policies else None
    applied = [applied_policy(policy, target.spec, unlimited, scan.scanned_at) for policy in target.cluster_policies]
    gateway = _gateway(target, options)
    source = source_of(target, scan.package_version, scan.image_digest) if is_started else discovered.source
    decisions = decide(judgement)
    return ScanResult(target, discovered.surface, scan, judgement, decisions, gateway, unwaivable, applied, source)


def _settings(target: Target, options: Options, scan: Scan) -> tuple[DecisionSettings, frozenset[str]]:
    """Combine a manifest's settings with the command line's. A manifest under review cannot loosen `--max-risk`."""
    settings = target.spec or DecisionSettings()
    limit = Risk(options.max_risk or Risk.DANGEROUS)
    unwaivable = frozenset(unwaivable_risks(limit, scan.report, settings))
    combined = {
        "max_risk": min(settings.max_risk, limit, key=lambda risk: risk.rank),
        "allow_degraded": settings.allow_degraded or options.allow_degraded,
        "waivers": [waiver for waiver in settings.waivers if waiver.id not in unwaivable],
    }
    return settings.model_copy(update=combined), unwaivable


def _gateway(target: Target, options: Options) -> GatewayFormat:
    """Choose the format whose actions are reported: the one being generated, or else one that the manifest names."""
    if options.policy_format or options.generate_config or not target.spec:
        return FORMATS[options.policy_format or "tollgate"]
    return reported_format(target.spec.policy.formats)


def _with_redacted_prose(report: Report, redactor: Redactor) -> Report:
    """Redact where a report quotes the server. Its names, ids and digests stay those that a cluster computes."""
    if not redactor:
        return report
    text = redactor.text
    redacted = {
        "server_name": text(report.server_name),
        "server_version": text(report.server_version),
        "tools": tuple(tool.model_copy(update={"reasons": tuple(map(text, tool.reasons))}) for tool in report.tools),
        "findings": tuple(each.model_copy(update={"message": text(each.message)}) for each in report.findings),
        "not_runnable": {layer: text(cause) for layer, cause in report.not_runnable.items()},
    }
    return report.model_copy(update=redacted)
