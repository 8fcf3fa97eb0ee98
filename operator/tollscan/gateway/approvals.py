"""Calls that wait for a person's answer, and the files in which a gateway on a user's machine keeps them."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Protocol

from typing_extensions import TypedDict

from tollscan.gateway.messages import encode
from tollscan.gateway.state import write_private

Answer = Literal["allowed", "denied"]

MAX_PENDING = 100
"""For each caller of each server."""
PENDING_SECONDS = 60 * 60
ANSWER_SECONDS = 5 * 60


class Question(TypedDict):
    """What a person needs in order to decide."""

    id: str
    time: str
    server: str
    caller: str
    tool: str
    arguments: Any
    risk: str | None
    reason: str | None
    message: str | None
    grants: str | None


class NotRecordedError(Exception):
    """The message says why a question cannot wait for an answer."""


class Approvals(Protocol):
    """`owner` stands for one caller of one server, and `call` for a tool and its exact arguments. Both are hex."""

    command_options: str
    """What `tollscan approvals` needs in order to find them."""

    async def ask(self, owner: str, call: str, question: Question) -> str:
        """Record a question and return its id, or the earlier id if the call waits already. Raises NotRecordedError."""

    async def take_answer(self, owner: str, call: str) -> tuple[Answer, str] | None:
        """The answer to a call, and the question's id. A yes is spent by this, and a no stands until it expires."""

    async def pending(self) -> list[Question]: ...

    async def answer(self, question_id: str, answer: Answer) -> Question | None:
        """Answer a pending question and return it, or None if there is none. A no also takes back an unspent yes."""


class FileApprovals:
    """A file is named for its call, and its suffix is its state. Renaming answers it and unlinking spends it.

    Both are atomic, so one yes runs one call however many gateways race for it.
    """

    command_options = ""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    async def ask(self, owner: str, call: str, question: Question) -> str:
        path = self.folder / f"{owner}-{call}.pending"
        try:
            if waiting := _read(path):
                return waiting["id"]
            if sum(each.match(f"{owner}-*.pending") for each in self._current()) >= MAX_PENDING:
                raise NotRecordedError(f"{MAX_PENDING} other calls are waiting already")
            write_private(path, encode(question))
        except OSError as error:
            raise NotRecordedError(error.strerror) from None
        return question["id"]

    async def take_answer(self, owner: str, call: str) -> tuple[Answer, str] | None:
        if denied := _read(self.folder / f"{owner}-{call}.denied"):
            return "denied", denied["id"]
        path = self.folder / f"{owner}-{call}.allowed"
        with suppress(FileNotFoundError):
            if allowed := _read(path):
                path.unlink()
                return "allowed", allowed["id"]
        return None

    async def pending(self) -> list[Question]:
        questions = (_read(path) for path in self._current() if path.suffix == ".pending")
        return sorted(filter(None, questions), key=lambda question: question["time"])

    async def answer(self, question_id: str, answer: Answer) -> Question | None:
        open_states = (".pending", ".allowed") if answer == "denied" else (".pending",)
        for path in self._current():
            question = _read(path) if path.suffix in open_states else None
            if question and question["id"] == question_id:
                with suppress(FileNotFoundError):
                    os.utime(path)
                    path.rename(path.with_suffix(f".{answer}"))
                    return question
        return None

    def _current(self) -> Iterator[Path]:
        """Every file that has not expired. The others are removed."""
        for path in self.folder.glob("[0-9a-f]*-*.*"):
            if _is_current(path):
                yield path
            else:
                path.unlink(missing_ok=True)


def _is_current(path: Path) -> bool:
    try:
        age = time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return False
    return age < (PENDING_SECONDS if path.suffix == ".pending" else ANSWER_SECONDS)


def _read(path: Path) -> Question | None:
    with suppress(FileNotFoundError, ValueError):
        if _is_current(path):
            question: Question = json.loads(path.read_bytes())
            return question
    return None
