"""The lock file: what the scan of each server in a policy file saw. It is JSON, and holds no secret."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from tollscan.gateway.config import ConfigError
from tollscan.model.frozen import Frozen
from tollscan.model.pins import Kind
from tollscan.model.rating import ToolRating


class _Stored(Frozen):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class ServerLock(_Stored):
    refusal: str | None = None
    """Why the scan was not accepted, if it was not. Nothing is pinned then."""
    transport: str | None = None
    protocol_version: str = ""
    pins: dict[Kind, dict[str, list[str]]] = Field(default_factory=dict)
    ratings: dict[str, ToolRating] = Field(default_factory=dict)
    declarations: dict[Kind, dict[str, Any]] = Field(default_factory=dict)
    """Redacted. A change is shown against these."""


class Lock(_Stored):
    tollscan_lock: Literal[1]
    servers: dict[str, ServerLock] = Field(default_factory=dict)

    @classmethod
    def parse(cls, content: bytes) -> "Lock":
        """Empty content is a lock without servers."""
        if not content.strip():
            return cls(tollscan_lock=1)
        try:
            return cls.model_validate(json.loads(content))
        except (ValidationError, ValueError, RecursionError):
            raise ConfigError("it is damaged, or is not a lock file of this version of tollscan") from None

    def with_server(self, name: str, server: ServerLock) -> "Lock":
        return self.model_copy(update={"servers": self.servers | {name: server}})

    def dump(self) -> bytes:
        document = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return json.dumps(document, indent=2).encode() + b"\n"


def lock_path(policy_path: Path) -> Path:
    """`X.lock` for `X.yaml`. A name with any other ending keeps it, so that no two policies share a lock by chance."""
    if policy_path.suffix in (".yaml", ".yml", ".json"):
        return policy_path.with_suffix(".lock")
    return policy_path.with_name(f"{policy_path.name}.lock")
