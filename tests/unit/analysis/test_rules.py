"""Every entry of rules.yaml, against its own examples."""

import pytest

from tollscan.analysis.text import matching
from tollscan.analysis.text.languages import LANGUAGES
from tollscan.analysis.text.literals import LITERALS
from tollscan.analysis.text.rules import RULES, SOURCE
from tollscan.analysis.text.vocabulary import sections

ENTRIES = [entry for check in SOURCE["checks"].values() for entry in check["rules"]]
CONTEXTS = {None: frozenset(), "argument": frozenset({"argument_text"}), "hidden": frozenset({"disguised"})}


def is_matched(entry, text):
    """Whether this rule alone matches, whatever the others do."""
    (rule,) = (rule for rule in RULES if rule.id == entry["id"])
    context = CONTEXTS[entry.get("as")]
    return rule in matching.Matcher(()).rules_in(text, context)


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["id"])
def test_a_rule_agrees_with_its_examples(entry):
    assert entry["reason"]
    assert {is_matched(entry, text) for text in entry["matches"]} == {True}
    assert {is_matched(entry, text) for text in entry["spares"]} == {False}


def test_rules_name_only_concepts_that_exist():
    known = {"end", "without", "foreign", "own_name", "foreign_name", "summary", "switch", "key_name", *LITERALS}
    known |= {"argument_text", "argument_summary", "about_attacks", "disguised"}
    for concept, is_verb, _ in sections("english"):
        known |= {concept, f"do:{concept}", f"never:{concept}"} if is_verb else {concept.replace("topic_", "about_")}
        known.add(concept)
    named = {name for rule in RULES for name in rule.pattern.forbids.union(*rule.pattern.needs)}
    foreign = {concept.replace("topic_", "about_") for lang in LANGUAGES for concept, _, _ in sections(lang.name)}
    assert (named | foreign) - known == set()
