"""Records of what a gateway is holding, from which `tollscan approvals accept` works.

A record is named for its content, so what is accepted is what was shown, whatever the server has done since.
"""

import hashlib
import json
import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tollscan.gateway.enforce import LiveDeclaration
from tollscan.gateway.messages import encode
from tollscan.gateway.state import state_folder, write_private
from tollscan.model.frozen import Frozen
from tollscan.model.pins import Kind, pin
from tollscan.model.redaction import Redactor

log = logging.getLogger(__name__)

MAX_RECORDS = 100


class Change(Frozen):
    kind: Kind
    name: str
    pin: str
    value: Any
    """Redacted."""


class HeldRecord(Frozen):
    policy_path: Path
    is_kept_by_gateway: bool
    server: str
    changes: list[Change]


def changes_of(held: Sequence[LiveDeclaration], redactor: Redactor) -> list[Change]:
    """The newest form of each declaration."""
    newest = {each.declaration[:2]: each.declaration for each in held}
    return [
        Change(kind=kind, name=name, pin=pin(value, redactor), value=redactor.declaration(value))
        for kind, name, value in newest.values()
    ]


def save(record: HeldRecord) -> str:
    """Store a record, and return the sentence that says how to release what it holds."""
    content = encode(record.model_dump() | {"policy_path": str(record.policy_path)})
    record_id = hashlib.sha256(content).hexdigest()[:16]
    try:
        write_private(_path(record_id), content)
        for stale in sorted(_path(record_id).parent.glob("*.json"), key=_written_at)[:-MAX_RECORDS]:
            stale.unlink(missing_ok=True)
    except OSError as error:
        log.error("What is held cannot be recorded in %s: %s", state_folder(), error.strerror)
        return "To release it, scan the server again with `tollscan scan -o`"
    return f"To see the change and release it, the user can run `tollscan approvals accept {record_id}`"


def load(record_id: str) -> HeldRecord | None:
    with suppress(OSError, ValueError, ValidationError):
        if re.fullmatch("[0-9a-f]+", record_id):
            return HeldRecord.model_validate(json.loads(_path(record_id).read_bytes()))
    return None


def remove(record_id: str) -> None:
    _path(record_id).unlink(missing_ok=True)


def _path(record_id: str) -> Path:
    return state_folder() / "held" / f"{record_id}.json"


def _written_at(path: Path) -> float:
    with suppress(FileNotFoundError):
        return path.stat().st_mtime
    return 0
