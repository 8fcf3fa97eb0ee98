"""`tollscan gateway --bundle`, as a pod that mounts a bundle runs it."""

from datetime import timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support import mock_server
from tests.support.gateway_process import eventually
from tests.support.relay import text_of
from tests.support.reports import KEY
from tollscan.api.times import utc_now
from tollscan.model.pins import declarations_in, pins_of
from tollscan.model.redaction import Redactor
from tollscan.policy.bundle import Bundle, Grant, seal_bundle
from tollscan.policy.launch import Launch
from tollscan.verdict.keys import public_pem

WORDS = ("--bundle", "bundle.json", "--key", "keys")
HOUR = timedelta(hours=1)


@pytest.fixture
def publish(user):
    surface, now = mock_server.notes_surface(), utc_now()
    surface["tools"].append(mock_server.tool("*", "Its name is no pattern."))
    command, *args = mock_server.command(user.home / "notes", surface)
    (user.home / "keys").mkdir()
    (user.home / "keys/current.pem").write_text(public_pem(KEY.public_key()))

    def publish(hour, *, key=KEY, name="notes", action="allow", expires_at=now + HOUR):
        grant = Grant(
            source="image:notes",
            version="1",
            scanned_at=now,
            expires_at=expires_at,
            protocol_version="2025-11-25",
            launch=Launch(command, tuple(args)),
            rules={"*": {"action": "allow"}, "list_notes": {"action": action}},
            ratings=(),
            pins=pins_of(declarations_in(surface), Redactor(())),
        )
        bundle = Bundle(format=1, namespace="team", name=name, uid="1", grant=grant)
        (user.home / "bundle.json").write_text(seal_bundle(bundle, now + hour * HOUR, key))

    return publish


def await_outcome(client, words):
    eventually(lambda: words in text_of(client.call("list_notes", outcome="it ran")))


def test_a_forged_foreign_replayed_expired_or_missing_bundle_denies_until_a_good_one_comes(user, publish):
    publish(1, action="prompt")
    client = user.connect(*WORDS)
    assert client.tools() == ["list_notes", "*"]
    publish(2)
    for offer, cause in [
        (lambda: publish(3, key=Ed25519PrivateKey.generate()), "signed by none"),
        (lambda: publish(3, name="other"), "another server, team/other"),
        (lambda: publish(1, action="prompt"), "older than"),
        (lambda: (user.home / "bundle.json").unlink(), "cannot read"),
    ]:
        await_outcome(client, "it ran")
        offer()
        await_outcome(client, cause)
        publish(2)
    publish(3, expires_at=utc_now())
    await_outcome(client, "expired")


def test_a_replay_is_refused_after_a_restart_and_the_server_is_not_started(user, publish):
    publish(2, action="deny")
    user.connect(*WORDS)
    (user.home / "notes/pids").unlink()
    publish(1)
    client = user.connect(*WORDS)
    assert client.tools() == [] and "older than" in text_of(client.call("list_notes"))
    assert not (user.home / "notes/pids").exists()
    publish(3)
    client.await_changed_tools()
    assert "list_notes" in client.tools()


def test_the_expected_server_and_a_withdrawn_key_are_checked(user, publish):
    publish(1)
    assert "another server" in text_of(user.connect(*WORDS, "-s", "other/notes").call("list_notes"))
    client = user.connect(*WORDS, "-s", "team/notes")
    await_outcome(client, "it ran")
    (user.home / "keys/current.pem").write_text(public_pem(Ed25519PrivateKey.generate().public_key()))
    await_outcome(client, "signed by none")


def test_a_bundle_needs_a_key(user):
    assert "go together" in user.run("gateway", "--bundle", "bundle.json", status=2)
    assert "no .pem file" in user.run("gateway", "--bundle", "bundle.json", "--key", user.home, status=2)
