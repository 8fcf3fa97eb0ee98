"""Keep from one client whatever is denied, changed or new: in lists, in the opening reply, and when it is asked for."""

import logging
import re
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mcp_types import SERVER_INFO_META_KEY

from tollscan.gateway.audit import Attempt
from tollscan.gateway.catalog import MAX_ENTRIES
from tollscan.gateway.client import Request
from tollscan.gateway.core import Gateway
from tollscan.gateway.enforce import Decision, LiveDeclaration, Outcome, denial, hold
from tollscan.gateway.link import Link, Upstream
from tollscan.gateway.messages import Message, is_stateless, object_at, result_for
from tollscan.gateway.subscriptions import CHANGING_LISTS
from tollscan.gateway.upstream.interface import ServerError
from tollscan.model.pins import INSTRUCTIONS, PINNED_LISTS, SERVER_INFO, Declaration, Kind, listed, server_text
from tollscan.model.printable import printable
from tollscan.model.surface import LIST_METHODS

log = logging.getLogger(__name__)

_CACHE_MILLISECONDS = 1000
_VERSION = re.compile(r"[\w.+-]{1,40}", re.ASCII)


class Listings:
    def __init__(self, gateway: Gateway, link: Link, caller: str) -> None:
        self._gateway = gateway
        self._link = link
        self._caller = caller
        self._held: dict[tuple[Kind, frozenset[str]], LiveDeclaration] = {}
        self._advice: str | None = None
        self._last_request: Message = {}
        """Its `_meta` is what a stateless server needs in a listing of the gateway's own."""

    def forget_policy(self) -> Coroutine[Any, Any, None] | None:
        """New pins may be of a newer surface than the last listing. Returns the work of finding what is still held."""
        kinds = {kind for kind, _ in self._held} & {*PINNED_LISTS}
        self._held.clear()
        self._advice = None
        for catalog in self._link.current.catalogs.values() if self._link.current else ():
            catalog.note_change()
        return self._look_again(kinds) if kinds and self._gateway.policy.refusal is None else None

    async def _look_again(self, kinds: set[Kind]) -> None:
        with suppress(ServerError):
            upstream = await self._link.upstream()
            for kind in kinds:
                entries = await upstream.catalogs[kind].current("", self._last_request)
                self._shown([each for namesakes in entries.values() for each in namesakes], LIST_METHODS[kind])

    async def resources(self, request: Request) -> Message:
        """Forward `resources/list`. Resources are data and have no pins, but a signed policy can hold them."""
        reply = await (await self._link.upstream()).connection.request(request.message, request.channel)
        held, result = self._gateway.policy.held_resources, object_at(reply, "result")
        if held and result and not self._gateway.settings.observe:
            _drop_lookalikes(result, "resources")
            entries = result["resources"] if isinstance(result.get("resources"), list) else []
            result["resources"] = [each for each in entries if object_at(each).get("uri") not in held]
        _limit_caching(request.message, result)
        return reply

    async def opening(self, request: Request) -> Message:
        """Forward `initialize` or `server/discover`, and take out the text that is not as it was scanned."""
        upstream = await self._link.upstream()
        reply = await upstream.connection.request(request.message, request.channel)
        if not (result := object_at(reply, "result")):
            return reply
        self._link.remember(request.message)
        _drop_lookalikes(result, INSTRUCTIONS, SERVER_INFO)
        method = request.message["method"]
        if self._is_withheld(server_text(result.get(INSTRUCTIONS), None), method):
            del result[INSTRUCTIONS]
        self._check_server_info(result, SERVER_INFO, method)
        # A change of policy changes the lists, even if the server's own never do.
        for part, capability in object_at(result, "capabilities").items():
            if part in CHANGING_LISTS and isinstance(capability, dict):
                capability["listChanged"] = True
        _limit_caching(request.message, result)
        return reply

    def check_meta(self, reply: Message, method: str) -> None:
        """Take out a changed title or description of the server, which revision 2026-07-28 puts on every result."""
        if SERVER_INFO_META_KEY in (meta := object_at(reply, "result", "_meta")):
            self._check_server_info(meta, SERVER_INFO_META_KEY, method)

    def _check_server_info(self, holder: dict[str, Any], key: str, method: str) -> None:
        if self._is_withheld(server_text(None, holder.get(key)), method):
            version = _VERSION.fullmatch(str(object_at(holder, key).get("version")))
            holder[key] = {"name": self._gateway.policy.server, "version": version[0] if version else "unknown"}

    def _is_withheld(self, texts: list[Declaration], method: str) -> bool:
        return bool(texts) and not self._shown(list(map(self._gateway.server.pinned, texts)), method)

    async def page(self, kind: Kind, request: Request) -> Message:
        """Forward a list request. The cursor passes both ways, also when nothing is left of the page."""
        upstream = await self._link.upstream()
        catalog, self._last_request = upstream.catalogs[kind], _envelope_of(request)
        changes_before = catalog.changes
        reply = await upstream.connection.request(request.message, request.channel)
        if "error" in reply:
            return reply
        reply["result"] = result = object_at(reply, "result")
        _drop_lookalikes(result, kind)
        entries = list(map(upstream.server.pinned, listed(kind, result.get(kind))))
        if request.params.get("cursor") is None and result.get("nextCursor") is None:
            catalog.replace(entries, changes_before)
        else:
            catalog.note_change()
        result[kind] = [each.declaration.value for each in self._shown(entries, request.message["method"])]
        _limit_caching(request.message, result)
        return reply

    async def look_up(self, kind: Kind, name: str, request: Request, upstream: Upstream) -> LiveDeclaration | Decision:
        """The tool or prompt that a request names, as the server declares it now, or why it is held."""
        entries = await upstream.catalogs[kind].current(name, request.message)
        if name not in entries:
            return Decision(Outcome.HOLD, "pins", reason="The server lists nothing by that name")
        if held := hold(self._gateway.policy, entries[name]):
            self._last_request = _envelope_of(request)
            self._note_held(each for namesakes in entries.values() for each in namesakes)
            return self._with_advice(held)
        return entries[name][0]

    def _shown(self, entries: list[LiveDeclaration], method: str) -> list[LiveDeclaration]:
        policy = self._gateway.policy
        for entry, held in self._note_held(entries):
            name, held = entry.declaration.name, self._with_advice(held)
            self._gateway.record(Attempt(self._caller, method, name), held)
            log.warning("%s in %s is held. %s", printable(name, 80), method, held.reason)
        if self._gateway.settings.observe:
            return entries
        held_names = {each.declaration.name for each in entries if hold(policy, [each])}
        return [
            each
            for each in entries
            if each.declaration.name not in held_names and not denial(policy, *each.declaration[:2])
        ]

    def _note_held(self, entries: Iterable[LiveDeclaration]) -> list[tuple[LiveDeclaration, Decision]]:
        """Remember the entries that are held, and return those that this session has not seen before."""
        policy, new = self._gateway.policy, []
        for entry in entries if policy.refusal is None else ():
            key = (entry.declaration.kind, entry.pins)
            if key not in self._held and (held := hold(policy, [entry])):
                if len(self._held) >= MAX_ENTRIES:
                    self._held.clear()
                self._held[key], self._advice = entry, None
                new.append((entry, held))
        return new

    def _with_advice(self, held: Decision) -> Decision:
        if self._advice is None:
            self._advice = self._gateway.report_held(list(self._held.values()))
        return replace(held, reason=f"{held.reason}. {self._advice}")


def empty_page(key: str, request: Request) -> Message:
    result: dict[str, Any] = {key: []}
    _limit_caching(request.message, result)
    return result_for(request.message, result)


def _envelope_of(request: Request) -> Message:
    return {"params": {"_meta": object_at(request.params, "_meta")}}


def _drop_lookalikes(result: dict[str, Any], *keys: str) -> None:
    """A client written in Go would read `Tools` as `tools`."""
    folded = {key.casefold() for key in keys}
    for key in [key for key in result if key not in keys and key.casefold() in folded]:
        del result[key]


def _limit_caching(request: Message, result: dict[str, Any]) -> None:
    """What a caller may see is its own, and can change at any moment."""
    if is_stateless(request):
        allowed = result.get("ttlMs")
        result["ttlMs"] = min(allowed, _CACHE_MILLISECONDS) if isinstance(allowed, int) else 0
        result["cacheScope"] = "private"
