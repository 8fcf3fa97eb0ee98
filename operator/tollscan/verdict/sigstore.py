"""Sigstore bundles, the form in which `cosign verify-blob-attestation --bundle` takes a signed verdict."""

import base64
import hashlib
from collections.abc import Mapping
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

MEDIA_TYPE = "application/vnd.dev.sigstore.bundle.v0.3+json"


def sigstore_bundle(envelope: Mapping[str, Any], key: Ed25519PublicKey) -> dict[str, Any]:
    """Wrap a DSSE envelope that `key` signed. Its key ids are left out, because cosign refuses ours in a bundle."""
    digest = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
    signatures = [{"sig": signature["sig"]} for signature in envelope["signatures"]]
    return {
        "mediaType": MEDIA_TYPE,
        "verificationMaterial": {"publicKey": {"hint": base64.b64encode(digest).decode()}},
        "dsseEnvelope": {**envelope, "signatures": signatures},
    }


def envelope_in(document: Any) -> Any:
    """Return the DSSE envelope inside a Sigstore bundle, and any other document as it is."""
    return document.get("dsseEnvelope", document) if isinstance(document, Mapping) else document
