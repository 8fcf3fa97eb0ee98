"""Scan a server that has no pins yet, and keep the result, as SSH does with a new host."""

import contextlib
import logging
from collections.abc import Iterable
from pathlib import Path

from tollscan.api.levels import Action
from tollscan.cli.errors import CliError
from tollscan.cli.files import check_writable, locked, write_errors, write_file
from tollscan.cli.gateway.policy_files import PolicyFiles, read_policy
from tollscan.cli.inputs import load_documents, read_bytes
from tollscan.cli.scan.lock_file import lock_of, read_lock, write_lock
from tollscan.cli.scan.options import Options
from tollscan.cli.scan.result import ScanResult
from tollscan.cli.scan.scanning import require_results, scan_targets
from tollscan.cli.scan.yaml_edit import edited
from tollscan.gateway.state import make_private_folder, write_private
from tollscan.model.printable import printable
from tollscan.policy.decisions import Decisions
from tollscan.policy.formats.tollgate import render_servers, server_entry
from tollscan.policy.launch import NO_LAUNCH

log = logging.getLogger(__name__)


def needs_scan(files: PolicyFiles) -> bool:
    return files.name not in read_lock(files.lock_path).servers or not files.path.exists()


def scan(files: PolicyFiles, options: Options) -> ScanResult:
    if files.is_kept_by_gateway:
        make_private_folder(files.path.parent)
    check_writable(str(files.lock_path))
    log.info("Scanning %s, which has no pins yet.", printable(files.name))
    with contextlib.chdir(files.plan.cwd):
        (result,) = require_results(scan_targets([files.plan.target], options))
    if result.surface.protocol != "mcp":
        raise CliError("the target is an A2A agent, and the gateway serves only MCP")
    return result


def keep(files: PolicyFiles, result: ScanResult) -> None:
    """Store the scan's rules and pins. Existing pins stay: another gateway was first, or only the rules were gone."""
    with locked(str(files.lock_path)):
        if files.is_kept_by_gateway and files.path.exists():
            add_rules(files.path, files.name, result.decisions, result.decisions.tools)
        elif files.is_kept_by_gateway:
            entry = server_entry(result.decisions, NO_LAUNCH)
            rules = {"defaults": entry["defaults"], "tools": entry["tools"]}
            write_private(files.path, render_servers({files.name: rules}).encode())
        lock = read_lock(files.lock_path)
        if files.name not in lock.servers:
            lock = lock.with_server(files.name, lock_of(result))
            if files.is_kept_by_gateway:
                write_private(files.lock_path, lock.dump())
            else:
                write_lock(files.lock_path, lock)
    log.info("The verdict is %s. Its pins are in %s.", result.judgement.verdict, printable(str(files.lock_path)))


def add_rules(path: Path, server: str, decisions: Decisions, tools: Iterable[str]) -> None:
    """Give tools their generated rules in a policy that the gateway keeps. What a person denied or tightened stays."""
    content = read_bytes(str(path))
    _, policy = read_policy(path, server)
    (before,) = load_documents(content)
    rules = dict(before["servers"][server].get("tools") or {})
    generated = server_entry(decisions, NO_LAUNCH)["tools"]
    for tool in filter(generated.__contains__, tools):
        present = policy.rule_for(tool).action
        is_stricter = tool in rules and present.rank > decisions.of(tool).action.rank
        if present is not Action.DENY and not is_stricter:
            rules[tool] = generated[tool]
    if "*" in rules:
        rules["*"] = rules.pop("*")
    after = before | {"servers": before["servers"] | {server: before["servers"][server] | {"tools": rules}}}
    with write_errors(str(path)):
        write_file(str(path), edited(content, before, after))
