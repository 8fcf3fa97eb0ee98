import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tollscan.sidecar.frames import (
    MAX_MESSAGE_BYTES,
    BrokenMessageError,
    Frame,
    FrameReader,
    MessageReader,
    encode,
    encode_data,
    encode_message,
)


def messages(stream, step):
    frames, message, found = FrameReader(), MessageReader(), []
    for start in range(0, len(stream), step):
        for kind, body in frames.feed(stream[start : start + step]):
            if kind is Frame.PART:
                message.add(body)
            elif kind is Frame.END:
                found.append(message.finish(body))
    return found


@settings(derandomize=True, max_examples=100)
@given(st.binary(), st.binary(), st.integers(1, 50))
def test_a_message_survives_any_junk_and_any_chunking(message, junk, step):
    assert messages(junk + junk.join(encode_message(message)) + junk, step) == [message]


def test_a_message_with_a_part_missing_is_refused():
    first, _, *rest = encode_message(b"x" * 200_000)
    with pytest.raises(BrokenMessageError, match="a part was lost"):
        messages(b"".join([first, *rest]), 4096)


def test_a_message_past_the_limit_is_refused():
    with pytest.raises(BrokenMessageError, match="larger than"):
        messages(b"".join(encode_message(bytes(MAX_MESSAGE_BYTES + 1))), 1 << 20)


def test_relayed_bytes_never_become_a_frame():
    forged = encode(Frame.ACK)
    assert list(FrameReader().feed(b"".join(encode_data(forged)))) == [(Frame.DATA, forged)]
