"""Finds code that a caller can run without passing a command: by storing it, naming a program or typing it."""

from collections.abc import Iterator
from typing import NamedTuple

from tollscan.analysis.risk import nouns, verbs
from tollscan.analysis.risk.evidence import Evidence
from tollscan.analysis.risk.schema import Argument
from tollscan.analysis.risk.tool import Tool
from tollscan.analysis.risk.words import vocabulary
from tollscan.api.levels import Risk


class Route(NamedTuple):
    """A tool takes this route if it has one of the verbs and a free-text argument that fits."""

    reason: str
    verbs: frozenset[str]
    arguments: frozenset[str]
    """What the argument holds, as `binary` in `binary_path`."""
    named: frozenset[str] = frozenset()
    """If given, the tool's name has one of these."""
    about: frozenset[str] = frozenset()
    """If given, the tool's topic or the argument's description has one of these."""
    qualified: frozenset[str] = frozenset()
    """If given, the tool's topic also has one of these."""
    firm: bool = False


_INSTALLS = verbs.KEEPS | vocabulary("deploy publish upload install schedule manage define replace")
_LAUNCHES = verbs.RUNS | vocabulary("start launch spawn restart")
_PROGRAMS = vocabulary("binary executable exe program interpreter")
_HOSTED = vocabulary("""
    function functions worker lambda trigger triggers procedure hook hooks macro tool plugin extension script scripts
    apex
""")
_SOURCE = nouns.PROGRAMMING | vocabulary("trigger apex executed execute executes evaluate evaluated run runs")
_EXTENSIONS = vocabulary("extension extensions plugin plugins addon addons module dll server")
_ORIGINS = vocabulary("path url uri file source package name dir directory repo repository")
_CONSOLES = vocabulary(
    "terminal shell repl tty pty pane tmux ssh stdin console serial debugger interpreter interactive"
)
_REQUESTS = vocabulary("request requests call api rest rpc http")
_STORED = "takes code that will run later"

ROUTES = (
    Route(_STORED, _INSTALLS, vocabulary("code script"), named=_HOSTED),
    Route(_STORED, _INSTALLS, vocabulary("body source definition content contents"), named=_HOSTED, about=_SOURCE),
    Route(_STORED, _INSTALLS | _LAUNCHES, vocabulary("script scripts userdata"), about=_SOURCE),
    Route("chooses the program that runs", _LAUNCHES, _PROGRAMS | vocabulary("script playbook")),
    Route(
        "chooses the program that runs",
        _INSTALLS | vocabulary("open load attach connect"),
        _PROGRAMS,
        about=vocabulary("run runs launch execute start spawn debug debugger debugging"),
    ),
    Route("chooses an extension, whose code will run", vocabulary("install load inject"), _ORIGINS, named=_EXTENSIONS),
    Route("chooses an extension, whose code will run", verbs.RUNS, _EXTENSIONS - {"server"}),
    Route(
        "takes a program's command line",
        _LAUNCHES,
        vocabulary("args argv flags"),
        about=_PROGRAMS | vocabulary("process application cli command arbitrary"),
    ),
    Route(
        "takes code to run",
        vocabulary("evaluate eval"),
        vocabulary("expression expr"),
        about=vocabulary("debug debugger debugged debugging frame paused breakpoint runtime process page"),
    ),
    Route(
        "takes a migration to run",
        verbs.RUNS | {"apply"},
        vocabulary("query statement statements"),
        named=vocabulary("migration migrations"),
    ),
    Route(
        "lets the caller send any request",
        verbs.RUNS | vocabulary("post put patch delete create update send"),
        vocabulary("path endpoint"),
        about=vocabulary("api rest endpoint"),
        qualified=vocabulary("any arbitrary raw generic"),
    ),
    Route(
        "is typed into a console",
        vocabulary("send interact write type press paste input enter inject"),
        vocabulary("input keys key keystrokes text data stdin chars characters line"),
        about=_CONSOLES,
        firm=True,
    ),
    Route(
        "lets the caller send any request",
        verbs.RUNS | vocabulary("send make request perform"),
        vocabulary("endpoint method route"),
        about=_REQUESTS,
    ),
    Route(
        "lets the caller choose what is called",
        vocabulary("call invoke"),
        vocabulary("service action procedure method"),
        named=vocabulary("service procedure method rpc"),
    ),
)


def indirect_evidence(tool: Tool, arguments: list[Argument]) -> Iterator[Evidence]:
    """`arguments` are those that no direct rule explains, so that an analyzer's cover is not lost."""
    if tool.verb in verbs.READING:
        return
    acts = {item.verb for item in (tool.named, tool.described) if item and item.risk is not Risk.READ}
    for route in ROUTES:
        if acts.isdisjoint(route.verbs) or (route.named and route.named.isdisjoint(tool.name_words)):
            continue
        if route.qualified and route.qualified.isdisjoint(tool.topic):
            continue
        for argument in arguments:
            if argument.nested or not argument.is_free_text or route.arguments.isdisjoint(_held(argument.words)):
                continue
            if not route.about or not route.about.isdisjoint(tool.topic) or argument.described_with(route.about):
                yield Evidence(Risk.DANGEROUS, f"Its argument {argument.quoted} {route.reason}.", route.firm)


def _held(words: list[str]) -> list[str]:
    """The last word, and the one before it if the last only gives the form, as in `script_path`."""
    return words[-2:] if words[-1:] and words[-1] in nouns.FORMS else words[-1:]
