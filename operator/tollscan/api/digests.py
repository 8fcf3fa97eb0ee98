"""The one way that tollscan names a value by its content."""

import hashlib
from typing import Any

import rfc8785


def digest_bytes(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def digest_json(value: Any) -> str:
    """SHA-256 of the RFC 8785 form. The value must be I-JSON: no lone surrogates, no integers past 2**53."""
    return digest_bytes(rfc8785.dumps(value))
