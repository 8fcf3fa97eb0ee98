"""Rates one call of one tool: finds the arguments to read, and hands each to its analyzer."""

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
)
from tollscan.gateway.analyzers.assessment import Assessment, dangerous, quoted, worst
from tollscan.gateway.analyzers.context import ServerContext
from tollscan.model.rating import ToolRating

MOST_CHARACTERS = 16_384


class CallAnalyzer:
    """Rates the calls of one tool.

    `tool` is its entry in `tools/list`, and `rating` is what the scan said about it, if there was a scan. With None
    for `analyzer`, which is tollgate's `auto`, each argument goes to the analyzer that its name asks for.
    """

    def __init__(self, analyzer: Analyzer | None, tool: Mapping[str, Any], rating: ToolRating | None = None) -> None:
        schema = tool.get("inputSchema")
        declared = properties(schema) if isinstance(schema, Mapping) else {}
        self._analyzer = analyzer
        self._defaults = {name: value["default"] for name, value in declared.items() if "default" in value}
        self._recorded = {}
        if rating is not None and rating.analyzer is not None and analyzer in (None, rating.analyzer):
            self._recorded = dict.fromkeys(map(spelling, rating.analyzed_arguments), rating.analyzer)
        risk = Risk.WRITE if rating is None else rating.risk
        self._effect = Assessment(risk, f"the tool is rated {risk}")

    async def assess(self, arguments: Mapping[str, Any], context: ServerContext) -> Assessment:
        """Rate a call. Whatever cannot be read is dangerous, so no argument makes this raise."""
        try:
            entries = list(flatten({**self._defaults, **arguments}))
        except TooManyValuesError:
            return dangerous(f"has more than {MOST_VALUES:,} values, too many to check")
        texts = defaultdict(list)
        for entry in entries:
            analyzer = self._recorded.get(spelling(entry.name), analyzer_for(entry.name))
            if analyzer is None or self._analyzer not in (None, analyzer) or entry.value is None:
                continue
            if not isinstance(entry.value, str):
                return dangerous(f"gives {quoted(entry.name)} a value that is not text")
            texts[analyzer].append(entry.value)
        if not texts:
            return dangerous("has no argument that the analyzer can read")
        if sum(len(text) for values in texts.values() for text in values) > MOST_CHARACTERS:
            return dangerous(f"has more than {MOST_CHARACTERS:,} characters to check")
        return worst([await self._assess(analyzer, values, entries, context) for analyzer, values in texts.items()])

    async def _assess(
        self, analyzer: Analyzer, texts: Sequence[str], entries: Sequence[Argument], context: ServerContext
    ) -> Assessment:
        if analyzer is Analyzer.HTTP:
            return worst([await http.assess_urls(texts, context.resolve), http.assess_request(entries, self._effect)])
        return dangerous(f"needs the {analyzer} analyzer, which this gateway lacks")
