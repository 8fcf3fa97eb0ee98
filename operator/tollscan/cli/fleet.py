"""One line for each McpServer, from its status alone."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, TypedDict

from rich.text import Text

from tollscan.api.levels import Risk
from tollscan.api.times import parse_time
from tollscan.cli.inspection import condition_of
from tollscan.cli.terminal import table_lines
from tollscan.model.printable import printable

_WORST_FIRST = ("FAIL", None, "DEGRADED", "PASS")
_COUNTS = ("allowed", "denied", "held", "loosened", "waived")
_RISK_RANKS: dict[str | None, int] = {risk.value: risk.rank for risk in Risk}


class Row(TypedDict):
    namespace: str
    name: str
    verdict: str | None
    overallRisk: str | None
    toolCount: int | None
    findingsTotal: int | None
    counts: dict[str, int] | None
    drifted: bool
    ready: bool
    reason: str
    message: str
    lastScanTime: str | None
    expiresAt: str | None


def row_of(server: Mapping[str, Any], now: datetime) -> Row:
    metadata, status = server["metadata"], server.get("status") or {}
    ready, verdict = condition_of(server, "Ready") or {}, status.get("verdict")
    # While the operator is down, a status goes on saying what was last true.
    if verdict and status.get("expiresAt") and parse_time(status["expiresAt"].upper()) <= now:
        ready, verdict = {"reason": "Expired", "message": "The verdict has expired."}, None
    elif status.get("observedGeneration") != metadata.get("generation"):
        ready = {"reason": "NotObserved", "message": "The operator has not seen the current spec."}
    return Row(
        namespace=metadata["namespace"],
        name=metadata["name"],
        verdict=verdict,
        overallRisk=status.get("overallRisk"),
        toolCount=status.get("toolCount"),
        findingsTotal=status.get("findingsTotal"),
        counts=status.get("counts"),
        drifted=(condition_of(server, "Drifted") or {}).get("status") == "True",
        ready=ready.get("status") == "True",
        reason=ready.get("reason", ""),
        message=ready.get("message", ""),
        lastScanTime=status.get("lastScanTime"),
        expiresAt=status.get("expiresAt"),
    )


def worst_first(rows: Iterable[Row]) -> list[Row]:
    return sorted(
        rows,
        key=lambda row: (
            _WORST_FIRST.index(row["verdict"]) if row["verdict"] in _WORST_FIRST else 0,
            row["ready"],
            not row["drifted"],
            -_RISK_RANKS.get(row["overallRisk"], 0),
            -(row["findingsTotal"] or 0),
            row["namespace"],
            row["name"],
        ),
    )


def fleet_lines(rows: list[Row], namespace: str | None) -> Iterator[Text | str]:
    """Yield the table and its totals. `namespace` is None for a list of all namespaces."""
    if not rows:
        yield f"There are no McpServers in {f'namespace {printable(namespace)}' if namespace else 'any namespace'}."
        return
    header = ["NAMESPACE", "NAME", "VERDICT", "RISK", "TOOLS", *map(str.upper, _COUNTS)]
    header += ["FINDINGS", "DRIFTED", "READY", "REASON"]
    first = 1 if namespace else 0
    yield from table_lines(header[first:], [_cells(row)[first:] for row in rows], coloured=("VERDICT", "RISK"))
    counts = Counter(printable(row["verdict"] or "without a verdict") for row in rows)
    yield ""
    yield f"{len(rows):,} in all: {', '.join(f'{count:,} {verdict}' for verdict, count in counts.items())}."
    yield Text("These are unsigned status fields; `tollscan verify NAME` checks a signature.", "dim")


def _cells(row: Row) -> list[str]:
    values = (
        *(row["namespace"], row["name"], row["verdict"], row["overallRisk"], row["toolCount"]),
        *((row["counts"] or {}).get(name) for name in _COUNTS),
        row["findingsTotal"],
        *("yes" if holds else "no" for holds in (row["drifted"], row["ready"])),
        row["reason"],
    )
    return ["-" if value in (None, "") else printable(str(value), 253) for value in values]
