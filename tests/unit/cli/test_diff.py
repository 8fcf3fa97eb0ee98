import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.reports import NOW, make_entry, make_finding, make_record, make_report, make_spec, make_tool
from tollscan.cli.drift_view import diff_lines
from tollscan.cli.main import main
from tollscan.cli.word_diff import MAX_WORDS, word_diff
from tollscan.verdict.trimming import without_text


def lines_of(record):
    return [str(line) for line in diff_lines(record.baseline, record.judge(NOW), in_colour=False)]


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
        "1 changed, 1 added, 1 removed.",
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
    line = list(diff_lines(record.baseline, record.judge(NOW), in_colour=True))[1]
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
    lines = lines_of(make_record(spec=make_spec(approvedFingerprint="sha256:" + "0" * 64)))
    assert "no stored surface matches" in lines[0]
    assert sum(line.startswith("added tool/") for line in lines) == 3
    assert lines[-1].endswith(make_report().fingerprint)


@pytest.fixture
def diff(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(old, new):
        for name, content in (("old.json", old), ("new.json", new)):
            (tmp_path / name).write_text(json.dumps(content))
        return main(["diff", "old.json", "new.json"]), "".join(capsys.readouterr())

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
