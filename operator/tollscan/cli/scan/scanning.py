"""Scan one target: list its surface, and judge it."""

import asyncio
import signal
from dataclasses import replace

from tollscan.cli.inputs import read_bytes
from tollscan.cli.scan.connect import Discovered, discover
from tollscan.cli.scan.failure import ScanFailure
from tollscan.cli.scan.files import STOP_SIGNALS
from tollscan.cli.scan.options import Options
from tollscan.cli.scan.result import ScanResult, judge_surface
from tollscan.cli.scan.sign_in import sign_in
from tollscan.cli.scan.target import Target
from tollscan.cli.terminal import progress
from tollscan.discovery.saved import load_surface
from tollscan.transport.errors import TransportError
from tollscan.transport.oauth import Tokens


def scan_target(target: Target, options: Options, *, may_sign_in: bool = False) -> ScanResult | ScanFailure:
    """Scan a target. Call this outside an event loop, whose signal handlers could not interrupt a read from a pipe."""
    if target.spec and not target.surface_file and (refusal := next(target.rules.source_refusals(target.spec), None)):
        return ScanFailure(target.origin, "SourceNotAllowed", target.safe(str(refusal)), [])
    tokens = Tokens(target.url, target.login, target.ca_pem) if target.url and target.login else None
    try:
        if target.surface_file:
            discovered = Discovered(load_surface(read_bytes(target.surface_file)))
        else:
            discovered = asyncio.run(_discover_until_stopped(target, tokens, may_sign_in))
    except TransportError as error:
        return ScanFailure.of(_knowing(tokens, target), error)
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    finally:
        # The report of a crash is redacted with the caller's own target.
        target.private.extend(tokens.secrets if tokens else ())
    with progress(f"Analysing {len(discovered.surface.tools)} tools"):
        return judge_surface(_knowing(tokens, target), discovered, options)


def _knowing(tokens: Tokens | None, target: Target) -> Target:
    """The target with the tokens that its scan used among its secrets, since the server may have echoed them."""
    if not (tokens and tokens.secrets):
        return target
    return replace(target, secrets=[*target.secrets, *tokens.secrets], used_oauth=True)


async def _discover_until_stopped(target: Target, tokens: Tokens | None, may_sign_in: bool) -> Discovered:
    """Treat SIGTERM and SIGHUP like Ctrl-C, so that a cancelled CI job still ends its server or container."""
    discovery = asyncio.create_task(
        _discover_signed_in(target, tokens) if tokens and may_sign_in else _discover(target, tokens)
    )
    for number in STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, discovery.cancel)
    return await discovery


async def _discover_signed_in(target: Target, tokens: Tokens) -> Discovered:
    """Sign in if the server withheld anything for want of that. The time a person takes counts against no timeout."""
    try:
        discovered = await _discover(target, tokens)
        if not (tokens.unmet and discovered.surface.gaps):
            return discovered
    except TransportError:
        if not tokens.unmet:
            raise
    await sign_in(tokens, target.label)
    return await _discover(target, tokens)


async def _discover(target: Target, tokens: Tokens | None) -> Discovered:
    with progress(f"Scanning {target.label}"):
        return await discover(target, tokens)
