"""Find the manifests in the folders that -f names."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from tollscan.cli.errors import CliError
from tollscan.cli.inputs import STANDARD_STREAM, DocumentError, load_documents, name_of, read_bytes
from tollscan.model.printable import printable

_SUFFIXES = (".yaml", ".yml", ".json")
_NEVER_ENTERED = (".git", ".venv", "node_modules")
# macOS leaves such a file, `._NAME`, beside each file that it copies.
_APPLE_DOUBLE = b"\x00\x05\x16\x07"
_NAMES_A_SERVER = re.compile(rb"(?i)tollscan\.dev/|mcp_?server|mcpremoteproxy|mcppolicy|modelcontextprotocol\.io")


def manifest_files(paths: list[str]) -> list[str]:
    """Replace each folder with the YAML and JSON files under it. A file that is reached twice is listed once."""
    files: dict[str, str] = {}
    for path in paths:
        is_folder = path != STANDARD_STREAM and os.path.isdir(path)  # noqa: PTH112 (never raises)
        for file in filter(_is_worth_reading, _files_under(path)) if is_folder else [path]:
            files.setdefault(os.path.realpath(file), file)
    return list(files.values())


def _files_under(folder: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise CliError(f"cannot read {name_of(error.filename)}: {error.strerror}")

    roots, entered = (Path(folder).resolve(), Path.cwd()), {Path(folder).resolve()}

    def may_enter(path: Path) -> bool:
        """Follow a link as a GitOps tool would, but never out of the checkout, or round in a circle."""
        if path.name in _NEVER_ENTERED or (real := path.resolve()) in entered:
            return False
        entered.add(real)
        if not (is_inside := any(map(real.is_relative_to, roots))):
            print(f"Skipped {name_of(str(path))}: it links to a folder elsewhere. Name it with -f", file=sys.stderr)
        return is_inside

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in sorted(folders) if may_enter(Path(parent, name))]
        files = (Path(parent, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES))
        yield from (str(file) for file in files if file.is_file())


def _is_worth_reading(path: str) -> bool:
    """Pass over a template or another tool's dialect, unless it may hold a server or a rule: then it is an error."""
    content = read_bytes(path)
    if content.startswith(_APPLE_DOUBLE):
        return False
    if _NAMES_A_SERVER.search(content.replace(b"\0", b"")) or Path(path).name == "server.json":
        return True
    try:
        load_documents(content)
    except DocumentError as error:
        print(f"Skipped {name_of(path)}: {printable(str(error))}", file=sys.stderr)
        return False
    return True
