"""Copy a scan pod's server's stdio to and from the scanner unparsed, and read the scanner's messages."""

import asyncio
from collections.abc import AsyncIterator, Callable

from tollscan.controller.reasons import Reason, ScanError
from tollscan.kube.attach import Stdio
from tollscan.model.surface import MAX_SURFACE_BYTES
from tollscan.sidecar.frames import BrokenMessageError, Frame, FrameReader, MessageReader, encode, encode_data

MAX_RELAYED_BYTES = 4 * MAX_SURFACE_BYTES


class ScannerGoneError(Exception):
    """The scanner's output ended before its message did."""


class ScannerLink:
    def __init__(self, scanner: Stdio, on_progress: Callable[[Frame, str], None]) -> None:
        self._on_progress = on_progress
        self._scanner = scanner
        self._frames = self._read_frames()

    async def send(self, kind: Frame, body: bytes = b"") -> None:
        await self._scanner.send([encode(kind, body)])

    async def next_message(self, server: Stdio | None = None) -> bytes:
        """Return the scanner's next message. Until then, pass its requests on to `server`."""
        message = MessageReader()
        try:
            async for kind, body in self._frames:
                if kind is Frame.DATA and server:
                    await server.send([body])
                elif kind in (Frame.STAGE, Frame.PORT):
                    self._on_progress(kind, body.decode(errors="replace"))
                elif kind is Frame.PART:
                    message.add(body)
                elif kind is Frame.END:
                    return message.finish(body)
        except BrokenMessageError as error:
            raise ScanError(Reason.SCANNER_FAILED, f"the scanner's result is unusable: {error}") from None
        raise ScannerGoneError

    async def forward(self, server: Stdio) -> None:
        """Copy the server's output to the scanner until it ends."""
        relayed = 0
        async for chunk in server.output():
            relayed += len(chunk)
            if relayed > MAX_RELAYED_BYTES:
                raise ScanError(Reason.OUTPUT_FLOOD, f"the server wrote over {MAX_RELAYED_BYTES >> 20} MiB to stdout")
            await self._scanner.send(encode_data(chunk))
            # Neither side need ever block, and a flood must not keep the Lease from being renewed.
            await asyncio.sleep(0)

    async def _read_frames(self) -> AsyncIterator[tuple[Frame, bytes]]:
        reader = FrameReader()
        async for chunk in self._scanner.output():
            for frame in reader.feed(chunk):
                yield frame
