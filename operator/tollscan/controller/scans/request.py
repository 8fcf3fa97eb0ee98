"""A scan that is wanted, and how it went."""

from dataclasses import dataclass, field
from datetime import datetime

from tollscan.api.digests import digest_json
from tollscan.api.settings import DecisionSettings
from tollscan.api.spec import McpServerSpec
from tollscan.controller.config import JobConfig
from tollscan.controller.ownership import Owner
from tollscan.controller.reasons import Cause
from tollscan.verdict.scan import Scan


@dataclass(frozen=True)
class ScanRequest:
    owner: Owner
    attempt: str
    spec: McpServerSpec = field(compare=False)
    routine: bool = field(compare=False)
    """Nobody is waiting for it, so it yields to new and edited resources."""


@dataclass(frozen=True)
class Outcome:
    attempt: str
    time: datetime
    result: Scan | Cause


def attempt_digest(owner: Owner, spec: McpServerSpec, rescan_token: str | None, config: JobConfig) -> str:
    """Digest all that shapes a Job. When it changes, a running scan is void and a failed one is retried at once."""
    unrelated = dict.fromkeys([*DecisionSettings.model_fields, "suspend", "gateway"], True)
    shape = spec.model_dump_json(exclude_defaults=True, exclude={**unrelated, "scan": {"interval", "valid_for"}})
    return digest_json([owner.uid, shape, rescan_token, config.model_dump_json()])
