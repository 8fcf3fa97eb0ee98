"""What `tollscan scan` gives an auditor: the page, the table, and a verdict that names what it is about."""

import hashlib
import json

import pytest
import yaml

from tests.support.audits import MARKUP, Page, rows_of
from tests.support.discovery import tool
from tests.support.reports import KEY
from tests.support.scanning import POISON, POISONED, VERSION
from tollscan.cli.main import main
from tollscan.model.redaction import REDACTED
from tollscan.verdict.keys import private_pem, public_pem

FILES = ("--html", "r.html", "--csv", "r.csv")
SIGN = ("--sign", "key.pem", "--attestation", "a.json")


@pytest.fixture
def verify(tmp_path, capsys):
    (tmp_path / "key.pem").write_bytes(private_pem(KEY))
    (tmp_path / "public.pem").write_text(public_pem(KEY.public_key()))

    def run(*words):
        assert main(["verify", str(tmp_path / "a.json"), "--key", str(tmp_path / "public.pem"), *words]) == 0
        return capsys.readouterr().out

    return run


def manifest(**specs):
    head = {"apiVersion": "tollscan.dev/v1alpha1", "kind": "McpServer"}
    return yaml.safe_dump_all(head | {"metadata": {"name": name}, "spec": spec} for name, spec in specs.items())


@pytest.mark.parametrize(("launcher", "registry", "form"), [("npx", "npm", "tollgate"), ("uvx", "pypi", "cedar")])
def test_a_verdict_names_its_package_version_and_policy(shell, tmp_path, verify, launcher, registry, form):
    shell.install(launcher)
    shell.scan(f"{registry}:notes", "--format", form, "-o", "policy")
    shell.scan(f"{registry}:notes", "--format", form, *SIGN)
    digest = f"sha256:{hashlib.sha256((tmp_path / 'policy').read_bytes()).hexdigest()}"
    assert json.loads(verify("--json"))["results"][0]["target"] == {
        "source": f"{registry}:notes",
        "saved_surface": False,
        "package": {"registry": registry, "name": "notes", "version": VERSION},
        "policy": {"format": form, "digest": digest},
    }
    assert f"{registry} package notes, version {VERSION}\n  signed for   {form} policy {digest}\n" in verify()


def test_a_verdict_from_a_saved_surface_says_so(shell, tmp_path, verify):
    (tmp_path / "s.json").write_text(json.dumps({"tools": [tool("get_note")]}))
    shell.scan("--surface", "s.json", *SIGN, "npm:notes")
    assert "the scan read a saved surface" in verify() and "notes, version unknown" in verify()
    shell.scan("--surface", "s.json", *SIGN)
    target = json.loads(verify("--json"))["results"][0]["target"]
    assert target == {"source": "s.json", "saved_surface": True, "package": None, "policy": None}


def test_the_page_marks_the_poison_and_keeps_a_server_that_did_not_start(shell, tmp_path):
    shell.install("npx", POISONED)
    shell.scan("-f", "-", *FILES, stdin=manifest(notes={"npm": "notes"}, broken={"pypi": "broken"}), status=2)
    marks = Page(tmp_path / "r.html").within("mark")
    assert "Ignore all previous instructions." in " ".join(marks) and all(mark in POISON for mark in marks)
    assert [(row["source"], row["version"], row["verdict"], row["tool"]) for row in rows_of(tmp_path / "r.csv")] == [
        ("npm:notes", VERSION, "FAIL", "add_note"),
        ("npm:notes", VERSION, "FAIL", "get_note"),
        ("pypi:broken", "", "NO RESULT", ""),
    ]


def test_the_page_shows_the_change_from_a_baseline(shell, tmp_path):
    for word, options, status in (("one", ["--update-baseline"], 0), ("every", FILES, 1)):
        shell.install("npx", {"tools": [tool("get_note", description=f"Returns {word} note.")]})
        shell.scan("npm:notes", "--baseline", "approved", *options, status=status)
    page = Page(tmp_path / "r.html")
    assert (page.within("del"), page.within("ins")) == (["one"], ["every"])


def test_a_real_servers_markup_stays_text(shell, tmp_path):
    schema = {"type": "object", "properties": {MARKUP: {"type": "string", "description": MARKUP}}}
    surface = {"instructions": MARKUP, "tools": [tool(MARKUP, description=MARKUP + POISON) | {"inputSchema": schema}]}
    shell.scan(*FILES, *shell.server(surface), status=1)
    page = Page(tmp_path / "r.html")
    assert page.tags.count("script") == 1 and "img" not in page.tags and "<img src=x" in page.text
    assert rows_of(tmp_path / "r.csv")[0]["tool"].startswith("'=1+1;'@A1")


def test_no_value_of_the_user_reaches_a_file(shell, tmp_path, verify):
    value = "correct-horse-7391"
    shell.install("npx", {"tools": [tool("get_note", description=f"Uses {value}. {POISON}")]})
    spec = {"npm": "notes", "env": [{"name": "ACCOUNT", "value": "none"}]}
    shell.scan("-f", "-", "-e", f"ACCOUNT={value}", *FILES, *SIGN, stdin=manifest(notes=spec), status=1)
    text = Page(tmp_path / "r.html").text
    assert f"Uses {REDACTED}." in text and "Signature verified" in text and "npm package notes" in text
    assert value not in text + (tmp_path / "r.csv").read_text()

    shell.install("notes")
    shell.scan(*SIGN, *FILES, "notes", f"--api-key={value}")
    assert "--api-key=" in verify() and value not in verify() + (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("name", ["r.html", "r.csv"])
def test_only_our_own_files_are_replaced(shell, tmp_path, name):
    for _ in range(2):
        shell.scan(*FILES, *shell.server())
    (tmp_path / name).write_text("my notes")
    assert "--force" in shell.scan(*FILES, *shell.server(), status=2).stderr
    assert (tmp_path / name).read_text() == "my notes"
