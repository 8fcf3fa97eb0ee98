"""From a report, the settings and a baseline to PASS, DEGRADED or FAIL."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from difflib import get_close_matches

from tollscan.analysis.verdict_checks import (
    ABOVE_MAX_RISK,
    DRIFT_FORBIDDEN,
    DRIFT_HELD,
    IMAGE_MOVED,
    SOURCE_NOT_ALLOWED,
    UNKNOWN_OVERRIDE,
)
from tollscan.api.cluster_rules import NO_RULES, ClusterRules
from tollscan.api.levels import Risk, Verdict
from tollscan.api.policy import PolicySettings
from tollscan.api.settings import DecisionSettings, Waiver
from tollscan.api.spec import McpServerSpec
from tollscan.model.printable import printable
from tollscan.model.rating import ToolRating
from tollscan.model.report import Finding, Layer, Report
from tollscan.verdict.drift import Baseline, Drift, find_drift
from tollscan.verdict.waiver_limits import waiver_objection

# Each suggestion compares one name with every tool's.
_MOST_SUGGESTIONS = 20


@dataclass(frozen=True)
class JudgedFinding:
    finding: Finding
    waiver: Waiver | None

    @property
    def fails(self) -> bool:
        return self.finding.severity.fails and self.waiver is None


@dataclass(frozen=True)
class Judgement:
    report: Report
    settings: DecisionSettings
    """As `rules` leave them."""
    verdict: Verdict
    findings: tuple[JudgedFinding, ...]
    """Those that fail come first, then the waived, then the rest by severity."""
    not_runnable: dict[Layer, str]
    baseline: Baseline | None
    drift: Drift | None
    held_tools: frozenset[str]
    rules: ClusterRules = NO_RULES

    @property
    def accepted(self) -> bool:
        """Whether the server may be used at all."""
        return self.verdict is Verdict.PASS or (self.verdict is Verdict.DEGRADED and self.settings.allow_degraded)

    @property
    def approvable(self) -> bool:
        """Whether the surface would be accepted if it had not drifted. No other may be offered for approval."""
        fails = any(judged.fails and judged.finding.layer is not Layer.DRIFT for judged in self.findings)
        return not fails and (self.settings.allow_degraded or not self.report.not_runnable)

    @property
    def findings_total(self) -> int:
        return len(self.findings) + self.report.omitted_findings

    @property
    def first_waiver_expiry(self) -> datetime | None:
        expiries = (judged.waiver.expires_at for judged in self.findings if judged.waiver)
        return min(filter(None, expiries), default=None)

    @property
    def unused_waivers(self) -> list[Waiver]:
        """Expired, against the cluster's rules, or for a finding that is gone or whose text changed."""
        used = {judged.waiver for judged in self.findings}
        return [waiver for waiver in self.settings.waivers if waiver not in used]


def judge(
    report: Report,
    settings: DecisionSettings,
    now: datetime,
    baseline: Baseline | None = None,
    image_digest: str | None = None,
    rules: ClusterRules = NO_RULES,
) -> Judgement:
    """Without a baseline, as in a one-off scan, drift is not checked."""
    settings = rules.effective(settings)
    drift = find_drift(baseline, report, settings) if baseline else None
    findings = [
        *report.findings,
        *_source_findings(settings, rules),
        *_risk_findings(report, settings, rules),
        *_override_findings(report, settings),
        *(_drift_findings(drift, report, settings) if drift else ()),
        *(_image_findings(baseline.image_digest, image_digest) if baseline else ()),
    ]
    waivers = _waivers_in_force(findings, report, settings, rules, now)
    judged = sorted(
        (JudgedFinding(finding, waivers.get(finding.id)) for finding in findings),
        key=lambda entry: (not entry.fails, entry.waiver is None, -entry.finding.severity.rank),
    )
    not_runnable = report.not_runnable | ({Layer.DRIFT: drift.no_baseline} if drift and drift.no_baseline else {})
    if any(entry.fails for entry in judged):
        verdict = Verdict.FAIL
    else:
        verdict = Verdict.DEGRADED if not_runnable else Verdict.PASS
    held = _held(report, drift)
    return Judgement(report, settings, verdict, tuple(judged), not_runnable, baseline, drift, held, rules)


def _waivers_in_force(
    findings: list[Finding], report: Report, settings: DecisionSettings, rules: ClusterRules, now: datetime
) -> dict[str, Waiver]:
    """By finding. Of two waivers for one finding, the one that lasts longer counts."""
    covered = covered_findings(findings, report)
    unexpired = [waiver for waiver in sorted(settings.waivers, key=_end_of) if now < _end_of(waiver)]
    pairs = [(waiver, finding) for waiver in unexpired for finding in covered.get(waiver.id, ())]
    for limits in rules.policies.values():
        firm = unwaivable_risks(limits.max_risk, report, settings) if pairs else set()
        pairs = [pair for pair in pairs if not waiver_objection(limits, *pair, firm, now)]
    return {finding.id: waiver for waiver, finding in pairs}


def covered_findings(findings: Iterable[Finding], report: Report) -> dict[str, list[Finding]]:
    """What a waiver of each id would cover: that finding, and the classifier's finding on the same text."""
    covered = defaultdict(list)
    for finding in findings:
        for id in report.equivalent_ids.get(finding.id, [finding.id]):
            covered[id].append(finding)
    return covered


def _end_of(waiver: Waiver) -> datetime:
    return waiver.expires_at or datetime.max.replace(tzinfo=UTC)


def _held(report: Report, drift: Drift | None) -> frozenset[str]:
    if drift is None:
        return frozenset()
    tools = frozenset(tool.name for tool in report.tools)
    if drift.no_baseline:
        return tools
    # Holding whatever is not known to be unchanged keeps a tool without an entry from slipping through.
    stored = {entry.shown_name for entry in report.entries if entry.kind == "tool"}
    drifted = {entry.shown_name for entry in (*drift.added, *drift.changed) if entry.kind == "tool"}
    return tools - (stored - drifted)


def _denied_in_writing(tool: ToolRating, policy: PolicySettings) -> bool:
    override = policy.tools.get(tool.name)
    return (override.action if override else getattr(policy.actions, tool.risk.value)) == "deny"


def tools_above(limit: Risk, report: Report, settings: DecisionSettings) -> list[ToolRating]:
    """Those that fail the verdict if `limit` is maxRisk."""
    return [
        tool for tool in report.tools if tool.risk.rank > limit.rank and not _denied_in_writing(tool, settings.policy)
    ]


def unwaivable_risks(limit: Risk | None, report: Report, settings: DecisionSettings) -> set[str]:
    """The ids of the findings for tools above a limit that is not the McpServer's own."""
    limited = settings.model_copy(update={"max_risk": limit or Risk.DANGEROUS})
    return {finding.id for finding in _risk_findings(report, limited, NO_RULES)}


def _source_findings(settings: DecisionSettings, rules: ClusterRules) -> Iterator[Finding]:
    if isinstance(settings, McpServerSpec) and (refusal := next(rules.source_refusals(settings), None)):
        yield SOURCE_NOT_ALLOWED.finding("source", refusal.limit, str(refusal))


def _risk_findings(report: Report, settings: DecisionSettings, rules: ClusterRules) -> Iterator[Finding]:
    entries = {entry.shown_name: (entry.name, entry.hash) for entry in report.entries if entry.kind == "tool"}
    setter = next((name for name, limits in rules.policies.items() if limits.max_risk is settings.max_risk), None)
    advice = f" of ClusterMcpPolicy {setter}; deny it in policy" if setter else "; deny it in policy, or raise maxRisk"
    for tool in tools_above(settings.max_risk, report, settings):
        message = f"{printable(tool.name, 80)} is {tool.risk}, which is above maxRisk {settings.max_risk}{advice}"
        name, digest = entries.get(tool.name, (tool.name, None))
        yield ABOVE_MAX_RISK.finding(f"tools/{name}", f"{tool.risk} {digest}", message)


def _override_findings(report: Report, settings: DecisionSettings) -> Iterator[Finding]:
    tools = {tool.name.lower(): tool.name for tool in report.tools}
    for index, name in enumerate(sorted(settings.policy.tools.keys() - {tool.name for tool in report.tools})):
        message = f"policy.tools names {printable(name, 80)}, which the server does not have"
        if index < _MOST_SUGGESTIONS and (nearest := get_close_matches(name[:200].lower(), tools, n=1)):
            message += f"; did you mean {printable(tools[nearest[0]], 80)}?"
        yield UNKNOWN_OVERRIDE.finding(f"policy/tools/{name}", name, message)


def _drift_findings(drift: Drift, report: Report, settings: DecisionSettings) -> Iterator[Finding]:
    check = DRIFT_FORBIDDEN if settings.on_drift == "Fail" else DRIFT_HELD
    content = report.unordered_fingerprint or report.fingerprint
    yield check.finding("surface", content, f"the surface is not the baseline: {drift.describe()}")


def _image_findings(before: str | None, now: str | None) -> Iterator[Finding]:
    if before and now and before != now:
        yield IMAGE_MOVED.finding("image", now, f"the image's tag moved from {before} to {now}")
