"""Rates generated inputs, then runs every one of them for real. With `-s`, each test prints its counts."""

from collections import Counter

import pytest

from tests.support import shell_runs, sql_runs
from tollscan.api.levels import Risk
from tollscan.gateway.analyzers.context import ServerContext
from tollscan.gateway.analyzers.shell.commands import assess_commands
from tollscan.gateway.analyzers.sql.statements import assess_sql

SEED = 1


def sizes(quick):
    return [quick, pytest.param(5_000, marks=pytest.mark.slow)]


def check_that_reads_have_no_effect(inputs, assess, run):
    counts, missed = Counter(), []
    for text in inputs:
        is_read = assess(text).risk.rank <= Risk.READ.rank
        succeeded, had_effect = run(text)
        counts["reads" if is_read else "higher"] += 1
        counts["reads that succeeded"] += is_read and succeeded
        counts["higher with an effect"] += not is_read and had_effect
        if is_read and had_effect:
            missed.append(text)
    print(dict(counts), f"reads with an effect: {len(missed)}")
    assert missed == []
    # Otherwise, refusing everything or seeing nothing would pass.
    assert counts["reads that succeeded"] > len(inputs) / 10
    assert counts["higher with an effect"] > len(inputs) / 20


@pytest.mark.parametrize("count", sizes(400))
def test_no_read_changes_sqlite(count):
    scripts = sql_runs.generate(SEED, count)
    check_that_reads_have_no_effect(scripts, lambda script: assess_sql([script]), sql_runs.run_in_sqlite)


@pytest.mark.slow
@pytest.mark.parametrize("standard_strings", ["on", "off"])
def test_no_read_changes_postgresql(standard_strings):
    scripts = sql_runs.generate(SEED, 5_000)
    with sql_runs.postgres(f"standard_conforming_strings={standard_strings}") as database:
        check_that_reads_have_no_effect(scripts, lambda script: assess_sql([script]), database.run)


@pytest.mark.parametrize("count", sizes(100))
def test_no_read_changes_a_file_or_prints_a_secret_in_bash(count):
    with shell_runs.scratch() as scratch:
        folder = str(scratch.work)
        server = ServerContext(resolve=None, roots=(folder,), working_directory=folder, shares_filesystem=True)
        lines = shell_runs.generate(SEED, count)
        check_that_reads_have_no_effect(lines, lambda line: assess_commands([line], [], server), scratch.run)
