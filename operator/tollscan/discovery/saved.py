"""Save and load surfaces in files."""

import json
from dataclasses import asdict, replace
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from tollscan.discovery.document import OPENING_KEYS, card_surface, entries_of, mcp_surface, within_limits
from tollscan.discovery.shapes import is_agent_card, is_mcp_declaration, is_tool_array
from tollscan.model.surface import MCP_LISTS, Deviation, Gap, Surface, Transport
from tollscan.transport import json_text
from tollscan.transport.errors import TransportError

_FORMAT_KEY = "tollscanSurface"
_FORMAT = 1
_REPORT_KEYS = frozenset({"summary", "overallRisk", "verdict"})
# Indenting can multiply a deep document's size, and the file must stay small enough to load.
_MAX_BYTES_TO_INDENT = 2 * 1024 * 1024


class SurfaceSource(BaseModel, extra="forbid", frozen=True, defer_build=True):
    """The release that a surface was taken from."""

    kind: Literal["npm", "pypi", "image"]
    name: str
    version: str | None = None
    """For an image, its tag."""
    digest: str | None = None

    def __str__(self) -> str:
        separator = {"npm": "@", "pypi": "==", "image": ":"}[self.kind]
        release = (f"{separator}{self.version}" if self.version else "") + (f"@{self.digest}" if self.digest else "")
        return f"{self.name}{release or ' (version unknown)'}"


class _Saved(BaseModel, extra="forbid", defer_build=True):
    """A saved surface, without the key that marks its format."""

    protocol: Literal["mcp", "a2a"]
    source: SurfaceSource | None = None
    transport: Transport | None = None
    revisions: tuple[str, ...] = ()
    gaps: tuple[Gap, ...]
    deviations: tuple[Deviation, ...]
    document: dict[str, Any]


def dump_surface(surface: Surface, source: SurfaceSource | None = None) -> bytes:
    saved = {
        _FORMAT_KEY: _FORMAT,
        **({"source": source.model_dump(exclude_none=True)} if source else {}),
        "protocol": surface.protocol,
        "transport": surface.transport,
        "revisions": surface.revisions,
        "gaps": [asdict(gap) for gap in surface.gaps],
        "deviations": [asdict(deviation) for deviation in surface.deviations],
        "document": surface.document,
    }
    compact = json_text.compact(saved).encode() + b"\n"
    if len(compact) > _MAX_BYTES_TO_INDENT:
        return compact
    indented = json.dumps(saved, ensure_ascii=False, indent=2).encode() + b"\n"
    return indented if len(indented) <= json_text.MAX_SOURCE_BYTES else compact


def load_surface(content: bytes) -> Surface:
    """Read what `dump_surface` wrote, an MCP server's declarations, a list result, an array of tools or a card."""
    return load_saved(content)[0]


def load_saved(content: bytes) -> tuple[Surface, SurfaceSource | None]:
    """Read a surface, and where it was taken from if the file says so."""
    parsed = _parse(content)
    if isinstance(parsed.value, dict) and _FORMAT_KEY in parsed.value:
        saved = _read_dump(parsed.value)
        return _load_dump(saved, parsed.repairs), saved.source
    return _load_foreign(parsed), None


def _load_foreign(parsed: json_text.Parsed) -> Surface:
    value = _unwrapped(parsed.value)
    has_lists = any(part in value for part in MCP_LISTS)
    # Either kind may have the other's keys as extensions. Only a card has a name of its own.
    if is_agent_card(value) and "serverInfo" not in value and ("name" in value or not has_lists):
        return card_surface(value, parsed.repairs)
    if is_scan_report(value) and "serverInfo" not in value:
        raise TransportError(
            "InvalidSurface",
            "The file is not a surface: it is a scan's --json report, which has ratings but not what the server "
            "declared. Scan the server with --save-surface FILE, and give that file.",
        )
    if is_mcp_declaration(value):
        return _load_declarations(value, parsed.repairs)
    raise _invalid("it has no tools, prompts, resources or skills as MCP or A2A write them")


def is_scan_report(value: Any) -> bool:
    """What `scan --json` prints, which users mistake for a surface or a signed verdict."""
    return isinstance(value, dict) and value.keys() >= _REPORT_KEYS


def _parse(content: bytes) -> json_text.Parsed:
    if not content.strip():
        raise _invalid("it is empty")
    try:
        return json_text.parse(content)
    except UnicodeDecodeError:
        raise _invalid("it is not text in UTF-8, UTF-16 or UTF-32") from None
    except ValueError as error:
        raise _invalid(f"it is not JSON ({error})") from None


def _unwrapped(value: Any) -> dict[str, Any]:
    """The declarations as one object, taken out of a JSON-RPC reply or put around an array of tools."""
    if isinstance(value, dict) and json_text.duplicate_name("result", 1) in value:
        raise _invalid("it is a reply with two results")
    if isinstance(value, dict) and "result" in value and value.keys().isdisjoint((*MCP_LISTS, "serverInfo", "skills")):
        value = value["result"]
    if is_tool_array(value):
        return {"tools": value}
    if not isinstance(value, dict):
        raise _invalid("its JSON is not an object, nor an array of tools")
    return value


def _load_declarations(value: dict[str, Any], repairs: tuple[Deviation, ...]) -> Surface:
    for part in MCP_LISTS:
        if not isinstance(value.get(part), list | None):
            raise _invalid(f"'{part}' is not a list")
    gaps = []
    if value.get("nextCursor") is not None:
        cause = "The file holds one page of a longer list: it has a nextCursor."
        gaps = [Gap(part, cause) for part in MCP_LISTS if part in value]
    opening = {
        key: item
        for key, item in value.items()
        if key not in ("source", "nextCursor") and key.partition(" (duplicate ")[0] not in MCP_LISTS
    }
    return mcp_surface(opening, {part: entries_of(value, part) for part in MCP_LISTS}, gaps, repairs)


def _read_dump(fields: dict[str, Any]) -> _Saved:
    if fields.pop(_FORMAT_KEY) != _FORMAT:
        raise _invalid("it was saved in a format that this version of tollscan does not know")
    try:
        return _Saved.model_validate(fields)
    except ValidationError as error:
        raise _invalid(f"'{error.errors()[0]['loc'][0]}' is missing, malformed or unknown") from None


def _load_dump(saved: _Saved, repairs: tuple[Deviation, ...]) -> Surface:
    deviations = tuple(dict.fromkeys(saved.deviations + repairs))
    if saved.protocol == "a2a":
        card = card_surface(saved.document, deviations)
        return replace(card, gaps=tuple(dict.fromkeys(saved.gaps + card.gaps)), transport=saved.transport)
    for part in MCP_LISTS:
        if not isinstance(saved.document.get(part), list):
            raise _invalid(f"'{part}' is not a list")
    document = dict.fromkeys(OPENING_KEYS) | saved.document
    return within_limits(Surface("mcp", document, saved.gaps, deviations, saved.transport, saved.revisions))


def _invalid(cause: str) -> TransportError:
    return TransportError(
        "InvalidSurface",
        f"The file is not a surface: {cause}. Give a surface saved by tollscan, a tools/list result or an agent card.",
    )
