"""The bundle: all that a gateway enforces for one McpServer, in a DSSE envelope. It is stored in clusters."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import AwareDatetime, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from tollscan.api.digests import digest_bytes
from tollscan.api.levels import Action, Analyzer, Risk
from tollscan.api.model import explain
from tollscan.model.frozen import Frozen
from tollscan.model.held import HOLD_NONE, Held
from tollscan.model.pins import Pins
from tollscan.model.rating import ToolRating
from tollscan.policy.launch import NO_LAUNCH, Launch
from tollscan.verdict import dsse
from tollscan.verdict.errors import VerificationError

BUNDLE_KEY = "bundle.json"
PAYLOAD_TYPE = "application/vnd.tollscan.bundle+json"
# A ConfigMap holds 1 MiB, and base64 takes four bytes for three.
MAX_PAYLOAD_BYTES = 780_000


class _Signed(Frozen):
    # A field that a gateway does not know may be one that tightens.
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, extra="forbid")


class ToolRule(_Signed):
    action: Action
    analyzer: Analyzer | None = None
    risks: dict[Risk, Action] = Field(default_factory=dict)


class Grant(_Signed):
    """What may be done with the server that was scanned."""

    source: str
    version: str
    """A digest of the scan's inputs and of the image or package that they led to."""
    scanned_at: AwareDatetime
    expires_at: AwareDatetime
    protocol_version: str
    transport: str | None = None
    launch: Launch = NO_LAUNCH
    rules: dict[str, ToolRule]
    """By exact name."""
    ratings: tuple[ToolRating, ...]
    pins: Pins
    held_prompts: Held = HOLD_NONE
    held_resources: Held = HOLD_NONE


class Bundle(_Signed):
    format: Literal[1]
    namespace: str
    name: str
    uid: str
    issued_at: AwareDatetime | None = None
    """When the operator first published this content. It rises, so a gateway can tell a replay."""
    policy_digest: str | None = None
    """Of the policy ConfigMap that was published with it."""
    refusal: str | None = None
    """Why there is no `grant`."""
    grant: Grant | None = None

    @property
    def content_digest(self) -> str:
        return digest_bytes(self.model_copy(update={"issued_at": None}).payload())

    def payload(self) -> bytes:
        return self.model_dump_json(by_alias=True, exclude_defaults=True).encode()


def seal_bundle(bundle: Bundle, issued_at: datetime, key: Ed25519PrivateKey) -> str:
    return json.dumps(dsse.sign(PAYLOAD_TYPE, bundle.model_copy(update={"issued_at": issued_at}).payload(), key))


def open_bundle(envelope: str | bytes, trusted_keys: Iterable[Ed25519PublicKey]) -> tuple[Bundle, datetime]:
    """Return the bundle and when it was issued. Whose it is and its expiry are not checked."""
    try:
        document = json.loads(envelope)
    except (ValueError, RecursionError):
        raise VerificationError("MalformedEnvelope", "it is not JSON") from None
    payload, _ = dsse.verify(document, PAYLOAD_TYPE, trusted_keys)
    try:
        bundle = Bundle.model_validate_json(payload)
    except ValidationError as error:
        raise VerificationError("UnknownFormat", f"a newer tollscan wrote it: {explain(error, 'bundle')}") from None
    if bundle.issued_at is None:
        raise VerificationError("UnknownFormat", "it does not say when it was issued")
    return bundle, bundle.issued_at
