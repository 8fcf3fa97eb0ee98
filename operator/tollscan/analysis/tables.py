"""Loads the package's YAML files, which hold its rules and word tables."""

from pathlib import Path
from typing import Any

import yaml


def load_table(path: str) -> Any:
    """`path` starts at `analysis/`."""
    return yaml.load((Path(__file__).parent / path).read_bytes(), yaml.CSafeLoader)
