"""`tollscan scan`. This module and its imports are light, so that the server starts while the rest loads."""

import asyncio
import atexit
import gc
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from tollscan.api.levels import Verdict
from tollscan.cli.errors import CliError
from tollscan.cli.scan.connect import Discovered, discover, read_saved
from tollscan.cli.scan.failure import Failure
from tollscan.cli.scan.options import parse
from tollscan.cli.scan.plan import Plan, make_plan
from tollscan.cli.scan.target import Target
from tollscan.cli.scan.terminal import progress
from tollscan.discovery.errors import DiscoveryError

if TYPE_CHECKING:
    from tollscan.cli.scan.result import Result

EXIT_STATUSES = {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.DEGRADED: 3}


def run(argv: list[str]) -> int:
    plan = make_plan(parse(argv))
    # Python would otherwise visit and free every object of a large surface, only to exit.
    atexit.register(gc.freeze)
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


def _scan_all(plan: Plan) -> int:
    outcomes = [_scan(target, plan) for target in plan.targets]

    from tollscan.cli.scan.json_output import worst_verdict
    from tollscan.cli.scan.outputs import publish

    publish(plan, outcomes)
    if failures := [outcome for outcome in outcomes if isinstance(outcome, Failure)]:
        raise CliError("\ntollscan: ".join(map(str, failures)))
    return EXIT_STATUSES[worst_verdict([outcome for outcome in outcomes if not isinstance(outcome, Failure)])]


def _scan(target: Target, plan: Plan) -> "Result | Failure":
    try:
        saved = target.surface_file
        discovered = read_saved(saved) if saved else asyncio.run(_discover_while_loading(target))
    except DiscoveryError as error:
        return Failure.of(target, error)
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None

    from tollscan.cli.scan.result import conclude

    with progress(f"Analysing {len(discovered.surface.tools)} tools"):
        return conclude(target, discovered, plan.options)


async def _discover_while_loading(target: Target) -> Discovered:
    discovery = asyncio.create_task(discover(target))
    if threading.current_thread() is threading.main_thread():
        # As for Ctrl-C: a cancelled CI job must still remove its container.
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(number, discovery.cancel)
    # One turn of the loop starts the server.
    await asyncio.sleep(0)
    with progress(f"Scanning {target.label}"):
        # A server at a URL is running already, so there is no start-up to load behind.
        if not discovery.done() and (target.words or not target.url):
            # In a thread, so that loading does not use up the server's timeout.
            asyncio.get_running_loop().run_in_executor(None, _load_the_rest, discovery.done)
        return await discovery


def _load_the_rest(is_too_late: Callable[[], bool]) -> None:
    # Only a head start: whatever fails here fails again, visibly, in the real analysis.
    with suppress(Exception):
        for module in ("tollscan.model.report", "tollscan.analysis.analyse", "tollscan.cli.scan.outputs"):
            import_module(module)
            # A refusal has to wait for this thread.
            if is_too_late():
                return
        import_module("tollscan.cli.scan.result").warm_up()
