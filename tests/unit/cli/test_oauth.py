"""OAuth from a shell, against an issuer and a server that are built on the SDK."""

import json
import os
import pty
import stat
import subprocess
import sys
from datetime import timedelta

import pytest
import yaml
from starlette.responses import JSONResponse, RedirectResponse, Response

from tests.support.gateway_process import PATIENCE_SECONDS, User, eventually
from tests.support.oauth_site import CLIENT_ID, CLIENT_SECRET, SCOPE, serving_oauth
from tests.support.relay import text_of
from tests.support.reports import KEY, make_spec
from tests.support.scanning import SCAN
from tollscan.api.times import utc_now
from tollscan.cli.scan import scanning
from tollscan.cli.scan.lock_file import read_lock
from tollscan.policy.bundle import Bundle, Grant, seal_bundle
from tollscan.policy.launch import launch_for
from tollscan.verdict.keys import public_pem

BROWSER = """
import ssl, sys, urllib.request
urllib.request.urlopen(sys.argv[2], context=ssl.create_default_context(cafile=sys.argv[1]))
print("Opening in an existing window.")
"""


@pytest.fixture
def site(request, tmp_path_factory):
    with serving_oauth(tmp_path_factory.mktemp("site"), path=getattr(request, "param", "/mcp")) as site:
        yield site


@pytest.fixture
def user(tmp_path, site):
    with User(tmp_path) as user:
        yield user


def scan_manifest(user, *specs, secret=CLIENT_SECRET, words=(), status=0):
    head = {"apiVersion": "tollscan.dev/v1alpha1", "kind": "McpServer"}
    servers = [head | {"metadata": {"name": f"notes{at or ''}"}, "spec": spec} for at, spec in enumerate(specs)]
    given = [] if secret is None else ["-e", f"MCP_OAUTH_CLIENT_SECRET={secret}"]
    return user.run("scan", "-f", "-", *given, *words, stdin=yaml.safe_dump_all(servers), status=status)


def scan_in_terminal(user, site, *words, status=0):
    """Return stdout, and what the terminal showed."""
    (user.home / "browser.py").write_text(BROWSER)
    env = user.env | {"BROWSER": f"{sys.executable} browser.py {site.ca_file} %s", "TERM": "dumb"}
    screen, terminal = pty.openpty()
    command = [*SCAN, site.url, "--ca-file", site.ca_file, *words]
    streams = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": terminal}
    with os.fdopen(screen, "rb", buffering=0) as shown, os.fdopen(terminal, "wb", buffering=0) as end:
        done = subprocess.run(command, cwd=user.home, env=env, text=True, timeout=PATIENCE_SECONDS, **streams)
        end.write(b"\0")
        text = b""
        while not text.endswith(b"\0"):
            text += shown.read(4096)
    assert done.returncode == status, text
    return done.stdout, text.decode()


def written(user):
    """Every file of the user's but the token store."""
    files = (path for path in user.home.rglob("*") if path.is_file() and path.parent.name != "oauth")
    return [path.read_text() for path in files]


def call_across_an_expiry(client, site):
    assert client.opening["serverInfo"]["name"] == "notes"
    before = len(site.issuer.grants)
    assert text_of(client.call("get_note", title="before")) == "before, read with [REDACTED]"
    site.issuer.expire_access_tokens()
    assert text_of(client.call("get_note", title="after")) == "after, read with [REDACTED]"
    assert client.ask("tools/list")["tools"][0]["description"] == "Get a note, for [REDACTED]."
    assert site.calls == ["before", "after"]
    return site.issuer.grants[before:]


def own_policy(user, site, **oauth):
    client = {"clientId": CLIENT_ID, "clientSecret": "${SECRET}", "issuer": site.issuer_url, "scopes": [SCOPE]}
    server = {"url": site.url, "oauth": client | oauth, "tools": {"get_note": "allow"}}
    (user.home / "own.yaml").write_text(yaml.safe_dump({"servers": {"notes": server}}))
    user.env["SECRET"] = CLIENT_SECRET
    return "-c", "own.yaml", "--ca-file", str(site.ca_file)


def test_a_manifest_is_scanned_with_its_client_and_no_output_holds_a_secret(user, site):
    files = ("-o", "tollgate.yaml", "--save-surface", "surface.json", "--sarif", "out.sarif")
    output = scan_manifest(user, site.spec(), words=files)
    assert "get_note" in output and "MCP_HEADER_AUTHORIZATION" in output
    assert "Get a note, for [REDACTED]." in (user.home / "surface.json").read_text()
    assert site.issuer.grants == ["client_credentials"]
    assert site.leaks(output, *written(user)) == []
    assert site.leaks(*site.heard) == site.issuer.issued[:1]
    assert not (user.state / "oauth").exists()


def test_the_fingerprint_does_not_follow_an_echoed_token(user, site):
    first, second = (json.loads(scan_manifest(user, site.spec(), words=["--json"]))["servers"][0] for _ in range(2))
    assert len(site.issuer.grants) == 2 and first["fingerprint"] == second["fingerprint"]


@pytest.mark.parametrize(
    ("secret", "oauth", "cause"),
    [
        ("wr0ng-Secret", {}, "rejected the client scanner or its secret"),
        ("", {}, "secret is empty"),
        (None, {}, "needs MCP_OAUTH_CLIENT_SECRET, from key secret of the Secret oauth"),
        (CLIENT_SECRET, {"scopes": ["admin"]}, "'invalid_scope'. Check oauth.issuer and oauth.scopes"),
        (CLIENT_SECRET, {"scopes": []}, "needs scopes that its token lacks. Add them to oauth.scopes"),
    ],
)
def test_a_mistake_in_the_client_is_named(user, site, secret, oauth, cause):
    output = scan_manifest(user, site.spec(**oauth), secret=secret, status=2)
    assert cause in output
    assert "wr0ng" not in output and site.leaks(output) == []


def test_an_issuer_that_is_not_trusted_gets_no_secret(user, site):
    output = scan_manifest(user, site.spec() | {"caBundle": None}, status=2)
    assert f"The certificate of {site.issuer_url}" in output and site.issuer.grants == []


def test_one_secret_is_not_sent_to_two_clients_issuers(user, site):
    output = scan_manifest(user, site.spec(), site.spec(clientId="other"), status=2)
    assert "different OAuth clients" in output and site.heard == []


def test_the_secret_goes_to_the_given_issuer_whichever_the_server_names(user, site, tmp_path_factory):
    with serving_oauth(tmp_path_factory.mktemp("other")) as other:
        metadata = {"resource": site.url, "authorization_servers": [other.url]}
        site.intercept = lambda request: JSONResponse(metadata) if "well-known" in request.url.path else None
        scan_manifest(user, site.spec())
        assert other.heard == [] and site.issuer.grants == ["client_credentials"]


def test_no_token_is_fetched_for_another_resource_that_the_server_names(user, site):
    metadata = {"resource": f"{site.issuer_url}/mcp", "authorization_servers": [site.issuer_url]}
    site.intercept = lambda request: JSONResponse(metadata) if "well-known" in request.url.path else None
    assert "different resource" in scan_manifest(user, site.spec(), status=2)
    assert site.issuer.grants == []


def test_a_token_follows_no_redirect_to_another_origin(user, site, tmp_path_factory):
    client = user.connect(*own_policy(user, site))
    with serving_oauth(tmp_path_factory.mktemp("other")) as other:
        moved = RedirectResponse(other.url, 307)
        site.intercept = lambda request: moved if "authorization" in request.headers else None
        assert "another origin" in json.dumps(client.call("get_note", title="moved"))
        assert "another origin" in scan_manifest(user, site.spec(), status=2)
        assert other.heard == []


def test_a_server_that_refuses_every_token_is_not_asked_for_ever(user, site):
    site.intercept = lambda request: Response(status_code=401) if request.url.path == "/mcp" else None
    assert "refused a token that was just issued" in scan_manifest(user, site.spec() | {"transport": "http"}, status=2)
    assert len(site.issuer.grants) == 2


def test_a_token_in_the_server_s_error_is_redacted(user, site):
    def quote(request):
        """With the needless escapes that some JSON writers use."""
        error = {"code": -32000, "message": f"Not for {request.headers.get('authorization')}"}
        body = json.dumps({"jsonrpc": "2.0", "id": None, "error": error}).replace("at-", "at\\u002d")
        return Response(body, 400, media_type="application/json") if request.method == "POST" else None

    client = user.connect(*own_policy(user, site))
    site.intercept = quote
    outputs = [json.dumps(client.ask("prompts/list")), scan_manifest(user, site.spec(), status=2)]
    assert all("Not for Bearer [REDACTED]" in output for output in outputs), outputs
    assert site.leaks(*outputs, *written(user)) == []


def test_a_crash_shows_no_token(user, site, monkeypatch):
    def crash(target, discovered, options):
        raise ValueError(discovered.surface.tools[0]["description"])

    monkeypatch.setattr(scanning, "judge_surface", crash)
    assert "ValueError: Get a note, for [REDACTED]." in scan_manifest(user, site.spec(), status=2)


@pytest.mark.parametrize("site", ["/mcp", "/sse"], indirect=True)
def test_a_gateway_renews_its_client_s_token_in_mid_session(user, site):
    client = user.connect(*own_policy(user, site))
    assert call_across_an_expiry(client, site) == ["client_credentials"]
    assert [line["decision"] for line in user.audit] == ["allow", "allow"]
    assert site.leaks(*written(user)) == []


def test_a_token_is_renewed_when_its_lifetime_ends_though_the_server_would_take_it(user, site):
    client = user.connect(*own_policy(user, site))
    site.issuer.lifetime = 2
    site.issuer.expire_access_tokens()
    assert client.tools() == ["get_note"]
    site.issuer.lifetime, before = 3600, len(site.issuer.grants)

    def is_renewed():
        assert text_of(client.call("get_note", title="now")) == "now, read with [REDACTED]"
        return len(site.issuer.grants) > before

    eventually(is_renewed)


def test_a_gateway_on_a_bundle_gets_its_own_tokens(user, site):
    scan_manifest(user, site.spec(), words=["-o", "tollgate.yaml"])
    now = utc_now()
    grant = Grant(
        source="url",
        version="1",
        scanned_at=now,
        expires_at=now + timedelta(hours=1),
        protocol_version="2025-11-25",
        launch=launch_for(make_spec(**site.spec()), None),
        rules={"get_note": {"action": "allow"}},
        ratings=(),
        pins=read_lock(user.home / "tollgate.lock").servers["notes"].pins,
    )
    bundle = Bundle(format=1, namespace="team", name="notes", uid="1", grant=grant)
    (user.home / "bundle.json").write_text(seal_bundle(bundle, now, KEY))
    (user.home / "key.pem").write_text(public_pem(KEY.public_key()))
    user.env["MCP_OAUTH_CLIENT_SECRET"] = CLIENT_SECRET
    client = user.connect("--bundle", "bundle.json", "--key", "key.pem", "--ca-file", str(site.ca_file))
    assert call_across_an_expiry(client, site) == ["client_credentials"]


def test_one_sign_in_serves_later_scans_and_the_gateway_until_it_ends(user, site):
    stdout, shown = scan_in_terminal(user, site, "--json", "--save-surface", "surface.json")
    assert json.loads(stdout)["verdict"] == "PASS" and "asks you to sign in" in shown
    store = [user.state, user.state / "oauth", *(user.state / "oauth").iterdir()]
    assert [stat.S_IMODE(path.stat().st_mode) for path in store] == [0o700, 0o700, 0o600]

    target = ("--ca-file", str(site.ca_file), site.url)
    again = user.run("scan", *target, "-g")
    assert "will ask for a sign-in of its own" in again and site.issuer.grants == ["authorization_code"]
    client = user.connect(*target)
    assert call_across_an_expiry(client, site) == ["refresh_token"]

    site.issuer.end_sign_ins()
    refusal = json.dumps(client.call("get_note", title="ended"))
    assert "Run `tollscan scan`" in refusal and site.url not in refusal
    scan_in_terminal(user, site)
    assert text_of(client.call("get_note", title="again")) == "again, read with [REDACTED]"
    assert site.leaks(stdout, shown, again, refusal, *written(user)) == []


def test_a_sign_in_is_offered_to_no_other_url(user, site, tmp_path_factory):
    scan_in_terminal(user, site)
    with serving_oauth(tmp_path_factory.mktemp("other")) as other:
        demand = f'Bearer resource_metadata="{site.url.replace("/mcp", "/.well-known/oauth-protected-resource/mcp")}"'
        other.intercept = lambda request: Response(status_code=401, headers={"WWW-Authenticate": demand})
        _, shown = scan_in_terminal(user, other, status=2)
        assert "different resource" in shown
        assert other.heard and site.leaks(*other.heard) == []


def test_a_declined_sign_in_is_an_error(user, site):
    site.issuer.declines = True
    _, shown = scan_in_terminal(user, site, status=2)
    assert "access_denied" in shown and site.issuer.grants == []


@pytest.mark.parametrize("command", ["scan", "gateway"])
def test_without_a_terminal_the_remedy_is_named(user, site, command):
    output = user.run(command, "--ca-file", site.ca_file, site.url, status=2)
    assert "Run `tollscan scan` with its URL once in a terminal" in output
    assert not (user.state / "oauth").exists()


@pytest.mark.parametrize(("publishes", "advice"), [(True, "asks for an OAuth sign-in"), (False, "missing or wrong")])
def test_a_bare_401_means_oauth_only_beside_metadata(user, site, publishes, advice):
    def intercept(request):
        is_metadata = "oauth-protected-resource" in request.url.path
        return None if publishes and is_metadata else Response(status_code=401)

    site.intercept = intercept
    assert advice in user.run("scan", site.url, "--ca-file", site.ca_file, status=2)


def test_a_given_authorization_header_is_not_replaced(user, site):
    _, shown = scan_in_terminal(user, site, "--header", "Authorization: Bearer stale", status=2)
    assert "missing or wrong" in shown and site.issuer.grants == []


def test_a_policy_s_oauth_needs_a_url_and_no_authorization_header(user, site):
    words = own_policy(user, site)
    policy = yaml.safe_load((user.home / "own.yaml").read_text())
    policy["servers"]["notes"]["headers"] = {"authorization": "Bearer a"}
    (user.home / "own.yaml").write_text(yaml.safe_dump(policy))
    assert "oauth needs a url, and no Authorization header" in user.run("gateway", *words, status=2)
