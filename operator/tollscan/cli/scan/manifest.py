"""The McpServers in manifest files."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml
from pydantic import ValidationError

from tollscan.api import names
from tollscan.api.model import explain
from tollscan.api.spec import McpServerSpec
from tollscan.cli.errors import CliError
from tollscan.cli.scan.files import read_file
from tollscan.cli.scan.options import STANDARD_STREAM
from tollscan.cli.scan.yaml_text import Span, YamlError, decode, explained, outline
from tollscan.model.printable import printable

_FastLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_FastLoader):  # type: ignore[misc]
    """Reads a bare `=` as text. For one of them, in any object, PyYAML would refuse the whole file."""


_Loader.add_constructor("tag:yaml.org,2002:value", _Loader.construct_yaml_str)


@dataclass(frozen=True)
class Resource:
    name: str
    namespace: str | None
    spec: McpServerSpec
    path: str
    line: int

    @property
    def full_name(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


@dataclass(frozen=True)
class Manifests:
    servers: list[Resource]
    config_maps: dict[tuple[str | None, str], dict[str, str]]
    """By namespace and name."""


def read_manifests(paths: list[str], only: list[str]) -> Manifests:
    found = Manifests([], {})
    for path in paths:
        try:
            for item, span in _objects(decode(read_file(path)).text):
                _collect(item, span, path, found)
        except YamlError as error:
            raise CliError(f"{_shown(path)}: {printable(str(error))}") from None
    if not found.servers:
        raise CliError(f"there is no {names.KIND} of {names.API_VERSION} in {', '.join(map(_shown, paths))}")
    for name in only:
        if not any(name in (server.name, server.full_name) for server in found.servers):
            raise CliError(f"--only: there is no {names.KIND} named {printable(name)}")
    chosen = [server for server in found.servers if not only or {server.name, server.full_name} & set(only)]
    return Manifests(chosen, found.config_maps)


def _shown(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else printable(path)


def _objects(text: str) -> Iterator[tuple[dict[str, Any], Span]]:
    spans = outline(text)
    with explained(text):
        try:
            documents = list(yaml.load_all(text, _Loader))
        except (LookupError, AttributeError):
            # What PyYAML raises for `!!bool x` and `!!timestamp x`.
            raise YamlError("it is not valid YAML: a value does not fit its !! tag") from None
    for document, span in zip(documents, spans, strict=True):
        yield from _unwrap(document, span)


def _unwrap(value: Any, span: Span) -> Iterator[tuple[dict[str, Any], Span]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _unwrap(item, span.children[index] if len(span.children) == len(value) else span)
    elif isinstance(value, dict) and str(value.get("kind")).endswith("List") and "items" in value:
        items = span.find("items")
        yield from _unwrap(value["items"], items[1] if items else span)
    elif isinstance(value, dict):
        yield value, span


def _collect(item: dict[str, Any], span: Span, path: str, found: Manifests) -> None:
    metadata = item["metadata"] if isinstance(item.get("metadata"), dict) else {}
    name, namespace = metadata.get("name"), str(metadata.get("namespace") or "") or None
    api_version, kind = str(item.get("apiVersion") or ""), item.get("kind")
    if kind == "ConfigMap" and isinstance(data := item.get("data") or {}, dict):
        found.config_maps[namespace, str(name)] = {str(key): str(value) for key, value in data.items()}
    # Other projects have a kind of this name. One of ours that is misspelled must not be skipped in silence.
    if not (api_version.startswith(names.GROUP) or (kind == names.KIND and not api_version)):
        return
    if (api_version, kind) != (names.API_VERSION, names.KIND):
        raise YamlError(f"line {span.line}: apiVersion and kind must be {names.API_VERSION} and {names.KIND}")
    if not isinstance(name, str) or not name:
        raise YamlError(f"line {span.line}: the {names.KIND} has no metadata.name")
    if item.get("spec") is None:
        raise YamlError(f"line {span.line}: {names.KIND} {name} has no spec")
    _refuse_repeated_keys(span)
    try:
        spec = McpServerSpec.model_validate(_without_nulls(item.get("spec")), by_name=False)
    except ValidationError as error:
        raise YamlError(f"line {span.line}: {names.KIND} {name}: {explain(error)}") from None
    found.servers.append(Resource(name, namespace, spec, path, span.line))


def _refuse_repeated_keys(resource: Span) -> None:
    """PyYAML keeps the last in silence, so a second `waivers:` would drop the first."""
    for mapping in resource.walk():
        seen = set()
        for key, _ in mapping.entries:
            if key.text in seen and key.text not in (None, "<<"):
                raise YamlError(f"line {key.line}: the key {key.text} appears twice")
            seen.add(key.text)


def _without_nulls(value: Any) -> Any:
    """The API server drops a field that is null, such as a bare `args:`."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
