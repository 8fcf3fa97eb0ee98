"""The MCPServer of Kubernetes' own MCP lifecycle operator, in the group mcp.x-k8s.io."""

from tollscan.translators.common import Fields, Foreign, with_volumes


class _Image(Foreign):
    ref: str


class _Source(Foreign):
    container_image: _Image


class _Storage(Foreign):
    path: str
    permissions: str = "ReadOnly"
    source: Fields


class _Config(Foreign):
    port: int
    path: str = "/mcp"
    arguments: list[str] = []
    env: list[Fields] = []
    env_from: list[Fields] = []
    storage: list[_Storage] = []


class Server(Foreign):
    source: _Source
    config: _Config

    def translated(self) -> Fields:
        config, volumes, mounts = self.config, [], []
        for number, storage in enumerate(config.storage):
            name = f"storage-{number}"
            volumes.append({"name": name} | {key: value for key, value in storage.source.items() if key != "type"})
            mounts.append({"name": name, "mountPath": storage.path, "readOnly": storage.permissions != "ReadWrite"})
        return {
            "image": self.source.container_image.ref,
            "port": config.port,
            "path": config.path,
            "args": config.arguments,
            "env": config.env,
            "envFrom": config.env_from,
            **with_volumes(volumes, mounts),
        }
