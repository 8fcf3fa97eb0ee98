"""ToolHive's MCPServer and MCPRemoteProxy."""

from typing import Literal

from tollscan.translators.common import Fields, Foreign, from_secret, literals, with_volumes

_Transport = Literal["stdio", "streamable-http", "sse"]

_TRANSPORTS = {"stdio": "stdio", "streamable-http": "http", "sse": "sse"}
_SERVER_CONTAINER = "mcp"


class _SecretKey(Foreign):
    name: str
    key: str
    target_env_name: str | None = None


class _Container(Foreign):
    name: str = ""
    image: str | None = None
    command: list[str] = []
    args: list[str] = []
    env: list[Fields] = []
    env_from: list[Fields] = []
    volume_mounts: list[Fields] = []


class _Pod(Foreign):
    containers: list[_Container] = []
    volumes: list[Fields] = []
    image_pull_secrets: list[Fields] = []


class _PodTemplate(Foreign):
    spec: _Pod = _Pod()


class Server(Foreign):
    image: str
    args: list[str] = []
    env: list[Fields] = []
    secrets: list[_SecretKey] = []
    transport: _Transport = "stdio"
    mcp_port: int | None = None
    target_port: int | None = None
    proxy_port: int = 8080
    pod_template_spec: _PodTemplate = _PodTemplate()

    def translated(self) -> Fields:
        pod = self.pod_template_spec.spec
        patch = next((each for each in pod.containers if each.name == _SERVER_CONTAINER), _Container())
        port = None if self.transport == "stdio" else self.mcp_port or self.target_port or self.proxy_port
        # Many servers learn from these alone how ToolHive expects them to listen.
        told = {"MCP_TRANSPORT": self.transport} | dict.fromkeys(
            ("MCP_PORT", "FASTMCP_PORT") if port else (), str(port)
        )
        secrets = [from_secret(each.target_env_name or each.key, each.name, each.key) for each in self.secrets]
        return {
            "image": patch.image or self.image,
            "transport": _TRANSPORTS[self.transport],
            "port": port,
            "command": patch.command,
            "args": self.args or patch.args,
            "env": [*literals(told), *patch.env, *self.env, *secrets],
            "envFrom": patch.env_from,
            "imagePullSecrets": pod.image_pull_secrets,
            **with_volumes(pod.volumes, patch.volume_mounts),
        }


class _SecretHeader(Foreign):
    header_name: str
    value_secret_ref: _SecretKey


class _Headers(Foreign):
    add_plaintext_headers: dict[str, str] = {}
    add_headers_from_secret: list[_SecretHeader] = []


class RemoteProxy(Foreign):
    remote_url: str
    transport: _Transport = "streamable-http"
    header_forward: _Headers = _Headers()

    def translated(self) -> Fields:
        headers = literals(self.header_forward.add_plaintext_headers)
        for each in self.header_forward.add_headers_from_secret:
            headers.append(from_secret(each.header_name, each.value_secret_ref.name, each.value_secret_ref.key))
        return {"url": self.remote_url, "transport": _TRANSPORTS[self.transport], "headers": headers}
