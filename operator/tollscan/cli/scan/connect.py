"""Getting a target's surface: from a process, a container or a URL."""

import asyncio
import socket
from typing import NamedTuple, cast

from tollscan.cli.scan.container import discover_image
from tollscan.cli.scan.target import Target
from tollscan.discovery.remote import AFTER_EXIT_SECONDS, UrlTransport, discover_url
from tollscan.discovery.saved import SurfaceSource
from tollscan.discovery.stdio import discover_command
from tollscan.model.surface import Surface
from tollscan.transport.errors import TransportError
from tollscan.transport.oauth import Tokens


class Discovered(NamedTuple):
    surface: Surface
    image_digest: str | None = None
    source: SurfaceSource | None = None
    """What a saved surface says of itself."""


async def discover(target: Target, tokens: Tokens | None) -> Discovered:
    if target.spec and target.spec.image:
        return Discovered(*await discover_image(target, target.spec))
    if target.spec and target.spec.port:
        return Discovered(await _discover_listener(target, target.spec.port))
    if target.url:
        return Discovered(await _discover_url(target, tokens))
    return Discovered(await discover_command(target.argv, target.env, timeout=target.timeout, cwd=target.cwd))


async def _discover_url(target: Target, tokens: Tokens | None = None) -> Surface:
    assert target.url
    return await discover_url(
        target.url,
        transport=cast(UrlTransport | None, target.transport),
        headers=target.headers,
        ca_pem=target.ca_pem,
        timeout=target.timeout,
        wait_for_listener=bool(target.argv),
        tokens=tokens,
    )


async def _discover_listener(target: Target, port: int) -> Surface:
    """Scan a package that serves HTTP. A stdio scan that gets no answer keeps it running, and explains an exit."""
    _require_free(port)
    process = asyncio.create_task(discover_command(target.argv, target.env, timeout=2 * target.timeout))
    scan = asyncio.create_task(_discover_url(target))
    try:
        await asyncio.wait((process, scan), return_when=asyncio.FIRST_COMPLETED)
        await asyncio.wait([scan], timeout=AFTER_EXIT_SECONDS)
        if not scan.done():
            process.result()
            raise TransportError("NotMcp", "The server answers on stdio. Remove spec.port, or make it serve HTTP.")
        return scan.result()
    finally:
        process.cancel()
        scan.cancel()
        await asyncio.gather(process, scan, return_exceptions=True)


def _require_free(port: int) -> None:
    """Refuse a port in use, whose holder would be scanned in the server's name, and be sent its headers."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        raise TransportError(
            "PortInUse", f"Port {port} is taken or reserved on this machine. Free it, or give a saved surface."
        ) from None
