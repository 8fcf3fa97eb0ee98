"""How a finished scan or an edited spec changes the scan record. Pure."""

from datetime import datetime

from tollscan.api.spec import McpServerSpec
from tollscan.api.times import parse_duration
from tollscan.controller.observed import Observed
from tollscan.controller.reasons import Cause, Reason
from tollscan.controller.schedule import describes
from tollscan.model.report import Report
from tollscan.policy.decisions import decide
from tollscan.verdict.drift import compare
from tollscan.verdict.record import Record
from tollscan.verdict.scan import Scan


def incomplete_rescan(observed: Observed, scan: Scan, now: datetime) -> Cause | None:
    """Why `scan` counts as a failed rescan, so that the stored verdict stands. None if it is to be recorded.

    That is a rescan which saw only part of a surface that was seen whole before, and nothing worse in that part.
    """
    record, spec = observed.record, observed.spec
    if not (record and spec and describes(record, observed.owner, spec) and now < record.valid_until):
        return None
    before, partial = record.scan.report, scan.report
    if before.not_runnable or not partial.not_runnable or _shows_something_worse(partial, before):
        return None
    unseen = "; ".join(dict.fromkeys(partial.not_runnable.values()))
    return Cause(Reason.SCAN_INCOMPLETE, f"the rescan did not see everything: {unseen}")


def _shows_something_worse(partial: Report, before: Report) -> bool:
    changes = compare(before.entries, partial)
    failing = {finding.id for finding in partial.findings if finding.severity.fails}
    ratings = {tool.name: tool for tool in before.tools}
    is_rated_worse = any(
        (old := ratings.get(tool.name)) is None or tool.risk.rank > old.risk.rank or tool.malformed > old.malformed
        for tool in partial.tools
    )
    return bool(changes.added or changes.changed or is_rated_worse or failing - {old.id for old in before.findings})


def record_of_scan(
    observed: Observed, spec: McpServerSpec, scan: Scan, ruleset: str, now: datetime, *, record_is_lost: bool
) -> Record:
    previous = observed.record
    incomplete_scans = 0
    if scan.report.not_runnable:
        earlier = previous.incomplete_scans if previous and describes(previous, observed.owner, spec) else 0
        # A scan is planned again until its status is written, and must count once.
        incomplete_scans = earlier if previous and previous.scan.scanned_at == scan.scanned_at else earlier + 1
    held_report_scans = previous.held_report_scans + 1 if previous and observed.held_by_gateway(previous) else 0
    if previous and previous.scan.scanned_at == scan.scanned_at:
        held_report_scans = previous.held_report_scans
    record = Record(
        format=1,
        **observed.owner._asdict(),
        spec=spec,
        rescan_token=observed.rescan_token or (previous.rescan_token if previous else None),
        referring_digest=observed.referring_digest,
        ruleset=ruleset,
        scan=scan,
        baseline=observed.baseline(spec.source, record_is_lost=record_is_lost),
        incomplete_scans=incomplete_scans,
        held_report_scans=held_report_scans,
        predecessor=_last_served(previous, now) if previous and previous.uid == observed.owner.uid else None,
    )
    return record.with_rules(observed.rules).decided_under(spec, now)


def _last_served(record: Record, now: datetime) -> Record | None:
    return record if _is_served(record, now) else record.predecessor


def _is_served(record: Record, now: datetime) -> bool:
    return decide(record.judge(now)).refusal is None


def without_spent_predecessor(record: Record, now: datetime) -> Record:
    """Keep the earlier record only while it stands in for a refused upgrade. A verdict on its own version ends that."""
    old = record.predecessor
    if old is None:
        return record
    is_refused_upgrade = _release_of(old) != _release_of(record) and not _is_served(record, now)
    if record.spec.gateway and is_refused_upgrade and now < old.valid_until:
        return record.model_copy(update={"predecessor": old.model_copy(update={"predecessor": None})})
    return record.model_copy(update={"predecessor": None})


def _release_of(record: Record) -> tuple[str, str | None]:
    """A tag that moved, or a package without a version, is upgraded under the same source."""
    return record.spec.source, record.scan.image_digest or record.scan.package_version


def updated_record(observed: Observed, now: datetime) -> Record | None:
    """The stored record, decided under the present settings if its scan is of the present inputs."""
    record, spec = observed.record, observed.spec
    if record is None:
        return None
    # An expired record keeps its rules and its spec, or a longer validity would revive it.
    limited = record.with_rules(observed.rules)
    record = limited if now < record.valid_until else limited.model_copy(update={"rules": record.rules})
    if record.uid == observed.owner.uid:
        baseline = observed.baseline(record.spec.source, record_is_lost=False)
        if baseline != record.baseline:
            record = record.model_copy(update={"baseline": baseline}).decided_under(record.spec, now)
    if now >= record.valid_until:
        return record
    if spec and describes(record, observed.owner, spec):
        return record.model_copy(update={"referring_digest": observed.referring_digest}).decided_under(spec, now)
    if spec and record.referring_digest == observed.referring_digest:
        # The followed resource has changed, so the verdict must no longer verify as being for the same reference.
        record = record.model_copy(update={"referring_digest": None})
    return _with_shorter_validity(record, observed.written_spec)


def _with_shorter_validity(record: Record, pending: McpServerSpec | None) -> Record:
    if pending is None or parse_duration(pending.scan.valid_for) >= parse_duration(record.spec.scan.valid_for):
        return record
    scan = record.spec.scan.model_copy(update={"valid_for": pending.scan.valid_for, "interval": pending.scan.interval})
    return record.model_copy(update={"spec": record.spec.model_copy(update={"scan": scan})})
