"""`tollscan approvals`: see and answer the calls that wait for a person, and release what a gateway holds."""

import argparse
import asyncio
import json

from tollscan.cli.cluster import add_connection_options, from_cluster, object_name
from tollscan.cli.errors import CliError
from tollscan.cli.gateway.accept import accept
from tollscan.cli.terminal import show
from tollscan.gateway.approvals import ANSWER_SECONDS, Answer, Approvals, FileApprovals, Question
from tollscan.gateway.cluster.approvals import ClusterApprovals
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
        description="Answer the gateways that run as you on this machine, or one in a cluster. A refusal names the ID.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("action", nargs="?", default="list", choices=["list", "allow", "deny", "accept"])
    parser.add_argument("id", nargs="?", metavar="ID")
    parser.add_argument("--json", action="store_true", help="print the calls as JSON")
    parser.add_argument("-y", "--yes", action="store_true", help="accept without asking")
    parser.add_argument("--server", type=object_name, metavar="NAME", help="a McpServer with spec.gateway")
    add_connection_options(parser)
    given = parser.parse_intermixed_args(argv)
    if (given.action == "list") != (given.id is None):
        parser.error("allow, deny and accept take one ID, and list takes none")
    if not given.server and (given.namespace or given.kubeconfig or given.context):
        parser.error("name the McpServer with --server")
    if given.action == "accept":
        if given.server:
            parser.error("in a cluster, read `tollscan diff NAME` and set spec.approvedFingerprint")
        return accept(given.id, is_confirmed=given.yes)
    if given.server:
        from_cluster(
            given, lambda cluster: _act(ClusterApprovals(cluster.kube, cluster.namespace, given.server), given)
        )
    else:
        asyncio.run(_act(FileApprovals(state_folder() / "approvals"), given))
    return 0


async def _act(approvals: Approvals, given: argparse.Namespace) -> None:
    where = printable(f"for {given.server}" if given.server else f"in {state_folder()}")
    if given.action == "list":
        where += "" if given.server else ". For a gateway in a cluster, give -n NAMESPACE --server NAME"
        _show_pending(await approvals.pending(), where, approvals.command_options, given.json)
        return
    answer: Answer = "allowed" if given.action == "allow" else "denied"
    question = await approvals.answer(given.id, answer)
    if question is None:
        raise CliError(
            f"no call waits under the id {printable(given.id, 40)} {where}. It may have been answered, or have expired"
        )
    if given.json:
        print(json.dumps({**question, "answer": answer}, indent=2))
    elif answer == "allowed":
        show([*describe(question), f"Allowed. Have the agent call again within {ANSWER_SECONDS // 60} minutes."])
    else:
        show([*describe(question), "Denied."])


def _show_pending(pending: list[Question], where: str, command_options: str, as_json: bool) -> None:
    if as_json:
        print(json.dumps(pending, indent=2))
    elif not pending:
        show([f"No call waits for approval {where}."])
    else:
        for question in pending:
            heading = printable(f"{question['id']}  from {question['caller']} at {question['time']}")
            show([heading, *(f"  {line}" for line in describe(question)), ""])
        show([f"Answer with `tollscan approvals allow ID{command_options}`, or with `deny`."])
