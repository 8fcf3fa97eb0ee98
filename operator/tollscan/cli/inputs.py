"""Read the files that a user names. Every command reads bytes, YAML, JSON and keys through this module."""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import yaml
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from tollscan.cli.errors import CliError
from tollscan.model.printable import printable
from tollscan.verdict.keys import InvalidKeyError, distinct, load_private_key, load_public_keys

STANDARD_STREAM = "-"
MAX_FILE_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 100
MAX_VALUES = 2_000_000

_NOT_TEXT = "it is not text in UTF-8 or UTF-16, or holds a control character"
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_LIKELY_CAUSES = {
    "\t": "indent with spaces, not tabs",
    "\N{NO-BREAK SPACE}": "a no-break space stands there or on the line before",
    "```": "remove the Markdown fence",
    "{{": "render the template first",
}


class DocumentError(Exception):
    """A file's content cannot be used. The message gives the line where it can, and quotes no value."""


class YamlMapping(dict[Any, Any]):
    """A mapping that knows where it was written."""

    line = 1
    repeated_key: str | None = None
    """Describes a key that appears twice. PyYAML keeps its last value without a word."""


class _Loader(yaml.CSafeLoader):
    def construct_located(self, node: yaml.MappingNode) -> YamlMapping:
        mapping, seen = YamlMapping(), set()
        mapping.line = node.start_mark.line + 1
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    mapping.repeated_key = f"line {key.start_mark.line + 1}: the key {key.value} appears twice"
                seen.add(key.value)
        mapping.update(self.construct_mapping(node, deep=True))
        return mapping

    def construct_text(self, node: yaml.ScalarNode) -> str:
        return str(node.value)


_Loader.add_constructor("tag:yaml.org,2002:map", _Loader.construct_located)
# Digests cover a date's spelling, so it stays text. So does a bare `=`, for which PyYAML would refuse the file.
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_text)
_Loader.add_constructor("tag:yaml.org,2002:value", _Loader.construct_text)


def name_of(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else printable(path, 200)


def read_bytes(path: str) -> bytes:
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else Path(path).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise CliError(f"cannot read {name_of(path)}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise CliError(f"{name_of(path)} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return content


def check_readable(path: str) -> None:
    """Find a mistyped path early. It opens nothing, since that would use up a named pipe."""
    if path != STANDARD_STREAM and (os.path.isdir(path) or not os.access(path, os.R_OK)):  # noqa: PTH112 (never raises)
        raise CliError(f"cannot read {name_of(path)}: it is missing, is a folder or is not yours to read")


@contextmanager
def content_errors(path: str) -> Iterator[None]:
    """Turn a fault in the file's content into a CliError that names the file."""
    try:
        yield
    except DocumentError as error:
        raise CliError(f"{name_of(path)}: {printable(str(error))}") from None


def read_documents(path: str) -> list[Any]:
    with content_errors(path):
        return load_documents(read_bytes(path))


def read_text(path: str) -> str:
    with content_errors(path):
        text, _ = decode(read_bytes(path))
    return text.removeprefix("\N{BYTE ORDER MARK}")


def kubernetes_objects(documents: list[Any]) -> Iterator[Any]:
    """Yield each document, or its items if it is an array or a `List`."""
    for document in documents:
        if isinstance(document, dict) and str(document.get("kind")).endswith("List") and "items" in document:
            document = document["items"] or []
        yield from kubernetes_objects(document) if isinstance(document, list) else [document]


def field_of(document: object, *path: str) -> Any:
    """Follow keys into a document of any shape. Return None where one is missing."""
    for key in path:
        document = document.get(key) if isinstance(document, Mapping) else None
    return document


def as_stored(value: Any) -> Any:
    """Drop null fields, such as a bare `args:`, as the API server does. Refuse a repeated key, which loses data."""
    if isinstance(value, YamlMapping):
        if value.repeated_key:
            raise DocumentError(value.repeated_key)
        return {key: as_stored(item) for key, item in value.items() if item is not None}
    return [as_stored(item) for item in value] if isinstance(value, list) else value


def read_keys(paths: list[str]) -> list[Ed25519PublicKey]:
    keys: list[Ed25519PublicKey] = []
    for path in paths:
        try:
            keys += load_public_keys(read_text(path).encode())
        except InvalidKeyError as error:
            raise CliError(f"--key {name_of(path)}: {error}") from None
    return distinct(keys)


def read_signing_key(path: str) -> Ed25519PrivateKey:
    if "-----BEGIN" in path:
        raise CliError("--sign takes the path of the key, not the key itself")
    try:
        return load_private_key(read_text(path).encode())
    except InvalidKeyError as error:
        raise CliError(f"cannot sign with {name_of(path)}: {error}") from None


def decode(content: bytes) -> tuple[str, str]:
    """Return the text and its encoding, as PyYAML reads them: UTF-8, or UTF-16 with a byte order mark."""
    try:
        reader = yaml.reader.Reader(content)
    except yaml.reader.ReaderError:
        raise DocumentError(_NOT_TEXT) from None
    return reader.buffer.removesuffix("\0"), str(reader.encoding)


def load_documents(content: bytes) -> list[Any]:
    """Parse JSON or YAML, leaving out empty documents. JSON objects may follow each other, as jq prints them."""
    # YAML 1.1 is no superset of JSON: it refuses the escaped emoji that `json.dumps` writes.
    with suppress(ValueError, RecursionError):
        return _json_documents(content)
    try:
        _check_limits(content)
        return [document for document in yaml.load_all(content, _Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        raise DocumentError(f"it is not valid YAML or JSON: {_explain(error, content)}") from None
    except yaml.YAMLError:
        raise DocumentError(_NOT_TEXT) from None
    except (ValueError, LookupError):
        raise DocumentError("it is not valid YAML or JSON: a value does not fit its type or its !! tag") from None


def _json_documents(content: bytes) -> list[Any]:
    try:
        return [json.loads(content, object_pairs_hook=_json_mapping)]
    except json.JSONDecodeError as error:
        return list(_json_objects(error.doc))


def _json_objects(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(object_pairs_hook=_json_mapping), 0
    while start := _NOT_SPACE.search(text, position):
        if start[0] != "{":
            raise ValueError("not a series of objects")
        value, position = decoder.raw_decode(text, start.start())
        yield value


def _json_mapping(pairs: list[tuple[str, Any]]) -> YamlMapping:
    mapping = YamlMapping()
    for key, value in pairs:
        if key in mapping:
            mapping.repeated_key = f"the key {key} appears twice"
        mapping[key] = value
    return mapping


def _check_limits(content: bytes) -> None:
    """Refuse deep nesting, which overflows libyaml's stack, and aliases that make a small file a huge value."""
    count = 0
    starts: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(content, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            starts.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = starts.pop()
            sizes[anchor] = count - start
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else isinstance(event, yaml.NodeEvent)
        if len(starts) > MAX_DEPTH:
            raise DocumentError(f"it is nested more than {MAX_DEPTH} levels deep")
        if count > MAX_VALUES:
            raise DocumentError(f"it passes the limit of {MAX_VALUES:,} values, with its aliases expanded")


def _explain(error: yaml.MarkedYAMLError, content: bytes) -> str:
    line = error.problem_mark.line if error.problem_mark else 0
    nearby = "".join(decode(content)[0].splitlines()[max(line - 1, 0) : line + 1])
    hint = next((f" ({advice})" for sign, advice in _LIKELY_CAUSES.items() if sign in nearby), "")
    return f"line {line + 1}: {error.problem}{hint}"
