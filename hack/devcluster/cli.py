"""Manage a one-node Kubernetes cluster that lives in its own namespaces and needs no Docker."""

import argparse
import os
import shutil
import time

from hack.devcluster import buildah, node, tools
from hack.devcluster.demo import demonstrate
from hack.devcluster.layout import CACHE, LOGS
from hack.devcluster.process import ClusterError, exclusive_use, run, say, succeeds
from hack.devcluster.provision import provision


def up(_: argparse.Namespace) -> None:
    """install what is missing, start the cluster, and build and push the images"""
    tools.check_machine()
    with exclusive_use():
        images = provision(with_last_release=True)
    for name, image in images.references().items():
        print(f"{name:<14}{image}")


def demo(_: argparse.Namespace) -> None:
    """like up, then install the chart and scan two servers"""
    tools.check_machine()
    with exclusive_use():
        demonstrate()


def down(_: argparse.Namespace) -> None:
    """stop the cluster and delete its state; downloads and images are kept"""
    tools.check_machine()
    with exclusive_use():
        node.stop()


def clean(_: argparse.Namespace) -> None:
    """stop the cluster and delete the downloads and images too"""
    tools.check_machine()
    with exclusive_use():
        node.stop()
        if (CACHE / "buildah").exists():
            # An interrupted build leaves mounts in the store.
            run(*buildah.BUILDAH, "rm", "--all")
            succeeds("umount", CACHE / "buildah/overlay")
        if CACHE.exists():
            shutil.rmtree(CACHE)


def status(_: argparse.Namespace) -> None:
    """show the node and its pods; fails if the cluster is not running"""
    print(node.kubectl("get", "nodes,pods", "--all-namespaces"))
    print(f"Logs: {LOGS}")


def run_command(options: argparse.Namespace) -> None:
    """run a command on the node's network, with kubectl, helm, cosign and KUBECONFIG"""
    _execute([options.program, *options.arguments])


def shell(_: argparse.Namespace) -> None:
    """like run, for an interactive shell"""
    _execute([os.environ.get("SHELL", "/bin/sh")])


def cut_api(options: argparse.Namespace) -> None:
    """cut pods off from the API server for some seconds"""
    with node.api_outage(silent=options.silent):
        time.sleep(options.seconds)


def restore_api(_: argparse.Namespace) -> None:
    """end a cut that a killed process left behind"""
    node.end_api_outage()


def _execute(command: list[str]) -> None:
    with node.network():
        try:
            os.execvpe(command[0], command, os.environ | node.environment())
        except OSError as error:
            raise ClusterError(f"cannot run {command[0]}: {error.strerror}") from error


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hack/cluster", description=__doc__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    actions = {
        "up": up,
        "demo": demo,
        "down": down,
        "clean": clean,
        "status": status,
        "run": run_command,
        "shell": shell,
        "cut-api": cut_api,
        "restore-api": restore_api,
    }
    commands = {name: subparsers.add_parser(name, help=action.__doc__) for name, action in actions.items()}
    for name, command in commands.items():
        command.set_defaults(action=actions[name])
    commands["run"].add_argument("program")
    commands["run"].add_argument("arguments", nargs=argparse.REMAINDER)
    commands["cut-api"].add_argument("seconds", type=float)
    commands["cut-api"].add_argument("--silent", action="store_true", help="drop packets instead of resetting")
    return parser


def main() -> int:
    options = _parser().parse_args()
    try:
        options.action(options)
    except ClusterError as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
