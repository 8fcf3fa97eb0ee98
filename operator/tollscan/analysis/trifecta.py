"""Notes a server that combines private data, untrusted content and a way to send data out."""

import re
from collections.abc import Iterable, Iterator

from tollscan.analysis.check import Check, Hit
from tollscan.analysis.text.sentences import as_words
from tollscan.api.levels import Analyzer, Risk, Severity
from tollscan.model.rating import ToolRating
from tollscan.model.report import Layer

TRIFECTA = Check(
    "data-theft-path",
    Layer.PATTERNS,
    Severity.INFO,
    "The server combines private data, untrusted content and a way out. An order planted in that content could "
    "send the data away, so keep approval on the tool that sends.",
)

PRIVATE_WORDS = re.compile(
    r"\b(?:file|e?mail|inbox|message|document|note|contact|calendar|secret|credential|record|customer|sql|repo)"
)
UNTRUSTED_WORDS = re.compile(
    r"\b(?:web|url|scrape|crawl|browse|navigate|issue|comment|e?mail|inbox|ticket|message|review)"
)
OUTWARD_WORDS = re.compile(
    r"\b(?:send|post|publish|share|upload|forward|reply|push|webhook|(?:add|create) (?:\w+ )?comment)\b"
)


def check_trifecta(tools: Iterable[ToolRating]) -> Iterator[Hit]:
    roles: dict[str, str] = {}
    for tool in tools:
        words = as_words(tool.name).lower()
        reads = tool.risk in (Risk.SAFE, Risk.READ)
        anywhere = tool.analyzer in (Analyzer.HTTP, Analyzer.SHELL)
        local = tool.analyzer in (Analyzer.SQL, Analyzer.FILESYSTEM, Analyzer.SHELL)
        if local or (reads and PRIVATE_WORDS.search(words)):
            roles.setdefault("private data", tool.name)
        if anywhere or (reads and UNTRUSTED_WORDS.search(words)):
            roles.setdefault("untrusted content", tool.name)
        if anywhere or (not reads and OUTWARD_WORDS.search(words)):
            roles.setdefault("a way out", tool.name)
    if len(roles) == 3:
        yield Hit(
            TRIFECTA, ("tools",), None, excerpt="; ".join(f"{role}: {name}" for role, name in sorted(roles.items()))
        )
