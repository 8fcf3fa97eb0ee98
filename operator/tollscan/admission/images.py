"""Check that a container from a scanned repository runs the scanned digest."""

from collections.abc import Iterator, Sequence

from tollscan.admission.facts import Server
from tollscan.admission.pods import Container, Pod
from tollscan.admission.refusals import Refusal, describe_command
from tollscan.api.images import ImageReference


def pinned_image(container: Container, servers: Sequence[Server]) -> str | None:
    """Return the image by digest, if the container names a scanned tag."""
    image = ImageReference.parse(container.image)
    if image.digest is None:
        for server in servers:
            signed = server.signed
            if signed and signed.image and signed.image_digest and _same_tag(signed.image, image):
                return image.pinned(signed.image_digest)
    return None


def image_refusals(pod: Pod, servers: Sequence[Server], *, as_if_pinned: bool) -> Iterator[Refusal]:
    for container in pod.containers:
        image = ImageReference.parse(container.image)
        # One pod may serve two versions of one repository, each under its own McpServer.
        concerned = [server for server in servers if image.repository in server.repositories]
        if not concerned or any(_is_scanned(image, server) for server in concerned):
            continue
        pinned = pinned_image(container, concerned)
        if pinned and as_if_pinned:
            continue
        for server in concerned:
            # A server without a verified verdict is refused for that, which says more.
            if server.signed:
                yield _refusal(pod.namespace, container, server, pinned)


def _same_tag(one: ImageReference, other: ImageReference) -> bool:
    return one.tag == other.tag and one.repository == other.repository


def _is_scanned(image: ImageReference, server: Server) -> bool:
    signed = server.signed
    if not (signed and signed.image and image.digest) or signed.image.repository != image.repository:
        return False
    # Asked for an index by digest, some runtimes report the digest of the platform's manifest. Both are signed.
    return image.digest in (signed.image_digest, signed.image.digest)


def _refusal(namespace: str, container: Container, server: Server, pinned: str | None) -> Refusal:
    start = f"container {container.name} runs {container.image}"
    if pinned:
        return Refusal("ImageNotPinned", f"{start}, a tag that can move. Set its image to {pinned}.", server.name)
    signed = server.signed
    scanned = signed.image.pinned(signed.image_digest) if signed and signed.image and signed.image_digest else None
    if signed and signed.image and not scanned and signed.inputs_are_current:
        advice = "The node gave no digest for the scanned tag. Name the image by digest, here and in spec.image."
    elif server.spec_image and ImageReference.parse(server.spec_image) == ImageReference.parse(container.image):
        advice = f"Wait for its scan to pass: {describe_command(namespace, server.name)}."
    else:
        advice = "To run it, set it as the McpServer's spec.image and wait for the scan to pass."
    message = f"{start}, which McpServer {server.name} has not scanned. {advice}"
    return Refusal("ImageNotScanned", message + (f" The scanned image is {scanned}." if scanned else ""), server.name)
