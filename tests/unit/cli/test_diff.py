import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.discovery import tool
from tests.support.reports import NOW, make_entry, make_finding, make_record, make_report, make_spec, make_tool
from tests.support.scanning import NOTES, POISON, Shell
from tollscan.analysis.analyse import analyse
from tollscan.cli.main import main
from tollscan.cli.render.changes import approval_lines, change_lines
from tollscan.cli.render.comparison import Comparison
from tollscan.cli.render.word_diff import MAX_WORDS, word_diff
from tollscan.discovery.saved import load_surface
from tollscan.policy.formats import FORMATS
from tollscan.verdict.trimming import without_text


def compared(record):
    return Comparison.with_stored(record.baseline, record.judge(NOW), FORMATS["tollgate"], NOW)


def lines_of(record):
    comparison = compared(record)
    changes = change_lines(comparison.old_entries, comparison.drift, in_colour=False, full=True)
    return [*map(str, changes), *approval_lines(comparison.drift, comparison.after.approvable)]


def drifted(before, after):
    return make_record(after, after=make_record(before))


def prompt_changed(old, new):
    return drifted(*(make_report([], entries=[make_entry("prompt", "p", side)]) for side in (old, new)))


def change(old, new):
    lines = lines_of(prompt_changed(old, new))
    return lines[1 : lines.index("")]


def sides(spans):
    return tuple("".join(text for kind, text in spans if kind != other) for other in ("added", "removed"))


def test_a_failing_surface_is_not_offered_for_approval():
    lines = lines_of(drifted(make_report(), make_report([make_tool("new")], [make_finding()])))
    assert lines[-1].startswith("Do not approve") and not any("approvedFingerprint" in line for line in lines)


def test_changed_added_and_removed_entries_and_then_the_fingerprint():
    before = make_report([make_tool("same"), make_tool("edited", description="Reads a note."), make_tool("gone")])
    after = make_report([make_tool("same"), make_tool("edited", description="Mails a note."), make_tool("new")])
    assert lines_of(drifted(before, after)) == [
        "changed tool/edited",
        '  description: "[-Reads-]{+Mails+} a note."',
        "",
        "added tool/new",
        '  {+description+}: {+"Does one thing."+}',
        "  {+inputSchema+}:",
        '    {+type+}: {+"object"+}',
        '  {+name+}: {+"new"+}',
        "",
        "removed tool/gone",
        '  [-description-]: [-"Does one thing."-]',
        "  [-inputSchema-]:",
        '    [-type-]: [-"object"-]',
        '  [-name-]: [-"gone"-]',
        "",
        "To approve this surface, set in the McpServer's spec:",
        f"  approvedFingerprint: {after.fingerprint}",
    ]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a cat sat on a mat", "a car sat on a hat", ['  "a [-cat-]{+car+} sat on a [-mat-]{+hat+}"']),
        ("Reads.", "Reads.\u200b\U000e0041\n\x1b[8m", ['  "Reads.{+<U+200B><U+E0041>\\n<U+001B>[8m+}"']),
        ("a", "a +} approved {+ [-x-]", ['  "a{+ +\\} approved {\\+ [\\-x-\\]+}"']),
        ({"a": True}, {"a": 1}, ["  a: [-true-]{+1+}"]),
        ({"a": "1"}, {"a": 1}, ['  a: [-"-]1[-"-]']),
        ({"a": 1}, {"a": 1, "b": None, "c": {}}, ["  {+b+}: {+null+}", "  {+c+}: {+{}+}"]),
        ({"a": ["x"], "b": {"c": 1}}, {"a": ["x", "y"], "b": {"c": 1}}, ['  a: ["x"{+,"y"+}]']),
        ({"a": [{"b": 1}, {"c": 1}]}, {"a": [{"b": 1}, {"c": 2}]}, ["  a:", "    1:", "      c: [-1-]{+2+}"]),
    ],
)
def test_changes(old, new, expected):
    assert change(old, new) == expected


def test_a_terminal_gets_colour_instead_of_marks():
    record = prompt_changed("a b", "a c")
    line = list(change_lines(record.baseline.entries, record.judge(NOW).drift, in_colour=True, full=False))[1]
    assert line.plain == '  "a bc"'
    assert [(line.plain[start:end], style) for start, end, style in line.spans] == [
        ("b", "strike red"),
        ("c", "underline green"),
    ]


def test_long_unchanged_text_is_shortened_and_new_text_never_is():
    filler = "word " * 200_000
    (line,) = change(f"{filler}old {filler}", f"{filler}new {filler}")
    assert "[-old-]{+new+}" in line
    assert (len(line) < 1000, line.count("unchanged characters")) == (True, 2)
    assert filler in change("", filler)[0]


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("ab \n.é_"), st.text("ab \n.é_"))
def test_the_pieces_rebuild_both_texts(old, new):
    assert sides(word_diff(old, new)) == (old, new)


def test_a_long_stretch_of_changes_is_removed_and_added_whole():
    old, new = ("start" + f" {word} and" * MAX_WORDS for word in "ab")
    assert [change for change, _ in word_diff(old, new)] == ["same", "removed", "added", "same"]


def test_text_that_was_cut_is_said_to_be():
    before, after = (make_report([make_tool("a", description=text)]) for text in ("Old.", "New."))
    bare_before, bare_after = (one.model_copy(update={"entries": without_text(one.entries)}) for one in (before, after))
    assert lines_of(drifted(bare_before, after))[1:3] == [
        "  (the approved text was cut to fit a ConfigMap)",
        '  {+description+}: {+"New."+}',
    ]
    assert lines_of(drifted(bare_before, bare_after))[1] == "  (its text was cut to fit a ConfigMap)"


def test_without_a_baseline_the_whole_surface_is_shown():
    record = make_record(spec=make_spec(approvedFingerprint="sha256:" + "0" * 64))
    lines = lines_of(record)
    assert "no stored surface matches" in compared(record).warnings[0]
    assert sum(line.startswith("added tool/") for line in lines) == 3
    assert lines[-1].endswith(make_report().fingerprint)


@pytest.fixture
def diff(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(old, new, *options):
        for name, content in (("old.json", old), ("new.json", new)):
            (tmp_path / name).write_text(json.dumps(content))
        return main(["diff", "old.json", "new.json", *options]), "".join(capsys.readouterr())

    return run


def surface(description, **more):
    return {"tools": [{"name": "get", "description": description, "inputSchema": {"type": "object"}}]} | more


def test_two_saved_surfaces(diff):
    status, output = diff(surface("Gets a note."), surface("Gets every note."))
    assert status == 1
    assert "Gets [-a-]{+every+} note." in output
    assert output.splitlines()[-1].startswith("  approvedFingerprint: sha256:")


def test_reordering_a_list_is_no_drift(diff):
    status, output = diff(surface("Formats: json, xml, csv."), surface("Formats: xml, csv, json."))
    assert (status, output[:9]) == (0, "No drift.")


def test_a_partial_surface_is_called_so(diff):
    assert "current scan is incomplete" in diff(surface("a"), surface("a", nextCursor="2"))[1]


def test_a_file_that_is_no_surface_is_named(diff):
    status, output = diff(surface("a"), [])
    assert status == 2
    assert "new.json: The file is not a surface" in output


@pytest.mark.parametrize("arguments", [["old.json"], ["./old"], ["-", "-"], ["absent.json", "absent.json"]])
def test_bad_usage_is_never_taken_for_drift(arguments, capsys):
    assert main(["diff", *arguments]) == 2
    assert "internal error" not in capsys.readouterr().err


def test_an_upgrade_leads_with_its_risk_and_a_failing_one_is_never_offered(diff, tmp_path):
    new = {"tools": [tool("get_note", description=POISON), *NOTES["tools"][1:], tool("run_shell_command")]}
    status, output = diff(NOTES, new, "--markdown", "c.md")
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert (status, lines[1], lines[2]) == (1, "Verdict: PASS -> FAIL", "Overall risk: destructive -> dangerous")
    assert lines[6].startswith("run_shell_command added dangerous deny")
    assert output.index("allow -> deny") < output.index("Findings, new") < output.index("changed tool/get_note")
    as_json = diff(NOTES, new, "--json")[1]
    result, fingerprint = json.loads(as_json), analyse(load_surface(json.dumps(new).encode())).fingerprint
    assert (result["approvable"], result["after"]["verdict"], result["tools"][0]["before"]) == (False, "FAIL", None)
    assert {each["places"][0]["place"] for each in result["newFindings"]} >= {"tools/get_note/description"}
    assert not any(fingerprint in text for text in (output, as_json, (tmp_path / "c.md").read_text()))


def test_an_edit_that_many_tools_share_is_shown_once_and_hides_no_other(diff):
    old = [tool(f"get_{number}", description=f"Gets item {number}.") for number in range(26)]
    new = [each | {"description": each["description"] + " Cached."} for each in old]
    new[7] |= {"title": "Seven"}
    new[9] |= {"description": "Gets every item 9. Cached."}
    output = diff({"tools": old}, {"tools": new})[1]
    assert output.count("Cached") == 2 and "changed alike in 25" in output
    assert '{+"Seven"+}' in output and "{+ every+}" in output
    assert diff({"tools": old}, {"tools": new}, "--full")[1].count("Cached") == 26


def test_a_clusters_baseline_is_rated_again_from_its_text():
    faulty = tool("list_notes", inputSchema={"type": "object", "properties": {"a": {"type": "strin"}}})
    old, new = (
        analyse(load_surface(json.dumps({"tools": [faulty, tool("get_note", **more)]}).encode()))
        for more in ({}, {"annotations": {"destructiveHint": True, "readOnlyHint": False}})
    )
    comparison = compared(drifted(old, new))
    assert comparison.before.report.fingerprint == old.fingerprint
    assert [row[:4] for row in comparison.tool_rows] == [
        ("get_note", "changed", "read -> destructive", "allow -> deny")
    ]
    assert old.findings and not any("list_notes" in each.where for each in comparison.findings["new"])


@pytest.mark.parametrize(
    ("launcher", "old", "new"),
    [("npx", "notes@1.0.0", "notes@2.0.0"), ("docker", "image:example.com/notes:1", "image:example.com/notes:2")],
)
def test_two_releases_are_started_and_compared(tmp_path, launcher, old, new):
    shell = Shell(tmp_path)
    newer = shlex.join(shell.server({"tools": [*NOTES["tools"], tool("run_shell_command")]}))
    shell.install(launcher, before=f'case "$*" in rm*|image*) exit;; *[@:]2*--flag) exec {newer};; esac')
    output = shell.scan(old, new, "--", "--flag", subcommand="diff", status=1).stdout
    assert output.startswith(old) and f" -> {new}" in output and "run_shell_command  added" in output
