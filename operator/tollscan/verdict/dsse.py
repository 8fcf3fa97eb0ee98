"""DSSE envelopes. What is verified is the bytes that were signed, never a re-serialised form."""

import base64
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from tollscan.verdict.errors import VerificationError
from tollscan.verdict.keys import key_id

MAX_SIGNATURES = 16


def _signed_bytes(payload_type: str, payload: bytes) -> bytes:
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def _decode(text: object, what: str) -> bytes:
    if isinstance(text, str):
        with suppress(ValueError):
            # DSSE allows either alphabet.
            return base64.b64decode(text, altchars=b"-_" if "-" in text or "_" in text else None, validate=True)
    raise VerificationError("MalformedEnvelope", f"the envelope's {what} is not base64")


def sign(payload_type: str, payload: bytes, key: Ed25519PrivateKey) -> dict[str, Any]:
    """Make an envelope. Ed25519 is deterministic, so the same payload always gives the same one."""
    signature = key.sign(_signed_bytes(payload_type, payload))
    return {
        "payloadType": payload_type,
        "payload": base64.b64encode(payload).decode(),
        "signatures": [{"keyid": key_id(key.public_key()), "sig": base64.b64encode(signature).decode()}],
    }


def verify(envelope: object, payload_type: str, trusted_keys: Iterable[Ed25519PublicKey]) -> tuple[bytes, str]:
    """The payload, and the id of the trusted key that signed it. The envelope's own keyid is only a hint."""
    if not isinstance(envelope, Mapping) or not isinstance(signatures := envelope.get("signatures"), list):
        raise VerificationError("MalformedEnvelope", "it is not a DSSE envelope: it has no list of signatures")
    if envelope.get("payloadType") != payload_type:
        raise VerificationError("MalformedEnvelope", f"the envelope's payloadType is not {payload_type}")
    if not 0 < len(signatures) <= MAX_SIGNATURES or not all(isinstance(entry, Mapping) for entry in signatures):
        raise VerificationError("MalformedEnvelope", f"the envelope must have from 1 to {MAX_SIGNATURES} signatures")
    payload = _decode(envelope.get("payload"), "payload")
    message = _signed_bytes(payload_type, payload)
    keys = {key_id(key): key for key in trusted_keys}
    for entry in signatures:
        signature = _decode(entry.get("sig"), "signature")
        for identifier, key in keys.items():
            with suppress(InvalidSignature):
                key.verify(signature, message)
                return payload, identifier
    if any(entry.get("keyid") == identifier for entry in signatures for identifier in keys):
        raise VerificationError("BadSignature", "the signature does not match: the envelope was changed after signing")
    raise VerificationError("UnknownKey", f"it was signed by none of the {len(keys)} trusted keys")
