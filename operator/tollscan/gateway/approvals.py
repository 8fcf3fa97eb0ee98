"""Pending approvals, as files that gateways and `tollscan approvals` share.

A file is named for its call, and its suffix is its state. Renaming answers it and unlinking spends it. Both are atomic,
so one yes runs one call however many gateways race for it.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from tollscan.gateway.messages import encode
from tollscan.gateway.state import write_private

Answer = Literal["allowed", "denied"]

MAX_PENDING = 100
"""For each caller of each server."""
PENDING_SECONDS = 60 * 60
ANSWER_SECONDS = 5 * 60


class TooManyPendingError(Exception):
    pass


class Approvals:
    """`owner` stands for one caller of one server, and `call` for a tool and its exact arguments. Both are hex."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def ask(self, owner: str, call: str, question: dict[str, Any]) -> str:
        """Record a question, which has an `id`. Return that, or the earlier id if the call is waiting already."""
        path = self.folder / f"{owner}-{call}.pending"
        if waiting := _read(path):
            return str(waiting["id"])
        if sum(each.name.startswith(owner) and each.suffix == ".pending" for each in self._current()) >= MAX_PENDING:
            raise TooManyPendingError
        write_private(path, encode(question))
        return str(question["id"])

    def take_answer(self, owner: str, call: str) -> tuple[Answer, str] | None:
        """The answer to a call, and the question's id. A yes is spent by this, and a no stands until it expires."""
        if denied := _read(self.folder / f"{owner}-{call}.denied"):
            return "denied", denied["id"]
        path = self.folder / f"{owner}-{call}.allowed"
        with suppress(FileNotFoundError):
            if allowed := _read(path):
                path.unlink()
                return "allowed", allowed["id"]
        return None

    def pending(self) -> list[dict[str, Any]]:
        questions = (_read(path) for path in self._current() if path.suffix == ".pending")
        return sorted(filter(None, questions), key=lambda question: question["time"])

    def answer(self, question_id: str, answer: Answer) -> dict[str, Any] | None:
        """Answer a pending question and return it, or None if there is none. A no also takes back an unspent yes."""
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


def _read(path: Path) -> dict[str, Any] | None:
    with suppress(FileNotFoundError, ValueError):
        if _is_current(path):
            return dict(json.loads(path.read_bytes()))
    return None
