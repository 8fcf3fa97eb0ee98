"""What the operator and the scanner tell each other."""

from pydantic import Field

from tollscan.api.oauth import OAuthClient
from tollscan.api.spec import Transport
from tollscan.model.frozen import Frozen
from tollscan.model.pins import Pins
from tollscan.model.report import Report

# The scanner gets a spec's references only under these prefixes, so no spec can set PYTHONPATH or the like.
SECRET_PREFIX = "TOLLSCAN_SECRET_"
PLAIN_PREFIX = "TOLLSCAN_PLAIN_"
CLIENT_SECRET_VARIABLE = f"{SECRET_PREFIX}OAUTH"
SECRET_FILES = "/var/run/tollscan/secrets"


class Instructions(Frozen):
    timeout: float = 0
    url: str | None = None
    """None for stdio."""
    transport: Transport | None = None
    server_in_pod: bool = True
    headers: dict[str, str] = Field(default_factory=dict)
    header_variables: dict[str, str] = Field(default_factory=dict)
    """Headers whose value is in the scanner's environment, with the variable's name."""
    oauth: OAuthClient | None = None
    """Its secret is in `CLIENT_SECRET_VARIABLE`."""
    ca_pem: str | None = None
    env_from_prefixes: dict[str, str] = Field(default_factory=dict)
    """For each envFrom, its prefix in the scanner and its prefix in the server."""


class Scanned(Frozen):
    report: Report
    transport: Transport | None
    env_from_names: tuple[str, ...]
    pins: Pins | None = None


class NotScanned(Frozen):
    reason: str
    message: str


class Result(Frozen):
    outcome: Scanned | NotScanned
