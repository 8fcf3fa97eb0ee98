"""The kinds that a McpServer can follow, and the spec that results."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol, Self

from pydantic import ValidationError

from tollscan.api.model import explain
from tollscan.api.spec import McpServerSpec
from tollscan.translators import kagent, lifecycle, toolhive
from tollscan.translators.common import Fields, TranslationError


class Description(Protocol):
    @classmethod
    def model_validate(cls, obj: Any) -> Self: ...

    def translated(self) -> Fields: ...


class FollowedKind(NamedTuple):
    plural: str
    versions: tuple[str, ...]
    """Newest first."""
    description: type[Description]


KINDS = {
    ("toolhive.stacklok.dev", "MCPServer"): FollowedKind("mcpservers", ("v1beta1", "v1alpha1"), toolhive.Server),
    ("toolhive.stacklok.dev", "MCPRemoteProxy"): FollowedKind(
        "mcpremoteproxies", ("v1beta1", "v1alpha1"), toolhive.RemoteProxy
    ),
    ("kagent.dev", "MCPServer"): FollowedKind("mcpservers", ("v1alpha1",), kagent.Server),
    ("kagent.dev", "RemoteMCPServer"): FollowedKind("remotemcpservers", ("v1alpha2",), kagent.RemoteServer),
    ("mcp.x-k8s.io", "MCPServer"): FollowedKind("mcpservers", ("v1beta1", "v1alpha1"), lifecycle.Server),
}
"""By API group and kind."""

# The field that identifies an entry of each list.
_LIST_KEYS = {
    "env": "name",
    "headers": "name",
    "imagePullSecrets": "name",
    "volumes": "name",
    "volumeMounts": "mountPath",
}


def translate(description: type[Description], theirs: Any, own: McpServerSpec | None = None) -> McpServerSpec:
    """The spec that another project's describes, with a McpServer's `own` fields on top. Raises TranslationError."""
    try:
        fields = description.model_validate(theirs).translated()
    except ValidationError as error:
        raise TranslationError(explain(error)) from None
    spec = own.to_json() if own else {}
    spec.pop("sourceRef", None)
    pod = spec.setdefault("scan", {}).setdefault("pod", {})
    for key, value in fields.items():
        if value:
            holder = pod if key in ("volumes", "volumeMounts") else spec
            holder[key] = _joined(key, value, holder.get(key, [])) if isinstance(value, list) else value
    try:
        return McpServerSpec.model_validate(spec, by_name=False)
    except ValidationError as error:
        raise TranslationError(f"as a McpServer, it is not valid: {explain(error)}") from None


def _joined(key: str, theirs: list[Any], own: list[Any]) -> list[Any]:
    """Join two lists, in which a later entry replaces an earlier one of the same name."""
    entries: list[Mapping[str, Any]] = [*theirs, *own]
    return list({str(each.get(_LIST_KEYS[key])): each for each in entries}.values()) if key in _LIST_KEYS else entries
