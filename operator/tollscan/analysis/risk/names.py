"""Finds the verb in a tool's name, or in one value of its `action` argument."""

from dataclasses import replace
from itertools import pairwise

from tollscan.analysis.risk import nouns, verbs
from tollscan.analysis.risk.evidence import Evidence, worst
from tollscan.analysis.risk.phrases import rate_phrase
from tollscan.analysis.risk.words import vocabulary
from tollscan.api.levels import Risk

_JOINERS = vocabulary("and or then")
_NEVER_NOUNS = verbs.READS | verbs.WRITES | verbs.DESTROYS | {"execute", "exec", "invoke"}
_USUALLY_VERBS = verbs.READING | verbs.CHANGING | verbs.RUNS | _NEVER_NOUNS
_POSSIBLY_VERBS = verbs.ALL - verbs.YIELDS
_VERBS_BEFORE_AN_OBJECT = vocabulary("update set edit upload drop clear reset cancel stop move")
_LAST_WORD_ACTS = vocabulary("update set edit clear reset drop cancel stop vote feedback start")
_LOOKED_AT = nouns.INFORMATION | nouns.SELECTIONS
_QUESTIONS = vocabulary("is has can does what which who how why where")
_ABOUT_AN_ACT = vocabulary("preview status progress guide instructions help docs")
_SURE_LAST_WORDS = verbs.DESTROYS | vocabulary("create add insert rename modify execute")
_ACTS_AS_NOUNS = {"deletion": "delete", "removal": "remove", "erasure": "erase", "termination": "terminate"}
_GLUED_PREFIXES = ("get", "list", "search", "fetch", "create", "update", "delete", "remove", "execute")


def name_evidence(words: list[str], source: str = "Its name") -> Evidence | None:
    words = _without_compounds(words)
    words = [word for place, word in enumerate(words) if word != "del" or place in (0, len(words) - 1)]
    if asked := _asked_for(words, source):
        return asked
    if _USUALLY_VERBS.isdisjoint(words):
        # In prose these introduce a result, but `report_bug` and `collect_fees` are acts.
        if len(words) > 1 and words[0] in verbs.YIELDS and words[-1] not in nouns.INFORMATION:
            return Evidence(Risk.WRITE, f"{source} says '{words[0]}'.", False, words[0])
        words = [part for word in words for part in _unglue(word)]
    if len(words) > 1 and words[0] in _QUESTIONS:
        return Evidence(Risk.READ, f"{source} asks a question.", False)
    place = _main_verb(words)
    if place is None:
        return _without_a_verb(words, source)
    found = [_rate_at(words, place, source)]
    for later in range(place + 1, len(words)):
        if later == place + 2 and words[place + 1] == "and" and words[later] in verbs.JOINED_ACTS:
            found.append(replace(rate_phrase(source, words[later], ()), firm=True))
        elif _is_second_verb(words, later):
            found.append(rate_phrase(source, words[later], words[later + 1 :] or words[:later]))
        elif words[place] in verbs.READS_OR_NOUNS and _may_be_the_verb(words, later):
            # In `list_delete` the list is the object, but in `list_delete_markers` it is the verb.
            evidence = rate_phrase(source, words[later], words[later + 1 :])
            is_last = words[later] in _SURE_LAST_WORDS and later == len(words) - 1
            found.append(replace(evidence, firm=is_last and words[place] not in ("preview", "validate", "estimate")))
    return worst(*found)


def _asked_for(words: list[str], source: str) -> Evidence | None:
    """The act behind a polite verb, as in `ask_to_delete` and `request_account_deletion`."""
    if len(words) < 2 or words[0] not in verbs.POLITE or words[-1] in nouns.INFORMATION:
        return None
    if words[0] == "request" and words[-1] in _ACTS_AS_NOUNS:
        return rate_phrase(source, _ACTS_AS_NOUNS[words[-1]], ())
    if "to" not in words[1:4]:
        return None
    asked = name_evidence(words[words.index("to") + 1 :], source)
    return asked if asked and asked.firm and asked.risk is not Risk.READ else None


def _without_compounds(words: list[str]) -> list[str]:
    starts = {place for place, pair in enumerate(pairwise(words)) if pair in nouns.COMPOUNDS}
    return ["_" if place in starts or place - 1 in starts else word for place, word in enumerate(words)]


def _unglue(word: str) -> tuple[str, ...]:
    for verb in _GLUED_PREFIXES:
        if word.startswith(verb) and len(word) > len(verb) + 2 and not word.endswith(("ing", "ener", "eners")):
            return verb, word.removeprefix(verb)
    return (word,)


def _main_verb(words: list[str]) -> int | None:
    usual = [place for place, word in enumerate(words) if word in _USUALLY_VERBS]
    if not usual:
        return next((place for place, word in enumerate(words) if word in _POSSIBLY_VERBS), None)
    first = usual[0]
    if words[first] in _NEVER_NOUNS or words[first] in verbs.READING:
        return first
    # In `commit_get` and `post_delete` the first word is the object.
    certain = next((place for place in usual if words[place] in _NEVER_NOUNS), None)
    if certain is None or (words[first] in _VERBS_BEFORE_AN_OBJECT and words[certain] not in verbs.DESTROYS):
        return first
    starts_a_fetch = words[first] in ("trigger", "start") and words[certain] == "fetch"
    return first if starts_a_fetch or words[certain - 1] in _JOINERS else certain


def _rate_at(words: list[str], place: int, source: str) -> Evidence:
    verb, rest = words[place], words[place + 1 :]
    # What runs may come first, as in `shell_execute`.
    evidence = rate_phrase(source, verb, rest or (words[:place] if verb in verbs.RUNS else rest))
    if evidence.risk is Risk.READ:
        # In `mark_read` or `order_list`, an earlier word may be the real verb.
        doubtful = verb not in verbs.READS and not verbs.OFTEN_NOUNS.isdisjoint(words[:place])
        return replace(evidence, firm=False) if doubtful else evidence
    last = words[-1]
    if verb in _NEVER_NOUNS or evidence.risk is Risk.DANGEROUS:
        in_doubt = evidence.risk is Risk.WRITE and last in _ABOUT_AN_ACT
        return replace(evidence, firm=False) if in_doubt else evidence
    ends_in_information = last in nouns.INFORMATION or (bool(rest) and last in verbs.READING)
    before_object = verb in _VERBS_BEFORE_AN_OBJECT and bool(rest)
    leads = place == 0 and not ends_in_information
    return evidence if before_object or leads else replace(evidence, firm=False)


def _is_second_verb(words: list[str], place: int) -> bool:
    if words[place] not in verbs.CHANGING and words[place] not in verbs.RUNS:
        return False
    before = words[place - 1]
    return before in _JOINERS or (words[place] in verbs.DESTROYS and before in verbs.CHANGING)


def _may_be_the_verb(words: list[str], place: int) -> bool:
    word = words[place]
    certain = word in _NEVER_NOUNS and word not in verbs.READS
    return certain or (word in _LAST_WORD_ACTS and place == len(words) - 1)


def _without_a_verb(words: list[str], source: str) -> Evidence | None:
    if seen := next((word for word in reversed(words) if word in _LOOKED_AT), None):
        return Evidence(Risk.READ, f"{source} says '{seen}'.", False)
    last = words[-1] if words else ""
    if last in nouns.SHELLS or last in ("repl", "python", "javascript", "applescript", "osascript", "interpreter"):
        return Evidence(Risk.DANGEROUS, f"{source} says '{last}'.", False)
    return None
