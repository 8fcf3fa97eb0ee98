"""Lists every check. As a program, it reads docs/reference/checks.md and prints it with up-to-date tables."""

import sys

# Importing these two defines all the checks.
from tollscan.analysis import analyse, verdict_checks  # noqa: F401
from tollscan.analysis.check import CHECKS, Check
from tollscan.model.report import Layer

_MARKER = "<!-- `make generate` writes the rest of this page. -->\n"


def all_checks() -> list[Check]:
    return sorted(CHECKS.values(), key=lambda check: (-check.severity.rank, check.id))


def with_current_tables(page: str) -> str:
    return "\n".join([page.partition(_MARKER)[0] + _MARKER, *map(_table, Layer)])


def _table(layer: Layer) -> str:
    rows = (f"| `{c.id}` | {c.severity} | {c.explanation} |\n" for c in all_checks() if c.layer == layer)
    return f"## Layer `{layer}`\n\n| check | severity | what it finds |\n|---|---|---|\n{''.join(rows)}"


if __name__ == "__main__":
    sys.stdout.write(with_current_tables(sys.stdin.read()))
