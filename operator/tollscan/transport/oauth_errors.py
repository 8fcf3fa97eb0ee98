"""Turn the SDK's OAuth errors into ones that name the cause and the remedy."""

from mcp.client.oauth import (
    AuthorizationFailedError,
    AuthorizationRequiredError,
    OAuthError,
    OAuthUnavailableError,
    PreRegistrationRequiredError,
)

from tollscan.transport.errors import TransportError
from tollscan.transport.login import ClientCredentials, Login

NETWORK_FAILURE = "tollscan:"
"""Starts the `reason` of an OAuthError that only carries a TransportError through the SDK."""

_CLIENT_ERRORS = ("invalid_client", "unauthorized_client")


def sign_in_required(url: str) -> TransportError:
    return TransportError(
        "Unauthorized",
        f"{url} asks for an OAuth sign-in. Run `tollscan scan` with its URL once in a terminal, as this user. "
        "Where there is none, send a token in an Authorization header, or set `oauth` in a McpServer.",
    )


def token_refused(url: str) -> TransportError:
    advice = "Check that the server trusts this issuer, and the token's audience and scopes."
    return TransportError("Unauthorized", f"{url} refused a token that was just issued. {advice}")


def explain(error: OAuthError, url: str, login: Login) -> TransportError:
    """The issuer's own description is left out, since it may quote the request."""
    if error.reason.startswith(NETWORK_FAILURE):
        return TransportError(error.reason.removeprefix(NETWORK_FAILURE), str(error))
    if "insufficient_scope" in (error.reason, error.error_code):
        advice = "Add them to oauth.scopes." if isinstance(login, ClientCredentials) else "The sign-in granted fewer."
        return TransportError("Forbidden", f"{url} needs scopes that its token lacks. {advice}")
    if error.reason in ("new_token_rejected", "token_rejected"):
        return token_refused(url)
    # Any further sentence is advice for a programmer.
    cause = str(error).partition(". ")[0]
    if isinstance(error, OAuthUnavailableError):
        return TransportError("OAuthUnavailable", f"No token for {url} can be had now. {cause}. Try again later.")
    if isinstance(login, ClientCredentials):
        return _of_client(error, cause, url, login)
    if isinstance(error, AuthorizationRequiredError):
        return sign_in_required(url)
    if isinstance(error, PreRegistrationRequiredError):
        cause = "Its issuer lets no new client register"
    advice = "Try again" if isinstance(error, AuthorizationFailedError) else "Send a token in an Authorization header"
    return TransportError("OAuthFailed", f"The sign-in to {url} failed. {cause}. {advice}.")


def _of_client(error: OAuthError, cause: str, url: str, login: ClientCredentials) -> TransportError:
    issuer, client_id = login.client.issuer, login.client.client_id
    if error.error_code in _CLIENT_ERRORS or (error.response is not None and error.response.status_code == 401):
        return TransportError(
            "OAuthClientRejected",
            f"{issuer} rejected the client {client_id} or its secret. {cause}. Check oauth.clientId and "
            "oauth.clientSecret, and that the client may use the client credentials grant.",
        )
    advice = "Check oauth.issuer and oauth.scopes, and that the URL is the resource which the server's metadata names."
    return TransportError("OAuthFailed", f"{issuer} gave no token for {url}. {cause}. {advice}")
