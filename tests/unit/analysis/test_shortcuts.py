"""Work that is skipped or shared for speed changes no result."""

import pytest

from tests.support.analysis import report, tool
from tollscan.analysis import schemas
from tollscan.analysis.text import splitting

VALUES = [None, True, 1, "a", "string", [], ["a"], ["a", "a"], [1], [{}], {}, {"a": {}}, {"a": 1}, {"a": True}]


@pytest.mark.parametrize("keyword", ["properties", "required", "type", *schemas._UNCONSTRAINED])
def test_jsonschema_accepts_what_it_is_spared(keyword):
    spared = [value for value in VALUES if schemas._is_plainly_valid(keyword, value)]
    assert spared
    assert all(map(schemas._keyword_validators()[keyword].is_valid, spared))


def test_a_scan_frees_the_texts_that_its_layers_shared():
    report(tool(description="Adds two numbers."))
    assert splitting._remembered.cache_info().currsize == 0
