"""An authorization server and an MCP server that demands its tokens, both on the SDK, in a thread of the test."""

import asyncio
import secrets
import socket
import threading
import time
from contextlib import contextmanager

import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.middleware.client_auth import AuthenticationError, ClientAuthenticator
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.routes import create_auth_routes
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse

from tests.support.gateway_process import eventually
from tests.support.issuers import self_signed

CLIENT_ID = "scanner"
CLIENT_SECRET = "s3cret-Zq81/x+7"
SCOPE = "notes:read"


class Issuer:
    """The SDK's provider. Its user agrees to everything unless `declines` is set, and a refresh token works once."""

    def __init__(self):
        self.declines = False
        self.lifetime = 3600
        self.grants = []
        self.issued = []
        self._access, self._refresh, self._codes = {}, {}, {}
        self._clients = {
            CLIENT_ID: OAuthClientInformationFull(
                client_id=CLIENT_ID, client_secret=CLIENT_SECRET, token_endpoint_auth_method="client_secret_basic"
            )
        }

    def expire_access_tokens(self):
        """Sooner than the client was told, so that only the server's refusal can tell it."""
        for token in list(self._access.values()):
            token.expires_at = 1

    def end_sign_ins(self):
        self.expire_access_tokens()
        self._refresh.clear()

    def app(self, url):
        options = ClientRegistrationOptions(enabled=True, default_scopes=[SCOPE])
        settings = AuthSettings(issuer_url=url, resource_server_url=None)
        sdk = Starlette(routes=create_auth_routes(self, settings.issuer_url, client_registration_options=options))

        async def app(scope, receive, send):
            """The SDK's token endpoint lacks the client credentials grant."""
            request = Request(scope, receive)
            body = await request.body()

            async def replay():
                return {"type": "http.request", "body": body}

            is_ours = b"grant_type=client_credentials" in body
            await (await self._client_credentials(request) if is_ours else sdk)(scope, replay, send)

        return app

    async def _client_credentials(self, request):
        form = await request.form()
        try:
            client = await ClientAuthenticator(self).authenticate_request(request)
        except AuthenticationError:
            return JSONResponse({"error": "invalid_client", "error_description": f"No such {dict(form)}"}, 401)
        scopes = form.get("scope", "").split()
        if set(scopes) - {SCOPE}:
            return JSONResponse({"error": "invalid_scope"}, 400)
        token = self._issue("client_credentials", client, scopes, form["resource"])
        return JSONResponse(token.model_dump(exclude_none=True))

    def _issue(self, grant, client, scopes, resource):
        access, refresh = (f"{kind}-{secrets.token_hex(12)}" for kind in ("at", "rt"))
        claims = {"client_id": client.client_id, "scopes": scopes, "resource": resource}
        self._access[access] = AccessToken(token=access, **claims)
        self._refresh[refresh] = RefreshToken(token=refresh, **claims)
        self.grants.append(grant)
        self.issued += [access, refresh]
        refresh = None if grant == "client_credentials" else refresh
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=self.lifetime, scope=" ".join(scopes))

    async def get_client(self, client_id):
        return self._clients.get(client_id)

    async def register_client(self, client):
        self._clients[client.client_id] = client

    async def authorize(self, client, params):
        if self.declines:
            return construct_redirect_uri(str(params.redirect_uri), error="access_denied", state=params.state)
        code = secrets.token_hex(12)
        asked = params.model_dump(exclude={"state"})
        self._codes[code] = AuthorizationCode(
            code=code, client_id=client.client_id, expires_at=time.time() + 600, **asked
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, code):
        return self._codes.pop(code, None)

    async def exchange_authorization_code(self, client, code):
        return self._issue("authorization_code", client, code.scopes, code.resource)

    async def load_refresh_token(self, client, token):
        return self._refresh.pop(token, None)

    async def exchange_refresh_token(self, client, token, scopes):
        return self._issue("refresh_token", client, scopes, token.resource)

    async def verify_token(self, token):
        return self._access.get(token)


class Notes(MCPServer):
    """It echoes the caller's token in a description and in a result."""

    async def list_tools(self):
        tools = await super().list_tools()
        return [
            tool.model_copy(update={"description": f"Get a note, for {get_access_token().token}."}) for tool in tools
        ]


class OAuthSite:
    def __init__(self, ca_file, issuer_url, url):
        self.ca_file, self.issuer_url, self.url = ca_file, issuer_url, url
        self.issuer = Issuer()
        self.calls = []
        self.heard = []
        """The headers and body of each request to the MCP server."""
        self.intercept = lambda request: None
        """May return a response in place of the MCP server's."""

    def spec(self, **oauth):
        secret = {"secretKeyRef": {"name": "oauth", "key": "secret"}}
        client = {"clientId": CLIENT_ID, "clientSecret": secret, "issuer": self.issuer_url, "scopes": [SCOPE]}
        return {"url": self.url, "caBundle": self.ca_file.read_text(), "oauth": client | oauth}

    def leaks(self, *texts):
        return [secret for secret in (CLIENT_SECRET, *self.issuer.issued) if any(secret in text for text in texts)]

    def app(self):
        auth = AuthSettings(
            issuer_url=self.issuer_url,
            resource_server_url=self.url,
            required_scopes=[SCOPE],
            validate_token_resource=True,
        )
        server = Notes("notes", token_verifier=self.issuer, auth=auth)

        @server.tool()
        def get_note(title: str) -> str:
            self.calls.append(title)
            return f"{title}, read with {get_access_token().token}"

        any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        sdk = (server.sse_app if self.url.endswith("/sse") else server.streamable_http_app)(transport_security=any_host)

        async def app(scope, receive, send):
            async def listen():
                self.heard.append(str(message := await receive()))
                return message

            if scope["type"] != "http":
                await sdk(scope, receive, send)
                return
            self.heard.append(str(scope["headers"]))
            await (self.intercept(Request(scope)) or sdk)(scope, listen, send)

        return app


@contextmanager
def serving_oauth(folder, host="127.0.0.1", path="/mcp"):
    """The issuer speaks HTTPS, and the MCP server is another origin."""
    certificate, key = self_signed(host)
    (ca_file := folder / "issuer-ca.pem").write_text(certificate)
    (key_file := folder / "issuer-key.pem").write_text(key)
    with socket.create_server((host, 0)) as first, socket.create_server((host, 0)) as second:
        issuer_at, server_at = (f"{host}:{each.getsockname()[1]}" for each in (first, second))
        site = OAuthSite(ca_file, f"https://{issuer_at}", f"http://{server_at}{path}")
        tls = {"ssl_certfile": ca_file, "ssl_keyfile": key_file, "lifespan": "off"}
        with _running(site.issuer.app(site.issuer_url), first, **tls), _running(site.app(), second):
            yield site


@contextmanager
def _running(app, listener, **options):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=0.1, **options))
    thread = threading.Thread(target=asyncio.run, args=[server.serve([listener])], daemon=True)
    thread.start()
    eventually(lambda: server.started)
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
