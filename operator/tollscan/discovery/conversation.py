"""The MCP conversation: open it in whichever revision the server speaks, then take every page of every list."""

import asyncio
from collections.abc import Sequence
from typing import Any

from tollscan import __version__
from tollscan.discovery import ijson
from tollscan.discovery.document import check_tool_count, entries_of, is_advertised, mcp_surface
from tollscan.discovery.errors import DiscoveryError, OtherProtocolError, timed_out
from tollscan.discovery.inbox import STRAY_OUTPUT, Message
from tollscan.discovery.rpc import METHOD_NOT_FOUND, Client, Connection, answers, describe_failure, error_of, result_of
from tollscan.model.surface import MAX_PAGES, Deviation, Gap, Surface

# Newest first. Importing these from mcp_types would load all its models; a test keeps the two in step.
HANDSHAKE_REVISIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
STATELESS_REVISION = "2026-07-28"
VERSION_META_KEY = "io.modelcontextprotocol/protocolVersion"

LIST_METHODS = {
    "tools": "tools/list",
    "prompts": "prompts/list",
    "resources": "resources/list",
    "resourceTemplates": "resources/templates/list",
}

_CLIENT_INFO = {"name": "tollscan", "version": __version__}
_STATELESS_PARAMS = {
    "_meta": {
        VERSION_META_KEY: STATELESS_REVISION,
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": _CLIENT_INFO,
    }
}
# server/discover kills some old servers, and silence usually means a slow start, so it is the last resort.
_SHARE_OF_TIME_FOR_INITIALIZE = 0.8
_UNADVERTISED_WAIT_SECONDS = 3.0
_UNSUPPORTED_VERSION = -32022
_REFUSALS_OF_A_NEW_SERVER = (METHOD_NOT_FOUND, _UNSUPPORTED_VERSION)


async def converse(connection: Connection, *, timeout: float, deadline: float | None = None) -> Surface:
    """`deadline` is on the loop's clock, for a caller that has already spent part of the timeout."""
    if deadline is None:
        deadline = asyncio.get_running_loop().time() + timeout
    return await _Conversation(connection, timeout, deadline).run()


class _Conversation:
    def __init__(self, connection: Connection, timeout: float, deadline: float) -> None:
        self._client = Client(connection)
        self._deviations = connection.inbox.deviations
        self._timeout = timeout
        self._deadline = deadline
        self._params: dict[str, Any] = {}
        self._lists: dict[str, list[Any]] = {}
        self._gaps: list[Gap] = []
        self._awaited = "initialize"
        self._refusal: Message | None = None

    async def run(self) -> Surface:
        try:
            async with asyncio.timeout_at(self._deadline):
                opening = await self._open()
        except TimeoutError:
            raise self._with_refusal(self._timed_out(self._awaited)) from None
        except DiscoveryError as error:
            raise self._with_refusal(error) from None
        await self._take_lists(opening)
        return mcp_surface(opening, self._lists, self._gaps, self._deviations)

    async def _open(self) -> dict[str, Any]:
        reply, stateless = await self._first_reply()
        refusals = []
        for revision in self._revisions_after(reply, stateless):
            if result_of(reply) is not None:
                break
            refusals.append(reply)
            self._refusal = refusals[0]
            stateless = revision == STATELESS_REVISION
            self._awaited = "server/discover" if stateless else "initialize"
            params = _STATELESS_PARAMS if stateless else _initialize_params(revision)
            reply = await self._client.ask(self._awaited, params)
        opening = result_of(reply)
        if opening is None:
            raise _refused([*refusals, reply])
        self._refusal = None
        self._check_single_result(reply, "serverInfo")
        if stateless:
            self._params = _STATELESS_PARAMS
            return {"protocolVersion": STATELESS_REVISION} | opening
        self._awaited = "notifications/initialized"
        await self._client.notify(self._awaited)
        return opening

    def _revisions_after(self, refusal: Message, stateless: bool) -> Sequence[str]:
        older = HANDSHAKE_REVISIONS[1:]
        named = _named_revisions(refusal)
        if named or stateless:
            return named or older
        # An old server may exit on server/discover or ignore it, and only over HTTP is there a conversation after that.
        if self._client.connection.is_duplex and error_of(refusal).get("code") not in _REFUSALS_OF_A_NEW_SERVER:
            return (*older, STATELESS_REVISION)
        return (STATELESS_REVISION, *older)

    def _with_refusal(self, error: DiscoveryError) -> DiscoveryError:
        """A server that refuses to open, and then exits or falls silent, has already said why."""
        if self._refusal is None or error.reason not in ("ServerExited", "ConnectionLost", "Timeout"):
            return error
        return DiscoveryError(
            error.reason, f"The server refused to open with {describe_failure(self._refusal)}. {error.message}"
        )

    async def _first_reply(self) -> tuple[Message, bool]:
        """The reply, and whether it answers server/discover."""
        patience = (self._deadline - asyncio.get_running_loop().time()) * _SHARE_OF_TIME_FOR_INITIALIZE
        initialize = await self._client.request("initialize", _initialize_params(HANDSHAKE_REVISIONS[0]))
        try:
            async with asyncio.timeout(patience if self._client.connection.is_duplex else None):
                return await self._client.reply_to(initialize), False
        except TimeoutError:
            discover = await self._client.request("server/discover", _STATELESS_PARAMS)
        reply = await self._client.reply_to(initialize, discover)
        return reply, answers(reply, discover)

    async def _take_lists(self, opening: dict[str, Any]) -> None:
        advertised = [part for part in LIST_METHODS if is_advertised(opening, part)]
        # An old server may exit on a method that it does not know, so the likeliest to be unknown go last.
        order = list(dict.fromkeys([*(p for p in advertised if p != "resourceTemplates"), "tools", *advertised]))
        order += [part for part in LIST_METHODS if part not in order]
        for index, part in enumerate(order):
            try:
                async with asyncio.timeout_at(self._deadline):
                    await self._take_list(part, advertised=part in advertised)
            except (DiscoveryError, TimeoutError) as error:
                failure = error if isinstance(error, DiscoveryError) else self._timed_out(LIST_METHODS[part])
                unseen = [rest for rest in order[index:] if rest in advertised or rest in self._lists]
                if failure.reason == "SurfaceTooLarge" or (unseen and not self._lists):
                    raise failure from None
                self._gaps += [Gap(rest, f"The list was cut off. {failure.message}") for rest in unseen]
                if part not in unseen:
                    self._note_unanswered(part, exited=failure.reason == "ServerExited")
                return

    async def _take_list(self, part: str, *, advertised: bool) -> None:
        method = LIST_METHODS[part]
        try:
            async with asyncio.timeout(None if advertised else _UNADVERTISED_WAIT_SECONDS):
                reply = await self._client.ask(method, self._params)
        except TimeoutError:
            self._note_unanswered(part, exited=False)
            return
        is_unknown = result_of(reply) is None and error_of(reply).get("code") == METHOD_NOT_FOUND
        if not advertised and (is_unknown or (result_of(reply) is None and part != "tools")):
            return
        if is_unknown and part != "tools":
            detail = f"The server's capabilities include {method}, but it does not know that method."
            self._deviations[Deviation("advertised-list-missing", detail)] = None
            return
        cause = await self._follow_pages(part, reply, advertised=advertised)
        if cause:
            self._gaps.append(Gap(part, cause))

    async def _follow_pages(self, part: str, reply: Message, *, advertised: bool) -> str | None:
        """Returns why the list is incomplete, if it is."""
        method = LIST_METHODS[part]
        entries = self._lists[part] = []
        pages: list[list[Any]] = []
        cursors: set[bytes] = set()
        while (result := result_of(reply)) is not None:
            self._check_single_result(reply, part)
            page, cursor = entries_of(result, part), result.get("nextCursor")
            looped = ijson.encode(cursor) in cursors
            if not (looped and page in pages):
                entries += page
            pages.append(page)
            if part == "tools":
                check_tool_count(len(entries))
            if looped:
                return f"{method} repeated a cursor on page {len(pages)}, so the list has no end."
            if cursor is None:
                return _fault_of_last_page(result, part) if advertised or entries else None
            if len(pages) == MAX_PAGES:
                return f"{method} had not ended after {MAX_PAGES:,} pages."
            cursors.add(ijson.encode(cursor))
            reply = await self._client.ask(method, self._params | {"cursor": cursor})
        return f"{method} answered page {len(pages) + 1} with {describe_failure(reply)}."

    def _check_single_result(self, reply: Message, part: str) -> None:
        if ijson.duplicate_name("result", 1) in reply or ijson.duplicate_name("nextCursor", 1) in reply["result"]:
            gap = Gap(part, "A reply had two results or two cursors, and only the last was followed.")
            if gap not in self._gaps:
                self._gaps.append(gap)

    def _note_unanswered(self, part: str, *, exited: bool) -> None:
        detail = f"The server gave no JSON-RPC answer to {LIST_METHODS[part]}, which it does not advertise."
        # Many clients list tools whatever is advertised, and a more patient one might be given some.
        if part == "tools" and not exited:
            self._gaps.append(Gap(part, detail))
        else:
            self._deviations[Deviation("unanswered-request", detail)] = None

    def _timed_out(self, method: str) -> DiscoveryError:
        advice = "Raise the timeout if it is slow, and check that it speaks MCP over this transport."
        if self._client.unaddressed_error:
            advice = f"It did send {describe_failure(self._client.unaddressed_error)} with a null id. {advice}"
        elif STRAY_OUTPUT in self._deviations:
            advice = f"It did send text that is not JSON-RPC. {advice}"
        return timed_out(self._timeout, f"the server did not answer {method}. {advice}")


def _initialize_params(revision: str) -> dict[str, Any]:
    return {"protocolVersion": revision, "capabilities": {}, "clientInfo": _CLIENT_INFO}


def _refused(refusals: list[Message]) -> DiscoveryError:
    is_other = all(error_of(refusal).get("code") == METHOD_NOT_FOUND for refusal in refusals)
    advice = "It speaks JSON-RPC, but seemingly not MCP." if is_other else "Check its settings and credentials."
    return (OtherProtocolError if is_other else DiscoveryError)(
        "HandshakeRefused",
        f"The server refused every MCP revision from {HANDSHAKE_REVISIONS[-1]} to {STATELESS_REVISION}, first "
        f"with {describe_failure(refusals[0])}. {advice}",
    )


def _named_revisions(refusal: Message) -> list[str]:
    """The older revisions that a refusal of the newest says would do."""
    data = error_of(refusal).get("data")
    supported = data.get("supported") if isinstance(data, dict) else None
    return [revision for revision in HANDSHAKE_REVISIONS[1:] if isinstance(supported, list) and revision in supported]


def _fault_of_last_page(result: dict[str, Any], part: str) -> str | None:
    # Go servers write an empty list as null.
    if part in result and isinstance(result[part], list | None):
        return None
    return f"{LIST_METHODS[part]} answered without a list of {part}."
