"""Verifying a static-scan-verdict. This module is public: other admission webhooks may import it."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from pydantic import AwareDatetime, TypeAdapter, ValidationError

from tollscan.api.digests import digest_json
from tollscan.api.levels import Verdict
from tollscan.api.model import explain
from tollscan.api.spec import McpServerSpec
from tollscan.api.times import utc_now
from tollscan.verdict import dsse
from tollscan.verdict.errors import VerificationError
from tollscan.verdict.keys import load_public_keys
from tollscan.verdict.predicate import PAYLOAD_TYPE, PREDICATE_TYPES, STANDARD_FIELDS, Binding, Predicate, Statement

__all__ = [
    "VerificationError",
    "VerifiedVerdict",
    "load_public_keys",
    "policy_digest",
    "verify_policy",
    "verify_verdict",
]


@dataclass(frozen=True)
class VerifiedVerdict:
    """An authentic verdict, which may well be FAIL: check `accepted`."""

    statement: Statement
    payload: bytes
    """The signed bytes, with the fields that `statement` ignores."""
    key_id: str
    inputs_are_current: bool | None
    """False while an edited source, argument or the like awaits its scan. None if no McpServer was given."""
    for_current_spec: bool | None
    """The scan inputs, waivers, approval and policy settings are all the McpServer's present ones."""

    @property
    def predicate(self) -> Predicate:
        return self.statement.predicate

    @property
    def accepted(self) -> bool:
        """PASS, or DEGRADED where the McpServer allowed that."""
        verdict = self.predicate.verdict
        return verdict is Verdict.PASS or (verdict is Verdict.DEGRADED and self.predicate.accepted is True)


def verify_verdict(
    envelope: object,
    trusted_keys: Iterable[Ed25519PublicKey],
    *,
    mcpserver: Mapping[str, Any] | None = None,
    now: datetime | None = None,
) -> VerifiedVerdict:
    """Check an envelope's signature, type, required fields and expiry, and its binding to `mcpserver` if given.

    Raises VerificationError, whose `reason` is NoVerdict, MalformedEnvelope, BadSignature, UnknownKey,
    WrongPredicateType, MalformedPredicate, WrongObject or Expired.

    Not checked: that the verdict is a good one, that the policy ConfigMap is the signed one (see `verify_policy`),
    that an image matches its signed digest, and that no later verdict exists.
    """
    statement, payload, signer = open_statement(envelope, trusted_keys)
    predicate = statement.predicate
    inputs_are_current = for_current_spec = None
    if mcpserver is not None:
        inputs_are_current, for_current_spec = _check_binding(predicate, mcpserver)
    if predicate.expires_at and (now or utc_now()) >= predicate.expires_at:
        # Not `format_time`: converting another producer's time to UTC can overflow.
        when = predicate.expires_at.isoformat().replace("+00:00", "Z")
        raise VerificationError("Expired", f"the verdict expired at {when}")
    return VerifiedVerdict(statement, payload, signer, inputs_are_current, for_current_spec)


def open_statement(envelope: object, trusted_keys: Iterable[Ed25519PublicKey]) -> tuple[Statement, bytes, str]:
    """An authentic statement with its bytes and signer, whatever it is about and however old."""
    if envelope is None:
        raise VerificationError("NoVerdict", "there is no signed verdict yet")
    payload, signer = dsse.verify(envelope, PAYLOAD_TYPE, trusted_keys)
    try:
        document = json.loads(payload)
    except (ValueError, RecursionError):
        raise VerificationError("MalformedPredicate", "the signed payload is not JSON") from None
    if not isinstance(document, dict) or document.get("predicateType") not in PREDICATE_TYPES:
        raise VerificationError("WrongPredicateType", f"the signed predicate's type is not {PREDICATE_TYPES[0]}")
    try:
        return Statement.model_validate_json(_known_part(document, payload)), payload, signer
    except ValidationError as error:
        raise VerificationError("MalformedPredicate", explain(error, "statement")) from None


def _known_part(statement: dict[str, Any], payload: bytes) -> bytes | str:
    """Return the statement as JSON, without the fields that another producer added.

    Such a field may share its name with one of ours, but not its meaning. Only an expiry that reads as a time is kept,
    since it can only make a verdict less acceptable.
    """
    predicate = statement.get("predicate")
    if not isinstance(predicate, dict) or str(predicate.get("scan_engine")).startswith("tollscan/"):
        return payload
    known = {name: predicate[name] for name in STANDARD_FIELDS if name in predicate}
    with suppress(ValidationError):
        expiry = json.dumps(predicate.get("expires_at"))
        known["expires_at"] = TypeAdapter(AwareDatetime).validate_json(expiry, strict=True).isoformat()
    return json.dumps(statement | {"predicate": known})


def policy_digest(config_map: Mapping[str, Any]) -> str:
    """Return the digest of a policy ConfigMap's content. With binaryData, it is one that no verdict signs."""
    data, binary = config_map.get("data") or {}, config_map.get("binaryData")
    return digest_json([data, binary] if binary else data)


def verify_policy(binding: Binding, digest: str | None) -> None:
    """Check that a policy is the one that a verdict signed. `digest` is its `policy_digest`, or None if it is missing.

    Raises VerificationError, whose `reason` is PolicyMissing or PolicyMismatch.
    """
    policy = f"the policy ConfigMap {binding.policy_config_map}"
    if digest is None:
        raise VerificationError("PolicyMissing", f"{policy} does not exist")
    if digest != binding.policy_digest:
        raise VerificationError("PolicyMismatch", f"{policy} does not match the signed digest")


def _check_binding(predicate: Predicate, mcpserver: Mapping[str, Any]) -> tuple[bool, bool]:
    binding, metadata = predicate.mcpserver, mcpserver.get("metadata") if isinstance(mcpserver, Mapping) else None
    if binding is None or predicate.expires_at is None:
        raise VerificationError("WrongObject", "the verdict is not bound to any McpServer")
    signed = {"namespace": binding.namespace, "name": binding.name, "uid": binding.uid}
    if not isinstance(metadata, Mapping) or any(metadata.get(key) != value for key, value in signed.items()):
        raise VerificationError(
            "WrongObject",
            f"the verdict belongs to another McpServer: {binding.namespace}/{binding.name} with UID {binding.uid}",
        )
    try:
        spec = McpServerSpec.model_validate(mcpserver.get("spec"))
        inputs_are_current = spec.scan_inputs_digest == binding.scan_inputs_digest
        return inputs_are_current, inputs_are_current and spec.settings_digest == binding.settings_digest
    except ValueError:
        # A spec that is invalid, or has no canonical form, was never scanned.
        return False, False
