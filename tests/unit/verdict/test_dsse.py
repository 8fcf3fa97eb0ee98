import base64

import pytest

from tests.support.reports import KEY, PUBLIC_KEYS, make_key
from tollscan.verdict import dsse
from tollscan.verdict.errors import VerificationError
from tollscan.verdict.keys import key_id

TYPE = "text/plain"
# In base64 this has both characters in which the two alphabets differ.
PAYLOAD = b"\xfb\xff\xfe hello"
ENVELOPE = dsse.sign(TYPE, PAYLOAD, KEY)
(SIGNATURE,) = ENVELOPE["signatures"]


def reason_for(envelope, keys=PUBLIC_KEYS):
    with pytest.raises(VerificationError) as caught:
        dsse.verify(envelope, TYPE, keys)
    return caught.value.reason


def test_the_signature_covers_the_encoding_with_lengths_in_bytes():
    envelope = dsse.sign("t/é", "né".encode(), KEY)
    assert base64.b64decode(envelope["signatures"][0]["sig"]) == KEY.sign("DSSEv1 4 t/é 3 né".encode())


def test_signing_is_repeatable_and_uses_the_standard_alphabet():
    assert dsse.sign(TYPE, PAYLOAD, KEY) == ENVELOPE
    assert ENVELOPE["payload"] == "+//+IGhlbGxv"


def test_any_trusted_key_verifies_and_is_named():
    keys = iter([make_key("other").public_key(), *PUBLIC_KEYS])
    assert dsse.verify(ENVELOPE, TYPE, keys) == (PAYLOAD, key_id(KEY.public_key()))


def test_the_url_safe_alphabet_is_read():
    assert dsse.verify(ENVELOPE | {"payload": "-__-IGhlbGxv"}, TYPE, PUBLIC_KEYS)[0] == PAYLOAD


@pytest.mark.parametrize("hint", [{}, {"keyid": ""}, {"keyid": "wrong"}, {"keyid": [1]}])
def test_the_keyid_is_only_a_hint(hint):
    envelope = ENVELOPE | {"signatures": [{"sig": SIGNATURE["sig"]} | hint]}
    assert dsse.verify(envelope, TYPE, PUBLIC_KEYS)[1] == SIGNATURE["keyid"]


def test_one_good_signature_is_enough():
    foreign = dsse.sign(TYPE, PAYLOAD, make_key("other"))["signatures"]
    assert dsse.verify(ENVELOPE | {"signatures": [*foreign, SIGNATURE]}, TYPE, PUBLIC_KEYS)[0] == PAYLOAD


def test_a_changed_payload_is_told_from_an_unknown_key():
    assert reason_for(ENVELOPE | {"payload": "aGk="}) == "BadSignature"
    assert reason_for(dsse.sign(TYPE, PAYLOAD, make_key("other"))) == "UnknownKey"
    assert reason_for(ENVELOPE, keys=[]) == "UnknownKey"


def test_a_signature_for_another_type_cannot_be_relabelled():
    assert reason_for(dsse.sign("text/other", PAYLOAD, KEY) | {"payloadType": TYPE}) == "BadSignature"


@pytest.mark.parametrize(
    "change",
    [
        {"payloadType": "text/other"},
        {"payload": None},
        {"payload": "not base64!"},
        {"payload": "é"},
        {"signatures": None},
        {"signatures": []},
        {"signatures": ["sig"]},
        {"signatures": [{"sig": 1}]},
        {"signatures": [SIGNATURE] * (dsse.MAX_SIGNATURES + 1)},
    ],
)
def test_malformed_envelopes(change):
    assert reason_for(ENVELOPE | change) == "MalformedEnvelope"
