import json
import re
import shlex
import socket
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.discovery import tool
from tests.support.gateways import tollgate_rule
from tests.support.reports import IMAGE, IMAGE_DIGEST, KEY
from tests.support.scanning import NOTES, POISONED
from tests.support.scripted_http import serve, streamable
from tollscan.cli.errors import CliError
from tollscan.cli.main import main
from tollscan.cli.scan.options import parse
from tollscan.cli.scan.plan import make_plan
from tollscan.verdict.keys import private_pem, public_pem

FROM_SECRET = {"valueFrom": {"secretKeyRef": {"name": "credentials", "key": "token"}}}
INSPECT = f'[ "$1" = run ] || {{ echo \'["registry.example.com/notes@{IMAGE_DIGEST}"]\'; exit; }}'


def resource(name="notes", **spec):
    spec = spec if spec.keys() & {"image", "url", "pypi"} else {"npm": name} | spec
    return {"apiVersion": "tollscan.dev/v1alpha1", "kind": "McpServer", "metadata": {"name": name}, "spec": spec}


def manifest(*documents):
    return yaml.safe_dump_all(documents, sort_keys=False)


@pytest.fixture
def targets(tmp_path):
    def plan(text, *words):
        (tmp_path / "m.yaml").write_text(text)
        return make_plan(parse(["-f", str(tmp_path / "m.yaml"), *words])).targets

    return plan


def test_each_server_is_scanned_with_its_own_settings(shell):
    shell.install("npx")
    shell.install("uvx", POISONED)
    foreign = {"apiVersion": "other.example.com/v1", "kind": "McpServer"}
    listed = {"apiVersion": "v1", "kind": "List", "items": [resource("bad", pypi="bad==1"), foreign]}
    policy = {"serverName": "mine", "tools": {"delete_note": {"action": "allow"}, "typo": {"action": "allow"}}}
    result = shell.json("-f", "-", "-g", stdin=manifest(resource(policy=policy), None, listed), status=1)
    assert [(each["name"], each["verdict"]) for each in result["servers"]] == [("notes", "PASS"), ("bad", "FAIL")]
    assert result["verdict"] == "FAIL"
    servers = yaml.safe_load(result["config"])["servers"]
    assert servers["mine"]["tools"]["delete_note"]["action"] == "allow" and list(servers["bad"]["tools"]) == ["*"]


def test_one_server_that_cannot_be_scanned_leaves_no_verdict_and_no_policy(shell, tmp_path):
    shell.install("npx")
    text = manifest(resource("gone", pypi="gone"), resource())
    result = shell.json("-f", "-", "-o", "t.yaml", "--sarif", "s.sarif", stdin=text, status=2)
    gone, notes = result["servers"]
    assert (result["verdict"], gone["error"]["reason"], notes["verdict"]) == (None, "CommandNotFound", "PASS")
    assert not (tmp_path / "t.yaml").exists()
    assert not json.loads((tmp_path / "s.sarif").read_text())["runs"][0]["invocations"][0]["executionSuccessful"]


def test_the_printed_waivers_paste_in_and_leave_sarif(shell, tmp_path):
    shell.install("npx", POISONED)
    file, text = tmp_path / "my servers.yaml", "# Servers\n" + manifest(resource())
    file.write_text(text)
    snippet = re.search(r"  waivers:\n(    .*\n)+", shell.scan("-f", file, "--sarif", "s.sarif", status=1).stdout)[0]
    (run,) = json.loads((tmp_path / "s.sarif").read_text())["runs"]
    file.write_text(text + snippet)
    assert "waivers.0.reason" in shell.scan("-f", file, status=2).stderr
    file.write_text(text + snippet.replace('""', "A quotation"))
    assert re.search("Waived until .*: A quotation", shell.scan("-f", file, "--sarif", "s.sarif").stdout)

    (waived,) = json.loads((tmp_path / "s.sarif").read_text())["runs"]
    assert ["error" in {each["level"] for each in one["results"]} for one in (run, waived)] == [True, False]
    assert {each["ruleId"] for each in run["results"]} == {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert all(rule["fullDescription"]["text"].endswith(".") for rule in run["tool"]["driver"]["rules"])
    for each in run["results"]:
        assert "primaryLocationLineHash" not in each["partialFingerprints"]
        place = each["locations"][0]["physicalLocation"]
        assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("my%20servers.yaml", 2)


def test_another_approved_fingerprint_is_reported(shell):
    shell.install("npx")
    output = shell.scan("-f", "-", stdin=manifest(resource(approvedFingerprint="sha256:" + "0" * 64)), status=3).stdout
    assert "deny everything" in output
    shell.scan("-f", "-", stdin=manifest(resource()) + re.search("  approvedFingerprint: .*", output)[0])


@pytest.mark.parametrize(("in_spec", "on_line"), [("write", "dangerous"), ("dangerous", "write")])
def test_the_stricter_max_risk_wins(shell, in_spec, on_line):
    shell.install("npx")
    output = shell.scan("-f", "-", "--max-risk", on_line, stdin=manifest(resource(maxRisk=in_spec)), status=1).stdout
    assert "above maxRisk write" in output


def test_a_manifest_cannot_waive_the_limit_of_the_command_line(shell):
    shell.install("npx")
    (server,) = shell.json("-f", "-", stdin=manifest(resource(maxRisk="read")), status=1)["servers"]
    waivers = [{"id": each["id"], "reason": "Reviewed"} for each in server["findings"]]
    text = manifest(resource(maxRisk="read", waivers=waivers))
    shell.scan("-f", "-", stdin=text)
    (server,) = shell.json("-f", "-", "--max-risk", "write", stdin=text, status=1)["servers"]
    limited = {each["place"]: each["waived"] for each in server["findings"] if each["check_id"] == "above-max-risk"}
    assert limited == {"tools/delete_note": False, "tools/add_note": True}
    assert "- id:" not in shell.scan("-f", "-", "--max-risk", "read", stdin=text, status=1).stdout


def test_a_misspelt_deny_is_a_finding_in_sarif(shell, tmp_path):
    shell.install("npx")
    text = manifest(resource(policy={"tools": {"delete_notes": {"action": "deny"}}}))
    shell.scan("-f", "-", "--sarif", "s.sarif", stdin=text)
    assert "did you mean delete_note?" in (tmp_path / "s.sarif").read_text()


def test_a_manifests_package_is_pinned_and_its_format_reported(shell):
    shell.install("npx")
    text = manifest(resource(policy={"formats": ["cedar"]}))
    assert shell.json("-f", "-", stdin=text)["servers"][0]["unknownTools"] == {"action": "deny"}
    assert "notes@1.2.3" in shell.scan("-f", "-", "-g", stdin=text).stdout


def test_a_manifest_cannot_read_the_variables_of_the_job(shell):
    shell.install("npx")
    text = manifest(resource(env=[{"name": "CI_TOKEN"} | FROM_SECRET], args=["$(CI_TOKEN)"]))
    assert "or -e CI_TOKEN" in shell.scan("-f", "-", stdin=text, env={"CI_TOKEN": "hunter2"}, status=2).stderr
    optional = text.replace("key: token", "key: token\n        optional: true")
    shell.scan("-f", "-", stdin=optional, env={"CI_TOKEN": "hunter2"})
    assert set(shell.calls("npx")) == {"-y notes $(CI_TOKEN)"}


def test_a_value_that_is_no_secret_in_the_cluster_is_redacted_without_changing_the_fingerprint(shell, tmp_path):
    shell.install("npx", {"serverInfo": {"name": "swordfish", "version": "1"}} | NOTES)
    text = manifest(resource())
    (given,) = shell.json("-f", "-", "-e", "DB_PW=swordfish", "--save-surface", "s.json", stdin=text)["servers"]
    assert given["fingerprint"] == shell.json("-f", "-", stdin=text)["servers"][0]["fingerprint"]
    assert "swordfish" not in json.dumps(given) + (tmp_path / "s.json").read_text()


def test_a_subject_that_would_hold_such_a_value_is_refused(shell, tmp_path):
    shell.install("npx", {"serverInfo": {"name": "swordfish", "version": "1"}} | NOTES)
    words = ["-f", "-", "-e", "DB_PW=swordfish", "--subject", "s.json", "-o", "t.yaml"]
    assert "from a Secret" in shell.scan(*words, stdin=manifest(resource()), status=2).stderr
    assert not (tmp_path / "s.json").exists() and not (tmp_path / "t.yaml").exists()
    shell.scan(*words, stdin=manifest(resource(env=[{"name": "DB_PW"} | FROM_SECRET])))
    assert "swordfish" not in (tmp_path / "s.json").read_text()


@pytest.mark.parametrize("env", [[], [{"name": "KEY", "value": "none"}]])
def test_a_token_that_the_manifest_does_not_call_a_setting_is_a_secret(shell, tmp_path, env):
    shell.install("npx", {"tools": [tool("get_tok_7f3a9c1e5b")]})
    words = ["-f", "-", "-e", "KEY=tok_7f3a9c1e5b", "--subject", "s.json", "-g", "--json"]
    output = shell.scan(*words, stdin=manifest(resource(env=env))).stdout
    assert "7f3a9c1e5b" not in output + (tmp_path / "s.json").read_text()


def test_a_secret_comes_from_the_command_line_and_leaves_the_fingerprint_alone(shell):
    shell.install("npx", {"tools": [tool("get_note", description="Gets a note as $KEY.")]}, "--expand")
    text = manifest(resource(env=[{"name": "KEY"} | FROM_SECRET], args=["--key=$(KEY)"]))
    first = shell.json("-f", "-", "-e", "KEY", stdin=text, env={"KEY": "first-value"})
    second = shell.json("-f", "-", "-e", "KEY=second-value", stdin=text, env={"KEY": "first-value"})
    assert first == second
    assert set(shell.calls("npx")) == {"-y notes --key=first-value", "-y notes --key=second-value"}


def test_a_header_comes_from_its_variable(shell):
    with serve({"POST /mcp": streamable(NOTES)}) as site:
        text = manifest(resource(url=f"{site.url}/mcp", headers=[{"name": "X-Key"} | FROM_SECRET]))
        shell.scan("-f", "-", "-e", "MCP_HEADER_X_KEY=abc123\n", stdin=text)
    assert site.requests[0].headers["X-Key"] == "abc123"


def test_each_server_gets_only_the_values_that_it_refers_to(targets):
    settings = {"kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"MODE": "fast"}}
    sources = [{"secretRef": {"name": "credentials"}}, {"configMapRef": {"name": "settings"}, "prefix": "X_"}]
    servers = resource("a", env=[{"name": "A"} | FROM_SECRET]), resource("b", envFrom=sources), resource("c", args=None)
    planned = targets(manifest(settings, *servers), "-e", "A=one", "B=two")
    assert [target.env for target in planned] == [{"A": "one"}, {"B": "two", "X_MODE": "fast"}, {}]
    assert [target.name for target in targets(manifest(*servers), "--only", "c")] == ["c"]


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        (manifest(resource(waivers=[{"id": "a", "reason": "TODO: say why this is acceptable"}])), [], "waivers.0"),
        ("kind: Pod\n", [], "no McpServer"),
        ("a: {{ .Values.x }}\n", [], "not valid YAML or JSON: line 1"),
        ("a: !!bool x\n", [], "does not fit its type or its !! tag"),
        ("a: 1\nb: &b [*b]\n", [], "line 2: .*recursive"),
        (manifest(resource()).replace("spec:", "Spec:"), [], "McpServer notes has no spec"),
        (manifest(resource()).replace("v1alpha1", "v1"), [], "must be tollscan.dev/v1alpha1"),
        (manifest(resource(max_risk="read")), [], "line 1: McpServer notes: spec.max_risk"),
        (manifest(resource()) + "  npm: other\n", [], "line 7: the key npm appears twice"),
        (manifest(resource(env=[{"name": "NOT_SET"} | FROM_SECRET])), [], "Secret credentials. Give -e NOT_SET=VALUE"),
        (manifest(resource(envFrom=[{"secretRef": {"name": "all"}}])), [], "keys of the Secret all"),
        (manifest(resource()), ["--only", "x"], "no McpServer named x"),
        (manifest(resource("a"), resource("b")), ["--surface", "s.json"], "NAME=FILE"),
        (manifest(resource(), resource()), ["-g"], "one name in the policy"),
    ],
    ids=lambda value: "" if "\n" in value else None,
)
def test_a_bad_manifest_names_its_cause(targets, text, words, message):
    with pytest.raises(CliError, match=message):
        targets(text, *words)


def test_an_image_needs_an_engine_or_a_saved_surface(shell, tmp_path):
    text = manifest(resource(image=IMAGE))
    assert "needs docker or podman" in shell.scan("-f", "-", stdin=text, status=2).stderr
    (tmp_path / "s.json").write_text(json.dumps(NOTES))
    text = manifest(resource(image=IMAGE, env=[{"name": "NOT_SET"} | FROM_SECRET]))
    policy = shell.scan("-f", "-", "--surface", "notes=s.json", "-g", stdin=text).stdout
    assert tollgate_rule(policy, "get_note")["action"] == "allow"


@pytest.mark.parametrize("engine", ["docker", "podman"])
def test_an_image_runs_confined_and_is_pinned(shell, engine):
    shell.install(engine, before=f'{INSPECT}\n[ -z "$DOCKER_HOST" ] && [ "$KEY" = hunter2 ] || exit 1')
    text = manifest(resource(image=IMAGE, env=[{"name": "KEY"} | FROM_SECRET, {"name": "DOCKER_HOST", "value": "x"}]))
    policy = shell.scan("-f", "-", "-g", "-e", "KEY=hunter2", stdin=text).stdout
    run = shell.calls(engine)[0]
    assert "--network=none" in run and run.endswith(f"--env=KEY --env=DOCKER_HOST=x {IMAGE}")
    assert f"notes@{IMAGE_DIGEST}" in policy


def test_a_container_that_times_out_is_removed(shell):
    shell.install("docker", NOTES, "--delay", 60, before=INSPECT)
    shell.scan("-f", "-", "-t", 2000, stdin=manifest(resource(image=IMAGE)), status=2)
    run, removal = shell.calls("docker")
    assert removal == "rm --force " + re.search(r"--name (\S+)", run)[1]


def test_a_package_that_serves_http(shell):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        text = manifest(resource(port=port))
        assert f"Port {port} is taken" in shell.scan("-f", "-", stdin=text, status=2).stderr
    program = (
        f"import sys, time; sys.path.insert(0, {str(Path(__file__).parents[4])!r})\n"
        "from tests.support.scripted_http import serve, streamable\n"
        f"with serve({{'POST /mcp': streamable({NOTES!r})}}, port={port}): time.sleep(60)"
    )
    shell.install("npx", before=f"exec {shlex.join([sys.executable, '-c', program])}")
    assert shell.json("-f", "-", stdin=text)["servers"][0]["server"]["transport"] == "http"


def test_a_bare_equals_sign_is_text(targets):
    (target,) = targets("enum:\n- =\n---\n" + manifest(resource()) + "  args: [=]\n")
    assert target.argv[-1] == "="


def test_more_waivers_paste_under_those_that_are_there(shell):
    shell.install("npx", POISONED)
    text = manifest(resource()) + "  waivers:\n    - {id: old, reason: Reviewed}\n"
    snippet = re.search(r"under spec:\n((  .*\n)+)", shell.scan("-f", "-", stdin=text, status=1).stdout)[1]
    shell.scan("-f", "-", stdin=text + snippet.replace('""', "A quotation"))


def test_a_saved_surface_gives_the_policy_and_fingerprint_of_a_live_scan(shell, tmp_path):
    surface = {"tools": [tool("get_note", description="Gets a note as hunter2.")]}
    shell.install("npx", surface)
    settings = {"kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"MODE": "fast"}}
    sources = [{"configMapRef": {"name": "settings"}}]
    server = resource(npm="notes@1.0.0", env=[{"name": "KEY"} | FROM_SECRET], envFrom=sources)
    text, words = manifest(settings, server), ["-f", "-", "-g", "-e", "KEY=hunter2"]
    shell.scan("npx", "--save-surface", "raw.json")
    assert "hunter2" in (tmp_path / "raw.json").read_text()
    saved = shell.json(*words, "--surface", "raw.json", stdin=text)
    assert "does not say where it is from" in saved["servers"][0]["notes"].pop(0)
    assert saved == shell.json(*words, stdin=text) and "${MODE}" in saved["config"]


def test_the_verdicts_of_several_servers_verify(shell, tmp_path, capsys):
    shell.install("npx")
    shell.install("uvx", POISONED)
    (tmp_path / "key.pem").write_bytes(private_pem(KEY))
    (tmp_path / "public.pem").write_text(public_pem(KEY.public_key()))
    text = manifest(resource(), resource("bad", pypi="bad"))
    report = shell.scan("-f", "-", "--sign", "key.pem", "--attestation", "a.json", "--json", stdin=text, status=1)
    key = ["--key", str(tmp_path / "public.pem")]
    assert main(["verify", str(tmp_path / "a.json"), *key, "--json"]) == 1
    assert [each["verdict"] for each in json.loads(capsys.readouterr().out)["results"]] == ["PASS", "FAIL"]
    (tmp_path / "report.json").write_text(report.stdout)
    assert main(["verify", str(tmp_path / "report.json"), *key]) == 2
    assert "is a scan's report" in capsys.readouterr().err


def cluster_policy(**spec):
    return resource("floor") | {"kind": "ClusterMcpPolicy", "spec": spec}


def test_a_cluster_policy_in_the_files_tightens_and_is_named(shell):
    shell.install("npx")
    text = manifest(cluster_policy(denyTools=["get_*"]), resource())
    result = shell.json("-f", "-", "-g", stdin=text)
    assert yaml.safe_load(result["config"])["servers"]["notes"]["tools"]["get_note"]["action"] == "deny"
    assert "ClusterMcpPolicy floor, denyTools: denied: get_note" in shell.scan("-f", "-", stdin=text).stdout


def test_a_source_that_a_cluster_policy_forbids_is_not_started(shell):
    shell.install("npx")
    result = shell.json("-f", "-", stdin=manifest(cluster_policy(requirePinned=True), resource()), status=2)
    assert (result["servers"][0]["error"]["reason"], shell.calls("npx")) == ("SourceNotAllowed", [])


def test_a_selector_needs_the_namespaces_labels(targets):
    documents = [cluster_policy(namespaceSelector={"matchLabels": {"tier": "prod"}}), resource()]
    with pytest.raises(CliError, match="the labels of default are not known"):
        targets(manifest(*documents))
    for tier, selected in (("prod", ["floor"]), ("test", [])):
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default", "labels": {"tier": tier}}}
        assert list(targets(manifest(namespace, *documents))[0].rules.policies) == selected


@pytest.mark.parametrize(
    ("other", "error"), [({}, "another ClusterMcpPolicy named floor"), ({"maxRisc": "read"}, "spec.maxRisc")]
)
def test_a_cluster_policy_can_be_neither_replaced_nor_misspelled(targets, other, error):
    with pytest.raises(CliError, match=error):
        targets(manifest(cluster_policy(maxRisk="read"), cluster_policy(**other), resource()))


def kagent_server(name):
    spec = {"deployment": {"cmd": "npx", "args": [f"{name}-package"]}}
    return {"apiVersion": "kagent.dev/v1alpha1", "kind": "MCPServer", "metadata": {"name": name}, "spec": spec}


def test_another_operators_servers_are_each_scanned_once(targets):
    reference = {"apiGroup": "kagent.dev", "kind": "MCPServer", "name": "followed"}
    follower = resource("follower") | {"spec": {"sourceRef": reference, "maxRisk": "read"}}
    others = map(kagent_server, ("followed", "twice", "alone"))
    found = targets(manifest(follower, resource("own", npm="twice-package"), *others))
    assert [(each.name, each.spec.npm, each.spec.max_risk) for each in found] == [
        ("follower", "followed-package", "read"),
        ("own", "twice-package", "dangerous"),
        ("alone", "alone-package", "dangerous"),
    ]
    with pytest.raises(CliError, match=r"follows the MCPServer followed of kagent\.dev .* Add that with -f"):
        targets(manifest(follower))


def test_a_server_json_is_scanned_with_the_variables_that_it_needs(shell):
    shell.install("npx")
    package = {"registryType": "npm", "identifier": "notes", "version": "1.2.3"}
    package["environmentVariables"] = [{"name": "KEY", "isRequired": True}, {"name": "OPTIONAL"}]
    text = json.dumps({"name": "io.example/my notes", "packages": [package]}, indent="\t")
    assert "Give -e KEY=VALUE" in shell.scan("-f", "-", stdin=text, status=2).stderr
    (server,) = shell.json("-f", "-", "-e", "KEY=k3y-value", stdin=text)["servers"]
    assert (server["name"], server["verdict"], shell.calls("npx")[0]) == ("my-notes", "PASS", "-y notes@1.2.3")


def test_a_namesake_with_another_source_is_scanned_and_only_skips_what_cannot_be_translated(targets):
    broken = kagent_server("broken") | {"spec": {"deployment": {}}}
    found = targets(manifest(resource(), kagent_server("notes"), broken), "--only", "notes")
    assert [each.spec.npm for each in found] == ["notes", "notes-package"]
