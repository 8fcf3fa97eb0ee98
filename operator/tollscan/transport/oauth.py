"""OAuth tokens for one URL. The SDK discovers, requests, stores and renews them; this sends them and redacts them."""

from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple, TypeVar

import httpx2
from mcp.client.oauth import (
    AuthorizationRequiredError,
    Challenge,
    FileOAuthStore,
    InMemoryOAuthStore,
    OAuthApp,
    OAuthError,
    OAuthStore,
    OAuthUnavailableError,
    RegisteredClient,
    ServerSettings,
    UserAuth,
    authorize_in_browser,
    client_credentials,
)

from tollscan.model.redaction import Redactor
from tollscan.transport import oauth_errors
from tollscan.transport.errors import TransportError
from tollscan.transport.http_errors import explaining_network_errors, shown
from tollscan.transport.http_settings import checked_headers, make_transport, parse_url
from tollscan.transport.login import ClientCredentials, Login, SavedSignIn

REFUSALS = (401, 403)

# A gateway runs for months, and searches every reply for each of these. Older ones have long expired.
_REMEMBERED_TOKENS = 16

_Response = TypeVar("_Response")


class Refusal(NamedTuple):
    status: int
    www_authenticate: str


class Tokens:
    """One login's tokens for one URL. Nothing is read or fetched before the first request."""

    def __init__(self, url: str, login: Login, ca_pem: str | None, name: str | None = None) -> None:
        """`name` stands for the URL in errors, for readers who may not know it: its path can hold a secret."""
        self._given_url = url
        self._name = name
        self._login = login
        self._ca_pem = ca_pem
        self._issued: deque[str] = deque(maxlen=_REMEMBERED_TOKENS)
        self.redactor = Redactor(self.secrets)
        self._in_use = isinstance(login, ClientCredentials)
        self.unmet: Challenge | None = None
        """The server's last demand that only a person's sign-in can meet."""

    @property
    def secrets(self) -> list[str]:
        return [*self._issued, *([self._login.secret] if isinstance(self._login, ClientCredentials) else ())]

    async def authorize(
        self, send: Callable[[dict[str, str]], Awaitable[tuple[_Response, Refusal | None]]]
    ) -> _Response:
        """Call `send` with a token's header, and again if the server refuses it: a refused request did not run.

        Raises TransportError. `send` must stay on the URL's origin, and release a response that is a refusal.
        """
        token = await self._token() if self._in_use else None
        is_renewed = False
        while True:
            response, refusal = await send({"authorization": f"Bearer {token}"} if token else {})
            challenge = self._challenge(refusal) if refusal else None
            if challenge is None or not (token or await self._offers_oauth(challenge)):
                return response
            if is_renewed and not challenge.insufficient_scope:
                raise oauth_errors.token_refused(self._name or shown(self._url))
            if is_renewed:
                return response
            is_renewed = token is not None
            token = await self._token(token, challenge)

    async def sign_in(self, open_url: Callable[[str], Awaitable[object]]) -> None:
        """Have a person meet `unmet` in their browser. Raises TransportError."""
        with self._explained():
            await authorize_in_browser(self._auth, self.unmet, open_url=open_url)
        self._in_use, self.unmet = True, None

    async def _token(self, rejected: str | None = None, challenge: Challenge | None = None) -> str:
        login = self._login
        if isinstance(login, ClientCredentials) and not login.secret:
            raise TransportError("OAuthClientRejected", "The client's secret is empty. Check oauth.clientSecret.")
        with self._explained():
            try:
                # Reading the store would create it, and with parents that others can read.
                if isinstance(login, SavedSignIn) and not login.folder.is_dir():
                    raise AuthorizationRequiredError
                token = await self._auth.get_access_token(rejected_token=rejected, challenge=challenge)
            except AuthorizationRequiredError:
                if isinstance(login, SavedSignIn):
                    self.unmet = challenge or Challenge(server_url=str(self._url))
                raise
            self._in_use = True
            if token not in self._issued:
                stored = await self._auth.get_tokens()
                self._remember(token, stored.refresh_token if stored else None)
        return token

    def _remember(self, *tokens: str | None) -> None:
        self._issued.extend(token for token in tokens if token and token not in self._issued)
        self.redactor = Redactor(self.secrets)

    def _challenge(self, refusal: Refusal) -> Challenge | None:
        header = (b"WWW-Authenticate", refusal.www_authenticate.encode(errors="replace"))
        return Challenge.from_response(httpx2.Response(refusal.status, headers=[header]), str(self._url))

    async def _offers_oauth(self, challenge: Challenge) -> bool:
        """Tell a server that publishes OAuth metadata from one that wants an API key."""
        if challenge.resource_metadata_url:
            return True
        try:
            discovery = await self._app(InMemoryOAuthStore()).discover()
        except OAuthError:
            return False
        # Without metadata the SDK guesses the endpoints, and leaves out this field, which real metadata must have.
        return "response_types_supported" in discovery.authorization_server.model_dump()

    @cached_property
    def _url(self) -> httpx2.URL:
        return parse_url(self._given_url).copy_with(userinfo=b"", fragment=None)

    @cached_property
    def _auth(self) -> UserAuth:
        login = self._login
        if isinstance(login, SavedSignIn):
            return self._app(FileOAuthStore(login.folder, encryption_key=None))
        client = login.client
        settings = ServerSettings(
            client=RegisteredClient(issuer=client.issuer, client_id=client.client_id, client_secret=login.secret),
            issuer=client.issuer,
            grant=client_credentials,
            scopes=client.scopes,
            # The issuer is always HTTPS. An http:// URL is its author's choice, as it is for a header.
            allow_insecure_http=True,
        )
        return self._app(InMemoryOAuthStore(), settings)

    def _app(self, store: OAuthStore, settings: ServerSettings | None = None) -> UserAuth:
        url = str(self._url)
        app = OAuthApp(
            "tollscan",
            store=store,
            server_settings={url: settings} if settings else None,
            http_client_factory=lambda: httpx2.AsyncClient(
                transport=_OneOrigin(self._ca_pem), headers=checked_headers({})
            ),
        )
        return app.auth(url, user_id="local")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OAuthError as error:
            explained = oauth_errors.explain(error, self._name or shown(self._url), self._login)
            raise TransportError(explained.reason, self.redactor.text(explained.message)) from None


class _OneOrigin(httpx2.AsyncBaseTransport):
    """Carries one of the SDK's requests. Which proxy applies is known only once the request names its host."""

    def __init__(self, ca_pem: str | None) -> None:
        self._ca_pem = ca_pem
        self._transport: httpx2.AsyncHTTPTransport | None = None

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            self._transport = self._transport or make_transport(request.url, self._ca_pem)
            with explaining_network_errors(request.url.copy_with(raw_path=b"/")):
                try:
                    return await self._transport.handle_async_request(request)
                except httpx2.TimeoutException:
                    raise TimeoutError from None
        except TransportError as error:
            # Only for its own type of error does the SDK release its lock, and back off.
            raise OAuthUnavailableError(error.message, reason=oauth_errors.NETWORK_FAILURE + error.reason) from None

    async def aclose(self) -> None:
        if self._transport:
            await self._transport.aclose()
