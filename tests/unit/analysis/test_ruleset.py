import ast
from pathlib import Path

import yaml

from tests.support.analysis import report, tool
from tollscan import analysis
from tollscan.analysis.catalogue import all_checks
from tollscan.analysis.ruleset import RULESET_DIGEST, RULESET_VERSION
from tollscan.api.digests import digest_bytes

PACKAGE = Path(analysis.__file__).parent
RECORDED = (2, "sha256:e7fbf9de4e2d0ded3246acbda95e30d265c6d2e7af7cfc145ec0a7ed6337905b")


def data_in(path):
    """What in a file decides findings and ratings: weights, words, and the constants of a module's tables."""
    if path.suffix == ".npz":
        return [digest_bytes(path.read_bytes())]
    source = path.read_text(encoding="utf-8")
    if path.suffix == ".txt":
        return [line for line in source.splitlines() if line and not line.startswith("#")]
    if path.name == "rules.yaml":
        rules = yaml.safe_load(source)
        patterns = {id: [rule["when"] for rule in check["rules"]] for id, check in rules["checks"].items()}
        return [rules["groups"], patterns]
    if path.suffix == ".yaml":
        return [yaml.safe_load(source)]
    tables = [node.value for node in ast.parse(source).body if isinstance(node, ast.Assign | ast.AnnAssign)]
    return [node.value for table in tables for node in ast.walk(table) if isinstance(node, ast.Constant)]


def test_the_version_changes_with_the_rules():
    patterns = ("*/*.py", "*/*.npz", "**/*.yaml", "*/words/*.txt")
    files = sorted(path for pattern in patterns for path in PACKAGE.glob(pattern))
    checks = [f"{check.id} {check.layer} {check.severity}" for check in all_checks()]
    digest = digest_bytes(ascii([*checks, *(item for path in files for item in data_in(path))]).encode())
    assert (RULESET_VERSION, digest) == RECORDED, (
        f"The rules changed. Raise RULESET_VERSION, unless it is not released yet, and record it here with {digest}"
    )


def test_comments_are_no_part_of_the_rules(tmp_path):
    def data(name, source):
        (tmp_path / name).write_text(source)
        return data_in(tmp_path / name)

    assert data("a.py", '"""Verbs."""\nA = ["x"]  # one') == data("a.py", 'B = ["x"]') != data("a.py", 'A = ["y"]')
    assert data("a.txt", "# Verbs\n\nsend") == data("a.txt", "send") != data("a.txt", "post")
    assert data("a.yaml", "# Verbs\nA: send") == data("a.yaml", "A: send") != data("a.yaml", "A: post")


def test_a_report_names_the_rule_set():
    assert report(tool()).corpus_digest == RULESET_DIGEST
