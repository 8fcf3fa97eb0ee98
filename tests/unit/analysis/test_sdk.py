import copy
import subprocess
import sys
from functools import reduce
from operator import getitem
from typing import get_args

import pytest
from mcp_types import methods
from mcp_types.version import KNOWN_PROTOCOL_VERSIONS
from pydantic import BaseModel

from tests.support.analysis import checks, report, surface, tool
from tollscan.analysis.sdk import IS_ORDINARY, sdk_faults
from tollscan.model.surface import LIST_METHODS

SCHEMA = {"type": "object", "$schema": "x", "properties": {"a": {}}, "required": ["a"]}
COMMON = {"name": "a", "icons": [{"src": "data:,", "sizes": ["any"]}], "annotations": {"audience": ["user"]}}
ENTRIES = {
    "tools": COMMON | {"inputSchema": SCHEMA, "outputSchema": dict(SCHEMA), "execution": {}},
    "prompts": COMMON | {"arguments": [{"name": "a"}]},
    "resources": COMMON | {"uri": "x:1"},
    "resourceTemplates": COMMON | {"uriTemplate": "x:{a}"},
}
VALUES = (None, True, 0, 2, -0.5, 0.5, "", "object", [], [1], ["user"], [{}], {}, {"a": 1}, {"a": {}})


def rejections(*tools, **fields):
    return [finding for finding in report(*tools, **fields).findings if finding.check_id == "sdk-rejects-entry"]


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"execution": {"taskSupport": "sometimes"}}, "execution/taskSupport"),
        ({"icons": [{"src": "data:,", "theme": "sepia"}]}, "icons/theme"),
        ({"outputSchema": {"type": "array"}}, "outputSchema/type"),
        ({"inputSchema": {"properties": {}}}, "inputSchema/type"),
        ({"inputSchema": {"type": "object", "properties": {"port": "string"}}}, "inputSchema/properties/port"),
    ],
)
def test_a_tool_that_the_sdk_refuses_is_noted_and_stays_usable(fields, place):
    [finding] = rejections(tool(**fields), tool("get_port"))
    assert (finding.place, finding.severity, finding.layer) == (f"tools/get_tide/{place}", "low", "conformance")
    assert not report(tool(**fields)).tools[0].malformed


def test_other_lists_are_checked_too():
    resource = {"name": "a", "uri": "x:1", "annotations": {"priority": 7}}
    assert checks(tool(), resources=[resource]) == {"sdk-rejects-entry"}


def test_the_sdk_decides_by_the_revision_of_the_server():
    listing = tool(outputSchema={"type": "array"})
    assert not rejections(listing, protocolVersion="2026-07-28")
    assert rejections(listing, protocolVersion="2025-06-18")
    assert rejections(listing, protocolVersion="2099-01-01")


def test_an_odd_entry_that_the_sdk_takes_is_not_noted():
    assert not rejections(tool(annotations={"readOnlyHint": "yes"}))


def test_the_id_follows_the_fault_alone():
    def id_with(support, **fields):
        return rejections(tool(execution={"taskSupport": support}, **fields))[0].id

    assert id_with("x") == id_with("x", description="Get a tide.") != id_with("y")


def test_a_secret_in_the_fault_is_redacted():
    [finding] = rejections(tool(execution={"taskSupport": "swordfish-1234"}), secrets=["swordfish-1234"])
    assert "swordfish" not in finding.message


def test_an_ordinary_surface_does_not_load_the_sdk():
    code = (
        "import sys; from tollscan.analysis.analyse import analyse; from tollscan.model.surface import Surface; "
        f"analyse({surface(tool())!r}); print('mcp_types' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def field_names(annotation, seen):
    """The fields of every model under a type, so that one that the SDK gains is tried too."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel) and annotation not in seen:
        seen.add(annotation)
        for name, field in annotation.model_fields.items():
            yield from (name, field.alias or name)
            yield from field_names(field.annotation, seen)
    for argument in get_args(annotation):
        yield from field_names(argument, seen)


def objects_in(value, path=()):
    if isinstance(value, dict):
        yield path
    for step, item in value.items() if isinstance(value, dict) else enumerate(value if isinstance(value, list) else ()):
        yield from objects_in(item, (*path, step))


@pytest.mark.parametrize("revision", KNOWN_PROTOCOL_VERSIONS[-2:])
@pytest.mark.parametrize("section", ENTRIES)
def test_the_sdk_takes_whatever_passes_for_ordinary(section, revision):
    method = LIST_METHODS[section]
    models = (methods.SERVER_RESULTS[method, revision], methods.MONOLITH_RESULTS[method])
    names = sorted({name for model in models for name in field_names(model, set())})
    assert IS_ORDINARY[section](ENTRIES[section])
    for path in objects_in(ENTRIES[section]):
        for name in names:
            entry = copy.deepcopy(ENTRIES[section])
            for value in VALUES:
                reduce(getitem, path, entry)[name] = value
                assert not (IS_ORDINARY[section](entry) and sdk_faults(section, entry, revision)), entry
