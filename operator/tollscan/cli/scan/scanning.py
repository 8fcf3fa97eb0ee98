"""Scan one target: list its surface, and judge it."""

import asyncio
import signal

from tollscan.cli.inputs import read_bytes
from tollscan.cli.scan.connect import Discovered, discover
from tollscan.cli.scan.failure import ScanFailure
from tollscan.cli.scan.files import STOP_SIGNALS
from tollscan.cli.scan.options import Options
from tollscan.cli.scan.result import ScanResult, judge_surface
from tollscan.cli.scan.target import Target
from tollscan.cli.terminal import progress
from tollscan.discovery.saved import load_surface
from tollscan.transport.errors import TransportError


def scan_target(target: Target, options: Options) -> ScanResult | ScanFailure:
    """Scan a target. Call this outside an event loop, whose signal handlers could not interrupt a read from a pipe."""
    if target.spec and not target.surface_file and (refusal := next(target.rules.source_refusals(target.spec), None)):
        return ScanFailure(target.origin, "SourceNotAllowed", target.safe(str(refusal)), [])
    try:
        if target.surface_file:
            discovered = Discovered(load_surface(read_bytes(target.surface_file)))
        else:
            discovered = asyncio.run(_discover_until_stopped(target))
    except TransportError as error:
        return ScanFailure.of(target, error)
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
