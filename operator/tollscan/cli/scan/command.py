"""`tollscan scan`: list each target's surface, judge it, and write the results."""

import traceback

from tollscan.api.levels import Verdict
from tollscan.cli.clients.outcomes import with_client_findings
from tollscan.cli.clients.servers import ask_to_start
from tollscan.cli.errors import CliError
from tollscan.cli.scan.baseline import held_to_baseline
from tollscan.cli.scan.failure import ScanFailure
from tollscan.cli.scan.options import parse
from tollscan.cli.scan.outputs import publish
from tollscan.cli.scan.plan import ScanPlan, make_plan
from tollscan.cli.scan.result import ScanResult
from tollscan.cli.scan.scanning import scan_targets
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
    outcomes = [
        held_to_baseline(outcome, files, plan.options) if isinstance(outcome, ScanResult) else outcome
        for outcome, files in zip(outcomes, plan.baselines, strict=True)
    ]
    publish(plan, outcomes)
    if failures := [outcome for outcome in outcomes if isinstance(outcome, ScanFailure)]:
        raise CliError("\ntollscan: ".join(map(str, failures)))
    verdicts = (outcome.judgement.verdict for outcome in outcomes if isinstance(outcome, ScanResult))
    return EXIT_STATUSES[max(verdicts, key=lambda verdict: verdict.rank)]
