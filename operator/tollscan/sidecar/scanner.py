"""The scanner container: it lists and analyses the server, and it alone sees and redacts the Secrets."""

import asyncio
import json
import os
import sys
from collections.abc import Iterable
from functools import partial
from urllib.parse import urlsplit

from tollscan.analysis.analyse import analyse
from tollscan.discovery.remote import AFTER_EXIT_SECONDS, discover_url
from tollscan.discovery.stdio import discover_channel
from tollscan.model.pins import accepted_forms, pins_of
from tollscan.model.redaction import Redactor
from tollscan.model.surface import Surface
from tollscan.sidecar.frames import MAX_MESSAGE_BYTES, Frame, FrameReader, encode, encode_data, encode_message
from tollscan.sidecar.listeners import report_listeners
from tollscan.sidecar.messages import Instructions, NotScanned, Result, Scanned
from tollscan.sidecar.references import client_credentials, header_values, secret_values
from tollscan.transport.credentials import mask_urls
from tollscan.transport.errors import TransportError
from tollscan.transport.oauth import Tokens
from tollscan.verdict.scan import MAX_PINS_BYTES
from tollscan.verdict.trimming import smaller_reports


def _send(frames: Iterable[bytes]) -> None:
    sys.stdout.buffer.writelines(frames)
    sys.stdout.buffer.flush()


def _report(kind: Frame, text: str) -> None:
    _send([encode(kind, text.encode())])


class RelayedServer:
    """The server's stdio, as the operator relays it."""

    def __init__(self) -> None:
        self.gone = asyncio.Event()
        self._output: asyncio.Queue[bytes] = asyncio.Queue()

    def receive(self, output: bytes) -> None:
        """Empty output ends the stream. The operator caps how much it relays, which bounds the queue."""
        self._output.put_nowait(output)
        if not output:
            self.gone.set()

    async def read(self) -> bytes:
        return b"" if self.gone.is_set() and self._output.empty() else await self._output.get()

    async def write(self, data: bytes) -> None:
        _send(encode_data(data))


async def _discover(instructions: Instructions, server: RelayedServer, tokens: Tokens | None) -> Surface:
    if instructions.url is None or instructions.transport == "stdio":
        return await discover_channel(server, timeout=instructions.timeout)
    discovery = asyncio.create_task(
        discover_url(
            instructions.url,
            transport=instructions.transport,
            headers=header_values(instructions),
            ca_pem=instructions.ca_pem,
            timeout=instructions.timeout,
            wait_for_listener=instructions.server_in_pod,
            tokens=tokens,
        )
    )
    if instructions.server_in_pod and (port := urlsplit(instructions.url).port):
        reporting = asyncio.create_task(report_listeners(port, partial(_report, Frame.PORT)))
        discovery.add_done_callback(lambda _: reporting.cancel())
    await asyncio.wait([discovery, asyncio.create_task(server.gone.wait())], return_when=asyncio.FIRST_COMPLETED)
    await asyncio.wait([discovery], timeout=AFTER_EXIT_SECONDS)
    if discovery.cancel():
        raise TransportError("ServerExited", "the server exited before it answered")
    return discovery.result()


def _env_from_names(prefixes: dict[str, str]) -> tuple[str, ...]:
    names = {
        theirs + name.removeprefix(ours)
        for ours, theirs in prefixes.items()
        for name in os.environ
        if name.startswith(ours)
    }
    return tuple(sorted(names))


def _encoded(outcome: Scanned | NotScanned) -> bytes:
    return Result(outcome=outcome).model_dump_json(exclude_defaults=True).encode()


def _redactor(tokens: Tokens | None) -> Redactor:
    """For the Secrets, and for the tokens that have been issued so far."""
    return Redactor([*secret_values(), *(tokens.secrets if tokens else ())])


async def _scan(instructions: Instructions, server: RelayedServer, tokens: Tokens | None) -> bytes:
    _report(Frame.STAGE, "listing the server's tools")
    try:
        surface = await _discover(instructions, server, tokens)
    except TransportError as error:
        return _encoded(NotScanned(reason=error.reason, message=mask_urls(_redactor(tokens).text(error.message))))
    redactor = _redactor(tokens)
    _report(Frame.STAGE, "analysing what the server listed, which needs CPU (the chart's scan.scannerResources)")
    names = _env_from_names(instructions.env_from_prefixes)
    pins = pins_of(accepted_forms(surface), redactor) if surface.protocol == "mcp" else None
    if len(json.dumps(pins)) > MAX_PINS_BYTES:
        pins = None
    for report in smaller_reports(analyse(surface, redactor)):
        result = _encoded(Scanned(report=report, transport=surface.transport, env_from_names=names, pins=pins))
        if len(result) <= MAX_MESSAGE_BYTES:
            return result
    return _encoded(NotScanned(reason="SurfaceTooLarge", message="the tools' names alone are too large to report"))


async def _answer(instructions: Instructions, server: RelayedServer) -> None:
    login = client_credentials(instructions)
    tokens = Tokens(instructions.url, login, instructions.ca_pem) if login and instructions.url else None
    try:
        result = await _scan(instructions, server, tokens)
    except Exception as error:
        # A traceback in the pod's log would be gone with the pod, and unredacted.
        message = mask_urls(_redactor(tokens).text(f"the scanner failed, which is a bug in tollscan: {error!r}"))
        result = _encoded(NotScanned(reason="ScannerFailed", message=message))
    _send(encode_message(result))


async def serve() -> int:
    """Follows the operator's frames until it acknowledges, or goes away."""
    stdin = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(stdin), sys.stdin)
    frames, server, redactor = FrameReader(), RelayedServer(), Redactor(secret_values())
    scan: asyncio.Task[None] | None = None
    while chunk := await stdin.read(256 * 1024):
        for kind, body in frames.feed(chunk):
            if kind is Frame.START:
                scan = asyncio.create_task(_answer(Instructions.model_validate_json(body), server))
            elif kind in (Frame.DATA, Frame.GONE) and scan and not scan.done():
                server.receive(body)
            elif kind is Frame.REDACT:
                _send(encode_message(mask_urls(redactor.text(body.decode(errors="replace"))).encode()))
            elif kind is Frame.ACK:
                return 0
    return 1
