"""What each of a cluster's limits changes for one McpServer, in words."""

from collections.abc import Iterator
from datetime import datetime

from tollscan.api.cluster_policy import ClusterMcpPolicy, Limits
from tollscan.api.cluster_rules import ClusterRules
from tollscan.api.spec import McpServerSpec
from tollscan.api.status import AppliedPolicy, Override
from tollscan.model.printable import printable
from tollscan.policy.decisions import decide, within_limits
from tollscan.policy.floor import is_denied_by_name
from tollscan.verdict.drift import name_a_few
from tollscan.verdict.judgement import Judgement, tools_above, unwaivable_risks
from tollscan.verdict.waiver_limits import waiver_objection

_MESSAGE_LENGTH = 200


def applied_policy(
    policy: ClusterMcpPolicy, spec: McpServerSpec | None, unlimited: Judgement | None, now: datetime
) -> AppliedPolicy:
    """Compare the server under this one policy with the server under none, which `unlimited` is the verdict of."""
    limits = policy.spec.limits
    found = [*(_on_spec(limits, spec) if spec else ()), *(_on_verdict(limits, unlimited, now) if unlimited else ())]
    first_of_each = dict(reversed(found))
    overrides = [
        Override(rule=rule, message=printable(message, _MESSAGE_LENGTH))
        for rule, message in sorted(first_of_each.items())
    ]
    return AppliedPolicy(name=policy.name, mode=policy.spec.mode, overrides=overrides)


def _on_spec(limits: Limits, spec: McpServerSpec) -> Iterator[tuple[str, str]]:
    rules = ClusterRules(policies={"": limits})
    yield from ((refusal.limit, refusal.reason) for refusal in rules.source_refusals(spec))
    effective = rules.effective(spec)
    if effective.policy.command != spec.policy.command:
        yield "requirePinned" if limits.allowed_sources is None else "allowedSources", "policy.command is ignored"
    if effective.allow_degraded != spec.allow_degraded:
        yield "allowDegraded", "allowDegraded is ignored"
    if effective.on_drift != spec.on_drift:
        yield "onDrift", f"onDrift is {effective.on_drift} in place of {spec.on_drift}"
    if effective.scan.valid_for != spec.scan.valid_for:
        yield "maxValidFor", f"scan.validFor is {effective.scan.valid_for} in place of {spec.scan.valid_for}"


def _on_verdict(limits: Limits, unlimited: Judgement, now: datetime) -> Iterator[tuple[str, str]]:
    report, settings = unlimited.report, unlimited.settings
    if limits.max_risk and (above := tools_above(limits.max_risk, report, settings)):
        yield "maxRisk", f"the verdict fails for {name_a_few([tool.name for tool in above])}, above {limits.max_risk}"
    firm = unwaivable_risks(limits.max_risk, report, settings)
    for judged in unlimited.findings:
        if judged.waiver and (objection := waiver_objection(limits, judged.waiver, judged.finding, firm, now)):
            yield objection.limit, f"the waiver of {judged.finding.id} does not count: {objection.reason}"
    before = decide(unlimited)
    after = within_limits(before, report, "", limits)
    changed = [tool.name for tool in report.tools if before.of(tool.name).outcomes != after.of(tool.name).outcomes]
    if denied := [name for name in changed if is_denied_by_name(limits, name)]:
        yield "denyTools", f"denied: {name_a_few(denied)}"
    if stricter := [f"{name} ({after.of(name).action})" for name in changed if not is_denied_by_name(limits, name)]:
        yield "actions", f"stricter: {name_a_few(stricter)}"
    if settings.policy.actions.unknown and before.unknown != after.unknown:
        yield "actions", f"tools that the scan did not see get {after.unknown.action}"
