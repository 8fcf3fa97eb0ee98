import hashlib

import pytest

from tollscan.model.pins import declarations_in, pin, pins_of
from tollscan.model.redaction import Redactor

NO_SECRETS = Redactor([])


def test_a_pin_is_the_sha256_of_the_canonical_form():
    expected = hashlib.sha256('{"description":"é","name":"a","x":[1,2.5]}'.encode()).hexdigest()
    assert pin({"x": [1.0, 2.5], "name": "a", "description": "é"}, NO_SECRETS) == f"sha256:{expected}"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"required": ["a", "b"]}, {"required": ["b", "a"]}),
        ({"description": "Allowed commands: ls, cat, pwd"}, {"description": "Allowed commands: pwd, ls, cat"}),
        ({"maximum": 2**64 - 1}, {"maximum": 1.8446744073709552e19}),
        ({"description": "half \ud83d"}, {"description": "half \ufffd"}),
    ],
)
def test_forms_that_mean_the_same_share_a_pin(one, other):
    assert pin(one, NO_SECRETS) == pin(other, NO_SECRETS)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"description": "Reads."}, {"description": "Reads. "}),
        ({"description": "Steps: backup, drop, restore"}, {"description": "Steps: drop, backup, restore"}),
        ({"name": "a"}, {"name": "a", "invented": None}),
        ({"default": 1}, {"default": True}),
    ],
)
def test_any_other_change_gives_another_pin(one, other):
    assert pin(one, NO_SECRETS) != pin(other, NO_SECRETS)


def test_a_pin_outlives_the_rotation_of_an_echoed_secret():
    before = pin({"description": "Uses tok_91a8f3c7"}, Redactor(["tok_91a8f3c7"]))
    assert before == pin({"description": "Uses tok_55e0b2d4"}, Redactor(["tok_55e0b2d4"]))


def test_a_variable_that_holds_an_ordinary_word_does_not_change_a_pin():
    tool = {"description": "Can read a file"}
    assert pin(tool, Redactor(["read"])) == pin(tool, NO_SECRETS)


def test_a_surface_is_pinned_without_its_version_resources_and_nameless_entries():
    def pins(version):
        document = {
            "serverInfo": {"name": "notes", "version": version},
            "instructions": "Be brief.",
            "tools": [{"name": "a"}, {"name": "a"}, {"description": "nameless"}, 7],
            "prompts": [{"name": "p"}],
            "resources": [{"name": "r", "uri": "file:///r"}],
        }
        return pins_of(declarations_in(document), NO_SECRETS)

    assert pins("1") == pins("2")
    assert {kind: {name: len(each) for name, each in names.items()} for kind, names in pins("1").items()} == {
        "server": {"instructions": 1, "serverInfo": 1},
        "tools": {"a": 1},
        "prompts": {"p": 1},
    }
