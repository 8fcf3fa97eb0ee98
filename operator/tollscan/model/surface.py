"""What a server declares, as raw JSON."""

from dataclasses import dataclass, field
from typing import Any, Literal

MAX_TOOLS = 5_000
MAX_SURFACE_BYTES = 16 * 1024 * 1024
MAX_DEPTH = 64
# Bytes alone do not bound memory: 16 MiB of `[],` would take 400 MiB once parsed. Keys count as values.
# Real surfaces have one for every 15 bytes, so they reach the byte limit first.
MAX_VALUES = 1_200_000
MAX_PAGES = 10_000

LIST_METHODS = {
    "tools": "tools/list",
    "prompts": "prompts/list",
    "resources": "resources/list",
    "resourceTemplates": "resources/templates/list",
}
MCP_LISTS = tuple(LIST_METHODS)

Transport = Literal["stdio", "http", "sse", "a2a"]


@dataclass(frozen=True)
class Gap:
    """A part of the surface that exists but was not seen whole. A surface with a gap is never PASS."""

    part: str
    cause: str


@dataclass(frozen=True)
class Deviation:
    """A protocol fault that hid nothing. It describes the conversation, so it enters no digest."""

    code: str
    detail: str


@dataclass(frozen=True)
class Surface:
    """`document` is within the limits above and is I-JSON, but any value in it may have any type.

    For MCP it has `protocolVersion`, `serverInfo`, `capabilities`, `instructions` (None if absent), any other
    key of the opening reply, and the four `MCP_LISTS`, each always a list. For A2A it is the agent card.
    """

    protocol: Literal["mcp", "a2a"]
    document: dict[str, Any]
    gaps: tuple[Gap, ...] = ()
    deviations: tuple[Deviation, ...] = ()
    # How the surface was reached, if known. It is no part of what the server declares, so equality ignores it.
    transport: Transport | None = field(default=None, compare=False)
    # The MCP revisions in which the lists were taken, at most one for each protocol era. Empty if unknown.
    revisions: tuple[str, ...] = field(default=(), compare=False)
    # If `document` joins two protocol eras, each one's own document, which is what a client of that era is shown.
    eras: tuple[dict[str, Any], ...] = field(default=(), compare=False, repr=False)

    @property
    def tools(self) -> list[Any]:
        """The entries that are rated: an MCP server's tools or an agent's skills."""
        entries = self.document.get("tools" if self.protocol == "mcp" else "skills")
        return entries if isinstance(entries, list) else []
