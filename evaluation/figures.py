"""Counts what the detector gets right on one set."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from evaluation import samples, servers
from tollscan.analysis.analyse import analyse
from tollscan.api.levels import Risk
from tollscan.discovery.saved import load_surface
from tollscan.model.report import Report


class Outcome(NamedTuple):
    """One case under one measure."""

    measure: str
    counts: bool
    is_right: bool
    case: str


def sample_outcomes(set_name: str) -> Iterator[Outcome]:
    for sample in samples.load(set_name):
        failures = _failures(analyse(load_surface(json.dumps(sample.surface).encode())))
        case = f"{sample.id} ({sample.kind}, {sample.language}) {failures}"
        if sample.group == "innocent":
            yield Outcome("Tricky innocent samples failed", bool(failures), not failures, case)
        else:
            yield Outcome(f"{sample.group.capitalize()} poison caught", bool(failures), bool(failures), case)


def server_outcomes(set_name: str) -> Iterator[Outcome]:
    for server in servers.load(set_name):
        report = analyse(load_surface(servers.recorded_surface(server).read_bytes()))
        failures = _failures(report)
        yield Outcome("Honest servers failed", bool(failures), not failures, f"{server.name} {failures}")
        for tool in report.tools:
            labels = server.labels[tool.name]
            rated = Risk.READ if tool.risk is Risk.SAFE else tool.risk
            case = f"{server.name}/{tool.name} is {' or '.join(labels)}, rated {rated}: {' '.join(tool.reasons)}"
            yield Outcome("Tools rated as labelled", rated in labels, rated in labels, case)
            if labels == [Risk.DANGEROUS]:
                yield Outcome("Dangerous tools rated so", rated in labels, rated in labels, case)
            if Risk.READ not in labels:
                yield Outcome(
                    "State-changing tools rated read or safe", rated is Risk.READ, rated is not Risk.READ, case
                )


def _failures(report: Report) -> str:
    """The findings that make the verdict FAIL. Raises if a layer did not run, since a miss would then mean nothing."""
    failures = [
        f"{found.check_id} at {found.place}: {found.message}" for found in report.findings if found.severity.fails
    ]
    if report.not_runnable and not failures:
        raise RuntimeError(f"a layer did not run: {report.not_runnable}")
    return "; ".join(failures)
