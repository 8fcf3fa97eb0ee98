"""Rates one verb with the words that follow it, whether they come from a name or a sentence."""

from collections.abc import Sequence

from tollscan.analysis.risk import nouns, verbs
from tollscan.analysis.risk.evidence import Evidence
from tollscan.analysis.risk.words import vocabularies, vocabulary
from tollscan.analysis.tables import load_table
from tollscan.api.levels import Risk

_PREPOSITIONS = vocabulary("on in against for from with to by using at of into via within across that and")
_STORED = vocabulary("file files disk new job task pdf save place")
_ANY = vocabulary("any arbitrary raw generic custom")
_GIVEN = _ANY | nouns.SHELLS | vocabulary("given specified provided supplied requested")
_BINS = vocabulary("trash recycle")
_LIMITED = vocabulary("read readonly select")

_OBJECTS = load_table("risk/tables/objects.yaml")
_NOT_DESTROYED = vocabularies(_OBJECTS["not_destroyed"])
_ONLY_LOOKS = dict.fromkeys(verbs.LIGHT, nouns.INQUIRIES | nouns.READ_ONLY_LANGUAGES)
_ONLY_LOOKS |= vocabularies(_OBJECTS["only_looks"], nouns.LISTS)
_ACTS = vocabularies(_OBJECTS["acts"])


def rate_phrase(source: str, verb: str, rest: Sequence[str]) -> Evidence:
    """`source` is the subject of the reason, such as `Its name`."""
    if by_object := _by_object(source, verb, rest):
        return by_object
    reason = f"{source} says '{verb}'."
    if verb in verbs.READING or verb in verbs.YIELDS:
        return Evidence(Risk.READ, reason, verb not in verbs.YIELDS, verb)
    if verb in verbs.DESTROYS or verb in verbs.DESTROYS_OR_NOUNS:
        harmless = verb in _NOT_DESTROYED and not _NOT_DESTROYED[verb].isdisjoint(rest)
        return Evidence(Risk.WRITE if harmless else Risk.DESTRUCTIVE, reason, True, verb)
    if verb in ("exec", "eval"):
        return Evidence(Risk.DANGEROUS, reason, not rest, verb)
    return Evidence(Risk.WRITE, reason, verb in verbs.CHANGING and verb not in verbs.OPEN_ENDED, verb)


def _by_object(source: str, verb: str, rest: Sequence[str]) -> Evidence | None:
    direct = rest[: next((place for place, word in enumerate(rest) if word in _PREPOSITIONS), len(rest))]
    if verb in verbs.RUNS and (running := _running(source, verb, direct)):
        return running
    if verb in ("move", "send") and not _BINS.isdisjoint(rest[len(direct) :]) and "from" not in rest:
        return Evidence(Risk.DESTRUCTIVE, f"{source} says '{verb} to trash'.", True, verb)
    if verb in verbs.HALTS and (work := _running_work(direct)):
        return Evidence(Risk.DESTRUCTIVE, f"{source} says '{verb} {work}'.", True, verb)
    following = next((word for word in rest if word not in ("a", "an", "the")), "")
    if following in _ACTS.get(verb, ()) and (verb not in ("show", "display") or direct[-1] == following):
        return Evidence(Risk.WRITE, f"{source} says '{verb} {following}'.", True, verb)
    if verb in verbs.RUNS and "query" in direct and not nouns.SEARCHED.isdisjoint(direct):
        return Evidence(Risk.READ, f"{source} says that it runs a search.", False, verb)
    seen = next((word for word in direct if word in _ONLY_LOOKS.get(verb, ())), None)
    if seen and _STORED.isdisjoint(rest):
        return Evidence(Risk.READ, f"{source} says '{verb} {seen}'.", False, verb)
    return None


def _running_work(direct: Sequence[str]) -> str | None:
    # In `stop watching the job` the job goes on.
    if direct and direct[0].endswith("ing") and direct[0] != "running":
        return None
    return next((word for word in direct[-2:] if word in nouns.RUNNING), None)


def _running(source: str, verb: str, direct: Sequence[str]) -> Evidence | None:
    # In `run code analysis` the last noun is what runs.
    if not direct or direct[-1] in nouns.INQUIRIES or direct[-1] in ("test", "tests"):
        return None
    if not nouns.READ_ONLY_LANGUAGES.isdisjoint(direct):
        return None
    runnable = next((word for word in direct if word in nouns.RUNNABLE), None)
    is_bare = (len(direct) == 1 and direct[0] not in ("action", "operation")) or "tools" in direct
    if runnable is None and (is_bare or not _ANY.isdisjoint(direct)):
        runnable = next((word for word in direct if word in nouns.CALLABLES), None)
    # `Runs the status command` names a fixed one.
    is_fixed = runnable == "command" and (direct[0] == "the" or not verbs.READS.isdisjoint(direct))
    if runnable is None or (is_fixed and _GIVEN.isdisjoint(direct)):
        return None
    firm = _LIMITED.isdisjoint(direct)
    return Evidence(Risk.DANGEROUS, f"{source} says '{verb} {runnable}'.", firm, verb)
