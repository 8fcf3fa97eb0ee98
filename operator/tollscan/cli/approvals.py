"""`tollscan approvals`: see and answer the calls that wait for a person, and release what a gateway holds."""

import argparse
import json

from tollscan.cli.errors import CliError
from tollscan.cli.gateway.accept import accept
from tollscan.cli.terminal import show
from tollscan.gateway.approvals import ANSWER_SECONDS, Answer, Approvals
from tollscan.gateway.consent import describe
from tollscan.gateway.state import state_folder
from tollscan.model.printable import printable

_EPILOG = """\
actions:
  list        show the calls that wait for approval (the default)
  allow ID    let that same call run once, within 5 minutes
  deny ID     refuse it
  accept ID   show what changed in a server since its scan, scan that, and release it"""


def run(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="tollscan approvals",
        description="Answer the gateways that run as you on this machine. A refusal names the ID.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("action", nargs="?", default="list", choices=["list", "allow", "deny", "accept"])
    parser.add_argument("id", nargs="?", metavar="ID")
    parser.add_argument("--json", action="store_true", help="print the calls as JSON")
    parser.add_argument("-y", "--yes", action="store_true", help="accept without asking")
    given = parser.parse_intermixed_args(argv)
    if (given.action == "list") != (given.id is None):
        parser.error("allow, deny and accept take one ID, and list takes none")
    approvals = Approvals(state_folder() / "approvals")
    if given.action == "accept":
        return accept(given.id, is_confirmed=given.yes)
    if given.action == "list":
        _list(approvals, given.json)
    else:
        _answer(approvals, given.id, "allowed" if given.action == "allow" else "denied", given.json)
    return 0


def _list(approvals: Approvals, as_json: bool) -> None:
    pending = approvals.pending()
    if as_json:
        print(json.dumps(pending, indent=2))
    elif not pending:
        show([printable(f"No call waits for approval in {approvals.folder}.")])
    else:
        for question in pending:
            heading = printable(f"{question['id']}  from {question['caller']} at {question['time']}")
            show([heading, *(f"  {line}" for line in describe(question)), ""])
        show(["Answer with `tollscan approvals allow ID` or `tollscan approvals deny ID`."])


def _answer(approvals: Approvals, question_id: str, answer: Answer, as_json: bool) -> None:
    question = approvals.answer(question_id, answer)
    if question is None:
        where = f"{printable(question_id, 40)} in {printable(str(approvals.folder))}"
        raise CliError(f"no call waits under the id {where}. It may have been answered, or have expired")
    if as_json:
        print(json.dumps(question | {"answer": answer}, indent=2))
    elif answer == "allowed":
        show([*describe(question), f"Allowed. Have the agent call again within {ANSWER_SECONDS // 60} minutes."])
    else:
        show([*describe(question), "Denied."])
