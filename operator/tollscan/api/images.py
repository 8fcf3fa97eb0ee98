"""Image references, read as container runtimes read them."""

from dataclasses import dataclass

_DOCKER_HUB = "docker.io"


@dataclass(frozen=True)
class ImageReference:
    name: str
    """As written, without tag or digest."""
    tag: str | None
    digest: str | None

    @classmethod
    def parse(cls, reference: str) -> "ImageReference":
        rest, _, digest = reference.partition("@")
        name, colon, tag = rest.rpartition(":")
        if not colon or "/" in tag:
            name, tag = rest, ""
        return cls(name, tag or (None if digest else "latest"), digest or None)

    @property
    def repository(self) -> str:
        """The same for every spelling of one repository, such as `redis` and `docker.io/library/redis`."""
        host, slash, path = self.name.partition("/")
        if not slash or not ("." in host or ":" in host or host == "localhost" or host != host.lower()):
            host, path = _DOCKER_HUB, self.name
        host = host.lower().removesuffix(":443")
        if host in (f"index.{_DOCKER_HUB}", f"registry-1.{_DOCKER_HUB}"):
            host = _DOCKER_HUB
        if host == _DOCKER_HUB and "/" not in path:
            path = f"library/{path}"
        return f"{host}/{path}"

    def pinned(self, digest: str) -> str:
        return f"{self.name}@{digest}"
