"""Scans a server at a URL, finding out which transport it speaks."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import replace
from typing import Literal

from tollscan.discovery.agent_card import fetch_card
from tollscan.discovery.conversation import converse
from tollscan.discovery.errors import DiscoveryError, OtherProtocolError, WebPageError, timed_out
from tollscan.discovery.http_transports import LegacySse, StreamableHttp
from tollscan.discovery.web import Origin
from tollscan.model.surface import Surface

UrlTransport = Literal["http", "sse", "a2a"]

# The host answered, but not as this transport would; another may still work.
_WORTH_ANOTHER_TRANSPORT = ("NotMcp", "HandshakeRefused", "Unauthorized", "Forbidden", "HttpError", "Redirected")
_LISTENER_POLL_SECONDS = 0.1
# A GET to an endpoint that has just refused us can open a stream that stays silent. The refusal is the better answer.
_SECOND_OPINION_SECONDS = 5.0


async def discover_url(
    url: str,
    *,
    transport: UrlTransport | None,
    headers: Mapping[str, str],
    ca_pem: str | None,
    timeout: float,
    wait_for_listener: bool = False,
) -> Surface:
    """`transport=None` detects it. `wait_for_listener` retries refused connections, for a server that is starting."""
    loop = asyncio.get_running_loop()
    deadline = loop.time() + timeout
    async with aclosing(Origin(url, headers, ca_pem)) as origin:
        while True:
            try:
                return await _discover(origin, transport, timeout, deadline)
            except DiscoveryError as error:
                if not wait_for_listener or error.reason != "ConnectionRefused":
                    raise
                if deadline - loop.time() < 5 * _LISTENER_POLL_SECONDS:
                    message = f"Nothing was listening after {timeout:g} s. {error.message}"
                    raise DiscoveryError(error.reason, message) from None
            await asyncio.sleep(_LISTENER_POLL_SECONDS)


async def _discover(origin: Origin, transport: UrlTransport | None, timeout: float, deadline: float) -> Surface:
    failures: list[DiscoveryError] = []
    for candidate in [transport] if transport else _candidates(origin):
        only_misses = all(failure.reason == "NotMcp" for failure in failures)
        connection = None if candidate == "a2a" else LegacySse(origin) if candidate == "sse" else StreamableHttp(origin)
        try:
            if connection is None:
                no_mcp = all(f.reason == "NotMcp" or isinstance(f, OtherProtocolError) for f in failures)
                any_on_host = transport == "a2a" or (origin.url.path == "/" and no_mcp)
                return await _fetch_card(origin, any_on_host, timeout, deadline)
            async with aclosing(connection):
                if isinstance(connection, LegacySse):
                    await _connect(connection, not only_misses, timeout, deadline)
                return replace(await converse(connection, timeout=timeout, deadline=deadline), transport=candidate)
        except DiscoveryError as error:
            if error.reason == "SurfaceTooLarge" or (connection and connection.confirmed):
                raise
            if only_misses and error.reason not in (*_WORTH_ANOTHER_TRANSPORT, "NotA2a"):
                raise
            failures.append(error)
    # A well-known path that is locked or broken says nothing about the URL that was given.
    telling = [failure for failure in failures[:2] if failure.reason not in ("NotMcp", "NotA2a")]
    raise (telling or [failure for failure in failures if isinstance(failure, WebPageError)] or failures)[0]


def _candidates(origin: Origin) -> list[UrlTransport]:
    return ["a2a", "http", "sse"] if origin.url.path.endswith(".json") else ["http", "sse", "a2a"]


async def _connect(connection: LegacySse, second_opinion: bool, timeout: float, deadline: float) -> None:
    if second_opinion:
        deadline = min(deadline, asyncio.get_running_loop().time() + _SECOND_OPINION_SECONDS)
    try:
        async with asyncio.timeout_at(deadline):
            await connection.connect()
    except TimeoutError:
        raise timed_out(timeout, "the event stream named no endpoint. Check that the URL is an MCP server's.") from None


async def _fetch_card(origin: Origin, any_on_host: bool, timeout: float, deadline: float) -> Surface:
    try:
        async with asyncio.timeout_at(deadline):
            return replace(await fetch_card(origin, any_on_host=any_on_host), transport="a2a")
    except TimeoutError:
        raise timed_out(timeout, f"{origin.show()} sent no agent card. Check the URL, or raise the timeout.") from None
