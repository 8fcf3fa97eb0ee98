from pathlib import Path

import pytest

from tollscan.api import crd

ROOT = Path(__file__).parents[3]
VERSIONS = {plural: definition()["spec"]["versions"][0] for plural, definition in crd.DEFINITIONS.items()}


def nodes(schema, path):
    yield path, schema
    for name, field in schema.get("properties", {}).items():
        yield from nodes(field, f"{path}.{name}")
    for keyword in ("items", "additionalProperties"):
        if keyword in schema:
            yield from nodes(schema[keyword], f"{path}[]")


NODES = dict(
    node
    for plural, version in VERSIONS.items()
    for part in ("spec", "status")
    for node in nodes(version["schema"]["openAPIV3Schema"]["properties"][part], f"{plural}.{part}")
)


@pytest.mark.parametrize("folder", ["crds", "charts/tollscan/crds"])
@pytest.mark.parametrize("plural", VERSIONS)
def test_the_generated_crd_is_current(folder, plural):
    assert (ROOT / folder / f"{plural}.tollscan.dev.yaml").read_text() == crd.render(plural), "run `make generate`"


def test_every_field_has_a_description():
    assert "mcpservers.spec.scan.pod.volumes[].secret.items[].key" in NODES
    assert [path for path, node in NODES.items() if not path.endswith("[]") and not node.get("description")] == []


def test_the_schema_is_structural():
    untyped = [path for path, node in NODES.items() if not node.keys() & {"type", "x-kubernetes-int-or-string"}]
    assert untyped == []
    assert [path for path, node in NODES.items() if node.keys() & {"$ref", "$defs", "const"}] == []


def test_only_the_status_has_a_default():
    defaults = {path: node["default"] for path, node in NODES.items() if "default" in node}
    assert defaults == {f"{plural}.status": {"observedGeneration": -1} for plural in VERSIONS}


@pytest.mark.parametrize("plural", VERSIONS)
def test_printer_columns_name_real_fields(plural):
    columns = VERSIONS[plural]["additionalPrinterColumns"]
    paths = {plural + column["jsonPath"].replace('?(@.type=="Ready")', "") for column in columns}
    assert paths - NODES.keys() == {f"{plural}.metadata.creationTimestamp"}
