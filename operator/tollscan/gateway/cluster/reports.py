"""Tell the operator what differs from the pins, so that the status says so and a rescan starts."""

import asyncio
import logging
from collections.abc import Iterable
from datetime import datetime

from tollscan.api import names
from tollscan.gateway.enforce import LiveDeclaration
from tollscan.kube.client import Kube
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import CONFIG_MAPS
from tollscan.model.printable import printable
from tollscan.sidecar.gateway_config import MAX_REPORTED_NAMES, REPORT_KEY, HeldReport

log = logging.getLogger(__name__)

_SPACING_SECONDS = 2


class HeldReporter:
    def __init__(self, kube: Kube, namespace: str, server_name: str) -> None:
        self._kube = kube
        self._namespace = namespace
        self._name = names.gateway_state_name(server_name)
        self._report: HeldReport | None = None
        self._is_unsent = asyncio.Event()

    def note(self, scanned_at: datetime, held: Iterable[LiveDeclaration]) -> None:
        """Add to the report for one scan. It only grows, and is capped, so no server can cause endless writes."""
        known = self._report.names if self._report and self._report.scanned_at == scanned_at else []
        found = (printable(f"{each.declaration.kind}/{each.declaration.name}", 80) for each in held)
        report = HeldReport(scanned_at=scanned_at, names=list(dict.fromkeys([*known, *found]))[:MAX_REPORTED_NAMES])
        if report != self._report:
            self._report = report
            self._is_unsent.set()

    async def run(self) -> None:
        while await self._is_unsent.wait() and self._report:
            self._is_unsent.clear()
            changes = {"data": {REPORT_KEY: self._report.model_dump_json()}}
            try:
                await self._kube.patch(CONFIG_MAPS, self._namespace, self._name, changes)
            except ApiError as error:
                log.warning("What is held cannot be reported: %s", error.message)
                self._is_unsent.set()
            await asyncio.sleep(_SPACING_SECONDS)
