"""The spec of a McpServer."""

from typing import Literal

from pydantic import Field

from tollscan.api import patterns
from tollscan.api.digests import digest_json
from tollscan.api.gateway import GatewaySettings
from tollscan.api.model import ApiModel, Rule, exactly_one_of
from tollscan.api.names import default_policy_name
from tollscan.api.oauth import OAuthSettings
from tollscan.api.pod import EnvFrom, EnvVar, Reference, Resources, ValueSource
from tollscan.api.settings import DecisionSettings, ScanSettings
from tollscan.api.source_ref import SourceRef

SourceKind = Literal["image", "npm", "pypi", "url"]
Transport = Literal["stdio", "http", "sse", "a2a"]

SOURCE_KINDS: tuple[SourceKind, ...] = ("image", "npm", "pypi", "url")
_SCAN_INPUTS = (
    *SOURCE_KINDS,
    "sourceRef",
    "transport",
    "port",
    "path",
    "command",
    "args",
    "env",
    "envFrom",
    "headers",
    "oauth",
)


class Header(ApiModel):
    rules = (exactly_one_of("value", "value_from"),)

    name: patterns.HeaderName = Field(description="Name of the header.")
    value: patterns.HeaderValue | None = Field(None, description="A literal value. Put secrets in valueFrom.")
    value_from: ValueSource | None = Field(None, description="Where to read the whole value, such as 'Bearer abc'.")


class McpServerSpec(DecisionSettings):
    rules = (
        exactly_one_of(*SOURCE_KINDS, "source_ref"),
        Rule(
            "with sourceRef, that resource gives transport, port, path, command and args",
            "!has(self.sourceRef) || !(has(self.transport) || has(self.port) || has(self.path) || "
            "(has(self.command) && self.command.size() > 0) || (has(self.args) && self.args.size() > 0))",
            lambda spec: not (spec.source_ref and any((spec.transport, spec.port, spec.path, spec.command, spec.args))),
        ),
        Rule(
            "a url starts no process, so it takes no command, args, env, envFrom, port or path",
            "!has(self.url) || !(has(self.port) || has(self.path) || (has(self.command) && self.command.size() > 0) || "
            "(has(self.args) && self.args.size() > 0) || (has(self.env) && self.env.size() > 0) || "
            "(has(self.envFrom) && self.envFrom.size() > 0))",
            lambda spec: (
                not (spec.url and any((spec.port, spec.path, spec.command, spec.args, spec.env, spec.env_from)))
            ),
        ),
        Rule(
            "transport stdio takes no url or port, and the other transports need one",
            "!has(self.transport) || (self.transport == 'stdio') != (has(self.url) || has(self.port))",
            lambda spec: spec.transport is None or (spec.transport == "stdio") == spec.uses_stdio,
        ),
        Rule("path needs port", "!has(self.path) || has(self.port)", lambda spec: spec.port or not spec.path),
        Rule(
            "headers and caBundle need a url or a port",
            "has(self.url) || has(self.port) || has(self.sourceRef) || "
            "!(has(self.caBundle) || (has(self.headers) && self.headers.size() > 0))",
            lambda spec: spec.source_ref or not (spec.uses_stdio and (spec.headers or spec.ca_bundle)),
        ),
        Rule(
            "oauth needs a url",
            "!has(self.oauth) || has(self.url) || has(self.sourceRef)",
            lambda spec: spec.url or spec.source_ref or not spec.oauth,
        ),
        Rule(
            "oauth sets the Authorization header, so headers must not",
            "!has(self.oauth) || !has(self.headers) || "
            "!self.headers.exists(header, header.name.matches('(?i)^authorization$'))",
            lambda spec: not (spec.oauth and any(header.name.lower() == "authorization" for header in spec.headers)),
        ),
        Rule(
            "scan.network None works only with an image; npm, pypi and url need Open",
            "has(self.image) || has(self.sourceRef) || "
            "!has(self.scan) || !has(self.scan.network) || self.scan.network != 'None'",
            lambda spec: spec.image or spec.source_ref or spec.scan.network != "None",
        ),
        Rule(
            "gateway serves only MCP, and not transport a2a",
            "!has(self.gateway) || !has(self.transport) || self.transport != 'a2a'",
            lambda spec: not (spec.gateway and spec.transport == "a2a"),
        ),
    )

    image: patterns.Image | None = Field(
        None,
        description="A container image that runs the server. Set exactly one of image, npm, pypi, url and sourceRef.",
    )
    npm: patterns.NpmPackage | None = Field(None, description="An npm package, as name or name@version.")
    pypi: patterns.PypiPackage | None = Field(None, description="A PyPI package, as name or name==version.")
    url: patterns.Url | None = Field(
        None, description="A running server or A2A agent. Credentials go in headers or oauth, never in the URL."
    )
    source_ref: SourceRef | None = Field(None, description="Another operator's resource, which describes the server.")
    transport: Transport | None = Field(None, description="Default: stdio, or detected when url or port is set.")
    port: int | None = Field(None, ge=1, le=65535, description="Where a server in the scan pod listens for HTTP.")
    path: patterns.UrlPath | None = Field(
        None, description="Path on that port. Default: /mcp; /sse for sse; / for a2a."
    )
    command: list[str] = Field([], description="As in a Pod. Default: the image's entrypoint or the package's program.")
    args: list[str] = Field([], description="As in a Pod.")
    env: list[EnvVar] = Field([], max_length=256, description="The server's environment, as in a Pod.")
    env_from: list[EnvFrom] = Field([], max_length=32, description="As in a Pod.")
    image_pull_secrets: list[Reference] = Field([], description="Secrets for pulling the server's image.")
    resources: Resources | None = Field(None, description="Of the server's container. Default: from the chart.")
    headers: list[Header] = Field([], max_length=32, description="Sent with each HTTP request.")
    oauth: OAuthSettings | None = Field(None, description="Get tokens for the url with OAuth client credentials.")
    ca_bundle: patterns.CaBundle | None = Field(
        None, description="Extra CA certificates to trust: PEM, plain or in base64."
    )
    suspend: bool = Field(False, description="Start no scans. The verdict still expires.")
    scan: ScanSettings = Field(default_factory=ScanSettings, description="When and where to scan.")
    gateway: GatewaySettings | None = Field(None, description="Also run the server, behind a gateway.")

    @property
    def source_kind(self) -> SourceKind:
        """A spec with `source_ref` has none until it is translated."""
        return next(kind for kind in SOURCE_KINDS if getattr(self, kind) is not None)

    @property
    def source(self) -> str:
        """Such as `npm:left-pad@1.3.0`. Only a change of this, or an approval, moves the drift baseline."""
        return f"{self.source_kind}:{getattr(self, self.source_kind)}"

    @property
    def uses_stdio(self) -> bool:
        return self.url is None and self.port is None

    @property
    def endpoint(self) -> str | None:
        """The URL to connect to, seen from the server's own pod."""
        if self.port is None:
            return self.url
        path = self.path or {"sse": "/sse", "a2a": "/"}.get(self.transport or "", "/mcp")
        return f"http://localhost:{self.port}{path}"

    @property
    def ca_pem(self) -> str | None:
        return patterns.plain_pem(self.ca_bundle)

    @property
    def isolated(self) -> bool:
        return self.image is not None and self.scan.network != "Open"

    @property
    def scan_inputs_digest(self) -> str:
        """Covers what can change the surface. Signed verdicts hold it, so its form must never change."""
        written = self.to_json()
        pod = written.get("scan", {}).get("pod", {})
        inputs = {key: written[key] for key in _SCAN_INPUTS if key in written}
        if self.uses_stdio:
            inputs.pop("transport", None)
        return digest_json(inputs | {key: pod[key] for key in ("volumes", "volumeMounts") if key in pod})

    def policy_name(self, server_name: str) -> str:
        return self.policy.config_map_name or default_policy_name(server_name)
