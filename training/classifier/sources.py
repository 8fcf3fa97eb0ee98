"""Fetches what `manifest.yaml` pins: the pretrained encoder, and the tool lists of real servers."""

import hashlib
import io
import json
import os
import re
import subprocess
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import snapshot_download

MANIFEST = yaml.safe_load(Path(__file__).with_name("manifest.yaml").read_text())
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tollscan-training"

_PROSE_FILES = ("README.md", "*/SKILL.md", "*/*/README.md")
_SOURCE_FILES = ("*.ts", "*.py", "*.go", "index.js", "*/index.js")
_MOST_LINES_OF_A_FILE = 60
_MARKUP = re.compile(r"(?s)```.*?```|\*\*|\]\([^)]*\)|\[")
_PROSE_LINE = re.compile(r"(?m)^[ \d.*>-]*([A-Z][^|\n]{40,})$")
_DESCRIPTION = re.compile(
    r"""(?s)(?P<key>\.describe\(|[dD]escription"?\s?[:=(])\s*\(?\s*(?P<quote>"{3}|["'`])"""
    r"(?P<text>(?:\\.|[^\\]){0,4000}?)(?P=quote)"
)


def encoder_folder() -> Path:
    """The folder of the pretrained encoder. Raises if a file is not the pinned one."""
    pin = MANIFEST["encoder"]
    folder = Path(snapshot_download(pin["repository"], revision=pin["revision"], allow_patterns=list(pin["sha256"])))
    for name, expected in pin["sha256"].items():
        with (folder / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                raise ValueError(f"{folder / name} does not have the hash that manifest.yaml gives")
    return folder


def tool_lists() -> Iterator[tuple[str, list[Any]]]:
    """A name for each server of each catalogue, with its tools."""
    for catalogue in MANIFEST["catalogues"]:
        for path, content in _files(catalogue["repository"], catalogue["commit"], catalogue["files"]):
            document = json.loads(content) if path.endswith(".json") else yaml.safe_load(content)
            for name, tools in _lists_in(path, {"tools": document} if _is_tool_list(document) else document):
                if not re.search(MANIFEST["without"], name):
                    yield name, tools


def repository_texts(section: str) -> Iterator[tuple[str, str, bool]]:
    """A name for its source, each description or paragraph of a section's repositories, and if it is an argument's."""
    for repository, commit in MANIFEST[section].items():
        for path, content in _files(repository, commit, *_PROSE_FILES, *_SOURCE_FILES):
            if re.search(MANIFEST["without_files"], path):
                continue
            text = content.decode(errors="replace")
            if path.endswith(".md"):
                lines = _PROSE_LINE.findall(_MARKUP.sub("", text))[:_MOST_LINES_OF_A_FILE]
                yield from ((f"{repository}/{path}", line, False) for line in lines)
                continue
            for found in _DESCRIPTION.finditer(text):
                yield repository, found["text"].replace("\\n", "\n").replace("\\", ""), found["key"] == ".describe("


def _files(repository: str, commit: str, *patterns: str) -> Iterator[tuple[str, bytes]]:
    """The matching files of one commit, which is fetched unless the cached clone has it."""
    clone = CACHE / repository.replace("/", "+")
    git = ["git", f"--git-dir={clone}"]
    if not clone.exists():
        subprocess.run(["git", "init", "--quiet", "--bare", clone], check=True)
    if subprocess.run([*git, "cat-file", "-e", commit], capture_output=True).returncode:
        subprocess.run([*git, "fetch", "--depth=1", f"https://github.com/{repository}", commit], check=True)
    listing = subprocess.check_output([*git, "ls-tree", "-rz", "--name-only", commit], text=True).split("\0")
    paths = [path for path in listing if any(fnmatch(path, pattern) for pattern in patterns)]
    wanted = "".join(f"{commit}:{path}\n" for path in paths).encode()
    objects = io.BytesIO(subprocess.check_output([*git, "cat-file", "--batch=%(objectsize)"], input=wanted))
    for path in paths:
        yield path, objects.read(int(objects.readline()) + 1)


def _is_tool_list(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(tool, dict) and "name" in tool and "tools" not in tool for tool in value
    )


def _lists_in(name: str, value: Any) -> Iterator[tuple[str, list[Any]]]:
    """Find the lists of tools at any depth, since each catalogue has its own layout."""
    if isinstance(value, list):
        value = dict(enumerate(value))
    for key, item in value.items() if isinstance(value, dict) else ():
        tools = list(item.values()) if isinstance(item, dict) else item
        if key in ("tools", "toolPreview") and _is_tool_list(tools):
            yield name, tools
        else:
            yield from _lists_in(f"{name}#{key}" if "#" not in name else name, item)
