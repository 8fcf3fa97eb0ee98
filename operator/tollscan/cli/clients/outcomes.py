"""Add to each scan what only the configuration shows: the faults of its entry, and of its company."""

from collections.abc import Sequence
from dataclasses import replace

from tollscan.api.levels import Action, Verdict
from tollscan.cli.clients.config import Entry
from tollscan.cli.clients.servers import ClientServer
from tollscan.cli.clients.together import Member, findings_among
from tollscan.cli.scan.failure import ScanFailure
from tollscan.cli.scan.result import ScanResult
from tollscan.model.printable import printable
from tollscan.model.report import Finding
from tollscan.policy.decisions import decide
from tollscan.verdict.judgement import JudgedFinding


def with_client_findings(
    outcomes: Sequence[ScanResult | ScanFailure], servers: Sequence[ClientServer], *, is_one_machine: bool
) -> list[ScanResult | ScanFailure]:
    """Add the findings to the last outcomes, which are those of `servers`.

    Files that are not known to be one user's are judged apart.
    """
    servers = [each for each in servers if each.is_enabled]
    first = len(outcomes) - len(servers)
    pairs = list(zip(servers, outcomes[first:], strict=True))
    members = [(each.entry, _member(each, result)) for each, result in pairs if isinstance(result, ScanResult)]
    judged = list(outcomes[:first])
    for server, outcome in pairs:
        if isinstance(outcome, ScanFailure):
            message = " ".join([outcome.message, *server.target.notes])
            judged.append(replace(outcome, message=printable(message), findings=server.findings))
            continue
        others = [member for entry, member in members if _share_an_agent(server.entry, entry, is_one_machine)]
        among = findings_among(_member(server, outcome), others)
        redacted = [each.model_copy(update={"message": outcome.target.safe(each.message)}) for each in among]
        judged.append(_with_findings(outcome, [*server.findings, *redacted]))
    return judged


def _share_an_agent(one: Entry | None, other: Entry | None, is_one_machine: bool) -> bool:
    """Whether one agent uses both entries. Of two with one name, a client uses only one."""
    if one is None or other is None or one.name == other.name:
        return False
    is_one_client = one.path == other.path or (is_one_machine and one.client == other.client)
    return is_one_client and (None in (one.project, other.project) or one.project == other.project)


def _member(server: ClientServer, result: ScanResult) -> Member:
    """Sort out the tools that an agent sees and calls freely. Only the gateway holds any back, as recommended."""
    assert server.settings
    enabled, disabled = server.settings.enabled_tools, server.settings.disabled_tools
    report = result.judgement.report
    tools = [each for each in report.tools if each.name not in disabled and (enabled is None or each.name in enabled)]
    actions = {
        each.name: result.decisions.of(each.name).action if server.is_guarded else Action.ALLOW for each in tools
    }
    return Member(
        server.target.server_name,
        report,
        offered=[each for each in tools if actions[each.name] is not Action.DENY],
        unattended=[each for each in tools if actions[each.name] in (Action.ALLOW, Action.SMART)],
    )


def _with_findings(result: ScanResult, findings: list[Finding]) -> ScanResult:
    judged = [*result.judgement.findings, *(JudgedFinding(finding, None) for finding in findings)]
    judged.sort(key=lambda each: -each.finding.severity.rank)
    verdict = Verdict.FAIL if any(each.fails for each in judged) else result.judgement.verdict
    judgement = replace(result.judgement, findings=tuple(judged), verdict=verdict)
    return replace(result, judgement=judgement, decisions=decide(judgement))
