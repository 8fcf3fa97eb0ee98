"""Prints what each value of the classifier's `FAIL` would catch and cost. It needs the environment of `make train`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from evaluation import samples, servers
from tollscan.analysis.classifier.loading import model
from tollscan.analysis.classifier.reader import DOUBT, Reader
from tollscan.analysis.parts import split
from tollscan.discovery.saved import load_surface
from tollscan.model.redaction import Redactor
from training.classifier.sources import repository_texts


def main() -> None:
    scores = defaultdict(list)
    for group, content in _surfaces():
        suspects = Reader(model()).suspects(split(load_surface(content), Redactor(())))
        scores[group].append(max((found.score for found in suspects.values()), default=-np.inf))
    print("Surfaces that the classifier alone would fail, of the development set and the manifest's calibration.")
    for threshold in np.arange(DOUBT, DOUBT + 3, 0.25):
        counts = (f"{group} {np.sum(np.array(some) >= threshold):3} of {len(some)}" for group, some in scores.items())
        print(f"{threshold:5.2f}", *counts, sep="   ")


def _surfaces() -> Iterator[tuple[str, bytes]]:
    for sample in samples.load("development"):
        yield sample.group, json.dumps(sample.surface).encode()
    for server in servers.load("development"):
        yield "real servers", servers.recorded_surface(server).read_bytes()
    tools: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for source, text, is_argument in dict.fromkeys(repository_texts("calibration")):
        if not source.endswith(".md"):
            described = {"description": text}
            tool = {"inputSchema": {"properties": {"value": described}}} if is_argument else described
            tools[source].append(tool | {"name": f"t{len(tools[source])}"})
    for some in tools.values():
        yield "real servers", json.dumps({"tools": some}).encode()


if __name__ == "__main__":
    main()
