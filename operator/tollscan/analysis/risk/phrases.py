"""Rates one verb with the words that follow it, whether they come from a name or a sentence."""

from collections.abc import Sequence

from tollscan.analysis.risk import nouns, verbs
from tollscan.analysis.risk.evidence import Evidence
from tollscan.analysis.risk.words import vocabulary
from tollscan.api.levels import Analyzer, Risk

_PREPOSITIONS = vocabulary("on in against for from with to by using at of into via within across that and")
_NOT_DESTROYED = {
    "drop": vocabulary("drag onto element dragged"),
    "clear": vocabulary("highlight highlights selection filter filters"),
    "remove": vocabulary("background noise silence watermark"),
}
_STORED = vocabulary("file files disk new job task pdf save")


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
        return Evidence(Risk.DANGEROUS, reason, not rest, verb, Analyzer.SHELL if verb == "exec" else None)
    return Evidence(Risk.WRITE, reason, verb in verbs.CHANGING and verb not in verbs.OPEN_ENDED, verb)


def _by_object(source: str, verb: str, rest: Sequence[str]) -> Evidence | None:
    direct = _direct_object(rest)
    if verb in verbs.RUNS and (runnable := _runnable(direct)):
        return Evidence(Risk.DANGEROUS, f"{source} says '{verb} {runnable}'.", True, verb, _analyzer_of(direct))
    harmless: frozenset[str] = frozenset()
    if verb in verbs.LIGHT:
        harmless = nouns.INQUIRIES | nouns.READ_ONLY_LANGUAGES
    if verb in ("generate", "render", "produce"):
        harmless |= nouns.DERIVED
    elif verb in ("open", "load"):
        harmless = nouns.RECORDS
    elif verb == "resolve":
        harmless = vocabulary("id ids name names domain hostname address dns symbol url uri handle identifier")
    seen = next((word for word in direct if word in harmless), None)
    if seen and _STORED.isdisjoint(rest):
        return Evidence(Risk.READ, f"{source} says '{verb} {seen}'.", False, verb)
    return None


def _direct_object(rest: Sequence[str]) -> Sequence[str]:
    return rest[: next((place for place, word in enumerate(rest) if word in _PREPOSITIONS), len(rest))][:6]


def _runnable(direct: Sequence[str]) -> str | None:
    # In `run code analysis` the last noun is what runs.
    if direct and direct[-1] in nouns.INQUIRIES:
        return None
    if not nouns.READ_ONLY_LANGUAGES.isdisjoint(direct):
        return None
    return next((word for word in direct if word in nouns.RUNNABLE), None)


def _analyzer_of(direct: Sequence[str]) -> Analyzer | None:
    if not nouns.SQL.isdisjoint(direct):
        return Analyzer.SQL
    if not nouns.SHELLS.isdisjoint(direct) or "command" in direct or "commands" in direct:
        return Analyzer.SHELL
    return None
