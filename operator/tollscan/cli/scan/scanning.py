"""Scan targets: list their surfaces, several at a time, and then judge each."""

import asyncio
import signal
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tollscan.analysis.analyse import preload
from tollscan.cli.errors import CliError
from tollscan.cli.files import STOP_SIGNALS
from tollscan.cli.inputs import read_bytes
from tollscan.cli.scan.connect import Discovered, discover
from tollscan.cli.scan.failure import ScanFailure
from tollscan.cli.scan.options import Options
from tollscan.cli.scan.provenance import check_source
from tollscan.cli.scan.result import ScanResult, judge_surface
from tollscan.cli.scan.sign_in import sign_in
from tollscan.cli.scan.target import Target
from tollscan.cli.scan.versions import package_in
from tollscan.cli.terminal import progress
from tollscan.discovery.saved import load_saved
from tollscan.transport.errors import TransportError
from tollscan.transport.oauth import Tokens


@dataclass
class _Listing:
    """One conversation with a server, which every target that reaches it in the same way shares."""

    target: Target
    tokens: Tokens | None
    outcome: Discovered | TransportError | None = None

    async def take(self) -> None:
        try:
            self.outcome = await discover(self.target, self.tokens)
        except TransportError as error:
            self.outcome = error

    @property
    def needs_sign_in(self) -> bool:
        is_whole = isinstance(self.outcome, Discovered) and not self.outcome.surface.gaps
        return bool(self.tokens and self.tokens.unmet) and not is_whole


def scan_targets(
    targets: Sequence[Target], options: Options, *, may_sign_in: bool = False
) -> list[ScanResult | ScanFailure]:
    """Return an outcome for each target, in order.

    Call this outside an event loop, whose signal handlers could not interrupt a read from a pipe. Nothing is analysed
    until every server has answered, since that would use up the others' time limits.
    """
    refusals = [_refusal(target) for target in targets]
    listings: dict[str, _Listing] = {}
    for target, refusal in zip(targets, refusals, strict=True):
        if not (refusal or target.surface_file):
            tokens = Tokens(target.url, target.login, target.ca_pem) if target.url and target.login else None
            listings.setdefault(_connection_key(target), _Listing(target, tokens))
    try:
        if listings:
            asyncio.run(_list_until_stopped(list(listings.values()), options.jobs, may_sign_in))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    except ExceptionGroup as group:
        raise group.exceptions[0] from None
    finally:
        # The report of a crash is redacted with the caller's own targets.
        for listing in listings.values():
            listing.target.private.extend(listing.tokens.secrets if listing.tokens else ())
    return [
        refusal or _judge(target, None if target.surface_file else listings[_connection_key(target)], options)
        for target, refusal in zip(targets, refusals, strict=True)
    ]


def require_results(outcomes: Sequence[ScanResult | ScanFailure]) -> list[ScanResult]:
    """Return the results, or raise CliError with the cause of each failure."""
    if failures := [outcome for outcome in outcomes if isinstance(outcome, ScanFailure)]:
        raise CliError("\ntollscan: ".join(map(str, failures)))
    return [outcome for outcome in outcomes if isinstance(outcome, ScanResult)]


def _refusal(target: Target) -> ScanFailure | None:
    if target.fault:
        return ScanFailure(target.origin, "InvalidConfiguration", target.safe(target.fault), [])
    if target.spec and not target.surface_file and (refusal := next(target.rules.source_refusals(target.spec), None)):
        return ScanFailure(target.origin, "SourceNotAllowed", target.safe(str(refusal)), [])
    return None


def _connection_key(target: Target) -> str:
    """Spell out all that decides what a server answers. Names, waivers and policy settings do not."""
    spec = target.spec
    container = (spec.image, spec.isolated, spec.scan.pod) if spec and spec.image else None
    process = (target.argv, sorted(target.env.items()), target.cwd, container)
    connection = (target.url, target.transport, sorted(target.headers.items()), target.ca_pem)
    # A login's own repr hides its secret.
    return repr((process, connection, target.login and vars(target.login), target.timeout))


def _judge(target: Target, listing: _Listing | None, options: Options) -> ScanResult | ScanFailure:
    outcome = listing.outcome if listing else _read_saved(target)
    if listing and listing.tokens and listing.tokens.secrets:
        # The server may have echoed them.
        target = replace(target, secrets=[*target.secrets, *listing.tokens.secrets], used_oauth=True)
    if isinstance(outcome, TransportError):
        return ScanFailure.of(target, outcome)
    assert outcome
    with progress(f"Analysing {len(outcome.surface.tools)} tools"):
        return judge_surface(target, outcome, options)


def _read_saved(target: Target) -> Discovered | TransportError:
    assert target.surface_file
    try:
        surface, source = load_saved(read_bytes(target.surface_file))
        target.notes.extend(check_source(target, source))
        return Discovered(surface, source=source)
    except TransportError as error:
        return error


async def _list_until_stopped(listings: list[_Listing], jobs: int, may_sign_in: bool) -> None:
    """Treat SIGTERM and SIGHUP like Ctrl-C, so that a cancelled CI job still ends its servers and containers."""
    task = asyncio.current_task()
    assert task
    for number in STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    with progress(f"Scanning {f'{len(listings)} servers' if listings[1:] else listings[0].target.label}"):
        await _list_together(listings, jobs)
    # A person signs in to one server at a time, and that counts against no time limit.
    for listing in listings:
        if may_sign_in and listing.tokens and listing.needs_sign_in:
            try:
                await sign_in(listing.tokens, listing.target.label)
            except TransportError as error:
                listing.outcome = error
                continue
            with progress(f"Scanning {listing.target.label}"):
                await listing.take()


async def _list_together(listings: list[_Listing], jobs: int) -> None:
    slots = asyncio.Semaphore(jobs)
    ports = defaultdict[object, asyncio.Lock](asyncio.Lock)
    installers: dict[object, asyncio.Task[None]] = {}

    async def take(listing: _Listing, installer: asyncio.Task[None] | None) -> None:
        if installer:
            await asyncio.wait([installer])
        port = listing.target.spec.port if listing.target.spec else None
        async with ports[port] if port else asyncio.Lock(), slots:
            await listing.take()
        if listings[1:]:
            done = sum(each.outcome is not None for each in listings)
            verb = "Listed" if isinstance(listing.outcome, Discovered) else "Could not list"
            print(f"{verb} {done} of {len(listings)}: {listing.target.label}", file=sys.stderr)

    async with asyncio.TaskGroup() as group:
        group.create_task(asyncio.to_thread(preload))
        for listing in listings:
            # Two launchers that install one package at once write to the same folder, so the first goes alone.
            package = package_in(listing.target.argv)
            key = (package.launcher, package.requirement) if package else id(listing)
            installers.setdefault(key, group.create_task(take(listing, installers.get(key))))
