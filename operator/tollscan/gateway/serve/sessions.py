"""The sessions of the HTTP endpoint. Clients seldom end theirs, so their number is capped and idle ones expire."""

import asyncio
import secrets
import time
from collections import Counter
from dataclasses import dataclass, field

from aiohttp import web

from tollscan.gateway import metrics
from tollscan.gateway.core import Gateway
from tollscan.gateway.serve.streams import SessionStreams
from tollscan.gateway.session import Session
from tollscan.gateway.tasks import Tasks


@dataclass(frozen=True)
class SessionLimits:
    most: int = 64
    idle_seconds: float = 1800


@dataclass(eq=False)
class HttpSession:
    id: str
    session: Session
    streams: SessionStreams
    revision: object = None
    """As the server chose it."""
    last_used: float = field(default_factory=time.monotonic)

    @property
    def is_idle(self) -> bool:
        return not self.session.is_busy and self.streams.listener is None


class Sessions:
    def __init__(self, gateway: Gateway, limits: SessionLimits) -> None:
        self._gateway = gateway
        self._limits = limits
        self._open: dict[str, HttpSession] = {}
        self._closing = Tasks()

    def find(self, session_id: str, caller: str) -> HttpSession:
        found = self._open.get(session_id)
        if found and found.session.is_lost:
            self.end(found)
        if found is None or found.session.caller != caller or found.session.is_lost:
            raise web.HTTPNotFound(text="The gateway does not know this session. Initialize a new one.")
        found.last_used = time.monotonic()
        return found

    def stateless(self, caller: str) -> HttpSession:
        """All of one caller's stateless requests share a connection, so that its tasks and rounds stay its own."""
        # No header can hold a line break, so no client can name this session.
        session_id = f"\n{caller}"
        if session_id not in self._open:
            self._make_room()
            self._add(HttpSession(session_id, Session(self._gateway, caller, None), SessionStreams()))
        return self.find(session_id, caller)

    def create(self, caller: str) -> HttpSession:
        self._make_room()
        streams = SessionStreams()
        return self._add(HttpSession(secrets.token_hex(16), Session(self._gateway, caller, streams), streams))

    def _add(self, added: HttpSession) -> HttpSession:
        self._open[added.id] = added
        metrics.SESSIONS.inc()
        return added

    def _make_room(self) -> None:
        """At the cap, end the stalest idle session of the caller who has most."""
        if len(self._open) < self._limits.most:
            return
        counts = Counter(each.session.caller for each in self._open.values())
        idle = [each for each in self._open.values() if each.is_idle]
        if not idle or len(self._closing) >= self._limits.most:
            text = f"The gateway has {self._limits.most} sessions in use, which is its --max-sessions."
            raise web.HTTPServiceUnavailable(text=text, headers={"Retry-After": "1"})
        self.end(min(idle, key=lambda each: (-counts[each.session.caller], each.last_used)))

    def end(self, ended: HttpSession) -> None:
        if self._open.pop(ended.id, None):
            metrics.SESSIONS.dec()
            if ended.streams.listener:
                ended.streams.listener.finish(None)
            self._closing.start(ended.session.close())

    async def expire_forever(self) -> None:
        while True:
            await asyncio.sleep(min(self._limits.idle_seconds / 4, 10))
            now = time.monotonic()
            for each in list(self._open.values()):
                if not each.is_idle:
                    each.last_used = now
                elif now - each.last_used > self._limits.idle_seconds:
                    self.end(each)

    async def close(self) -> None:
        for each in list(self._open.values()):
            self.end(each)
        await self._closing.wait()
