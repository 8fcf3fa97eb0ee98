"""kagent's MCPServer and RemoteMCPServer."""

from typing import Literal

from tollscan.translators.common import Fields, Foreign, TranslationError, literals, with_volumes


class _Deployment(Foreign):
    image: str | None = None
    cmd: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    secret_refs: list[Fields] = []
    image_pull_secrets: list[Fields] = []
    volumes: list[Fields] = []
    volume_mounts: list[Fields] = []
    port: int = 3000

    def program(self) -> Fields:
        """Return the image or package to run. Without an image, kagent runs npx or uvx in one of its own."""
        if self.image:
            return {"image": self.image, "command": [self.cmd] if self.cmd else [], "args": self.args}
        words = self.args[1:] if self.args[:1] in (["-y"], ["--yes"]) else self.args
        if self.cmd not in ("npx", "uvx") or not words or words[0].startswith("-"):
            raise TranslationError("deployment needs an image, or else npx or uvx with a package as its first argument")
        if self.cmd == "npx":
            return {"npm": words[0], "args": words[1:]}
        return {"pypi": words[0].removesuffix("@latest").replace("@", "=="), "args": words[1:]}


class _HttpTransport(Foreign):
    target_port: int | None = None
    path: str | None = None


class Server(Foreign):
    deployment: _Deployment
    transport_type: Literal["stdio", "http"] = "stdio"
    http_transport: _HttpTransport = _HttpTransport()

    def translated(self) -> Fields:
        deployment, http = self.deployment, self.http_transport
        listening = {"transport": "http", "port": http.target_port or deployment.port, "path": http.path}
        return {
            **deployment.program(),
            **(listening if self.transport_type == "http" else {}),
            "env": literals(deployment.env),
            "envFrom": [{"secretRef": secret} for secret in deployment.secret_refs],
            "imagePullSecrets": deployment.image_pull_secrets,
            **with_volumes(deployment.volumes, deployment.volume_mounts),
        }


class _ValueSource(Foreign):
    type: Literal["ConfigMap", "Secret"]
    name: str
    key: str


class _Header(Foreign):
    name: str
    value: str = ""
    value_from: _ValueSource | None = None

    def translated(self) -> Fields:
        if (source := self.value_from) is None:
            return {"name": self.name, "value": self.value}
        kind = "secretKeyRef" if source.type == "Secret" else "configMapKeyRef"
        return {"name": self.name, "valueFrom": {kind: {"name": source.name, "key": source.key}}}


class RemoteServer(Foreign):
    url: str
    protocol: Literal["SSE", "STREAMABLE_HTTP"] = "STREAMABLE_HTTP"
    headers_from: list[_Header] = []

    def translated(self) -> Fields:
        headers = [header.translated() for header in self.headers_from]
        return {"url": self.url, "transport": "sse" if self.protocol == "SSE" else "http", "headers": headers}
