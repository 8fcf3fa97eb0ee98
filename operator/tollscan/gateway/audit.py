"""The audit log: one JSON line for each decision."""

import os
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tollscan.gateway.enforce import Decision
from tollscan.gateway.masking import FOR_LOGS
from tollscan.gateway.messages import encode
from tollscan.model.redaction import Redactor

MAX_LOGGED_CHARACTERS = 16_384
"""For each string in the arguments."""


def new_id() -> str:
    return os.urandom(6).hex()


@dataclass(slots=True)
class Attempt:
    """What a client asked for, or would have been shown."""

    caller: str
    method: str
    name: str
    """Of the tool, or of the prompt or other declaration."""
    arguments: dict[str, Any] | None = None
    id: str = field(default_factory=new_id)
    approval: str | None = None
    """How a person was asked: `client`, `command` or `grant`."""


class AuditLog:
    def __init__(self, path: Path | None) -> None:
        """Without a path it is stdout. Raises OSError if the file cannot be written."""
        self._path = path
        self._append(b"")

    def record(self, server: str, attempt: Attempt, decision: Decision, redactor: Redactor, enforced: bool) -> None:
        """Raises OSError if the line was not written whole."""
        line = {
            "time": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "id": attempt.id,
            "server": server,
            "caller": attempt.caller,
            "method": attempt.method,
            "tool": redactor.name(attempt.name)[:MAX_LOGGED_CHARACTERS],
            "decision": decision.outcome,
            "enforced": enforced,
            "rule": decision.rule,
            "risk": decision.risk,
            "reason": FOR_LOGS.mask(decision.reason, redactor),
            "approval": attempt.approval,
            "arguments": FOR_LOGS.mask(attempt.arguments, redactor, MAX_LOGGED_CHARACTERS),
        }
        self._append(encode(line) + b"\n")

    def _append(self, line: bytes) -> None:
        # Opening for each line follows a rotated log, and one append keeps apart the lines of several gateways.
        descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600) if self._path else os.dup(1)
        try:
            while line:
                line = line[os.write(descriptor, line) :]
        finally:
            os.close(descriptor)
