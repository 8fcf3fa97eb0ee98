"""A client for the node's image registry."""

import hashlib
import json
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from urllib.parse import urlsplit

from hack.devcluster import node
from hack.devcluster.layout import REGISTRY
from hack.devcluster.process import ClusterError

MANIFEST = "application/vnd.oci.image.manifest.v1+json"


class NotFound(ClusterError):
    """The registry has no such manifest or blob."""


@dataclass(frozen=True)
class Image:
    name: str
    tag: str

    @classmethod
    def parse(cls, reference: str) -> "Image":
        name, _, tag = reference.partition("/")[2].partition(":")
        return cls(name, tag)

    @property
    def repository(self) -> str:
        return f"{REGISTRY}/{self.name}"

    def __str__(self) -> str:
        return f"{self.repository}:{self.tag}"


def digest(image: Image) -> str | None:
    try:
        return _digest_of(_manifest(image))
    except NotFound:
        return None


def retag(source: Image, tag: str) -> None:
    _request("PUT", f"/v2/{source.name}/manifests/{tag}", _manifest(source), MANIFEST)


def derive(source: Image, tag: str, env: dict[str, str], args: list[str]) -> Image:
    """Publish the same layers with more environment and other default arguments, which takes no build."""
    manifest = json.loads(_manifest(source))
    settings = json.loads(_request("GET", f"/v2/{source.name}/blobs/{manifest['config']['digest']}")[1])
    settings["config"]["Env"] += [f"{name}={value}" for name, value in env.items()]
    settings["config"]["Cmd"] = args
    # The registry briefly loses a blob that is uploaded again, so no two tags may share one.
    settings["config"]["Labels"] = {"org.opencontainers.image.ref.name": tag}
    blob = json.dumps(settings).encode()
    upload = urlsplit(_request("POST", f"/v2/{source.name}/blobs/uploads/")[0]["Location"])
    _request("PUT", f"{upload.path}?{upload.query}&digest={_digest_of(blob)}", blob)
    manifest["config"].update(digest=_digest_of(blob), size=len(blob))
    _request("PUT", f"/v2/{source.name}/manifests/{tag}", json.dumps(manifest).encode(), MANIFEST)
    return Image(source.name, tag)


def _manifest(image: Image) -> bytes:
    return _request("GET", f"/v2/{image.name}/manifests/{image.tag}")[1]


def _digest_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _request(
    method: str, path: str, body: bytes | None = None, media_type: str = "application/octet-stream"
) -> tuple[HTTPMessage, bytes]:
    connection = HTTPConnection(REGISTRY, timeout=30)
    try:
        with node.network():
            connection.request(method, path, body, {"Accept": MANIFEST, "Content-Type": media_type})
        response = connection.getresponse()
        content = response.read()
    finally:
        connection.close()
    if response.status >= 400:
        error = NotFound if response.status == 404 else ClusterError
        raise error(f"the registry answered {method} {path} with {response.status}: {content.decode()}")
    return response.headers, content
