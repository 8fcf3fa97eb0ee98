"""The part of a spec that has the operator run the server behind a gateway."""

from pydantic import Field

from tollscan.api import patterns
from tollscan.api.model import ApiModel, Rule, exactly_one_of
from tollscan.api.pod import ScanPod

TOKEN_AUDIENCE = "tollscan"


class OidcCallers(ApiModel):
    issuer: patterns.Issuer = Field(description="The tokens' iss. Its keys are found by OpenID Connect discovery.")
    audience: str = Field(min_length=1, max_length=512, description="What the tokens' aud must hold.")
    subjects: list[str] = Field(min_length=1, max_length=256, description="The values of sub that may call.")
    ca_bundle: patterns.CaBundle | None = Field(None, description="Extra CA certificates to trust for the issuer.")


class Caller(ApiModel):
    rules = (
        exactly_one_of("service_account", "oidc"),
        Rule(
            "namespace needs serviceAccount",
            "!has(self.__namespace__) || has(self.serviceAccount)",
            lambda caller: caller.service_account or not caller.namespace,
        ),
    )

    service_account: patterns.ObjectName | None = Field(
        None, description=f"A ServiceAccount. It sends a projected token with the audience {TOKEN_AUDIENCE}."
    )
    namespace: patterns.Namespace | None = Field(None, description="Of the ServiceAccount. Default: the McpServer's.")
    oidc: OidcCallers | None = Field(None, description="Subjects of an OpenID Connect issuer.")


class GatewayTls(ApiModel):
    secret_name: patterns.ObjectName = Field(description="A Secret with tls.crt and tls.key. A renewal is picked up.")


class GatewaySettings(ApiModel):
    rules = (
        Rule(
            "list at least one of callers, or else set anonymous: true",
            "(has(self.callers) && self.callers.size() > 0) != (has(self.anonymous) && self.anonymous)",
            lambda gateway: bool(gateway.callers) != gateway.anonymous,
        ),
    )

    callers: list[Caller] = Field([], max_length=64, description="Who may call. Anyone else gets 401.")
    anonymous: bool = Field(False, description="Serve anyone who can connect.")
    tls: GatewayTls | None = Field(None, description="Serve HTTPS.")
    hosts: list[patterns.ObjectName] = Field(
        [], max_length=16, description="Host names that clients use besides the Service's, such as an Ingress's."
    )
    pod: ScanPod = Field(
        default_factory=ScanPod, description="Settings of the gateway's and the server's pods, on top of scan.pod."
    )
