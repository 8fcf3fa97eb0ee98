"""`tollscan scan`: list each target's surface, judge it, and write the results."""

import asyncio
import signal
import traceback

from tollscan.api.levels import Verdict
from tollscan.cli.errors import CliError
from tollscan.cli.inputs import read_bytes
from tollscan.cli.scan.connect import Discovered, discover
from tollscan.cli.scan.failure import Failure
from tollscan.cli.scan.files import STOP_SIGNALS
from tollscan.cli.scan.json_output import worst_verdict
from tollscan.cli.scan.options import Options, parse
from tollscan.cli.scan.outputs import publish
from tollscan.cli.scan.plan import ScanPlan, make_plan
from tollscan.cli.scan.result import ScanResult, judge_surface
from tollscan.cli.scan.target import Target
from tollscan.cli.scan.terminal import progress
from tollscan.discovery.errors import DiscoveryError
from tollscan.discovery.saved import load_surface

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
    outcomes = [_scan(target, plan.options) for target in plan.targets]
    publish(plan, outcomes)
    if failures := [outcome for outcome in outcomes if isinstance(outcome, Failure)]:
        raise CliError("\ntollscan: ".join(map(str, failures)))
    return EXIT_STATUSES[worst_verdict([outcome for outcome in outcomes if isinstance(outcome, ScanResult)])]


def _scan(target: Target, options: Options) -> ScanResult | Failure:
    try:
        # A file is read outside the event loop, whose signal handlers could not interrupt a read from a pipe.
        if target.surface_file:
            discovered = Discovered(load_surface(read_bytes(target.surface_file)))
        else:
            discovered = asyncio.run(_discover_until_stopped(target))
    except DiscoveryError as error:
        return Failure.of(target, error)
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    with progress(f"Analysing {len(discovered.surface.tools)} tools"):
        return judge_surface(target, discovered, options)


async def _discover_until_stopped(target: Target) -> Discovered:
    """Treat SIGTERM and SIGHUP like Ctrl-C, so that a cancelled CI job still ends its server or container."""
    discovery = asyncio.create_task(discover(target))
    for number in STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, discovery.cancel)
    with progress(f"Scanning {target.label}"):
        return await discovery
