"""The part of a spec that has tollscan get tokens for a URL with OAuth client credentials."""

from typing import Annotated

from pydantic import Field

from tollscan.api import patterns
from tollscan.api.model import ApiModel
from tollscan.api.pod import Reference

Scope = Annotated[
    str, Field(max_length=512), patterns.Pattern(r"^[!#-\[\]-~]+$", "give one scope for each entry, without spaces")
]


class SecretKey(Reference):
    key: patterns.DataKey = Field(description="The key to read.")


class SecretSource(ApiModel):
    secret_key_ref: SecretKey = Field(description="A key of a Secret. Its value is redacted.")


class OAuthClient(ApiModel):
    client_id: str = Field(min_length=1, max_length=512, description="The client's id at the issuer.")
    issuer: patterns.Issuer = Field(
        description="The authorization server. It alone gets the secret, whichever one the MCP server names."
    )
    scopes: list[Scope] = Field([], max_length=64, description="The scopes to ask for. Default: the issuer's.")

    @property
    def client(self) -> "OAuthClient":
        """The part that may be published, without what a subclass says of the secret."""
        return OAuthClient(client_id=self.client_id, issuer=self.issuer, scopes=self.scopes)


class OAuthSettings(OAuthClient):
    client_secret: SecretSource = Field(description="Where to read the client's secret.")
