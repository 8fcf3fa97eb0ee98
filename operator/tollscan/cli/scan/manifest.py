"""Read the McpServers in manifest files, and what else in them bears on their verdicts."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from tollscan.api import names
from tollscan.api.cluster_policy import NAMESPACE_NAME_LABEL, ClusterMcpPolicy
from tollscan.api.model import explain
from tollscan.api.spec import McpServerSpec
from tollscan.cli.clients.config import Entry, read_config
from tollscan.cli.errors import CliError
from tollscan.cli.inputs import (
    DocumentError,
    YamlMapping,
    as_stored,
    content_errors,
    kubernetes_objects,
    load_documents,
    name_of,
    read_bytes,
)
from tollscan.cli.scan.folders import manifest_files
from tollscan.cli.scan.foreign import ForeignServer, recognise
from tollscan.model.printable import printable


@dataclass(frozen=True)
class ManifestServer:
    name: str
    namespace: str | None
    spec: McpServerSpec
    path: str
    line: int
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def full_name(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


@dataclass(frozen=True)
class Manifests:
    servers: list[ManifestServer]
    config_maps: dict[tuple[str | None, str], dict[str, str]]
    """By namespace and name."""
    namespace_labels: dict[str, list[dict[str, str]]] = field(default_factory=dict)
    """From each Namespace of that name, so that a second one cannot take a server out of a policy's reach."""
    policies: list[ClusterMcpPolicy] = field(default_factory=list)
    foreign: list[ForeignServer] = field(default_factory=list)
    client_entries: list[Entry] = field(default_factory=list)

    def policies_for(self, server: ManifestServer) -> list[ClusterMcpPolicy]:
        """Return the policies that select a McpServer. One that names no namespace is taken to be in `default`."""
        namespace = server.namespace or "default"
        versions = [labels | {NAMESPACE_NAME_LABEL: namespace} for labels in self.namespace_labels.get(namespace, [{}])]
        for policy in self.policies if namespace not in self.namespace_labels else ():
            if policy.spec.namespace_selector.label_keys - {NAMESPACE_NAME_LABEL}:
                raise CliError(
                    printable(
                        f"{names.POLICY_KIND} {policy.name} selects namespaces by label, and the labels of {namespace} "
                        f"are not known. Add its Namespace with -f, as from `kubectl get namespace {namespace} -o yaml`"
                    )
                )
        return [policy for policy in self.policies if any(policy.selects(each, server.labels) for each in versions)]


def read_manifests(paths: list[str], only: list[str], installed: Sequence[Entry] | None = None) -> Manifests:
    """Read the files, and keep the servers that `only` picks. `installed` has the entries that --installed found."""
    found, named = Manifests([], {}), set(map(os.path.realpath, paths))
    for path in manifest_files(paths):
        with content_errors(path):
            content = read_bytes(path)
            # A client's file can send the user's variables anywhere, so one that merely lies in a folder is not used.
            if os.path.realpath(path) in named and (config := read_config(path, content)):
                found.client_entries.extend(config.entries)
                continue
            for item in kubernetes_objects(load_documents(content)):
                if isinstance(item, YamlMapping):
                    _collect(item, path, found)
    found = replace(found, servers=list(_with_foreign_servers(found, only)))
    entries = list({each.identity: each for each in (*found.client_entries, *(installed or ()))}.values())
    if not (found.servers or entries or only) and installed is None:
        files = ", ".join(map(name_of, paths))
        raise CliError(f"there is no {names.KIND} of {names.API_VERSION} in {files}, nor any other known server")
    known_names = [(each.name, each.full_name) for each in found.servers] + [each.names for each in entries]
    for name in only:
        if not any(name in known for known in known_names):
            raise CliError(f"--only: there is no {names.KIND} named {printable(name)}")
    chosen = [server for server in found.servers if not only or {server.name, server.full_name} & set(only)]
    entries = [each for each in entries if not only or set(each.names) & set(only)]
    return replace(found, servers=chosen, client_entries=entries)


def _with_foreign_servers(found: Manifests, only: list[str]) -> Iterator[ManifestServer]:
    """Each McpServer with its `sourceRef` translated, then the other servers that no McpServer stands for."""
    own = [_translated(server, found.foreign) for server in found.servers]
    yield from own
    for other in found.foreign:
        is_chosen = not only or other.name in only or f"{other.namespace}/{other.name}" in only
        if not is_chosen or any(_follows(server, other) for server in found.servers):
            continue
        spec = other.as_spec()
        if not any((each.namespace, each.spec.source) == (other.namespace, spec.source) for each in own):
            yield ManifestServer(other.name, other.namespace, spec, other.path, other.line, dict(other.labels))


def _follows(server: ManifestServer, other: ForeignServer) -> bool:
    reference = server.spec.source_ref
    return reference is not None and server.namespace == other.namespace and other.is_named_by(reference)


def _translated(server: ManifestServer, foreign: list[ForeignServer]) -> ManifestServer:
    if server.spec.source_ref is None:
        return server
    followed = next((other for other in foreign if _follows(server, other)), None)
    if followed is None:
        follower = f"{names.KIND} {server.full_name}"
        raise CliError(printable(f"{follower} follows {server.spec.source_ref} in its namespace. Add that with -f"))
    return replace(server, spec=followed.as_spec(server.spec))


def _collect(item: YamlMapping, path: str, found: Manifests) -> None:
    metadata = item["metadata"] if isinstance(item.get("metadata"), dict) else {}
    name, namespace = metadata.get("name"), str(metadata.get("namespace") or "") or None
    api_version, kind = str(item.get("apiVersion") or ""), item.get("kind")
    if kind == "ConfigMap" and isinstance(data := item.get("data") or {}, dict):
        found.config_maps[namespace, str(name)] = {str(key): str(value) for key, value in data.items()}
    given_labels = metadata["labels"] if isinstance(metadata.get("labels"), dict) else {}
    labels = {str(key): str(value) for key, value in given_labels.items()}
    if other := recognise(item, name, namespace, labels, path):
        found.foreign.append(other)
    if kind == "Namespace":
        found.namespace_labels.setdefault(str(name), []).append(labels)
    # Other projects have a kind named McpServer. One of ours that is misspelled must not be skipped in silence.
    if not (
        api_version.startswith(names.GROUP) or kind == names.POLICY_KIND or (kind == names.KIND and not api_version)
    ):
        return
    if api_version != names.API_VERSION or kind not in (names.KIND, names.POLICY_KIND):
        raise DocumentError(
            f"line {item.line}: apiVersion and kind must be {names.API_VERSION} and {names.KIND} or {names.POLICY_KIND}"
        )
    if not isinstance(name, str) or not name:
        raise DocumentError(f"line {item.line}: the {kind} has no metadata.name")
    if item.get("spec") is None:
        raise DocumentError(f"line {item.line}: {kind} {name} has no spec")
    try:
        if kind == names.POLICY_KIND:
            _add_policy(ClusterMcpPolicy.read(as_stored(item)), item.line, found)
        else:
            spec = McpServerSpec.model_validate(as_stored(item)["spec"], by_name=False, context={"authoring": True})
            found.servers.append(ManifestServer(name, namespace, spec, path, item.line, labels))
    except ValidationError as error:
        raise DocumentError(f"line {item.line}: {kind} {name}: {explain(error)}") from None


def _add_policy(policy: ClusterMcpPolicy, line: int, found: Manifests) -> None:
    """Add a policy, unless another has its name: it could replace the rules that a manifest under review must meet."""
    if any(other.name == policy.name and other.spec != policy.spec for other in found.policies):
        raise DocumentError(f"line {line}: there is another {names.POLICY_KIND} named {policy.name}")
    found.policies.append(policy)
