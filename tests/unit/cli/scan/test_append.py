import json
import re
import shlex
import stat
import subprocess

import pytest
import yaml

from tests.support.discovery import tool
from tests.support.gateways import tollgate_rule
from tests.support.scanning import NOTES, POISONED, SCAN
from tollscan.cli.scan.naming import is_other_server

CONFIG = """\
# Équipe one
version: '1'   # two

servers:
  git:  # three
    command: git-server
    args: [ "a # b",   'c' ]
    # four

# five
guardrails: {promptInjection: {enabled: yes}}
"""
LAYOUTS = [
    CONFIG,
    CONFIG.replace("  git:", "  notes:"),
    CONFIG.replace("\n  ", "\n    ").replace("\n      ", "\n        "),
    "",
    "# one",
    "---\n# one\n",
    "%YAML 1.1\n---\nversion: '1'\n...\n",
    "version: '1'\n---\n",
    "  version: '1'\n  servers:\n   git: {command: a}",
    "servers:\n",
    "servers:",
    "servers: # one\n  # two\nversion: '1'\n",
    "servers: {}  # one\nversion: '1'\n",
    "servers: ~\n",
    "servers: []\n",
    "servers: {git: {command: a}, } # one\n",
    "servers: {notes: {command: a,\n    args: []}, git: {}}  # one\n",
    "{}",
    "{servers: null}",
    "servers:\n  git:\n    command: |+\n      a\n\n",
    "servers:\n  git:\n    command: >\n      a\n  # one\nversion: '1'\n",
    "servers:\n  notes:\n  git:\n",
    "servers:\n  notes: &n {command: a}\n  copy: *n\n",
    "servers:\n  notes:\n    command: |\n      a\n  # one\n  git: {}\n",
    "servers:\n  git:\n    args:\n    - a\n    - b\n",
    "# one\n---\nservers:\n  notes: {command: a}  # two\n  # three\n  git: {}\n",
    "version: '1'\nbase: &base {command: a}\nservers:\n  notes: *base\n  git:\n    <<: *base\n",
]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "t.yaml"


@pytest.fixture
def append(shell, file):
    """Scans a saved surface into the file as the server `notes`."""

    def run(*words, surface=NOTES, status=0, flags="-ao"):
        (shell.folder / "s.json").write_text(json.dumps(surface))
        return shell.scan("./notes", "--surface", "s.json", "-n", "notes", flags, file, *words, status=status).stderr

    return run


def actions(file, *names):
    return [
        rule["action"] if isinstance(rule := tollgate_rule(file.read_text(), name), dict) else rule for name in names
    ]


def edit(file, pattern, replacement):
    text, count = re.subn(pattern, replacement, file.read_text(), count=1)
    assert count == 1
    file.write_text(text)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("text", LAYOUTS)
def test_the_server_is_added_and_all_else_stays(append, file, text, newline):
    before = next(yaml.safe_load_all(text), None) or {}
    file.write_bytes(text.replace("\n", newline).encode())
    append()
    content = file.read_bytes()
    after = yaml.safe_load(content)
    notes = after["servers"]["notes"]
    assert (notes["command"], notes["tools"]["get_note"]) == ("./notes", {"action": "allow"})
    if text:
        assert after == {"version": "1"} | before | {"servers": (before.get("servers") or {}) | {"notes": notes}}
    comments = re.compile("# (?:Équipe )?(one|two|three|four|five)")
    assert comments.findall(content.decode()) == comments.findall(text)
    assert "\n" not in text or not re.search("[\r\n]", content.decode().replace(newline, ""))
    append()
    assert file.read_bytes() == content


@pytest.mark.parametrize(
    ("encoding", "mark"), [("utf-8", ""), ("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff")]
)
def test_adding_a_server_only_inserts_its_lines(append, file, encoding, mark):
    text = mark + CONFIG.replace("""[ "a # b",   'c' ]""", """["a # b", 'c']""")
    file.write_bytes(text.encode(encoding))
    append()
    head, tail = text.split("\n\n# five")
    assert re.fullmatch(f"{re.escape(head)}\n  notes:\n(    .*\n)+\n# five{re.escape(tail)}", file.read_text(encoding))


def test_a_json_file_stays_json(append, file):
    file.write_text(json.dumps({"servers": {"git": {"command": "\N{MEMO}"}}}, indent="\t"))
    append()
    servers = json.loads(file.read_bytes())["servers"]
    assert list(servers) == ["git", "notes"] and servers["git"] == {"command": "\N{MEMO}"}


def test_names_that_yaml_gives_a_meaning_stay_text(append, file):
    file.write_text(CONFIG)
    append(surface={"tools": [tool(name) for name in ("yes", "N", "null", "1.0", "010")]})
    assert set(yaml.safe_load(file.read_text())["servers"]["notes"]["tools"]) == {"yes", "N", "null", "1.0", "010", "*"}


@pytest.mark.parametrize("flags", ["-ao", "-o"])
def test_a_rescan_keeps_stricter_rules_and_added_keys_and_prints_each_change(append, file, flags):
    append()
    edit(file, r"      get_note:\n +action: allow", "      # Holds salaries.\n      get_note:\n        action: deny")
    edit(file, r"(delete_note:\n +action:) deny", r"\1 allow")
    edit(file, r"(add_note:\n)", r"\1        session: {enabled: true}\n")
    edit(file, r"    defaults:", "    env: {REGION: eu}\n    cwd: /srv\n    defaults:")
    printed = append("-e", "KEY=hunter2", surface={"tools": [*NOTES["tools"], tool("get_tag")]}, flags=flags)
    server = yaml.safe_load(file.read_text())["servers"]["notes"]
    assert actions(file, "get_note", "delete_note", "get_tag", "other") == ["deny", "deny", "allow", "prompt"]
    assert (server["env"], server["cwd"]) == ({"REGION": "eu", "KEY": "${KEY}"}, "/srv")
    assert server["tools"]["add_note"]["session"] == {"enabled": True}
    assert "      # Holds salaries.\n      get_note:\n" in file.read_text()
    assert printed.splitlines()[1:] == [
        "  changed env",
        "  changed delete_note: allow -> deny",
        "  kept get_note: deny, which is stricter than the scan's allow",
        "  added get_tag: allow",
    ]
    append("--force", flags=flags)
    assert actions(file, "get_note") == ["allow"]


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("{'get_*': deny}", ["deny", "prompt", "deny", "deny"]),
        ("{'*_note': prompt}", ["prompt", "prompt", "deny", "prompt"]),
        ("{'*_note': allow, get_other: allow}", ["allow", "prompt", "deny", "prompt"]),
        ("{'*': deny}", ["deny", "deny", "deny", "deny"]),
        ("{'*': prompt}", ["allow", "prompt", "deny", "prompt"]),
        ("{get_other: deny, add_note: {analyzer: sql}}", ["allow", "smart", "deny", "deny"]),
    ],
)
def test_patterns_and_rules_for_other_tools_stay_where_they_are_stricter(append, file, rules, expected):
    file.write_text(f"servers:\n  notes:\n    command: a\n    tools: {rules}\n")
    append()
    assert actions(file, "get_note", "add_note", "delete_note", "get_other") == expected


def test_a_failed_scan_shuts_the_server_out_only_until_it_is_fixed(append, file):
    append()
    edit(file, r"(add_note:\n +action:) prompt", r"\1 deny")
    append(surface=POISONED, status=1)
    assert actions(file, "get_note", "other") == ["deny", "deny"]
    append()
    assert actions(file, "get_note", "add_note", "other") == ["allow", "deny", "prompt"]
    assert yaml.safe_load(file.read_text())["servers"]["notes"]["defaults"] == {"action": "prompt"}


@pytest.mark.parametrize("flags", ["-ao", "-o"])
@pytest.mark.parametrize("rule", ["get_note: {action: prompt}", "'get_*': prompt", "get_note: {action: smart}"])
def test_a_rule_that_asks_first_outlasts_failed_scans(append, file, flags, rule):
    file.write_text(f"servers:\n  notes:\n    command: a\n    tools:\n      # Holds salaries.\n      {rule}\n")
    append(flags=flags)
    (before,) = actions(file, "get_note")
    for surface, status in ((POISONED, 1), (NOTES | {"nextCursor": "more"}, 3)):
        append(surface=surface, status=status, flags=flags)
        assert actions(file, "get_note", "add_note", "get_other") == ["deny"] * 3
    append(flags=flags)
    assert before != "allow" and actions(file, "get_note", "add_note") == [before, "prompt"]
    assert "# Holds salaries." in file.read_text() and "Denied until" not in file.read_text()


def test_the_files_default_does_not_come_from_its_first_server(append, file):
    append(surface=NOTES | {"nextCursor": "more"}, status=3)
    policy = yaml.safe_load(file.read_text())
    assert (policy["defaults"]["action"], policy["servers"]["notes"]["defaults"]["action"]) == ("prompt", "deny")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("servers:\n\tgit: {}\n", "line 2: .* not tabs"),
        ("version:\N{NO-BREAK SPACE}'1'\nservers:\n", "no-break space"),
        ("```yaml\nservers:\n```\n", "Markdown fence"),
        ("servers: [git]\n", "servers is not a mapping"),
        ("just words\n", "top level is not a mapping"),
        ("apiVersion: v1\nkind: ConfigMap\n", "another program's settings"),
        ('{"mcpServers": {}}', "another program's settings"),
        ("version: '3'\nservices: {}\n", "another program's settings"),
        ("a: 1\n---\nb: 2\n", "more than one"),
        ("servers: {}\nservers: {}\n", "line 2: the key servers appears twice"),
        ("# \udcc9quipe\nservers:\n", "not text in UTF-8"),
        ("a: \x01\n", "control character"),
        pytest.param("a: " + "[" * 100_000, "levels deep|nesting depth", id="deep"),
        pytest.param(
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "limit", id="aliases"
        ),
    ],
)
def test_a_file_that_cannot_be_edited_safely_is_refused(append, file, text, message):
    content = text.encode(errors="surrogateescape")
    file.write_bytes(content)
    assert re.search(message, append(status=2)) and file.read_bytes() == content


def test_the_command_appends_through_a_link_and_keeps_the_mode(shell, tmp_path):
    real, link = tmp_path / "real.yaml", tmp_path / "tollgate.yaml"
    real.write_text(CONFIG, encoding="utf-8")
    real.chmod(0o640)
    link.symlink_to(real)
    words = [*shell.server(), "-g", "-o", link, "--append", "-n", "notes"]
    assert "Wrote the policy for notes" in shell.scan(*words).stderr
    assert "Replaced the policy for notes" in shell.scan(*words).stderr
    assert link.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640
    assert list(yaml.safe_load(real.read_bytes())["servers"]) == ["git", "notes"]


def test_a_server_that_cannot_be_scanned_leaves_the_file(shell, file):
    file.write_text(CONFIG)
    shell.scan("./missing", "-ao", file, status=2)
    assert file.read_text() == CONFIG


def test_parallel_appends_lose_nothing(shell, file):
    names = ["a", "b", "c"]
    words = [*SCAN, *shell.server(), "-ao", file, "-n"]
    processes = [subprocess.Popen([*words, name], env=shell.env, stdout=subprocess.DEVNULL) for name in names]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert sorted(yaml.safe_load(file.read_bytes())["servers"]) == names


def test_another_server_of_the_same_default_name_is_kept(shell, tmp_path):
    shell.install("npx")
    file = tmp_path / "t.yaml"
    shell.scan("@acme/server-notes@1", "-ao", file)
    assert "Replaced" in shell.scan("@acme/server-notes@2", "-ao", file).stderr
    before = file.read_text()
    assert "-n notes to replace it" in shell.scan("npm:notes-mcp", "-ao", file, status=2).stderr
    assert file.read_text() == before
    shell.scan("npm:notes-mcp", "-ao", file, "-n", "notes")
    assert yaml.safe_load(file.read_text())["servers"]["notes"]["args"] == ["-y", "notes-mcp@1.2.3"]


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("server", "npx -y mcp-remote@1 http://127.0.0.1:1/mcp", "npx -y mcp-remote@1 http://127.0.0.1:2/mcp", True),
        ("notes", "npx -y mcp-remote@1 https://notes.test/a", "npx -y mcp-remote@2 https://notes.test/b", True),
        ("notes", "npx -y mcp-remote@1 https://notes.test/a", "npx -y mcp-remote@2 https://notes.test/a/", False),
        ("server", "node dist/index.js", "python server.py", True),
        ("notes", "python notes.py", "uv run ./notes.py -v", False),
        ("notes", "uvx notes", "uvx --from notes[x]==2 notes", False),
        ("notes", "docker run r.test:5000/notes:1", "docker run -e A r.test:5000/notes@sha256:ab", False),
        ("notes", "sh -c 'exec npx -y notes --key $KEY'", "npx -y notes", False),
        ("notes", "sh -c 'exec npx -y notes --key $KEY'", "npx -y @other/notes", True),
        ("notes", "named-by-its-user", "npx -y notes", False),
    ],
)
def test_a_namesake_is_told_from_another_version(name, old, new, expected):
    assert is_other_server(name, shlex.split(old), shlex.split(new)) == expected
