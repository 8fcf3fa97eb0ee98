import hashlib

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.reports import KEY, make_key
from tollscan.verdict import keys

FIRST, SECOND = KEY.public_key(), make_key("second").public_key()
P256 = ec.derive_private_key(7, ec.SECP256R1())
ENCRYPTED = KEY.private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(b"word")
)


def test_a_key_id_is_the_hash_of_the_raw_key():
    assert keys.key_id(FIRST) == hashlib.sha256(FIRST.public_bytes_raw()).hexdigest()


def test_a_private_key_survives_pem():
    assert keys.load_private_key(keys.private_pem(KEY)).public_key() == FIRST


@pytest.mark.parametrize(
    ("pem", "cause"),
    [
        (b"", "not a PEM private key"),
        (keys.private_pem(KEY)[:60], "not a PEM private key"),
        (keys.public_pem(FIRST).encode(), "not a PEM private key"),
        (ENCRYPTED, "encrypted"),
        (keys.private_pem(P256), "not Ed25519"),
    ],
    ids=["empty", "cut", "public", "encrypted", "p256"],
)
def test_an_unusable_private_key_is_explained_and_not_quoted(pem, cause):
    with pytest.raises(keys.InvalidKeyError, match=cause) as caught:
        keys.load_private_key(pem)
    assert not any(line in str(caught.value) for line in pem.decode().splitlines())


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_can_hold_several_public_keys_and_comments(newline):
    pem = f"# old\n{keys.public_pem(FIRST)}\n# new\n{keys.public_pem(SECOND)}".replace("\n", newline)
    assert keys.load_public_keys(pem.encode()) == [FIRST, SECOND]


@pytest.mark.parametrize(
    "pem",
    [
        "",
        keys.private_pem(KEY).decode(),
        keys.public_pem(FIRST).replace("MCow", "!!!!"),
        keys.public_pem(FIRST) + keys.public_pem(P256.public_key()),
    ],
    ids=["empty", "private", "damaged", "p256"],
)
def test_unusable_public_keys_are_refused(pem):
    with pytest.raises(keys.InvalidKeyError):
        keys.load_public_keys(pem.encode())


def test_published_keys_are_distinct_and_outlive_a_damaged_entry():
    data = {"a": keys.public_pem(FIRST), "b": "junk", "c": keys.public_pem(SECOND), "d": keys.public_pem(FIRST)}
    assert keys.published_keys(data) == [FIRST, SECOND]
