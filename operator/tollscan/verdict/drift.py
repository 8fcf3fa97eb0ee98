"""The baseline, what may move it, and how a report differs from it."""

import json
from dataclasses import dataclass

from tollscan.api.digests import digest_bytes
from tollscan.api.settings import DecisionSettings
from tollscan.model.frozen import Frozen
from tollscan.model.printable import printable
from tollscan.model.report import Entry, Report
from tollscan.verdict.trimming import folded, folded_kinds

# Any image, package or plain ASCII URL that a spec allows is shorter.
_MAX_SIGNED_SOURCE_BYTES = 2_100


def signed_source(source: str) -> str:
    """The source as a verdict spells it: itself, or if escapes make it too long, its start and its digest."""
    if len(json.dumps(source)) <= _MAX_SIGNED_SOURCE_BYTES:
        return source
    return f"{source[:100]}… {digest_bytes(source.encode())}"


class Baseline(Frozen):
    """The last approved surface."""

    source: str
    fingerprint: str | None
    """None when even that was lost."""
    entries: tuple[Entry, ...] | None
    """None when the surface is not stored, so that no tool can be shown to be unchanged."""
    image_digest: str | None = None

    def is_of(self, source: str) -> bool:
        """Also true of a baseline that was recovered from a verdict."""
        return signed_source(self.source) == signed_source(source)


@dataclass(frozen=True)
class Drift:
    fingerprint: str
    """The one to approve."""
    added: tuple[Entry, ...] = ()
    changed: tuple[Entry, ...] = ()
    removed: tuple[Entry, ...] = ()
    no_baseline: str | None = None
    """Why there is nothing to compare with. Every tool is then held."""

    def describe(self) -> str:
        if self.no_baseline:
            return self.no_baseline
        groups = (("added", self.added), ("changed", self.changed), ("removed", self.removed))
        parts = [f"{verb} {name_a_few([entry.key for entry in entries])}" for verb, entries in groups if entries]
        return "; ".join(parts) or "the surface changed"


def name_a_few(names: list[str], most: int = 5) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(printable(name, 60) for name in names[:most]) + rest


def next_baseline(
    baseline: Baseline | None, report: Report, settings: DecisionSettings, source: str, image_digest: str | None = None
) -> Baseline:
    """The baseline once `report` has been seen. `baseline` is None only before the very first scan."""
    scanned = Baseline(source=source, fingerprint=report.fingerprint, entries=report.entries, image_digest=image_digest)
    approved = settings.approved_fingerprint
    if approved not in (None, report.fingerprint):
        return baseline or Baseline(source=source, fingerprint=approved, entries=None)
    if baseline is None or not baseline.is_of(source):
        return scanned
    if baseline.fingerprint == report.fingerprint:
        # The old image digest stays, so that a moved tag goes on being reported.
        return scanned.model_copy(update={"image_digest": baseline.image_digest or image_digest})
    accepted = settings.on_drift == "Accept" and not report.not_runnable
    return scanned if approved or accepted else baseline


def find_drift(baseline: Baseline, report: Report, settings: DecisionSettings) -> Drift | None:
    approved = settings.approved_fingerprint
    if report.fingerprint == (approved or baseline.fingerprint):
        return None
    if approved and (approved != baseline.fingerprint or baseline.entries is None):
        return Drift(report.fingerprint, no_baseline="no stored surface matches spec.approvedFingerprint")
    if baseline.entries is None:
        return Drift(report.fingerprint, no_baseline="the approved surface was lost, altered or never stored")
    # A kind that either side stores as one entry can be compared only as a whole.
    kinds = folded_kinds(baseline.entries) | folded_kinds(report.entries)
    before = {entry.key: entry for entry in folded(baseline.entries, kinds)}
    now = {entry.key: entry for entry in folded(report.entries, kinds)}
    return Drift(
        report.fingerprint,
        added=tuple(entry for key, entry in now.items() if key not in before),
        changed=tuple(entry for key, entry in now.items() if key in before and before[key].hash != entry.hash),
        removed=tuple(entry for key, entry in before.items() if key not in now),
    )
