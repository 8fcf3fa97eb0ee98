import json
from collections import Counter
from pathlib import Path

import pytest

from tollscan.analysis.risk.rating import rate_tool

CORPUS = Path(__file__).parents[5] / "shared" / "corpus"

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not beside the project")


def tools_of(server):
    return json.loads((CORPUS / "surfaces" / server).read_text())["tools"]


@pytest.mark.parametrize("removed", [None, "annotations", "description"])
def test_ratings_agree_with_the_labels(removed):
    results = []
    for path in (CORPUS / "labels").glob("*.json"):
        labels = json.loads(path.read_text())
        for tool in tools_of(path.name):
            tool.pop(removed, None)
            results.append((rate_tool(tool).risk.replace("safe", "read"), labels[tool["name"]]))
    allowed = [labels for risk, labels in results if risk == "read" and "read" not in labels]

    assert sum(risk in labels for risk, labels in results) / len(results) >= 0.95
    assert len(allowed) <= 2
    assert all("write" in labels for labels in allowed)


def test_the_memory_server_has_three_tools_at_each_of_three_levels():
    assert Counter(rate_tool(tool).risk for tool in tools_of("memory.json")) == {
        "read": 3,
        "write": 3,
        "destructive": 3,
    }
