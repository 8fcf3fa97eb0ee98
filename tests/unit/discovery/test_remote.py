import asyncio
import datetime
import gzip
import ipaddress
import itertools
import socket
import ssl
import time

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.discovery import NOTES, codes, page, refusal, scan_command, scan_url
from tests.support.scripted_http import EVENTS, JSON, event, legacy_sse, serve, streamable
from tests.support.scripted_server import command
from tollscan.discovery import listing
from tollscan.discovery.remote import discover_url

TOKEN = {"Authorization": "Bearer header-secret"}
CARD = {"name": "Notes", "url": "https://agent.example.com/rpc", "protocolVersion": "0.3.0", "skills": [{"id": "a"}]}


def except_for(method, answer, **options):
    """A Streamable HTTP route that serves NOTES, with one method answered differently."""
    usual = streamable(NOTES, **options)
    return lambda request: (answer if request.message.get("method") == method else usual)(request)


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        return reserved.getsockname()[1]


@pytest.mark.parametrize("options", [[], ["--stateless"], ["--loop-cursor"], ["--only-revision", "2024-11-05"]])
def test_each_transport_is_detected_and_gives_the_same_surface(tmp_path, options):
    options = [*options, "--page-size", "2"]
    expected = scan_command(command(tmp_path, NOTES, *options))
    routes = {"POST /json": streamable(NOTES, *options), "POST /events": streamable(NOTES, *options, events=True)}
    with serve(routes | legacy_sse(NOTES, *options)) as site:
        surfaces = [scan_url(site.url + path) for path in ("/json", "/events", "/sse")]
    assert surfaces == [expected] * 3
    assert [surface.transport for surface in surfaces] == ["http", "http", "sse"]


@pytest.mark.parametrize("query", ["", "?" + "\N{SNOWMAN}"])
@pytest.mark.parametrize("location", ["http://[", "//", "\xff", "mailto:a", "http://xn--/", "http://127.0.0.1:port/"])
def test_a_redirect_to_nonsense_is_a_clear_error(location, query):
    with serve({"POST /a%20b": (307, {"Location": location}, b"")}) as site:
        assert refusal(scan_url, f"{site.url}/a b{query}").reason in ("NotMcp", "Redirected", "ConnectionLost")


def test_a_session_carries_its_headers_and_is_ended():
    with serve({"POST /mcp": streamable(NOTES)}) as site:
        scan_url(f"{site.url}/mcp", headers={"X-Key": "from a file\n"})
    assert {request.headers["X-Key"] for request in site.requests} == {"from a file"}
    _, *session, discover = site.requests
    later = {(request.headers["Mcp-Session-Id"], request.headers["MCP-Protocol-Version"]) for request in session}
    assert (later, session[-1].method) == ({("session-1", "2025-11-25")}, "DELETE")
    assert (discover.message["method"], discover.headers["Mcp-Session-Id"]) == ("server/discover", None)


def test_a_named_transport_is_the_only_one_tried():
    with serve(legacy_sse(NOTES)) as site:
        assert refusal(scan_url, f"{site.url}/sse", transport="http").reason == "NotMcp"
        assert refusal(scan_url, f"{site.url}/other", transport="a2a").reason == "NotA2a"
        assert scan_url(f"{site.url}/sse", transport="sse").tools == NOTES["tools"]


def test_a_request_from_the_server_is_answered():
    def ask_first(request):
        ping = {"jsonrpc": "2.0", "id": "p", "method": "ping"}
        return 200, EVENTS, event(ping) + streamable(NOTES, events=True)(request)[2]

    with serve({"POST /": except_for("tools/list", ask_first)}) as site:
        assert scan_url(site.url).tools == NOTES["tools"]
    assert {"jsonrpc": "2.0", "id": "p", "result": {}} in [request.message for request in site.requests]


def test_a_stream_that_ends_early_is_resumed():
    rest = (200, EVENTS, b"data: " + page(b"1").replace(b"@ID", b"2") + b"\n")
    routes = {
        "POST /": except_for("tools/list", lambda _: (200, EVENTS, b"id: e1\nretry: 1\ndata:\n\n")),
        "GET /": lambda request: rest if request.headers["Last-Event-ID"] == "e1" else (405, {}, b""),
    }
    with serve(routes) as site:
        assert scan_url(site.url).tools == [1]


def test_an_event_stream_outlives_an_unanswered_request(monkeypatch):
    monkeypatch.setattr(listing, "UNINVITED_WAIT_SECONDS", 1.5)
    surface = NOTES | {"capabilities": {"resources": {}}}
    with serve(legacy_sse(surface, "--ignore", "tools/list")) as site:
        assert scan_url(f"{site.url}/sse").document["resourceTemplates"] == NOTES["resourceTemplates"]


@pytest.mark.parametrize(("headers", "prefix"), [(JSON, b""), (EVENTS, b"data: ")])
def test_odd_text_is_repaired(headers, prefix):
    body = prefix + page(b'"\\ud83d","\xff"').replace(b"@ID", b"2")
    with serve({"POST /": except_for("tools/list", lambda _: (200, headers, body))}) as site:
        surface = scan_url(site.url)
    assert (surface.tools, codes(surface)) == (["\ufffd"] * 2, {"lone-surrogate", "invalid-utf8"})


@pytest.mark.parametrize("answer", [(500, {}, b"oops"), (202, {}, b"")])
def test_an_http_failure_of_one_list_is_a_gap(answer):
    with serve({"POST /": except_for("prompts/list", lambda _: answer)}) as site:
        surface = scan_url(site.url)
    assert ([gap.part for gap in surface.gaps], surface.document["resources"]) == (["prompts"], NOTES["resources"])


def test_a_server_that_asks_for_credentials_only_after_initialize():
    with serve({"POST /": except_for("tools/list", lambda _: (401, {}, b""))}) as site:
        assert refusal(scan_url, site.url).reason == "Unauthorized"


ECHO = {"jsonrpc": "2.0", "id": None, "error": {"code": 1, "message": "bad header-secret query-secret url-secret"}}


@pytest.mark.parametrize(
    ("answer", "reason", "advice"),
    [
        ((401, {}, b""), "Unauthorized", "Authorization"),
        ((403, JSON, ECHO), "Forbidden", "scopes"),
        ((500, {}, b""), "HttpError", "500"),
        ((503, {"Retry-After": "3600"}, b""), "ServerBusy", "503"),
        ((421, {}, b""), "HttpError", "host name"),
        ((404, {}, b""), "NotMcp", "/mcp"),
        ((400, {}, b""), "NotMcp", "/mcp"),
        ((200, {"Content-Type": "text/html"}, b"<html>"), "NotMcp", "web page"),
        ((200, JSON, {"status": "ok"}), "NotMcp", "/mcp"),
        ((404, JSON, {"id": 1, "error": "no route"}), "NotMcp", "/mcp"),
        ((400, JSON, ECHO), "HandshakeRefused", "bad [REDACTED] [REDACTED] [REDACTED]"),
        ((307, {"Location": "/mcp?key=query-secret"}, b""), "Redirected", "loop"),
        ((200, {"Content-Encoding": "gzip"}, b"not gzip"), "ConnectionLost", "broken"),
    ],
)
def test_each_failure_has_its_own_message_without_secrets(answer, reason, advice):
    with serve({"POST /mcp": answer, "GET /mcp": answer}) as site:
        url = site.url.replace("//", "//user:url-secret@") + "/mcp?key=query-secret"
        error = refusal(scan_url, url, headers=TOKEN)
    assert error.reason == reason
    assert advice in error.message
    assert "secret" not in error.message


def test_a_header_wins_over_credentials_in_the_url():
    with serve({"POST /": streamable(NOTES)}) as site:
        url = site.url.replace("//", "//a:b@")
        scan_url(url)
        scan_url(url, headers=TOKEN)
    sent = [site.requests[index].headers["Authorization"] for index in (0, -1)]
    assert sent == ["Basic YTpi", TOKEN["Authorization"]]


def test_a_refused_connection(closed_port):
    url = f"http://127.0.0.1:{closed_port}"
    assert refusal(scan_url, url).reason == "ConnectionRefused"
    assert refusal(scan_url, url, wait_for_listener=True, timeout=0.8).reason == "ConnectionRefused"


def test_waiting_for_a_listener(closed_port):
    async def start_late():
        url = f"http://127.0.0.1:{closed_port}"
        options = {"transport": None, "headers": {}, "ca_pem": None, "timeout": 30, "wait_for_listener": True}
        scan = asyncio.create_task(discover_url(url, **options))
        await asyncio.sleep(0.3)
        with serve({"POST /": streamable(NOTES)}, port=closed_port):
            return await scan

    assert asyncio.run(start_late()).tools == NOTES["tools"]


@pytest.mark.parametrize("transport", ["http", "sse", "a2a"])
def test_a_server_that_drips_forever_times_out(transport):
    def drip(_):
        return 200, JSON if transport == "a2a" else EVENTS, (time.sleep(0.02) or b"\n" for _ in itertools.count())

    with serve({"POST /": drip, "GET /": drip}) as site:
        assert refusal(scan_url, site.url, transport=transport, timeout=0.3).reason == "Timeout"


@pytest.mark.parametrize(("transport", "headers"), [("http", JSON), ("http", EVENTS), ("sse", EVENTS), ("a2a", JSON)])
def test_a_gzip_bomb_is_refused(transport, headers):
    member = gzip.compress(b" " * 2**20)

    def bomb(_):
        return 200, headers | {"Content-Encoding": "gzip"}, itertools.repeat(member)

    with serve({"POST /": bomb, "GET /": bomb}) as site:
        assert refusal(scan_url, site.url, transport=transport).reason == "SurfaceTooLarge"


def test_a_redirect_within_the_origin_is_followed():
    with serve({"POST /mcp": (307, {"Location": "/mcp/"}, b""), "POST /mcp/": streamable(NOTES)}) as site:
        assert scan_url(f"{site.url}/mcp").tools == NOTES["tools"]


def test_another_origin_is_never_contacted():
    with serve({}) as other:
        away = (307, {"Location": f"{other.url}/mcp?state=secret"}, b"")
        routes = {"POST /mcp": away, "GET /card.json": away} | legacy_sse(NOTES, endpoint=f"{other.url}/messages")
        with serve(routes) as site:
            errors = [refusal(scan_url, site.url + path, headers=TOKEN) for path in ("/mcp", "/card.json", "/sse")]
    assert other.requests == []
    assert {error.reason for error in errors} == {"Redirected"}
    assert all(other.url in error.message and "secret" not in error.message for error in errors)
    assert ["scan that URL" in error.message for error in errors] == [True, True, False]


def test_the_environments_proxy_is_used_except_for_loopback(monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with serve({"POST /mcp": streamable(NOTES)}) as proxy, serve({"POST /": streamable(NOTES)}) as local:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("https_proxy", proxy.url)
        assert scan_url(local.url).tools and not proxy.requests
        assert scan_url("http://server.invalid/mcp").tools == NOTES["tools"]
        assert refusal(scan_url, "https://server.invalid/mcp", headers=TOKEN).reason == "ProxyError"
    assert proxy.requests[0].target == "http://server.invalid/mcp"
    assert (proxy.requests[-1].method, proxy.requests[-1].headers["Authorization"]) == ("CONNECT", None)


@pytest.mark.parametrize("exempt", ["notes.team.invalid", "other.invalid, .team.invalid", "*.team.invalid", "*"])
def test_an_unusable_proxy_does_not_matter_to_a_host_that_is_exempt(monkeypatch, exempt):
    for name in ("http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("all_proxy", "socks://proxy.invalid")
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **options: resolve("127.0.0.1", *rest, **options))
    with serve({"POST /": streamable(NOTES)}) as site:
        url = site.url.replace("127.0.0.1", "notes.team.invalid")
        assert refusal(scan_url, url).reason == "ProxyError"
        monkeypatch.setenv("no_proxy", exempt)
        assert scan_url(url).tools == NOTES["tools"]


def test_an_endpoint_that_is_not_there_is_named():
    with serve(legacy_sse(NOTES, endpoint="/elsewhere?session=1")) as site:
        error = refusal(scan_url, f"{site.url}/sse")
    assert f"{site.url}/elsewhere, which answered HTTP 404" in error.message


def scan_after_a_decoy(name, number):
    body = b"event: %b\ndata: %b\n" % (name, page(b"").replace(b"@ID", number))
    body += b"data: %b\n" % page(b"1").replace(b"@ID", b"2")
    with serve({"POST /": except_for("tools/list", lambda _: (200, EVENTS, body))}) as site:
        return scan_url(site.url)


def test_a_reply_that_clients_would_skip_does_not_stand_for_the_real_one():
    assert scan_after_a_decoy(b"other", b"2").tools == [1]
    assert refusal(scan_after_a_decoy, b"message", b"9").reason == "UnreadableReply"


def self_signed(folder, address):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = certificate.public_bytes(serialization.Encoding.PEM)
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "tls.pem").write_bytes(pem + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "tls.pem")
    return context, pem.decode()


def test_tls_needs_the_right_ca_and_name(tmp_path):
    context, ca_pem = self_signed(tmp_path, "127.0.0.1")
    misnamed, other_pem = self_signed(tmp_path, "127.0.0.2")
    routes = {"POST /": streamable(NOTES)}
    with serve(routes, tls=context) as site, serve(routes, tls=misnamed) as wrong, serve(routes) as plain:
        assert scan_url(site.url, ca_pem=f"# Zertifikat für Tests\n{ca_pem}").tools == NOTES["tools"]
        errors = [
            refusal(scan_url, site.url),
            refusal(scan_url, site.url, ca_pem=other_pem),
            refusal(scan_url, wrong.url, ca_pem=other_pem),
            refusal(scan_url, plain.url.replace("http", "https"), timeout=5),
        ]
    assert [error.reason for error in errors] == ["TlsError"] * 4
    assert "private CA" in errors[0].message


@pytest.mark.parametrize(
    ("url", "options", "reason"),
    [
        ("ftp://127.0.0.1/?secret", {}, "InvalidUrl"),
        ("http://user:secret@", {}, "InvalidUrl"),
        ("http://127.0.0.1:99999", {}, "InvalidUrl"),
        ("http://127.0.0.1:{port}", {"headers": {"X-Key": "secret\r\nX-Other: 1"}}, "InvalidHeader"),
        ("http://127.0.0.1:{port}", {"headers": {"Bearer secret": ""}}, "InvalidHeader"),
        ("http://127.0.0.1:{port}", {"headers": {"Content-Length": "secret"}}, "InvalidHeader"),
        ("https://127.0.0.1:{port}", {"ca_pem": "secret"}, "InvalidCa"),
    ],
)
def test_bad_settings_are_refused(closed_port, url, options, reason):
    error = refusal(scan_url, url.format(port=closed_port), **options)
    assert error.reason == reason
    assert "secret" not in error.message


@pytest.mark.parametrize(
    ("served_at", "scanned"),
    [
        ("/.well-known/agent-card.json", ""),
        ("/.well-known/agent.json", "/"),
        ("/.well-known/agent-card.json", "/rpc"),
        ("/team/.well-known/agent-card.json", "/team/"),
        ("/cards/notes.json", "/cards/notes.json"),
        ("/v1/card", "/v1/card"),
        ("/a%20b/.well-known/agent-card.json", "/a b?key=1"),
    ],
)
def test_an_agent_card_is_detected(served_at, scanned):
    with serve({f"GET {served_at}": (200, JSON, CARD), "POST /rpc": (401, {}, b"")}) as site:
        surface = scan_url(site.url + scanned)
    assert (surface.protocol, surface.transport, surface.document) == ("a2a", "a2a", CARD)


@pytest.mark.parametrize("path", ["/", "/mcp"])
def test_a_locked_mcp_endpoint_does_not_get_the_verdict_of_an_agent_on_its_host(path):
    with serve({"GET /.well-known/agent-card.json": (200, JSON, CARD), f"POST {path}": (401, {}, b"")}) as site:
        assert refusal(scan_url, site.url + path).reason == "Unauthorized"
        assert scan_url(site.url + path, transport="a2a").document == CARD


def test_an_agent_at_the_root_is_found_although_its_card_names_a_public_path():
    unknown = (200, JSON, {"jsonrpc": "2.0", "id": None, "error": {"code": -32601, "message": "Method not found"}})
    locked = (200, JSON, {"jsonrpc": "2.0", "id": None, "result": None, "error": {"code": 1, "message": "No key"}})
    with serve({"GET /.well-known/agent-card.json": (200, JSON, CARD), "POST /": unknown}) as site:
        assert scan_url(site.url).document == CARD
        site.routes["POST /"] = locked
        error = refusal(scan_url, site.url)
    assert (error.reason, "error 1 (No key)" in error.message) == ("HandshakeRefused", True)


@pytest.mark.parametrize("status", [404, 405, 501])
def test_a_web_page_that_refuses_a_post(status):
    with serve({"GET /": (200, {"Content-Type": "text/html"}, b"<html>"), "POST /": (status, {}, b"")}) as site:
        error = refusal(scan_url, site.url)
    assert (error.reason, "is a web page" in error.message) == ("NotMcp", True)


def test_a_bad_request_may_only_lack_a_setting():
    with serve({"POST /": (400, JSON, {"error": "no key"})}) as site:
        assert "a header or a query" in refusal(scan_url, site.url).message


def test_a_redirect_that_drops_tls_is_not_recommended(tmp_path):
    context, ca_pem = self_signed(tmp_path, "127.0.0.1")
    with serve({}) as plain, serve({}, tls=context) as site:
        site.routes["POST /mcp"] = (307, {"Location": f"{plain.url}/mcp/?key=secret"}, b"")
        error = refusal(scan_url, f"{site.url}/mcp", ca_pem=ca_pem)
    assert (error.reason, plain.requests) == ("Redirected", [])
    assert error.message.endswith(f"try {site.url}/mcp/ instead.")
