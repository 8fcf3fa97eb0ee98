"""One finished scan: its report, and the circumstances that a verdict vouches for."""

from datetime import datetime

from pydantic import field_validator

from tollscan import __version__
from tollscan.api.spec import Transport
from tollscan.api.times import Time
from tollscan.model.frozen import Frozen
from tollscan.model.pins import Pins
from tollscan.model.report import Report

ENGINE = f"tollscan/{__version__}"
MAX_PINS_BYTES = 700_000
"""More would not fit in a bundle."""


class Scan(Frozen):
    report: Report
    scanned_at: Time
    engine: str
    started_process: bool
    """The server's code was run, though none of its tools."""
    transport: Transport | None = None
    image: str | None = None
    """As it was asked for."""
    image_digest: str | None = None
    package_version: str | None = None
    env_from_names: tuple[str, ...] = ()
    """The variables that `envFrom` gave the server. Only the scan pod can see them."""
    egress_posture: str | None = None
    pins: Pins | None = None
    """None for an A2A agent, a surface that is too large for them, and a scan by 0.1.0."""

    @field_validator("scanned_at")
    @classmethod
    def _as_stored(cls, moment: datetime) -> datetime:
        """Only whole seconds are stored and signed, and a scan must expire at the same instant after a restart."""
        return moment.replace(microsecond=0)
