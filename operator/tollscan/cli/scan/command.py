"""`tollscan scan`: list each target's surface, judge it, and write the results."""

import traceback

from tollscan.api.levels import Verdict
from tollscan.cli.clients.outcomes import with_client_findings
from tollscan.cli.clients.servers import ask_to_start
from tollscan.cli.errors import CliError
from tollscan.cli.scan.audit import signed
from tollscan.cli.scan.baseline import checked_against_baseline
from tollscan.cli.scan.options import parse
from tollscan.cli.scan.outputs import publish
from tollscan.cli.scan.plan import ScanPlan, make_plan
from tollscan.cli.scan.result import ScanResult
from tollscan.cli.scan.scanning import require_results, scan_targets
from tollscan.cli.scan.sign_in import has_terminal

EXIT_STATUSES = {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.DEGRADED: 3}


def run(argv: list[str]) -> int:
    plan = make_plan(parse(argv))
    try:
        return _scan_all(plan)
    except (CliError, OSError):
        raise
    except Exception:
        # An exception's text can quote what a server said.
        details = traceback.format_exc()
        for target in plan.targets:
            details = target.safe(details)
        raise CliError(f"internal error; please report it with these lines\n{details}") from None


def _scan_all(plan: ScanPlan) -> int:
    ask_to_start(plan.clients, plan.options.yes)
    outcomes = scan_targets(plan.targets, plan.options, may_sign_in=has_terminal())
    outcomes = with_client_findings(outcomes, plan.clients, is_one_machine=plan.options.installed)
    for index, outcome in enumerate(outcomes):
        if isinstance(outcome, ScanResult):
            result = checked_against_baseline(outcome, plan.baselines[index], plan.options)
            outcomes[index] = signed(result, plan.key) if plan.key else result
    publish(plan, outcomes)
    verdicts = (result.judgement.verdict for result in require_results(outcomes))
    return EXIT_STATUSES[max(verdicts, key=lambda verdict: verdict.rank)]
