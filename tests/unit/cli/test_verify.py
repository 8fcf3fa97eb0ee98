import json
import subprocess
import sys

import pytest
import yaml

from tests.support.reports import (
    KEY,
    NOW,
    POLICY_DATA,
    PUBLIC_KEYS,
    make_finding,
    make_key,
    make_mcpserver,
    make_record,
    make_report,
    make_scan,
    make_spec,
    make_statement,
    make_tool,
)
from tollscan.api.times import utc_now
from tollscan.cli.main import main
from tollscan.cli.verification import check_policy, check_server
from tollscan.verdict.keys import private_pem, public_pem
from tollscan.verdict.statement import sign_statement

FAILING = make_report(findings=[make_finding()])
PARTIAL = make_report(not_runnable={"patterns": "cut off"})


def fresh(report=None, key=KEY, **spec):
    return make_mcpserver(make_record(spec=make_spec(**spec), scan=make_scan(report, scanned_at=utc_now())), key)


@pytest.fixture(autouse=True)
def _no_cluster(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "absent"))
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    (tmp_path / "key.pem").write_text(public_pem(KEY.public_key()))


@pytest.fixture
def verify(tmp_path, capsys):
    def run(content, *options):
        (tmp_path / "input").write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        status = main(["verify", "input", "--key", "key.pem", *options])
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("server", "status", "headline"),
    [
        (fresh(), 0, "PASS"),
        (fresh(FAILING), 1, "FAIL"),
        (fresh(PARTIAL), 3, "DEGRADED, not accepted"),
        (fresh(PARTIAL, allowDegraded=True), 0, "DEGRADED, accepted by allowDegraded"),
        (make_mcpserver(), 1, "NOT VERIFIED (Expired)"),
        (fresh(key=make_key("other")), 1, "NOT VERIFIED (UnknownKey)"),
        (fresh() | {"status": {"verdict": "PASS"}}, 1, "NOT VERIFIED (NoVerdict)"),
        (fresh() | {"status": []}, 1, "NOT VERIFIED (NoVerdict)"),
        (fresh() | {"metadata": {"namespace": "team", "name": "notes", "uid": "new"}}, 1, "NOT VERIFIED (WrongObject)"),
    ],
)
def test_exit_statuses(verify, server, status, headline):
    actual, output = verify(server)
    assert (actual, output.splitlines()[0]) == (status, f"team/notes: {headline}")
    actual, output = verify(server, "--json")
    assert (actual, json.loads(output)["ok"]) == (status, status == 0)


@pytest.mark.parametrize("summary", [None, {"allowed": 2, "denied": 1, "held": 1, "waived": 1, "loosened": 2}])
def test_a_pass_says_what_is_waived_held_and_loosened(verify, summary):
    spec = make_spec(waivers=[{"id": "hidden-text:1", "reason": "reviewed"}])
    before = make_record(make_report([make_tool("old")]), spec)
    report = make_report([make_tool("old"), make_tool("new")], [make_finding(severity="critical")])
    statement = make_statement(make_record(scan=make_scan(report, scanned_at=utc_now()), after=before))
    statement["predicate"]["policy_summary"] = summary
    status, output = verify(sign_statement(statement, KEY))
    assert status == 0
    assert "findings waived: 1" in output and "waived: critical hidden-text" in output
    assert "tools held until their change is approved: 1" in output
    assert ("more loosely than the default: 2" in output and "2 allowed, 1 denied" in output) == bool(summary)
    assert "warning" not in verify(fresh())[1]


def test_an_envelope_says_what_it_cannot_show(verify):
    status, output = verify(fresh()["status"]["attestation"], "--json")
    (result,) = json.loads(output)["results"]
    assert (status, result["verdict"], result["forCurrentSpec"]) == (0, "PASS", None)
    assert not any("bound" in line or "policy" in line for line in result["verified"])
    assert all(word in " ".join(result["notChecked"]) for word in ("team/notes", "notes-tollgate", "scanned image"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("dump", [yaml.safe_dump, lambda server: json.dumps(server, indent="\t")], ids=["yaml", "json"])
def test_files_from_any_shell(verify, encoding, dump):
    text = dump(fresh(args=["é"])).replace("\n", "\r\n")
    assert verify(text.encode(encoding), "--require-current")[0] == 0


def test_an_unquoted_yaml_time_keeps_its_spelling(verify):
    text = yaml.safe_dump(fresh(waivers=[{"id": "a", "reason": "b", "expires": "2099-01-01T00:00:00Z"}]))
    assert verify(text.replace("'2099-01-01T00:00:00Z'", "2099-01-01T00:00:00Z").encode(), "--require-current")[0] == 0


@pytest.mark.parametrize(
    ("reports", "status"), [([None, None], 0), ([None, PARTIAL], 3), ([PARTIAL, FAILING, None], 1)]
)
def test_a_list_exits_with_its_worst(verify, reports, status):
    servers = [fresh(report) for report in reports]
    for content in ({"apiVersion": "v1", "kind": "List", "items": servers}, yaml.safe_dump_all(servers).encode()):
        actual, output = verify(content)
        assert (actual, output.count("team/notes: ")) == (status, len(servers))


@pytest.mark.parametrize(
    ("edit", "what"), [({"args": ["-v"]}, "scan inputs"), ({"maxRisk": "read"}, "policy settings")]
)
def test_a_verdict_for_an_earlier_spec_is_not_verified(verify, edit, what):
    server = fresh()
    server["spec"] |= edit
    status, output = verify(server)
    assert status == 1
    assert "not for the current spec" in output
    assert what in output


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "nothing to verify"),
        ({"kind": "List", "items": []}, "nothing to verify"),
        (b"a: [\n", "not valid YAML or JSON: line 2"),
        (b"a: !!bool maybe", "not valid YAML or JSON"),
        (b"\xc3\x28 text", "not text"),
        (b"- " * 100_000, "levels deep"),
        (b"a: &a [*a]", "recursive"),
        ([1], "neither a DSSE envelope nor"),
        ({"kind": "McpServer", "apiVersion": "other.example/v1"}, "neither a DSSE envelope nor"),
    ],
    ids=range(9),
)
def test_unreadable_input(verify, content, cause):
    status, output = verify(content)
    assert status == 2
    assert cause in output


def test_an_envelope_cannot_be_shown_to_be_current(verify):
    assert verify(fresh()["status"]["attestation"], "--require-current")[0] == 2


def test_keys_add_up_and_a_bad_one_is_named(verify, tmp_path):
    (tmp_path / "other.pem").write_text(public_pem(make_key("other").public_key()), encoding="utf-16")
    (tmp_path / "private.pem").write_bytes(private_pem(KEY))
    assert verify(fresh(key=make_key("other")), "--key", "other.pem")[0] == 0
    assert verify(fresh(), "--key", "private.pem") == (
        2,
        "tollscan: --key private.pem: it is not an Ed25519 public key in PEM form\n",
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.json"], "cannot read missing.json: No such file"),
        (["x" * 300], "File name too long"),
        (["notes"], "no kubeconfig"),
        (["server", "-n", "team"], "no kubeconfig"),
        (["./server", "-n", "team"], "goes with a McpServer's name"),
        (["server"], "no --key was given"),
        (["-", "--key", "-"], "cannot both"),
    ],
)
def test_a_target_is_a_file_or_else_a_name(tmp_path, capsys, arguments, cause):
    (tmp_path / "server").write_text(json.dumps(fresh()))
    assert main(["verify", *arguments]) == 2
    assert cause in capsys.readouterr().err


def test_a_name_cannot_forge_output(verify):
    _, output = verify(fresh() | {"metadata": {"name": "a: PASS\n\x1b[8m"}})
    assert output.splitlines()[0] == "a: PASS\\n<U+001B>[8m: NOT VERIFIED (WrongObject)"


@pytest.mark.parametrize(
    ("config_map", "reason"),
    [
        ({"data": POLICY_DATA}, None),
        (None, "PolicyMissing"),
        ({}, "PolicyMismatch"),
        ({"data": POLICY_DATA | {"extra": ""}}, "PolicyMismatch"),
        ({"data": POLICY_DATA, "binaryData": {"extra": ""}}, "PolicyMismatch"),
    ],
)
def test_the_policy_must_be_the_signed_one(config_map, reason):
    result = check_server(make_mcpserver(), PUBLIC_KEYS, NOW)
    check_policy(result, result.binding, config_map)
    assert (result.failure and result.failure.reason, result.exit_status) == (reason, 1 if reason else 0)


def test_standard_input_is_verified():
    command = [sys.executable, "-m", "tollscan", "verify", "-", "--key", "key.pem"]
    done = subprocess.run(command, input=json.dumps(fresh()), capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "team/notes: PASS")
