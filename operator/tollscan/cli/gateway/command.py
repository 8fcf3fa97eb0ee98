"""`tollscan gateway`: scan the server if it is new, and then serve it under its policy."""

import asyncio
import getpass
import logging
import os
import signal
import sys
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import Any

from tollscan.api.times import utc_now
from tollscan.cli.errors import CliError
from tollscan.cli.gateway import first_scan, held
from tollscan.cli.gateway.bundle_file import follow_bundle_file
from tollscan.cli.gateway.options import GatewayOptions, Listener, parse
from tollscan.cli.gateway.policy_files import PolicyFiles
from tollscan.cli.render.text import report_lines
from tollscan.cli.terminal import show
from tollscan.gateway.approvals import FileApprovals
from tollscan.gateway.audit import AuditLog
from tollscan.gateway.bundles import BundleFollower
from tollscan.gateway.core import Gateway, ReportHeld
from tollscan.gateway.enforce import LiveDeclaration
from tollscan.gateway.policy import Policy
from tollscan.gateway.serve.http import PATH, serving_http
from tollscan.gateway.serve.stdio import serve_stdio
from tollscan.gateway.server import Server
from tollscan.gateway.state import make_private_folder, state_folder
from tollscan.model.printable import printable
from tollscan.runtime.signals import stop_event

log = logging.getLogger(__name__)

EXIT_NOT_SERVED = 1


def run(argv: list[str]) -> int:
    if argv[:1] in (["install"], ["uninstall"]):
        # Only here, so that a gateway starts without the editors.
        from tollscan.cli.clients import install

        return install.run(argv[0], argv[1:])
    options = parse(argv)
    logging.basicConfig(format="tollscan: %(message)s")
    logging.getLogger("tollscan").setLevel(logging.INFO)
    if options.bundle is not None:
        return _run_on_bundle(follow_bundle_file(options.bundle, options), options)
    return _run_on_policy(PolicyFiles(options), options)


def _run_on_bundle(bundles: BundleFollower, options: GatewayOptions) -> int:
    """Serve under a bundle, even one that denies everything, since the next may not."""
    audit = AuditLog(None) if options.listener and not options.audit else _open_audit_log(options)
    advice = "To release it, have the McpServer scanned again, and approve the change"
    gateway = _gateway(*bundles.current(utc_now()), options, audit, lambda _: advice)
    asyncio.run(_serve(gateway, bundles.follow(gateway), options.listener))
    return 0


def _run_on_policy(files: PolicyFiles, options: GatewayOptions) -> int:
    audit = _open_audit_log(options)
    policy, server = _load(files, options)
    if policy.refusal is not None and not options.settings.observe:
        log.error("%s is not served. %s.", printable(files.name), printable(policy.refusal))
        return EXIT_NOT_SERVED

    def report_held(entries: Sequence[LiveDeclaration]) -> str:
        changes = held.changes_of(entries, gateway.server.redactor)
        return held.save(
            held.HeldRecord(
                policy_path=files.path, is_kept_by_gateway=files.is_kept_by_gateway, server=files.name, changes=changes
            )
        )

    log.info("The policy is %s.", printable(str(files.path)))
    gateway = _gateway(policy, server, options, audit, report_held)
    asyncio.run(_serve(gateway, files.follow(gateway), options.listener))
    return 0


def _gateway(policy: Policy, server: Server, options: GatewayOptions, audit: AuditLog, report: ReportHeld) -> Gateway:
    approvals = FileApprovals(state_folder() / "approvals")
    return Gateway(server, policy, settings=options.settings, audit=audit, approvals=approvals, report_held=report)


def _open_audit_log(options: GatewayOptions) -> AuditLog:
    path = options.audit or state_folder() / "audit.jsonl"
    try:
        if options.audit is None:
            make_private_folder(path.parent)
        if options.listener is None and path.exists() and os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno())):
            raise CliError("--audit cannot be stdout, which carries MCP. Name a file, or give --listen")
        return AuditLog(path)
    except OSError as error:
        raise CliError(printable(f"cannot write the audit log {path}: {error.strerror}")) from None


def _load(files: PolicyFiles, options: GatewayOptions) -> tuple[Policy, Server]:
    """Load the policy, after a scan if there are no pins. A refused scan is not kept, so the next start tries again."""
    if first_scan.needs_scan(files):
        result = first_scan.scan(files, options.scan)
        if result.decisions.refusal is not None:
            show(report_lines(result.view, result.target.label, brief=True), sys.stderr)
            return Policy(files.name, refusal=result.decisions.refusal), files.plan.server(result.surface.transport)
        first_scan.keep(files, result)
    return files.load()


async def _serve(gateway: Gateway, following: Coroutine[Any, Any, None], listener: Listener | None) -> None:
    stop = stop_event()
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, stop.set)
    serving = _serve_http(gateway, listener) if listener else serve_stdio(gateway, _user_name())
    tasks = [asyncio.create_task(work) for work in (serving, following, stop.wait())]
    done, running = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in running:
        task.cancel()
    await asyncio.wait(running)
    for task in done:
        task.result()


async def _serve_http(gateway: Gateway, listener: Listener) -> None:
    host = f"[{listener.host}]" if ":" in listener.host else listener.host
    try:
        async with serving_http(gateway, listener.host, listener.port, listener.access, listener.limits) as port:
            log.info("Serving http://%s:%d%s", host, port, PATH)
            await asyncio.Event().wait()
    except OSError as error:
        raise CliError(printable(f"cannot listen on {host}:{listener.port}: {error.strerror}")) from None


def _user_name() -> str:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return f"uid-{os.getuid()}"
