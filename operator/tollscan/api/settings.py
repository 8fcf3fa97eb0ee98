"""The parts of a spec that say how often to scan and what to make of the result."""

import re
from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from tollscan.api import patterns
from tollscan.api.digests import digest_json
from tollscan.api.levels import Risk
from tollscan.api.model import ApiModel, Rule
from tollscan.api.patterns import Duration
from tollscan.api.pod import ScanPod
from tollscan.api.policy import PolicySettings
from tollscan.api.times import parse_duration, parse_time

OnDrift = Literal["Hold", "Fail", "Accept"]

# A pattern, because CEL's `timestamp` fails with an error of its own in place of the rule's message.
_DAY = "(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
_BY_FOUR = "(0[48]|[2468][048]|[13579][26])"
_CLOCK = "([01][0-9]|2[0-3]):[0-5][0-9]"
_REAL_DATE_OR_TIME = (
    f"^([0-9]{{4}}-({_DAY})|([0-9]{{2}}{_BY_FOUR}|{_BY_FOUR}00)-02-29)(T{_CLOCK}:[0-5][0-9](Z|[+-]{_CLOCK}))?$"
)
_PLACEHOLDER = "(?i)^[^a-z0-9]*(todo|tbd|fixme)([^a-z0-9]*|[^a-z0-9]+say why.*)$"


def _yaml_date_as_text(value: object) -> object:
    return value.isoformat() if hasattr(value, "isoformat") else value


class Waiver(ApiModel):
    rules = (
        Rule(
            "expires must be a real date before the year 9999; leave it out for a waiver that never expires",
            f"!has(self.expires) || (self.expires.matches('{_REAL_DATE_OR_TIME}') && "
            "self.expires > '0002' && self.expires < '9999')",
            lambda waiver: (
                waiver.expires is None
                or (re.match(_REAL_DATE_OR_TIME, waiver.expires) and "0002" < waiver.expires < "9999")
            ),
        ),
        Rule(
            "reason is a placeholder; say why the finding is acceptable",
            f"!self.reason.matches('{_PLACEHOLDER}')",
            lambda waiver: not re.match(_PLACEHOLDER, waiver.reason),
            authoring_only=True,
        ),
    )

    id: str = Field(min_length=1, max_length=128, description="The finding's id. It changes with the text it covers.")
    reason: patterns.Justification = Field(description="Why the finding is acceptable. It is signed.")
    expires: Annotated[patterns.DateOrTime | None, BeforeValidator(_yaml_date_as_text)] = Field(
        None, description="An RFC 3339 time, or a date, which means 00:00 UTC on that day. Default: never."
    )

    @property
    def expires_at(self) -> datetime | None:
        return parse_time(self.expires) if self.expires else None


class ScanSettings(ApiModel):
    rules = (
        Rule(
            "timeout must be from 1s to 1h",
            "!has(self.timeout) || "
            "(duration(self.timeout) >= duration('1s') && duration(self.timeout) <= duration('1h'))",
            lambda scan: timedelta(seconds=1) <= parse_duration(scan.timeout) <= timedelta(hours=1),
        ),
        Rule(
            "interval must be at least 5s",
            "!has(self.interval) || duration(self.interval) >= duration('5s')",
            lambda scan: parse_duration(scan.interval) >= timedelta(seconds=5),
        ),
        Rule(
            "validFor (default 168h) must exceed interval (default 24h)",
            "duration(has(self.validFor) ? self.validFor : '168h') > "
            "duration(has(self.interval) ? self.interval : '24h')",
            lambda scan: parse_duration(scan.valid_for) > parse_duration(scan.interval),
        ),
    )

    timeout: Duration = Field("2m", description="Longest a scan may take, with pulling and installing. Default: 2m.")
    interval: Duration = Field("24h", description="Time between scans, less up to 10% of jitter. Default: 24h.")
    valid_for: Duration = Field("168h", description="How long after a scan its verdict holds. Default: 168h.")
    network: Literal["None", "Open"] | None = Field(
        None, description="None denies the scan pod all traffic. Default: None for an image; other sources need Open."
    )
    pod: ScanPod = Field(default_factory=ScanPod, description="Settings of the scan pod.")


class DecisionSettings(ApiModel):
    """What turns a report into a verdict and a policy. Editing these needs no new scan."""

    max_risk: Risk = Field(
        Risk.DANGEROUS,
        description="A tool above this fails the verdict, unless you set it to deny in policy.tools or policy.actions. "
        "The default deny does not count. Default: dangerous.",
    )
    allow_degraded: bool = Field(False, description="Accept a scan that could not see everything.")
    on_drift: OnDrift = Field(
        "Hold",
        description="When the surface changes: Hold denies new and changed tools, Fail fails the verdict, and Accept "
        "takes the change, unless approvedFingerprint is set. Default: Hold.",
    )
    approved_fingerprint: patterns.Digest | None = Field(
        None, description="The surface that a person approved. While it is set, nothing else moves the baseline."
    )
    waivers: list[Waiver] = Field([], max_length=256, description="Findings that do not fail the verdict.")
    policy: PolicySettings = Field(default_factory=PolicySettings, description="The policy to publish.")

    @property
    def settings_digest(self) -> str:
        """Signed verdicts hold it, so its form must never change."""
        names = set(DecisionSettings.model_fields)
        return digest_json(self.model_dump(mode="json", by_alias=True, exclude_defaults=True, include=names))
