"""Find an A2A agent's card."""

from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import httpx2

from tollscan.discovery.deadline import Deadline
from tollscan.discovery.document import card_surface
from tollscan.discovery.shapes import is_agent_card
from tollscan.model.surface import Surface
from tollscan.transport import json_text
from tollscan.transport.errors import TransportError
from tollscan.transport.http_errors import media_type, refusal, shown
from tollscan.transport.messages import MessageReader
from tollscan.transport.origin import Origin

# The host answered, but this URL gave nothing. Another still may.
NOT_THERE = ("NotMcp", "Unauthorized", "Forbidden", "HttpError", "Redirected")

_WELL_KNOWN = ("/.well-known/agent-card.json", "/.well-known/agent.json")
_HEADERS = {"Accept": "application/json", "A2A-Version": "1.0"}


async def fetch_card(origin: Origin, deadline: Deadline, *, any_on_host: bool) -> Surface:
    """Fetch the card. Without `any_on_host`, the host's own counts only if it names the URL's path as an endpoint.

    Otherwise a mistyped or locked MCP endpoint would be given the verdict of an agent that shares its host.
    """
    path = origin.url.raw_path.partition(b"?")[0].decode().rstrip("/")
    own = [origin.url] if path.endswith(".json") else [*(_at(origin, path + name) for name in _WELL_KNOWN if path)]
    of_host = [] if path.endswith(".json") else [_at(origin, name) for name in _WELL_KNOWN]
    failures = []
    for url in dict.fromkeys([*own, *of_host, origin.url]):
        try:
            async with deadline.limit():
                surface = await _fetch(origin, url)
        except TimeoutError:
            advice = "Check the URL, or raise the timeout."
            raise deadline.error(f"{shown(origin.url)} sent no agent card. {advice}") from None
        except TransportError as error:
            if error.reason not in NOT_THERE:
                raise
            failures.append(error)
            continue
        if any_on_host or url not in of_host or path in _endpoint_paths(surface.document):
            return replace(surface, transport="a2a")
    missing = TransportError(
        "NotA2a", f"No agent card was found at {shown(origin.url)} or at {_WELL_KNOWN[0]}. Give the card's own URL."
    )
    raise next((error for error in failures if error.reason != "NotMcp"), missing)


def _at(origin: Origin, path: str) -> httpx2.URL:
    return origin.url.copy_with(path=path)


async def _fetch(origin: Origin, url: httpx2.URL) -> Surface:
    async with aclosing(await origin.send("GET", url, _HEADERS)) as response:
        if response.is_success and media_type(response) != "text/event-stream":
            with suppress(ValueError):
                parsed = json_text.parse_utf8(await origin.read(response, MessageReader()))
                if is_agent_card(parsed.value):
                    return card_surface(parsed.value, parsed.repairs)
    raise refusal(origin.url, response)


def _endpoint_paths(card: dict[str, Any]) -> set[str]:
    """Return the paths of a card's endpoints. Not their hosts: behind an ingress, a card often names another."""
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
