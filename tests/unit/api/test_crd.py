from pathlib import Path

import pytest

from tollscan.api import crd

ROOT = Path(__file__).parents[3]
(VERSION,) = crd.definition()["spec"]["versions"]
SCHEMA = VERSION["schema"]["openAPIV3Schema"]


def nodes(schema, path):
    yield path, schema
    for name, field in schema.get("properties", {}).items():
        yield from nodes(field, f"{path}.{name}")
    for keyword in ("items", "additionalProperties"):
        if keyword in schema:
            yield from nodes(schema[keyword], f"{path}[]")


NODES = dict(node for part in ("spec", "status") for node in nodes(SCHEMA["properties"][part], f".{part}"))


@pytest.mark.parametrize("folder", ["crds", "charts/tollscan/crds"])
def test_the_generated_crd_is_current(folder):
    assert (ROOT / folder / "mcpservers.tollscan.dev.yaml").read_text() == crd.render(), "run `make generate`"


def test_every_field_has_a_description():
    assert ".spec.scan.pod.volumes[].secret.items[].key" in NODES
    assert [path for path, node in NODES.items() if not path.endswith("[]") and not node.get("description")] == []


def test_the_schema_is_structural():
    untyped = [path for path, node in NODES.items() if not node.keys() & {"type", "x-kubernetes-int-or-string"}]
    assert untyped == []
    assert [path for path, node in NODES.items() if node.keys() & {"$ref", "$defs", "const"}] == []


def test_only_the_status_has_a_default():
    defaults = {path: node["default"] for path, node in NODES.items() if "default" in node}
    assert defaults == {".status": {"observedGeneration": -1}}


def test_printer_columns_name_real_fields():
    paths = {column["jsonPath"].replace('?(@.type=="Ready")', "") for column in VERSION["additionalPrinterColumns"]}
    assert paths - NODES.keys() == {".metadata.creationTimestamp"}
