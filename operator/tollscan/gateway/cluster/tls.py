"""The certificate in a mounted Secret, which the kubelet replaces when it is renewed."""

import asyncio
import logging
import ssl
from pathlib import Path

log = logging.getLogger(__name__)

_POLL_SECONDS = 10


class Certificate:
    def __init__(self, folder: Path) -> None:
        """Raises OSError if the files are missing or do not match."""
        self._files = (folder / "tls.crt", folder / "tls.key")
        self._current = self._load()
        self.context = self._load()
        self.context.sni_callback = self._use_current

    def _load(self) -> ssl.SSLContext:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(*self._files)
        return context

    def _use_current(self, connection: ssl.SSLSocket | ssl.SSLObject, *_: object) -> None:
        connection.context = self._current

    async def follow(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            try:
                self._current = self._load()
            except OSError as error:
                log.warning("The TLS Secret is unusable, so the last certificate stays: %s", error)
