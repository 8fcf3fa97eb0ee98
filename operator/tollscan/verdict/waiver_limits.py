"""Which waivers a cluster's limits set aside."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple

from tollscan.analysis.verdict_checks import DRIFT_FORBIDDEN, SOURCE_NOT_ALLOWED
from tollscan.api.cluster_policy import Limits
from tollscan.api.settings import Waiver
from tollscan.api.times import parse_duration
from tollscan.model.report import Finding

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Objection(NamedTuple):
    limit: str
    reason: str


def waiver_objection(
    limits: Limits, waiver: Waiver, finding: Finding, above_max_risk: Collection[str], now: datetime
) -> Objection | None:
    """Why the waiver does not count, if it does not. No waiver lifts a limit itself."""
    if finding.check_id == SOURCE_NOT_ALLOWED.id:
        return Objection("allowedSources", "the source is not allowed")
    if finding.id in above_max_risk:
        return Objection("maxRisk", f"the tool is above {limits.max_risk}")
    if finding.check_id == DRIFT_FORBIDDEN.id and limits.on_drift == "Fail":
        return Objection("onDrift", "drift must fail")
    worst, longest = limits.waivers.max_severity, limits.waivers.max_duration
    if worst and finding.severity.rank > worst.rank:
        return Objection("waivers.maxSeverity", f"the finding is {finding.severity}")
    if longest and ((start := counts_from(limits, waiver)) is None or now < start):
        return Objection("waivers.maxDuration", f"it must expire within {longest}")
    return None


def counts_from(limits: Limits, waiver: Waiver) -> datetime | None:
    """When the waiver's end comes within `maxDuration`. None without that limit, or without an end."""
    longest, end = limits.waivers.max_duration, waiver.expires_at
    if longest is None or end is None:
        return None
    return end - min(parse_duration(longest), end - _EPOCH)
