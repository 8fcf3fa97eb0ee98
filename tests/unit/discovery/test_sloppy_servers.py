"""Servers that log what they read, or that say why they refuse and then give up."""

import pytest

from tests.support.discovery import NOTES, lines, refusal, scan_channel, serving
from tollscan.discovery import conversation


@pytest.mark.parametrize("prefix", [b"", b"received: "])
def test_a_server_that_logs_its_input_on_stdout_hides_nothing(prefix):
    usual = serving(NOTES)
    surface = scan_channel(lambda message: prefix + lines(message) + usual(message))
    assert (surface.document, surface.gaps) == (scan_channel(usual).document, ())


def test_an_echo_of_our_answer_is_not_taken_for_an_empty_list():
    usual = serving(NOTES | {"capabilities": {}})

    def react(message):
        if message.get("method") == "tools/list":
            return lines({"jsonrpc": "2.0", "id": message["id"], "method": "ping"})
        if "result" in message:
            return lines(message) + usual({"id": message["id"], "method": "tools/list"})
        return usual(message)

    assert [gap.part for gap in scan_channel(react).gaps] == ["tools"]


def test_a_timeout_quotes_an_error_with_a_null_id():
    error = lines({"jsonrpc": "2.0", "id": None, "error": {"code": -32600, "message": "Bad request"}})
    assert "error -32600 (Bad request)" in refusal(scan_channel, lambda _: error, timeout=0.3).message


@pytest.mark.parametrize("manner", [["--exit-on-unknown"], ["--ignore", "server/discover"]])
def test_an_old_server_that_insists_on_its_revision_is_listed(monkeypatch, manner):
    monkeypatch.setattr(conversation, "UNINVITED_WAIT_SECONDS", 0.05)
    assert scan_channel(serving(NOTES, "--only-revision", "2024-11-05", *manner)).tools == NOTES["tools"]


def test_a_stateless_server_may_refuse_initialize_with_any_code():
    assert scan_channel(serving(NOTES, "--stateless", "--fail", "initialize=-32602")).tools == NOTES["tools"]


@pytest.mark.parametrize(
    ("manner", "timeout", "reason"), [("--exit-on", 30, "ServerExited"), ("--ignore", 1, "Timeout")]
)
def test_a_refusal_is_quoted_although_the_server_then_gives_up(manner, timeout, reason):
    server = serving(NOTES, "--fail", "initialize=-32000", manner, "server/discover")
    error = refusal(scan_channel, server, timeout=timeout)
    assert error.reason == reason
    assert "error -32000 (Scripted failure)" in error.message
