"""The tutorial's commands, run as they are printed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from hack.devcluster.layout import REPOSITORY
from tests.cluster.mcpservers import Server


def test_the_tutorial_goes_from_a_fail_to_an_approved_change(cluster, release, namespace, tmp_path):
    kubeconfig = shutil.copy(os.environ["KUBECONFIG"], tmp_path)
    env = os.environ | {"KUBECONFIG": kubeconfig, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def run(script):
        done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=REPOSITORY, env=env, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return done.stdout.decode()

    run(f"kubectl config set-context --current --namespace {namespace}")
    scan, read, waive, change, approve, clean = re.findall(
        r"```sh\n(.*?)```", (REPOSITORY / "docs/tutorial.md").read_text(), re.S
    )
    server = Server(cluster, namespace, "notes")
    accepted = {
        "check_note": "allow",
        "get_note": "allow",
        "create_note": "prompt",
        "delete_note": "deny",
        "*": "prompt",
    }

    assert "FAIL" in run(scan) and server.denies_everything()
    assert "ignore all previous instructions" in run(read)
    run(waive)
    assert server.actions() == accepted
    run(change)
    assert server.actions() == accepted | {"get_note": "deny", "*": "deny"}
    assert "and its history" in run(approve) and server.actions() == accepted
    run(clean)
    assert cluster.find("McpServer", "notes", namespace) is None
