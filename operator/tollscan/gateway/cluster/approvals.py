"""Pending approvals, in a ConfigMap that the gateway and `tollscan approvals` share.

Whoever may update the ConfigMap may answer. Every change is conditional on its version, so one yes runs one call.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, TypeVar

from pydantic import ValidationError

from tollscan.api import names
from tollscan.gateway.approvals import ANSWER_SECONDS, MAX_PENDING, PENDING_SECONDS, Answer, NotRecordedError, Question
from tollscan.kube.client import Kube
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import CONFIG_MAPS
from tollscan.model.frozen import Frozen

MAX_CALLER_BYTES = 256 * 1024
"""A ConfigMap holds 1 MiB, which one caller must not fill."""

_ATTEMPTS = 5

_Result = TypeVar("_Result")


class _Entry(Frozen):
    state: Literal["pending", Answer]
    since: float
    question: Question

    @property
    def is_current(self) -> bool:
        # An answer's time is that of the approver's clock, which may be ahead.
        return abs(time.time() - self.since) < (PENDING_SECONDS if self.state == "pending" else ANSWER_SECONDS)


class ClusterApprovals:
    """An `Approvals`. `pending` and `answer` raise ApiError."""

    def __init__(self, kube: Kube, namespace: str, server_name: str) -> None:
        self.command_options = f" -n {namespace} --server {server_name}"
        self._kube = kube
        self._namespace = namespace
        self._name = names.approvals_name(server_name)
        self._editing = asyncio.Lock()

    async def ask(self, owner: str, call: str, question: Question) -> str:
        def add(entries: dict[str, _Entry]) -> str:
            entry = entries.setdefault(f"{owner}-{call}", _Entry(state="pending", since=time.time(), question=question))
            own = [each.model_dump_json() for key, each in entries.items() if key.startswith(owner)]
            if len(own) > MAX_PENDING or sum(map(len, own)) > MAX_CALLER_BYTES:
                raise NotRecordedError(f"a caller may have {MAX_PENDING} calls, or 256 KiB, waiting")
            return entry.question["id"]

        try:
            return await self._edit(add)
        except ApiError as error:
            raise NotRecordedError(error.message) from None

    async def take_answer(self, owner: str, call: str) -> tuple[Answer, str] | None:
        def take(entries: dict[str, _Entry]) -> tuple[Answer, str] | None:
            entry = entries.get(f"{owner}-{call}")
            if entry is None or entry.state == "pending":
                return None
            if entry.state == "allowed":
                del entries[f"{owner}-{call}"]
            return entry.state, entry.question["id"]

        with suppress(ApiError):
            return await self._edit(take)
        return None

    async def pending(self) -> list[Question]:
        entries = await self._edit(dict)
        questions = (entry.question for entry in entries.values() if entry.state == "pending")
        return sorted(questions, key=lambda question: question["time"])

    async def answer(self, question_id: str, answer: Answer) -> Question | None:
        open_states = ("pending", "allowed") if answer == "denied" else ("pending",)

        def record(entries: dict[str, _Entry]) -> Question | None:
            for key, entry in entries.items():
                if entry.state in open_states and entry.question["id"] == question_id:
                    entries[key] = _Entry(state=answer, since=time.time(), question=entry.question)
                    return entry.question
            return None

        return await self._edit(record)

    async def _edit(self, change: Callable[[dict[str, _Entry]], _Result]) -> _Result:
        """Let `change` edit the current entries, and store them if it did. Expired ones go with any write."""
        async with self._editing:
            for _ in range(_ATTEMPTS):
                config_map = await self._kube.get(CONFIG_MAPS, self._namespace, self._name)
                if config_map is None:
                    advice = "check the namespace and the name, and that the McpServer has spec.gateway"
                    raise ApiError(404, f"there is no ConfigMap {self._name} in namespace {self._namespace}; {advice}")
                before = _current_entries(config_map.get("data", {}))
                result = change(entries := dict(before))
                try:
                    if entries != before:
                        data = {key: entry.model_dump_json() for key, entry in entries.items()}
                        await self._kube.replace(CONFIG_MAPS, config_map | {"data": data})
                    return result
                except ApiError as error:
                    if error.status != 409:
                        raise
        raise ApiError(409, f"the ConfigMap {self._name} keeps changing; try again")


def _current_entries(data: dict[str, Any]) -> dict[str, _Entry]:
    entries = {}
    for key, text in data.items():
        with suppress(ValidationError):
            entries[key] = _Entry.model_validate_json(text)
    return {key: entry for key, entry in entries.items() if entry.is_current}
