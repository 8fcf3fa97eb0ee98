"""Finds an A2A agent's card."""

import codecs
from contextlib import aclosing, suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2

from tollscan.discovery import ijson
from tollscan.discovery.document import card_surface, is_agent_card
from tollscan.discovery.errors import DiscoveryError, too_large
from tollscan.discovery.web import Origin, media_type
from tollscan.model.surface import Surface

_WELL_KNOWN = ("/.well-known/agent-card.json", "/.well-known/agent.json")
_HEADERS = {"Accept": "application/json", "A2A-Version": "1.0"}


async def fetch_card(origin: Origin, *, any_on_host: bool) -> Surface:
    """Without `any_on_host`, the host's own card counts only if it names the URL's path as an endpoint.

    Otherwise a mistyped or locked MCP endpoint would be given the verdict of an agent that shares its host.
    """
    path = origin.url.raw_path.partition(b"?")[0].decode().rstrip("/")
    own = [origin.url] if path.endswith(".json") else [*(_at(origin, path + name) for name in _WELL_KNOWN if path)]
    of_host = [] if path.endswith(".json") else [_at(origin, name) for name in _WELL_KNOWN]
    failures = []
    for url in dict.fromkeys([*own, *of_host, origin.url]):
        try:
            surface = await _fetch(origin, url)
        except DiscoveryError as error:
            if error.reason not in ("NotMcp", "Unauthorized", "Forbidden", "HttpError", "Redirected"):
                raise
            failures.append(error)
            continue
        if any_on_host or url not in of_host or path in _endpoint_paths(surface.document):
            return surface
    missing = DiscoveryError(
        "NotA2a", f"No agent card was found at {origin.show()} or at {_WELL_KNOWN[0]}. Give the card's own URL."
    )
    raise next((error for error in failures if error.reason != "NotMcp"), missing)


def _at(origin: Origin, path: str) -> httpx2.URL:
    return origin.url.copy_with(path=path)


async def _fetch(origin: Origin, url: httpx2.URL) -> Surface:
    async with aclosing(await origin.open("GET", url, _HEADERS)) as response:
        if not response.is_success or media_type(response) == "text/event-stream":
            raise origin.refusal(response)
        content = bytearray()
        async with aclosing(origin.chunks(response)) as chunks:
            async for chunk in chunks:
                content += chunk
                if len(content) > ijson.MAX_SOURCE_BYTES:
                    raise too_large(ijson.TOO_MANY_BYTES)
    source = bytes(content).removeprefix(codecs.BOM_UTF8).lstrip()
    if source.startswith(b"{"):
        with suppress(ValueError):
            parsed = ijson.parse(source)
            if is_agent_card(parsed.value):
                return card_surface(parsed.value, parsed.repairs)
    raise origin.refusal(response)


def _endpoint_paths(card: dict[str, Any]) -> set[str]:
    """Hosts are not compared: behind an ingress, a card often names another one than it is reached by."""
    interfaces = [card]
    for key in ("supportedInterfaces", "additionalInterfaces"):
        if isinstance(card.get(key), list):
            interfaces += card[key]
    paths = set()
    for interface in interfaces:
        if isinstance(interface, dict) and isinstance(interface.get("url"), str):
            with suppress(ValueError):
                paths.add(urlsplit(interface["url"]).path.rstrip("/"))
    return paths
