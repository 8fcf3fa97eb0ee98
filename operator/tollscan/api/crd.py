"""The CustomResourceDefinitions, generated from the models. `python -m tollscan.api.crd PLURAL` prints one."""

import sys
from typing import Any

import yaml

from tollscan.api import names
from tollscan.api.cluster_policy import ClusterMcpPolicySpec, ClusterMcpPolicyStatus
from tollscan.api.model import ApiModel
from tollscan.api.spec import McpServerSpec
from tollscan.api.status import McpServerStatus

_READY = '.status.conditions[?(@.type=="Ready")]'
_COLUMNS = (
    {"name": "Verdict", "type": "string", "jsonPath": ".status.verdict"},
    {"name": "Risk", "type": "string", "jsonPath": ".status.overallRisk"},
    {"name": "Tools", "type": "integer", "jsonPath": ".status.toolCount"},
    {"name": "Allowed", "type": "integer", "jsonPath": ".status.counts.allowed"},
    {"name": "Denied", "type": "integer", "jsonPath": ".status.counts.denied"},
    {"name": "Held", "type": "integer", "jsonPath": ".status.counts.held"},
    {"name": "Waived", "type": "integer", "jsonPath": ".status.counts.waived"},
    {"name": "Loosened", "type": "integer", "jsonPath": ".status.counts.loosened"},
    {"name": "Ready", "type": "string", "jsonPath": f"{_READY}.status"},
    {"name": "Reason", "type": "string", "jsonPath": f"{_READY}.reason"},
    {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
    {"name": "URL", "type": "string", "jsonPath": ".status.gateway.url", "priority": 1},
    {"name": "Expires", "type": "string", "jsonPath": ".status.expiresAt", "priority": 1},
    {"name": "Message", "type": "string", "jsonPath": f"{_READY}.message", "priority": 1},
)
_POLICY_COLUMNS = (
    {"name": "Mode", "type": "string", "jsonPath": ".status.mode"},
    {"name": "Selected", "type": "integer", "jsonPath": ".status.selected"},
    {"name": "Overridden", "type": "integer", "jsonPath": ".status.overridden"},
    {"name": "Ready", "type": "string", "jsonPath": f"{_READY}.status"},
    {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
)
# Defaults stay out of the schema, so that a spec reads back exactly as it was written.
_DROPPED_KEYWORDS = ("title", "default", "$defs")


def _structural(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """The schema as Kubernetes demands it: no references, no null alternatives and no closed objects."""
    schema = dict(schema)
    if {"type": "null"} in schema.get("anyOf", ()):
        (alternative,) = (option for option in schema.pop("anyOf") if option != {"type": "null"})
        schema = alternative | schema
    if "$ref" in schema:
        definition = definitions[schema.pop("$ref").rpartition("/")[2]]
        schema = {key: value for key, value in definition.items() if key != "description"} | schema
    if schema.get("additionalProperties") is False:
        del schema["additionalProperties"]
    for keyword in ("items", "additionalProperties"):
        if keyword in schema:
            schema[keyword] = _structural(schema[keyword], definitions)
    if "properties" in schema:
        schema["properties"] = {name: _structural(field, definitions) for name, field in schema["properties"].items()}
    return {key: value for key, value in schema.items() if key not in _DROPPED_KEYWORDS}


def _schema_of(model: type[ApiModel], description: str) -> dict[str, Any]:
    schema = model.model_json_schema()
    return _structural(schema, schema["$defs"]) | {"description": description}


def _root_schema(description: str, spec: dict[str, Any], status: dict[str, Any]) -> dict[str, Any]:
    properties = {
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": {"type": "object"},
        "spec": spec,
        # Without this default, kstatus would call a resource that no operator has seen healthy.
        "status": status | {"default": {"observedGeneration": -1}},
    }
    root = {"type": "object", "description": description, "required": ["spec"], "properties": properties}
    return {"schema": {"openAPIV3Schema": root}}


def _definition(kind: str, plural: str, short_name: str, scope: str, version: dict[str, Any]) -> dict[str, Any]:
    served = {"name": names.VERSION, "served": True, "storage": True, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{names.GROUP}"},
        "spec": {
            "group": names.GROUP,
            "scope": scope,
            "names": {
                "kind": kind,
                "listKind": f"{kind}List",
                "plural": plural,
                "singular": kind.lower(),
                "shortNames": [short_name],
            },
            "versions": [served | version],
        },
    }


def server_definition() -> dict[str, Any]:
    version = {
        "additionalPrinterColumns": list(_COLUMNS),
        "selectableFields": [{"jsonPath": ".status.verdict"}, {"jsonPath": ".status.overallRisk"}],
    } | _root_schema(
        "An MCP server to scan. Its status holds a signed verdict, and a ConfigMap its gateway policy.",
        _schema_of(McpServerSpec, "What to scan, and what to make of the result."),
        _schema_of(McpServerStatus, "The last scan's result."),
    )
    return _definition(names.KIND, names.PLURAL, "mcpscan", "Namespaced", version)


def policy_definition() -> dict[str, Any]:
    version = {"additionalPrinterColumns": list(_POLICY_COLUMNS)} | _root_schema(
        "Limits for the McpServers that it selects. It can only tighten their own settings.",
        _schema_of(ClusterMcpPolicySpec, "Which McpServers, and their limits."),
        _schema_of(ClusterMcpPolicyStatus, "What it does to them."),
    )
    return _definition(names.POLICY_KIND, names.POLICY_PLURAL, "mcppolicy", "Cluster", version)


DEFINITIONS = {names.PLURAL: server_definition, names.POLICY_PLURAL: policy_definition}


class _PlainDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def render(plural: str) -> str:
    document = yaml.dump(DEFINITIONS[plural](), Dumper=_PlainDumper, sort_keys=False, width=120)
    return "# Generated from operator/tollscan/api by `make generate`.\n" + document


if __name__ == "__main__":
    sys.stdout.write(render(sys.argv[1]))
