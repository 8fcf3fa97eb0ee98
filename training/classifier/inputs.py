"""The digest of all that decides the weights. They record it, and a test compares the two."""

import ast
from pathlib import Path

import yaml

from tollscan.analysis.classifier import gate, wording
from tollscan.api.digests import digest_bytes

_HERE = Path(__file__).parent
_TRAINING_CODE = ("examples", "export", "regression", "sources", "train", "tuning", "vocabulary")


def inputs_digest() -> str:
    modules = [Path(gate.__file__), Path(wording.__file__), *(_HERE / f"{name}.py" for name in _TRAINING_CODE)]
    inputs = [
        yaml.safe_load((_HERE / "manifest.yaml").read_text()),
        *(path.read_text(encoding="utf-8") for path in sorted(_HERE.parent.glob("samples/**/*.tsv"))),
        *(code_of(path.read_text(encoding="utf-8")) for path in modules),
    ]
    return digest_bytes(ascii(inputs).encode())


def code_of(source: str) -> list[object]:
    """A module's syntax without comments, docstrings and layout, in terms that Python versions share."""
    tree = ast.parse(source)
    bare = [node for node in ast.walk(tree) if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)]
    prose = {*bare, *(node.value for node in bare)}
    return [_token(node) for node in ast.walk(tree) if node not in prose]


def _token(node: ast.AST) -> object:
    if isinstance(node, ast.Constant):
        return node.value
    names = (getattr(node, field) for field in ("id", "attr", "arg") if hasattr(node, field))
    return next(names, type(node).__name__)
