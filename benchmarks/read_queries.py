"""The share of ordinary read queries that the SQL analyzer rates `read`, and how long it takes for one.

    python -m benchmarks.read_queries FOLDER [--misses]

FOLDER holds clones of the GitHub repositories named in `SETS`. The exit status is 1 below the target.
"""

import argparse
import csv
import json
import re
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tollscan.api.levels import Risk
from tollscan.gateway.analyzers.sql.statements import assess_sql

TARGET = 0.95


def spider(path: Path) -> Iterator[str]:
    return (example["query"] for example in json.loads(path.read_bytes()))


def bird(path: Path) -> Iterator[str]:
    return (answer.partition("\t----- bird")[0] for answer in json.loads(path.read_bytes()).values())


def sql_eval(path: Path) -> Iterator[str]:
    """A row lists equally good queries, and `{a, b}` in one stands for any of those columns."""
    with path.open(newline="") as rows:
        for row in csv.DictReader(rows):
            first = row["query"].split(";")[0]
            columns = re.search(r"\{([^}]*)\}", first)
            yield first.replace(columns[0], columns[1]).replace("{}", columns[1]) if columns else first


def pgexercises(path: Path) -> Iterator[str]:
    if path.parent.name != "updates":
        yield from re.findall(r"^\|QUERY\|\s(.*?)^\|[A-Z]+\|", path.read_text(), re.DOTALL | re.MULTILINE)


def text2sql(path: Path) -> Iterator[str]:
    return (example["sql"][0] for example in json.loads(path.read_bytes()))


def whole_file(path: Path) -> Iterator[str]:
    yield path.read_text()


SETS = {
    "taoyds/spider": (spider, "spider/evaluation_examples/examples/dev.json"),
    "bird-bench/mini_dev": (bird, "mini_dev/llm/exp_result/sql_output_kg/predict_mini_dev_gpt-4-turbo_*.json"),
    "defog-ai/sql-eval": (sql_eval, "sql-eval/data/[iq][nu]*.csv"),
    "xlang-ai/Spider2": (whole_file, "Spider2/spider2-lite/evaluation_suite/gold/sql/*.sql"),
    "AlisdairO/pgexercises": (pgexercises, "pgexercises/questions/*/*.ex"),
    "jkkummerfeld/text2sql-data": (text2sql, "text2sql-data/data/[agiry]*.json"),
}


def measure(name: str, queries: list[str], *, show_misses: bool) -> int:
    """Print one set's line, and return how many of its queries are reads."""
    misses: Counter[str] = Counter()
    milliseconds = []
    for query in queries:
        start = time.process_time()
        assessment = assess_sql([query])
        milliseconds.append((time.process_time() - start) * 1000)
        if assessment.risk is not Risk.READ:
            misses[assessment.reason] += 1
    reads = len(queries) - misses.total()
    centiles = statistics.quantiles(milliseconds, n=100)
    print(f"{name}: {reads}/{len(queries)} = {reads / len(queries):.1%}", end="; ")
    print(f"CPU {centiles[49]:.2f} ms at the median, {centiles[98]:.2f} ms at p99")
    for reason, count in misses.most_common() if show_misses else ():
        print(f"  {count:4} {reason}")
    return reads


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the reasons of the queries that are no read")
    options = parser.parse_args()
    reads = total = 0
    for name, (read, pattern) in SETS.items():
        queries = sorted({query for path in options.folder.glob(pattern) for query in read(path)})
        if not queries:
            sys.exit(f"{options.folder} has no {pattern}: clone {name} there")
        reads += measure(name, queries, show_misses=options.misses)
        total += len(queries)
    print(f"all: {reads}/{total} = {reads / total:.1%}, target {TARGET:.0%}")
    sys.exit(reads / total < TARGET)


if __name__ == "__main__":
    main()
