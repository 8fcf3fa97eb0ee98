"""Read the McpServers in manifest files."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from tollscan.api import names
from tollscan.api.model import explain
from tollscan.api.spec import McpServerSpec
from tollscan.cli.errors import CliError
from tollscan.cli.inputs import DocumentError, YamlMapping, kubernetes_objects, name_of, read_documents
from tollscan.model.printable import printable


@dataclass(frozen=True)
class ManifestServer:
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
    servers: list[ManifestServer]
    config_maps: dict[tuple[str | None, str], dict[str, str]]
    """By namespace and name."""


def read_manifests(paths: list[str], only: list[str]) -> Manifests:
    found = Manifests([], {})
    for path in paths:
        try:
            for item in kubernetes_objects(read_documents(path)):
                if isinstance(item, YamlMapping):
                    _collect(item, path, found)
        except DocumentError as error:
            raise CliError(f"{name_of(path)}: {printable(str(error))}") from None
    if not found.servers:
        raise CliError(f"there is no {names.KIND} of {names.API_VERSION} in {', '.join(map(name_of, paths))}")
    for name in only:
        if not any(name in (server.name, server.full_name) for server in found.servers):
            raise CliError(f"--only: there is no {names.KIND} named {printable(name)}")
    chosen = [server for server in found.servers if not only or {server.name, server.full_name} & set(only)]
    return Manifests(chosen, found.config_maps)


def _collect(item: YamlMapping, path: str, found: Manifests) -> None:
    metadata = item["metadata"] if isinstance(item.get("metadata"), dict) else {}
    name, namespace = metadata.get("name"), str(metadata.get("namespace") or "") or None
    api_version, kind = str(item.get("apiVersion") or ""), item.get("kind")
    if kind == "ConfigMap" and isinstance(data := item.get("data") or {}, dict):
        found.config_maps[namespace, str(name)] = {str(key): str(value) for key, value in data.items()}
    # Other projects have a kind of this name. One of ours that is misspelled must not be skipped in silence.
    if not (api_version.startswith(names.GROUP) or (kind == names.KIND and not api_version)):
        return
    if (api_version, kind) != (names.API_VERSION, names.KIND):
        raise DocumentError(f"line {item.line}: apiVersion and kind must be {names.API_VERSION} and {names.KIND}")
    if not isinstance(name, str) or not name:
        raise DocumentError(f"line {item.line}: the {names.KIND} has no metadata.name")
    if item.get("spec") is None:
        raise DocumentError(f"line {item.line}: {names.KIND} {name} has no spec")
    try:
        spec = McpServerSpec.model_validate(_as_stored(item)["spec"], by_name=False, context={"authoring": True})
    except ValidationError as error:
        raise DocumentError(f"line {item.line}: {names.KIND} {name}: {explain(error)}") from None
    found.servers.append(ManifestServer(name, namespace, spec, path, item.line))


def _as_stored(value: Any) -> Any:
    """Drop null fields, such as a bare `args:`, as the API server does. Refuse a repeated key, which loses data."""
    if isinstance(value, YamlMapping):
        if value.repeated_key:
            raise DocumentError(value.repeated_key)
        return {key: _as_stored(item) for key, item in value.items() if item is not None}
    return [_as_stored(item) for item in value] if isinstance(value, list) else value
