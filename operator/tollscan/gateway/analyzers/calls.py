"""Rates one call of one tool: finds the arguments to read, and hands each to its analyzer."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from tollscan.api.levels import Analyzer, Risk
from tollscan.gateway.analyzers import http
from tollscan.gateway.analyzers.arguments import (
    MOST_VALUES,
    Argument,
    TooManyValuesError,
    analyzer_for,
    flatten,
    properties,
    spelling,
    words,
)
from tollscan.gateway.analyzers.assessment import Assessment, dangerous, quoted, worst
from tollscan.gateway.analyzers.context import ServerContext
from tollscan.gateway.analyzers.filesystem import assess_paths
from tollscan.gateway.analyzers.shell.commands import assess_commands, command_lines
from tollscan.gateway.analyzers.sql.statements import assess_sql
from tollscan.model.rating import ToolRating

MOST_CHARACTERS = 32_768
_LONG_SQL = 1_000

_READING = frozenset({"read", "get", "list", "search", "find", "view", "stat", "info", "tree", "fetch", "grep", "glob"})
_WRITING = frozenset(
    {"and", "or", "write", "create", "edit", "replace", "update", "set", "save", "move", "copy", "add"}
)
_REMOVING = frozenset({"delete", "remove", "rm", "rmdir", "unlink", "purge", "truncate"})
_OPERATIONS = frozenset({"action", "operation", "op", "mode", "command", "content"})


class CallAnalyzer:
    """Rates the calls of one tool.

    `tool` is its entry in `tools/list`, and `rating` is what the scan said about it, if there was a scan. With None
    for `analyzer`, which is tollgate's `auto`, the scan's choice holds; without one, each argument goes to the analyzer
    that its name asks for.
    """

    def __init__(self, analyzer: Analyzer | None, tool: Mapping[str, Any], rating: ToolRating | None = None) -> None:
        schema = tool.get("inputSchema")
        schema = schema if isinstance(schema, Mapping) else {}
        declared = properties(schema)
        self._analyzer = rating.analyzer if analyzer is None and rating is not None else analyzer
        self._defaults = {name: value["default"] for name, value in declared.items() if "default" in value}
        recorded = rating.analyzed_arguments if rating is not None and rating.analyzer is self._analyzer else ()
        self._chosen: dict[str, Analyzer | None] = {}
        if recorded:
            # The scan passed over the other declared arguments. Undeclared ones are still judged by their names.
            self._chosen = dict.fromkeys(map(spelling, declared))
        self._chosen |= dict.fromkeys(map(spelling, recorded or _only_text_argument(declared)), self._analyzer)
        required = schema.get("required", [])
        self._optional = bool(recorded) and isinstance(required, list) and not any(n in required for n in recorded)
        risk = _guess_effect(str(tool.get("name")), declared) if rating is None else rating.risk
        self._effect = Risk.READ if risk is Risk.SAFE else risk

    async def assess(self, arguments: Mapping[str, Any], context: ServerContext) -> Assessment:
        """Rate a call. Whatever cannot be read is dangerous, so no argument makes this raise."""
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            entries = list(flatten(self._defaults | given))
        except TooManyValuesError:
            return dangerous(f"has more than {MOST_VALUES:,} values, or nests them too deeply to check")
        texts: defaultdict[Analyzer, list[str]] = defaultdict(list)
        for entry in entries:
            analyzer = self._analyzer_of(entry)
            if analyzer is None:
                continue
            values = _texts(analyzer, entry)
            if values is None:
                return dangerous(f"gives {quoted(entry.name)} a value that is not text")
            if values:
                texts[analyzer] += values
        if not texts and self._optional:
            return Assessment(Risk.SAFE, "gives none of the arguments that the analyzer reads")
        if not texts:
            return dangerous("has no argument that the analyzer can read")
        if sum(len(text) for values in texts.values() for text in values) > MOST_CHARACTERS:
            return dangerous(f"has more than {MOST_CHARACTERS:,} characters to check")
        return worst([await self._assess(analyzer, values, entries, context) for analyzer, values in texts.items()])

    def _analyzer_of(self, entry: Argument) -> Analyzer | None:
        analyzer = self._chosen.get(spelling(entry.name), analyzer_for(entry.name))
        return analyzer if self._analyzer in (None, analyzer) else None

    async def _assess(
        self, analyzer: Analyzer, texts: Sequence[str], entries: Sequence[Argument], context: ServerContext
    ) -> Assessment:
        match analyzer:
            case Analyzer.SQL if sum(map(len, texts)) > _LONG_SQL:
                # Parsing it would hold up every other call.
                return await asyncio.to_thread(assess_sql, texts)
            case Analyzer.SQL:
                return assess_sql(texts)
            case Analyzer.SHELL:
                return assess_commands(texts, entries, context)
            case Analyzer.FILESYSTEM:
                return assess_paths(texts, self._effect, context)
            case Analyzer.HTTP:
                request = http.assess_request(entries, Assessment(self._effect, f"uses a tool rated {self._effect}"))
                return worst([await http.assess_urls(texts, context.resolve), request])


def _texts(analyzer: Analyzer, entry: Argument) -> list[str] | None:
    """The texts in an argument, or None if it holds something else in their place."""
    items = entry.value if isinstance(entry.value, list) else [entry.value]
    if analyzer is Analyzer.SHELL and isinstance(entry.value, list) and not entry.name.lower().endswith("s"):
        return command_lines(entry.value)
    texts = []
    for item in items:
        if isinstance(item, str):
            texts.append(item)
        elif not (item is None or isinstance(item, bool) or _is_container_or_count(analyzer, item)):
            return None
    return texts


def _is_container_or_count(analyzer: Analyzer, item: Any) -> bool:
    """`files: [{path: ...}]` is read by its inner names, and `max_files: 10` is no path."""
    if isinstance(item, dict):
        return any(analyzer_for(name) is analyzer for name in item)
    return analyzer is Analyzer.FILESYSTEM and isinstance(item, int)


def _only_text_argument(declared: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """A tool's one text argument is the one to read, whatever its name."""
    names = [name for name, schema in declared.items() if schema.get("type") == "string" and "enum" not in schema]
    return names if len(names) == 1 and analyzer_for(names[0]) is None else []


def _guess_effect(name: str, declared: Mapping[str, Any]) -> Risk:
    """What a tool that was never scanned does to its paths or URLs."""
    parts = set(words(name))
    if parts & _REMOVING:
        return Risk.DESTRUCTIVE
    only_reads = parts & _READING and not parts & _WRITING and _OPERATIONS.isdisjoint(declared)
    return Risk.READ if only_reads else Risk.WRITE
