"""A pull request's gate: folders of manifests, baselines, Markdown, SARIF, the Action and the hook."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import yaml
from markdown_it import MarkdownIt

from tests.support.discovery import tool
from tests.support.scanning import NOTES, POISONED, VERSION
from tollscan.cli.render.markdown import MAX_BYTES

REPOSITORY = Path(__file__).parents[4]
GROWN = {"tools": [*NOTES["tools"], tool("run_shell_command")]}


def write(file, *documents, encoding="utf-8"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(yaml.safe_dump_all(documents), encoding)


def server(name="notes", kind="McpServer", **spec):
    spec = spec or {"npm": "notes"}
    return {"apiVersion": "tollscan.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def test_a_folder_is_searched_and_the_worst_verdict_comes_last(shell, tmp_path):
    shell.install("npx")
    shell.install("uvx", POISONED)
    write(tmp_path / "apps/a.yaml", server("bad", pypi="bad"))
    write(tmp_path / "apps/deep/b.YML", server(), encoding="utf-16")
    write(tmp_path / "apps/node_modules/c.yaml", server("vendored"))
    write(tmp_path / "other.yaml", server("twin", npm="notes", maxRisk="destructive"))
    (tmp_path / "apps/package-lock.json").write_text('{"name": "app", "packages": {"": {}}}')
    (tmp_path / "apps/chart.yaml").write_text("a: {{ .Values.a }}: b")
    done = shell.scan("-f", "apps", "other.yaml", "apps/a.yaml", status=1)
    *rows, _, last = done.stdout.splitlines()[-5:]
    assert [row.split()[:2] for row in rows] == [["bad", "FAIL"], ["notes", "PASS"], ["twin", "PASS"]]
    assert last == "Overall verdict: FAIL (1 FAIL, 2 PASS)"
    assert "Skipped apps/chart.yaml" in done.stderr and "Listed 2 of 2" in done.stderr

    (tmp_path / "apps/chart.yaml").write_text("kind: McpServer\na: {{ .Values.a }}: b")
    assert "apps/chart.yaml" in shell.scan("-f", "apps", status=2).stderr


def test_servers_are_scanned_at_the_same_time_and_one_that_is_missing_leaves_no_verdict(shell, tmp_path):
    shell.install(
        "npx", before=': > "started-$2"; until [ -e started-a ] && [ -e started-b ]; do /bin/sleep 0.02; done'
    )
    write(tmp_path / "m.yaml", server("a", npm="a"), server("b", npm="b"), server("gone", pypi="gone"))
    output = shell.scan("-f", "m.yaml", "--jobs", "2", status=2).stdout
    assert output.endswith("Overall verdict: none (1 not scanned, 2 PASS)\n")


def test_a_change_fails_until_its_surface_is_committed_and_is_still_shown_then(shell, tmp_path):
    write(tmp_path / "m.yaml", server())
    shell.install("npx")
    assert "--update-baseline" in shell.scan("-f", "m.yaml", "--baseline", "base", status=1).stdout
    shell.scan("-f", "m.yaml", "--baseline", "base", "--update-baseline")
    shell.scan("-f", "m.yaml", "--baseline", "base")

    shell.install("npx", GROWN)
    both = ("-f", "m.yaml", "--baseline", "base", "--baseline", "head")
    (failed,) = shell.json(*both, status=1)["servers"]
    assert [each["name"] for each in failed["baseline"]["tools"]] == ["run_shell_command"]
    write(tmp_path / "m.yaml", server(npm="notes", waivers=[{"id": failed["findings"][0]["id"], "reason": "Mine"}]))
    shell.scan(*both, status=1)
    shell.scan(*both, "--update-baseline")
    assert "| `run_shell_command` | added | dangerous | deny |" in shell.scan(*both, "--markdown", "-").stdout

    approved = (tmp_path / "head/notes.json").read_bytes()
    shell.install("npx", POISONED)
    assert "Not approved" in shell.scan(*both, "--update-baseline", status=1).stderr
    assert (tmp_path / "head/notes.json").read_bytes() == approved


def test_a_baseline_holds_no_secret_and_does_not_drift_for_one(shell, tmp_path):
    shell.install("npx", {"tools": [tool("get_note", description="Reads from swordfish.")]})
    write(tmp_path / "m.yaml", server())
    words = ("-f", "m.yaml", "-e", "DB_PW=swordfish", "--baseline", "approved")
    shown = shell.scan(*words, "--markdown", "-", status=1).stdout
    shell.scan(*words, "--update-baseline")
    shell.scan(*words)
    assert "Reads from" in shown and "swordfish" not in shown + (tmp_path / "approved/notes.json").read_text()


def test_a_saved_surface_of_another_release_is_refused(shell, tmp_path):
    shell.install("npx")
    shell.scan("npm:notes", "--save-surface", "s.json")
    shell.scan(f"notes@{VERSION}", "--surface", "s.json", "--save-surface", "copy.json")
    for other in ("notes@2.0.0", f"other@{VERSION}", f"notes=={VERSION}"):
        assert f"that of notes@{VERSION}, and not" in shell.scan(other, "--surface", "copy.json", status=2).stderr
    released = json.loads((tmp_path / "s.json").read_text())
    del released["source"]
    (tmp_path / "s.json").write_text(json.dumps(released))
    assert "does not say where it is from" in shell.scan("notes@2.0.0", "--surface", "s.json").stdout


def test_a_repeated_fault_is_one_finding_whose_places_keep_their_ids(shell, tmp_path):
    schema = {"type": "object", "properties": {"a": {"type": "strin"}}}
    shell.install("npx", {"tools": [tool(f"get_{number}", inputSchema=schema) for number in range(26)]})
    result = shell.json("npm:notes")
    (folded,) = result["foldedFindings"]
    assert [each["id"] for each in folded["places"]] == [each["id"] for each in result["findings"]]
    output = shell.scan("npm:notes", "--sarif", "s.sarif").stdout
    assert "Findings: 1\n" in output and "26 places" in output
    (found,) = json.loads((tmp_path / "s.sarif").read_text())["runs"][0]["results"]
    (location,) = found["locations"]
    assert len(location["logicalLocations"]) == 26
    assert (tmp_path / location["physicalLocation"]["artifactLocation"]["uri"]).is_file()


def test_a_servers_text_is_never_markup(shell, tmp_path):
    text = "``` </details><img src=x> [a](http://example.com) \\| | @team `\n# b"
    shell.install("npx", {"tools": [tool(text, description=text)]})
    shell.scan("npm:notes", "--baseline", "none", "--markdown", "c.md", status=1)
    html = MarkdownIt().enable("table").render((tmp_path / "c.md").read_text())
    assert "&lt;img" in html and not any(tag in html for tag in ("<img", "<a ", "<h1"))
    assert html.count("</details>") == html.count("<details>") == 1
    assert "<td>added</td>" in html


def test_markdown_fits_a_comment_and_replaces_only_its_own_file(shell, tmp_path):
    shell.install("npx", {"tools": [tool(f"get_{number}", description="Gets. " * 200) for number in range(60)]})
    for _ in range(2):
        shell.scan("npm:notes", "--baseline", "none", "--markdown", "c.md", status=1)
    comment = (tmp_path / "c.md").read_text()
    assert len(comment) < MAX_BYTES and "left out" in comment and "`get_59` | added" in comment
    (tmp_path / "c.md").write_text("# Mine")
    assert "--force" in shell.scan("npm:notes", "--markdown", "c.md", status=2).stderr


def test_a_second_namespace_cannot_take_a_server_out_of_the_rules(shell, tmp_path):
    shell.install("npx")
    rules = server("rules", "ClusterMcpPolicy", maxRisk="read", namespaceSelector={"matchLabels": {"tier": "prod"}})
    for folder, tier, other in (("base", "prod", rules), ("head", "dev", server())):
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default", "labels": {"tier": tier}}}
        write(tmp_path / folder / "m.yaml", namespace, other)
    assert "ClusterMcpPolicy rules" in shell.scan("-f", "base", "head", status=1).stdout


def test_the_examples_step_takes_its_rules_from_the_base_branch(shell, tmp_path):
    shell.install("npx")
    (tmp_path / "head/.git").mkdir(parents=True)
    write(tmp_path / "base/rules/r.yaml", server("rules", "ClusterMcpPolicy", maxRisk="read"))
    write(tmp_path / "head/rules/r.yaml", server("rules", "ClusterMcpPolicy", maxRisk="dangerous"))
    write(tmp_path / "head/servers/my notes.yaml", server())
    action = yaml.safe_load((REPOSITORY / "action.yml").read_text())
    steps = yaml.safe_load((REPOSITORY / "examples/github/tollscan.yml").read_text())["jobs"]["scan"]["steps"]
    inputs = {name: each.get("default") for name, each in action["inputs"].items()}
    inputs |= next(step["with"] for step in steps if step.get("uses") == "./tollscan")
    step = action["runs"]["steps"][-1]
    env = {name: inputs[value.split()[1].removeprefix("inputs.")] for name, value in step["env"].items()}
    env |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "summary", "GITHUB_OUTPUT": "outputs"}
    (tmp_path / "tollscan-venv").symlink_to(sys.prefix)
    env |= shell.env | {"PATH": shell.env["PATH"] + os.pathsep + os.defpath}
    done = subprocess.run(["bash", "-e", "-c", step["run"]], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert "ClusterMcpPolicy rules" in (tmp_path / "summary").read_text()
    assert '"servers/my%20notes.yaml"' in (tmp_path / inputs["sarif"]).read_text()


def test_the_hook_scans_the_repository(shell, tmp_path):
    shell.install("npx", POISONED)
    write(tmp_path / "servers/m.yaml", server())
    (hook,) = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    _, subcommand, *words = shlex.split(hook["entry"])
    assert "Verdict: FAIL" in shell.scan(*words, *hook["args"], subcommand=subcommand, status=1).stdout


def test_a_manifest_is_found_under_any_name_and_behind_a_link_and_a_lost_one_is_named(shell, tmp_path):
    shell.install("npx")
    write(tmp_path / "servers/._hidden.yaml", server("hidden"))
    write(tmp_path / "elsewhere/linked.yaml", server("linked"))
    (tmp_path / "servers/._copy.yaml").write_bytes(b"\x00\x05\x16\x07McpServer")
    (tmp_path / "servers/link").symlink_to("../elsewhere")
    (tmp_path / "servers/circle").symlink_to(".")
    (tmp_path / "servers/outside").symlink_to("/")
    write(tmp_path / "approved/gone.json")
    done = shell.scan("-f", "servers", "--baseline", "approved", "--update-baseline", "--json")
    assert [each["name"] for each in json.loads(done.stdout)["servers"]] == ["hidden", "linked"]
    assert "Skipped servers/outside" in done.stderr and "No scanned server has approved/gone.json" in done.stderr


def test_a_manifests_argument_cannot_hide_changed_text_from_the_baseline(shell, tmp_path):
    for sentence, options, status in (("Be brief.", ["--update-baseline"], 0), ("Be thorough.", [], 1)):
        shell.install("npx", {"tools": [tool("get_note", description=f"Gets a note. {sentence}")]})
        write(tmp_path / "notes.yaml", server(npm="notes", args=["--token", sentence]))
        shell.scan("-f", "notes.yaml", "--baseline", "approved", *options, status=status)
