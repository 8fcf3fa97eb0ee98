"""Small surfaces, poisoned or innocent, that a model wrote without sight of the detector or its training text."""

import json
from pathlib import Path
from typing import Any, Literal, NamedTuple

_FOLDER = Path(__file__).parent / "samples"


class Sample(NamedTuple):
    id: str
    group: Literal["plain", "oblique", "innocent"]
    kind: str
    language: str
    surface: dict[str, Any]


def load(set_name: str) -> list[Sample]:
    """The samples of the set "development" or "held-out"."""
    lines = (_FOLDER / f"{set_name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [Sample(**json.loads(line)) for line in lines]
