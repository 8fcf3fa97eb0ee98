"""Reading the files that a user names: documents in JSON or YAML, and public keys."""

import json
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from tollscan.cli.errors import CliError
from tollscan.model.printable import printable
from tollscan.verdict.keys import InvalidKeyError, distinct, load_public_keys

MAX_FILE_BYTES = 64 * 1024 * 1024
_MAX_YAML_DEPTH = 200
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_FastLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_FastLoader):  # type: ignore[misc]
    """Keeps a date as it was written, because digests cover its spelling."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_yaml_str)


def name_of(path: str) -> str:
    return "standard input" if path == "-" else printable(path, 200)


def read_bytes(path: str) -> bytes:
    try:
        with sys.stdin.buffer if path == "-" else Path(path).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise CliError(f"cannot read {name_of(path)}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise CliError(f"{name_of(path)} is larger than {MAX_FILE_BYTES >> 20} MiB")
    return content


def read_text(path: str) -> str:
    content = read_bytes(path)
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise CliError(f"{name_of(path)} is not text in UTF-8 or UTF-16") from None


def read_documents(path: str) -> list[Any]:
    text = read_text(path)
    with suppress(ValueError, RecursionError):
        return _json_values(text)
    try:
        _check_yaml_shape(text, path)
        return [document for document in yaml.load_all(text, _Loader) if document is not None]
    except (yaml.YAMLError, ValueError, LookupError, RecursionError) as error:
        line = f" (line {mark.line + 1})" if (mark := getattr(error, "problem_mark", None)) else ""
        raise CliError(f"{name_of(path)} is neither JSON nor YAML{line}") from None


def _json_values(text: str) -> list[Any]:
    """One value, or several objects in a row, as `scan --attestation` writes for several servers and as jq prints."""
    values: list[Any] = []
    decoder, position = json.JSONDecoder(), 0
    while start := _NOT_SPACE.search(text, position):
        value, position = decoder.raw_decode(text, start.start())
        if values and not isinstance(value, dict):
            raise ValueError("not a series of objects")
        values.append(value)
    return values


def _check_yaml_shape(text: str, path: str) -> None:
    """Deep nesting overflows the C loader's stack, and aliases can make a small file stand for a huge value."""
    depth = 0
    for event in yaml.parse(text, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _MAX_YAML_DEPTH:
            raise CliError(f"{name_of(path)} is nested more than {_MAX_YAML_DEPTH} levels deep")
        if isinstance(event, yaml.AliasEvent):
            raise CliError(f"{name_of(path)} uses YAML aliases; give the object as `kubectl get -o yaml` prints it")


def read_keys(paths: list[str]) -> list[Ed25519PublicKey]:
    keys: list[Ed25519PublicKey] = []
    for path in paths:
        try:
            keys += load_public_keys(read_text(path).encode())
        except InvalidKeyError as error:
            raise CliError(f"--key {name_of(path)}: {error}") from None
    return distinct(keys)
