"""The reason and message that conditions give for a verdict, its drift, its expiry and unused settings. Pure."""

from datetime import datetime

from tollscan.api.levels import Verdict
from tollscan.api.times import format_time
from tollscan.controller.publication import Publication
from tollscan.controller.reasons import Cause, Reason
from tollscan.controller.state import WAIVER_WARNING, expiry_warning_time
from tollscan.model.printable import printable
from tollscan.policy.decisions import smart_without_analyzer, unknown_overrides
from tollscan.verdict.drift import Drift, has_fingerprint, name_a_few
from tollscan.verdict.judgement import Judgement, covered_findings


def verdict_cause(publication: Publication, now: datetime) -> Cause:
    judgement, refusal = publication.judgement, publication.decisions.refusal
    if judgement.verdict is Verdict.FAIL:
        return _failed(judgement, now)
    if judgement.drift and judgement.drift.no_baseline and judgement.approvable:
        return _no_baseline(publication, judgement.drift)
    unseen = "; ".join(dict.fromkeys(judgement.not_runnable.values()))
    if not judgement.accepted:
        return Cause(Reason.VERDICT_DEGRADED, f"DEGRADED, so everything is denied: {unseen}")
    if refusal:
        advice = f". {_approval_advice(judgement, judgement.drift)}" if judgement.drift else ""
        return Cause(Reason.SERVER_HELD, f"{refusal}, so everything is denied{advice}")
    if judgement.verdict is Verdict.DEGRADED:
        return Cause(Reason.DEGRADED_ALLOWED, f"DEGRADED, which spec.allowDegraded accepts: {unseen}")
    return _passed(publication)


def _passed(publication: Publication) -> Cause:
    report, counts = publication.judgement.report, publication.counts
    exceptions = {"held tools": counts.held, "waived findings": counts.waived, "loosened tools": counts.loosened}
    notes = "".join(f"; {what}: {number}" for what, number in exceptions.items() if number)
    return Cause(Reason.PASSED, f"PASS with {len(report.tools)} tools; overall risk {report.overall_risk}{notes}")


def _failed(judgement: Judgement, now: datetime) -> Cause:
    failing = [judged.finding for judged in judgement.findings if judged.fails]
    covered = covered_findings((judged.finding for judged in judgement.findings), judgement.report)
    waivers = judgement.settings.waivers
    lapsed = {finding.id: waiver.expires_at for waiver in waivers for finding in covered.get(waiver.id, ())}
    finding = next((finding for finding in failing if finding.id in lapsed), failing[0])
    message = f"FAIL, so everything is denied: {finding.place}: {finding.message} (finding {finding.id})"
    if (ended := lapsed.get(finding.id)) and ended <= now:
        message += f". Its waiver expired at {format_time(ended)}: renew it, or fix the server"
    return Cause(Reason.VERDICT_FAILED, f"{message}. `tollscan report` lists all findings")


def _no_baseline(publication: Publication, drift: Drift) -> Cause:
    judgement, scan = publication.judgement, publication.record.scan
    approved = judgement.settings.approved_fingerprint
    advice = _approval_advice(judgement, drift)
    if approved is None:
        return Cause(Reason.NO_BASELINE, f"{drift.no_baseline}, so every tool is denied. {advice}")
    look_alikes = {scan.report.surface_digest: "status.surfaceDigest", scan.image_digest: "the image's digest"}
    mistake = "matches neither this surface nor a stored one"
    if approved in look_alikes:
        mistake = f"holds {look_alikes[approved]}, but must hold status.fingerprint"
    return Cause(Reason.APPROVAL_MISMATCH, f"spec.approvedFingerprint {mistake}, so every tool is denied. {advice}")


def _approval_advice(judgement: Judgement, drift: Drift) -> str:
    if not judgement.approvable:
        return "This surface is refused in any case: read `tollscan report`"
    return f"Review with `tollscan diff`; to approve, set spec.approvedFingerprint: {drift.fingerprint}"


def drift_cause(judgement: Judgement) -> Cause:
    drift = judgement.drift
    if drift is None and has_fingerprint(judgement.report, judgement.settings.approved_fingerprint):
        return Cause(Reason.SURFACE_APPROVED, "the surface is the one that spec.approvedFingerprint names")
    if drift is None:
        return Cause(Reason.SURFACE_UNCHANGED, "the surface is the baseline")
    return Cause(
        Reason.NO_BASELINE if drift.no_baseline else Reason.SURFACE_CHANGED,
        f"{printable(drift.describe(), 400)}. Held tools: {len(judgement.held_tools)}. "
        + _approval_advice(judgement, drift),
    )


def held_by_gateway_cause(names: list[str]) -> Cause:
    return Cause(
        Reason.CHANGED_WHILE_RUNNING,
        f"the gateway holds {name_a_few(names)}, which the running server declares otherwise than its scan did. "
        "If the rescan sees the change too, approve it; if not, only the running server changed, so restart it",
    )


def expiry_cause(publication: Publication, now: datetime) -> Cause | None:
    if now >= expiry_warning_time(publication):
        ends = format_time(publication.record.valid_until)
        return Cause(Reason.VERDICT_EXPIRING, f"no rescan has succeeded; at {ends} everything will be denied")
    first = publication.judgement.first_waiver_expiry
    if first and now >= first - WAIVER_WARNING:
        waivers = (judged.waiver for judged in publication.judgement.findings)
        ids = [waiver.id for waiver in waivers if waiver and waiver.expires_at == first]
        return Cause(Reason.WAIVER_EXPIRING, f"the waiver of {name_a_few(ids)} lapses at {format_time(first)}")
    return None


def unused_settings_cause(judgement: Judgement) -> Cause | None:
    approved, baseline = judgement.settings.approved_fingerprint, judgement.baseline
    is_void = approved and baseline and approved == baseline.void_approval
    groups = {
        "policy.tools names no such tool": unknown_overrides(judgement),
        "policy.tools sets smart for tools with no analyzer": smart_without_analyzer(judgement),
        "waivers that have expired, match no finding or break a ClusterMcpPolicy": [
            waiver.id for waiver in judgement.unused_waivers
        ],
        "approvedFingerprint names a surface that was refused": [approved] if approved and is_void else [],
    }
    parts = [f"{what}: {name_a_few(names)}" for what, names in groups.items() if names]
    return Cause(Reason.NOTHING_MATCHES, printable("; ".join(parts), 400)) if parts else None
