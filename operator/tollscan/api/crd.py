"""The CustomResourceDefinition, generated from the models. `python -m tollscan.api.crd` prints it."""

import sys
from typing import Any

import yaml

from tollscan.api import names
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


def definition() -> dict[str, Any]:
    root = {
        "type": "object",
        "description": "An MCP server to scan. Its status holds a signed verdict, and a ConfigMap its gateway policy.",
        "required": ["spec"],
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object"},
            "spec": _schema_of(McpServerSpec, "What to scan, and what to make of the result."),
            # Without this default, kstatus would call a resource that no operator has seen healthy.
            "status": _schema_of(McpServerStatus, "The last scan's result.") | {"default": {"observedGeneration": -1}},
        },
    }
    version = {
        "name": names.VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": list(_COLUMNS),
        "selectableFields": [{"jsonPath": ".status.verdict"}, {"jsonPath": ".status.overallRisk"}],
        "schema": {"openAPIV3Schema": root},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{names.PLURAL}.{names.GROUP}"},
        "spec": {
            "group": names.GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": names.KIND,
                "listKind": f"{names.KIND}List",
                "plural": names.PLURAL,
                "singular": names.KIND.lower(),
                "shortNames": ["mcpscan"],
            },
            "versions": [version],
        },
    }


class _PlainDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def render() -> str:
    document = yaml.dump(definition(), Dumper=_PlainDumper, sort_keys=False, width=120)
    return "# Generated from operator/tollscan/api by `make generate`.\n" + document


if __name__ == "__main__":
    sys.stdout.write(render())
