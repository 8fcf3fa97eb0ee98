"""Picks the analyzer for a tool and the arguments that it reads, and says whether those decide a call's effect."""

import re
from dataclasses import dataclass, replace

from tollscan.analysis.risk import verbs
from tollscan.analysis.risk.arguments import OUTPUTS, PLACES, added_effects
from tollscan.analysis.risk.payloads import is_shell, is_sql
from tollscan.analysis.risk.schema import Argument
from tollscan.analysis.risk.tool import Tool
from tollscan.analysis.risk.words import vocabulary
from tollscan.api.levels import Analyzer

_MOST_NAMES = 8
_LONGEST_NAME = 64

_URL_NAMES = (["url"], ["urls"], ["uri"], ["target", "url"])
_STORES_ITS_URL = verbs.CHANGING - {"navigate", "post", "send"}
_AMBIGUOUS_URL_NAMES = (["uri"], ["link"], ["href"], ["website"], ["webpage"])
_LINKS = vocabulary("uri uris link links href website site page endpoint address source target")
_ON_THE_WEB = re.compile(r"\b(?:https?|urls?|web ?(?:page|site)s?)\b")
_DESCRIBED_AS_URL = re.compile(r"(?:[\w-]+ ){0,3}(?:urls?|web address)\b(?! path| slug|-)")
_OPENS_WITH_URL = re.compile(r"(?:(?:the|an?|full|absolute|public|https?) ){0,3}urls? (?:of|to|or)\b")
_OR_A_URL = re.compile(r"\bor (?:\S+ ){0,2}urls?\b|\burls? or\b")
# Such a URL says where the server sends its own credentials, so no address is harmless.
_SERVICE_QUALIFIERS = vocabulary("base server instance api endpoint")
_DESCRIBED_AS_FILE = re.compile(
    r"(?:[\w-]+ ){0,2}(?:paths? (?:to|of) (?:\S+ ){0,4}?(?:file|director|folder)"
    r"|(?:absolute|local|file) (?:path|location)|file://)"
)
_ON_DISK = re.compile(r"\b(?:local|absolute|disk|filesystem|file system|relative path)\b")
_INSIDE_DATA = re.compile(r"\b(?:json ?path|xpath|(?:url|api|endpoint|module|property) path)\b")
_HAS_A_DEFAULT = re.compile(
    r"\bdefault(?:s to|:)|\bby default\b|\b(?:if not|if omitted|otherwise)\b.*\b(?:saved|written)\b"
)
_REMOTE_MARKERS = vocabulary("owner bucket id identifier method ref")
_PATH_QUALIFIERS = (
    OUTPUTS
    | PLACES
    | vocabulary("""
    source src target input local absolute relative repo repository project root base working work workspace image
    video audio csv pdf json yaml config template old new from to document content log
""")
)
# An argument with one of these words sends the result somewhere, or picks which system is reached.
_DELIVERIES = vocabulary("webhook callback recipient recipients")
_BEYOND_THE_QUERY = _DELIVERIES | vocabulary("destination dest email dsn url uri host hostname")


@dataclass(frozen=True, slots=True)
class AnalyzerChoice:
    analyzer: Analyzer | None
    arguments: list[Argument]

    @property
    def names(self) -> tuple[str, ...]:
        """The arguments' names, or none if they are too many or too long to store. A part would look complete."""
        names = tuple(dict.fromkeys(argument.name for argument in self.arguments))
        fit = len(names) <= _MOST_NAMES and all(len(name) <= _LONGEST_NAME and name.isprintable() for name in names)
        return names if fit else ()


def choose_analyzer(tool: Tool, *, runs_a_payload: bool, only_reads: bool) -> AnalyzerChoice:
    arguments = _free_text(tool)
    if sql := [argument for argument in arguments if is_sql(tool, argument)]:
        return AnalyzerChoice(Analyzer.SQL, sql)
    if commands := [argument for argument in arguments if is_shell(tool, argument)]:
        return AnalyzerChoice(Analyzer.SHELL, commands)
    # A harmless path or URL says nothing about the code beside it.
    if runs_a_payload and "method" not in tool.argument_words:
        return AnalyzerChoice(None, [])
    is_url = _is_url_to_read if only_reads else _is_requested_url
    if urls := [argument for argument in arguments if is_url(tool, argument)]:
        return AnalyzerChoice(Analyzer.HTTP, urls)
    paths = [argument for argument in arguments if _is_local_path(tool, argument)]
    if only_reads and not paths:
        return _choose_among_nested(tool)
    return AnalyzerChoice(Analyzer.FILESYSTEM if paths else None, paths)


def _choose_among_nested(tool: Tool) -> AnalyzerChoice:
    """Find the places in a batch of reads, such as `files: [{path}]`. An optional one is more often a filter."""
    nested = [argument for argument in tool.arguments if argument.nested and argument.required]
    texts = [argument for argument in nested if argument.is_free_text]
    if urls := [argument for argument in texts if _is_url_to_read(tool, argument)]:
        return AnalyzerChoice(Analyzer.HTTP, urls)
    reads_files = not tool.topic.isdisjoint(PLACES - {"path", "paths"})
    paths = [argument for argument in texts if reads_files and _is_local_path(tool, argument)]
    return AnalyzerChoice(Analyzer.FILESYSTEM if paths else None, paths)


def decides_a_read(tool: Tool, choice: AnalyzerChoice) -> bool:
    """Whether a tool that reads reaches only what its analyzed arguments name."""
    if choice.analyzer is None or not _DELIVERIES.isdisjoint(tool.argument_words):
        return False
    if choice.analyzer is Analyzer.HTTP and any(map(_names_the_service, choice.arguments)):
        return False
    if choice.analyzer is Analyzer.FILESYSTEM and _path_may_be_a_url(tool, choice):
        return False
    return not any(_is_local_path(tool, other) or _is_url_to_read(tool, other) for other in _others(tool, choice))


def without_analyzed_arguments(tool: Tool, choice: AnalyzerChoice) -> Tool | None:
    """The tool as a call that leaves out its analyzed path or URL sees it. None if that call still needs checking."""
    names = choice.names
    if choice.analyzer not in (Analyzer.FILESYSTEM, Analyzer.HTTP) or not names:
        return None
    # "Defaults to page.png" means that a file is written either way.
    if any(argument.required or _HAS_A_DEFAULT.search(argument.description) for argument in choice.arguments):
        return None
    rest = replace(tool, arguments=[argument for argument in tool.arguments if argument.name not in names])
    names_a_place = choose_analyzer(rest, runs_a_payload=False, only_reads=True).analyzer is not None
    return None if names_a_place or not _DELIVERIES.isdisjoint(tool.argument_words) else rest


def decides_a_query(tool: Tool, choice: AnalyzerChoice) -> bool:
    """Whether a tool only runs its SQL. One that also records, exports or sends does so for a SELECT too."""
    changes = tool.verb in verbs.CHANGING or not (verbs.CHANGING | {"export", "email"}).isdisjoint(tool.name_words)
    if choice.analyzer is not Analyzer.SQL or changes or any(added_effects(tool)):
        return False
    if any(tool.description.side_effects()):
        return False
    return not any(_reaches_beyond_the_query(other) for other in _others(tool, choice))


def _reaches_beyond_the_query(argument: Argument) -> bool:
    named = not _BEYOND_THE_QUERY.isdisjoint(argument.words) or argument.last_word in PLACES
    return named or argument.words in (["connection", "string"], ["to"], ["output", "location"], ["output", "table"])


def _names_the_service(argument: Argument) -> bool:
    return not _SERVICE_QUALIFIERS.isdisjoint(argument.words[:-1])


def _path_may_be_a_url(tool: Tool, choice: AnalyzerChoice) -> bool:
    """True beside a switch such as `is_url`, and of a path that is described as "a file or URL"."""
    has_switch = any("boolean" in argument.types and argument.last_word == "url" for argument in tool.arguments)
    return has_switch or any(_OR_A_URL.search(argument.description) for argument in choice.arguments)


def _free_text(tool: Tool) -> list[Argument]:
    return [argument for argument in tool.arguments if not argument.nested and argument.is_free_text]


def _others(tool: Tool, choice: AnalyzerChoice) -> list[Argument]:
    analyzed = {argument.name for argument in choice.arguments}
    return [argument for argument in _free_text(tool) if argument.name not in analyzed]


def _only_filters(argument: Argument) -> bool:
    return argument.description.startswith("filter ")


def _is_requested_url(tool: Tool, argument: Argument) -> bool:
    """A tool that changes something mostly stores its URL, as a bookmark does, and does not request it."""
    return argument.words in _URL_NAMES and ("method" in tool.argument_words or tool.verb not in _STORES_ITS_URL)


def _is_url_to_read(tool: Tool, argument: Argument) -> bool:
    if _only_filters(argument):
        return False
    if argument.last_word in ("url", "urls") or _OPENS_WITH_URL.match(argument.description):
        return True
    if argument.has_uri_format and argument.last_word not in ("uri", "uris"):
        return True
    # A URI may have the server's own scheme, which the http analyzer would refuse.
    if argument.words in _AMBIGUOUS_URL_NAMES and _is_about_the_web(tool):
        return True
    return argument.last_word in _LINKS and (
        _DESCRIBED_AS_URL.match(argument.description) is not None or "http" in argument.description
    )


def _is_about_the_web(tool: Tool) -> bool:
    is_named_so = not tool.name_words.isdisjoint(("http", "web", "scrape", "crawl"))
    return is_named_so or _ON_THE_WEB.search(tool.description.text) is not None


def _is_local_path(tool: Tool, argument: Argument) -> bool:
    if argument.words in (["source"], ["destination"]) and not tool.name_words.isdisjoint(
        ("file", "files", "directory")
    ):
        return True
    described_as_file = _DESCRIBED_AS_FILE.match(argument.description) is not None
    is_place = described_as_file or argument.last_word in PLACES or argument.words == ["file", "name"]
    if not is_place or _only_filters(argument) or _INSIDE_DATA.search(argument.description):
        return False
    if _ON_DISK.search(argument.description):
        return True
    # With an id, a repository or a method beside it, a path is usually inside a remote service.
    if not _REMOTE_MARKERS.isdisjoint(tool.argument_words):
        return False
    return described_as_file or _PATH_QUALIFIERS.issuperset(argument.words[:-1])
