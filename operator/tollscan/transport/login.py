"""The ways to get OAuth tokens for a URL."""

from dataclasses import dataclass, field
from pathlib import Path

from tollscan.api.oauth import OAuthClient


@dataclass(frozen=True)
class ClientCredentials:
    client: OAuthClient
    secret: str = field(repr=False)


@dataclass(frozen=True)
class SavedSignIn:
    """The tokens that a person's sign-in left in `folder`. They are looked for only once the server asks."""

    folder: Path


Login = ClientCredentials | SavedSignIn
