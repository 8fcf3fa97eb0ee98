"""`tollscan approvals accept`: show what a gateway holds, scan it, and pin it if the user agrees."""

import json
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from rich.text import Text

from tollscan.analysis.analyse import analyse
from tollscan.api.settings import DecisionSettings
from tollscan.api.times import utc_now
from tollscan.cli.errors import CliError
from tollscan.cli.files import locked
from tollscan.cli.gateway import held
from tollscan.cli.gateway.first_scan import add_rules
from tollscan.cli.gateway.held import Change, HeldRecord
from tollscan.cli.gateway.policy_files import read_policy
from tollscan.cli.render.changes import value_diff_lines
from tollscan.cli.scan.lock_file import read_lock, write_lock
from tollscan.cli.terminal import show
from tollscan.discovery.saved import load_surface
from tollscan.gateway.lock import ServerLock, lock_path
from tollscan.model.pins import INSTRUCTIONS, PINNED_LISTS, SERVER_INFO, Kind
from tollscan.model.printable import printable
from tollscan.model.report import Finding
from tollscan.policy.decisions import decide
from tollscan.verdict.judgement import Judgement, judge

EXIT_NOT_ACCEPTED = 1

Declarations = Mapping[Kind, Mapping[str, Any]]


def accept(record_id: str, *, is_confirmed: bool) -> int:
    record = held.load(record_id)
    if record is None:
        raise CliError(
            f"nothing is held under the id {printable(record_id, 40)}. The gateway's log names the current id"
        )
    pinned = _pinned(record)
    before, after = _judged(pinned, pinned.declarations), _judged(pinned, _changed(pinned.declarations, record))
    show(_diff(record, pinned, after))
    known = {each.finding.id for each in before.findings}
    findings = [each for each in after.findings if each.finding.id not in known]
    show(_finding_line(each.finding) for each in findings)
    if any(each.fails for each in findings) or after.not_runnable.keys() - before.not_runnable.keys():
        show(["The change does not pass a scan, so it stays held."])
        return EXIT_NOT_ACCEPTED
    if not (is_confirmed or _confirm()):
        show(["It stays held."])
        return EXIT_NOT_ACCEPTED
    _store(record, after)
    held.remove(record_id)
    _, policy = read_policy(record.policy_path, record.server)
    tools = [change.name for change in record.changes if change.kind == "tools"]
    show(["Accepted.", *(f"The rule for {printable(tool)} is {policy.rule_for(tool).action}." for tool in tools)])
    return 0


def _pinned(record: HeldRecord) -> ServerLock:
    pinned = read_lock(lock_path(record.policy_path)).servers.get(record.server)
    if pinned is None or pinned.refusal is not None:
        raise CliError(printable(f"{lock_path(record.policy_path)} no longer has pins for {record.server}"))
    return pinned


def _changed(declarations: Declarations, record: HeldRecord) -> dict[Kind, dict[str, Any]]:
    changed = {kind: dict(named) for kind, named in declarations.items()}
    for change in record.changes:
        changed.setdefault(change.kind, {})[change.name] = change.value
    return changed


def _judged(pinned: ServerLock, declarations: Declarations) -> Judgement:
    """Scan the declarations as a saved surface, so that the server need not be started, nor its secrets known."""
    texts = declarations.get("server", {})
    info = texts.get(SERVER_INFO, {})
    document: dict[str, Any] = {
        "protocolVersion": pinned.protocol_version,
        SERVER_INFO: {"name": "", "version": ""} | info if isinstance(info, dict) else info,
        INSTRUCTIONS: texts.get(INSTRUCTIONS),
    }
    for kind in PINNED_LISTS:
        document[kind] = list(declarations.get(kind, {}).values())
    report = analyse(load_surface(json.dumps(document).encode()))
    return judge(report, DecisionSettings(allow_degraded=True), utc_now())


def _diff(record: HeldRecord, pinned: ServerLock, after: Judgement) -> Iterator[Text | str]:
    yield printable(f"{record.server} declares what {lock_path(record.policy_path)} does not pin:")
    yield ""
    risks = {tool.name: tool.risk for tool in after.report.tools}
    for change in record.changes:
        old = pinned.declarations.get(change.kind, {}).get(change.name)
        rating = f" (rated {risks[change.name]})" if change.kind == "tools" and change.name in risks else ""
        yield from value_diff_lines(f"{change.kind}/{change.name}{rating}", old, change.value, in_colour=False)


def _finding_line(finding: Finding) -> str:
    return printable(f"{finding.severity}: {finding.place}: {finding.message}")


def _confirm() -> bool:
    print("Accept this? [y/N] ", end="", flush=True)
    answer = sys.stdin.readline()
    if not answer:
        show(["", "There is nobody to ask. Once you have read the change, give --yes."])
    return answer.strip().lower() in ("y", "yes")


def _store(record: HeldRecord, after: Judgement) -> None:
    path = lock_path(record.policy_path)
    tools = {change.name for change in record.changes if change.kind == "tools"}
    ratings = {tool.name: tool.model_copy(update={"reasons": ()}) for tool in after.report.tools if tool.name in tools}
    with locked(str(path)):
        pinned = _pinned(record)
        # The rules come first: a tool that is pinned before it has one would fall to the catch-all.
        if record.is_kept_by_gateway:
            rated_anew = [name for name, rating in ratings.items() if pinned.ratings.get(name) != rating]
            add_rules(record.policy_path, record.server, decide(after), rated_anew)
        updated = {
            "pins": _with_pins(pinned, record.changes),
            "ratings": pinned.ratings | ratings,
            "declarations": _changed(pinned.declarations, record),
        }
        write_lock(path, read_lock(path).with_server(record.server, pinned.model_copy(update=updated)))


def _with_pins(pinned: ServerLock, changes: list[Change]) -> dict[Kind, dict[str, list[str]]]:
    """Add the changes' pins beside the earlier ones, since a server can show each client another form."""
    pins = {kind: dict(named) for kind, named in pinned.pins.items()}
    for change in changes:
        named = pins.setdefault(change.kind, {})
        named[change.name] = list(dict.fromkeys([*named.get(change.name, ()), change.pin]))
    return pins
