"""Redact a surface for `--save-surface`, so that scanning the file gives rules for the same tools."""

from collections.abc import Iterable
from dataclasses import replace

from tollscan.cli.scan.result import ScanResult
from tollscan.discovery.saved import dump_surface
from tollscan.model.redaction import Redactor
from tollscan.model.surface import MCP_LISTS, Surface

# `-e MODE=input` or `-e TYPE=object` must not break the structure of the file. These are in it whatever was given.
_PROTOCOL_WORDS = """
    protocolVersion serverInfo capabilities instructions skills name title description version tags uri uriTemplate
    arguments inputSchema outputSchema annotations readOnlyHint destructiveHint idempotentHint openWorldHint
    type properties required items enum default format object array string number integer boolean null
"""


class _SparingRedactor(Redactor):
    def __init__(self, secrets: Iterable[str], spared: Iterable[str]) -> None:
        super().__init__(secrets)
        self._spared = frozenset(spared)

    def text(self, text: str) -> str:
        return text if text in self._spared else super().text(text)


def saved_content(result: ScanResult) -> bytes:
    return dump_surface(redacted_surface(result), result.source)


def redacted_surface(result: ScanResult) -> Surface:
    surface, secrets = result.surface, [*result.target.secrets, *result.target.private]
    names = Redactor(secrets)
    tools = [tool.name for tool in result.judgement.report.tools if names.name(tool.name) == tool.name]
    redactor = _SparingRedactor(secrets, [*MCP_LISTS, *_PROTOCOL_WORDS.split(), *tools])
    return replace(
        surface,
        document=redactor.json(surface.document),
        gaps=tuple(replace(gap, cause=redactor.text(gap.cause)) for gap in surface.gaps),
        deviations=tuple(replace(each, detail=redactor.text(each.detail)) for each in surface.deviations),
    )
