"""The name of the rule set, so that a stored report can be known to come from other rules."""

import hashlib
from functools import cache
from pathlib import Path

_SUFFIXES = (".py", ".txt", ".bin")


@cache
def corpus_digest() -> str:
    """Covers every source file, vocabulary and weight of the analysis, without importing any."""
    return digest_sources(Path(__file__).parent)


def digest_sources(folder: Path) -> str:
    digest = hashlib.sha256()
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.suffix in _SUFFIXES}
    for name, path in sorted(files.items()):
        content = path.read_bytes() if path.suffix == ".bin" else path.read_bytes().replace(b"\r\n", b"\n")
        digest.update(f"{name}\0{len(content)}\0".encode() + content)
    return "sha256:" + digest.hexdigest()
