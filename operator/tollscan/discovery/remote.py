"""Scan a server at a URL, finding out which transport it speaks."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing
from functools import partial
from typing import Literal

from tollscan.discovery.agent_card import NOT_THERE, fetch_card
from tollscan.discovery.conversation import Conversation
from tollscan.discovery.deadline import Deadline
from tollscan.model.surface import Surface
from tollscan.transport.errors import OtherProtocolError, TransportError, WebPageError
from tollscan.transport.http import open_http, open_sse
from tollscan.transport.oauth import Tokens
from tollscan.transport.origin import Origin

UrlTransport = Literal["http", "sse", "a2a"]

# How long to let a scan finish once its server has exited: the last request, server/discover, kills some old ones.
AFTER_EXIT_SECONDS = 1.0

# The host answered, but not as this transport would; another may still work.
_WORTH_ANOTHER_TRANSPORT = (*NOT_THERE, "HandshakeRefused", "NotA2a")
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
    tokens: Tokens | None = None,
) -> Surface:
    """List a URL, over any transport if none is given. `wait_for_listener` retries while the server is starting.

    The surface can quote `tokens`, so add their secrets to what is redacted once this has ended.
    """
    deadline = Deadline(timeout)
    async with aclosing(Origin(url, headers, ca_pem, deadline.pause, tokens)) as origin:
        while True:
            try:
                return await _discover(origin, transport, deadline)
            except TransportError as error:
                if not wait_for_listener or error.reason != "ConnectionRefused":
                    raise
                if deadline.remaining < 5 * _LISTENER_POLL_SECONDS:
                    message = f"Nothing was listening after {timeout:g} s. {error.message}"
                    raise TransportError(error.reason, message) from None
            await asyncio.sleep(_LISTENER_POLL_SECONDS)


async def _discover(origin: Origin, transport: UrlTransport | None, deadline: Deadline) -> Surface:
    failures: list[TransportError] = []
    for candidate in [transport] if transport else _candidates(origin):
        only_misses = all(failure.reason == "NotMcp" for failure in failures)
        conversation = Conversation(partial(open_sse if candidate == "sse" else open_http, origin), candidate, deadline)
        try:
            if candidate != "a2a":
                return await conversation.run(None if only_misses else _SECOND_OPINION_SECONDS)
            no_mcp = all(failure.reason == "NotMcp" or isinstance(failure, OtherProtocolError) for failure in failures)
            any_on_host = transport == "a2a" or (origin.url.path == "/" and no_mcp)
            return await fetch_card(origin, deadline, any_on_host=any_on_host)
        except TransportError as error:
            if error.reason == "SurfaceTooLarge" or conversation.reader.has_read_result:
                raise
            if only_misses and error.reason not in _WORTH_ANOTHER_TRANSPORT:
                raise
            failures.append(error)
    # A well-known path that is locked or broken says nothing about the URL that was given.
    telling = [failure for failure in failures[:2] if failure.reason not in ("NotMcp", "NotA2a")]
    raise (telling or [failure for failure in failures if isinstance(failure, WebPageError)] or failures)[0]


def _candidates(origin: Origin) -> list[UrlTransport]:
    return ["a2a", "http", "sse"] if origin.url.path.endswith(".json") else ["http", "sse", "a2a"]
