"""Ed25519 keys, as PEM."""

import hashlib
from collections.abc import Iterable, Mapping

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

_END_OF_PUBLIC_KEY = b"-----END PUBLIC KEY-----"


class InvalidKeyError(ValueError):
    """The message never quotes the key."""


def key_id(key: Ed25519PublicKey) -> str:
    return hashlib.sha256(key.public_bytes_raw()).hexdigest()


def public_pem(key: Ed25519PublicKey) -> str:
    return key.public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo).decode()


def private_pem(key: Ed25519PrivateKey) -> bytes:
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def load_private_key(pem: bytes) -> Ed25519PrivateKey:
    advice = "make one with `openssl genpkey -algorithm ed25519`"
    try:
        key = serialization.load_pem_private_key(pem, password=None)
    except TypeError:
        raise InvalidKeyError(f"the private key is encrypted; decrypt it, or {advice}") from None
    except (ValueError, UnsupportedAlgorithm):
        raise InvalidKeyError(f"it is not a PEM private key; {advice}") from None
    if not isinstance(key, Ed25519PrivateKey):
        raise InvalidKeyError(f"the private key is not Ed25519; {advice}")
    return key


def load_public_keys(pem: bytes) -> list[Ed25519PublicKey]:
    """Every key in a PEM file, which must hold at least one."""
    *blocks, _ = pem.split(_END_OF_PUBLIC_KEY)
    try:
        keys = [serialization.load_pem_public_key(block + _END_OF_PUBLIC_KEY) for block in blocks]
    except (ValueError, UnsupportedAlgorithm):
        keys = []
    usable = [key for key in keys if isinstance(key, Ed25519PublicKey)]
    if not usable or len(usable) < len(keys):
        raise InvalidKeyError("it is not an Ed25519 public key in PEM form")
    return usable


def published_keys(data: Mapping[str, str]) -> list[Ed25519PublicKey]:
    """The keys in the public keys ConfigMap. One damaged entry must not take the others down with it."""
    keys: list[Ed25519PublicKey] = []
    for pem in data.values():
        try:
            keys += load_public_keys(pem.encode())
        except InvalidKeyError:
            continue
    return distinct(keys)


def distinct(keys: Iterable[Ed25519PublicKey]) -> list[Ed25519PublicKey]:
    return list({key_id(key): key for key in keys}.values())
