"""The baseline, and how a report differs from it."""

import json
from dataclasses import dataclass

from tollscan.analysis.fingerprint import is_unchanged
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
    """The last accepted surface, which later scans are compared with."""

    source: str
    fingerprint: str | None
    """None if both the record and the signed status are gone."""
    entries: tuple[Entry, ...] | None
    """None if the surface is not stored, so that no tool can be shown to be unchanged."""
    image_digest: str | None = None
    unordered_fingerprint: str | None = None
    """As in `Report`."""
    void_approval: str | None = None
    """An `approvedFingerprint` whose surface was refused. It does not stand in the way of going back to this one."""

    @classmethod
    def of(cls, report: Report, source: str, image_digest: str | None = None) -> "Baseline":
        return cls(
            source=source,
            fingerprint=report.fingerprint,
            unordered_fingerprint=report.unordered_fingerprint,
            entries=report.entries,
            image_digest=image_digest,
        )

    def is_of(self, source: str) -> bool:
        """Whether it was taken from `source`, also if it was recovered from a verdict, which shortens long ones."""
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
        parts = [
            f"{verb} {name_a_few([f'{entry.kind}/{entry.shown_name}' for entry in entries])}"
            for verb, entries in groups
            if entries
        ]
        return "; ".join(parts) or "the surface changed"


def name_a_few(names: list[str], most: int = 5) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(printable(name, 60) for name in names[:most]) + rest


def has_fingerprint(surface: Report | Baseline, fingerprint: str | None) -> bool:
    return fingerprint is not None and fingerprint in (surface.fingerprint, surface.unordered_fingerprint)


def find_drift(baseline: Baseline, report: Report, settings: DecisionSettings) -> Drift | None:
    """How `report` differs from the approved surface, or from `baseline` if nothing is approved."""
    wanted = settings.approved_fingerprint
    if wanted is None or (wanted == baseline.void_approval and not has_fingerprint(report, wanted)):
        wanted = baseline.fingerprint
    if wanted == report.fingerprint:
        return None
    if baseline.entries is not None and has_fingerprint(baseline, wanted):
        drift = compare(baseline.entries, report)
        return None if has_fingerprint(report, wanted) and not drift.changed else drift
    if has_fingerprint(report, wanted):
        return None
    if settings.approved_fingerprint:
        return Drift(report.fingerprint, no_baseline="no stored surface matches spec.approvedFingerprint")
    return Drift(report.fingerprint, no_baseline="the baseline was lost, altered or never stored")


def compare(entries: tuple[Entry, ...], report: Report) -> Drift:
    """What `report` adds to, changes in and removes from `entries`."""
    # A kind that either side stores as one entry can be compared only as a whole.
    kinds = folded_kinds(entries) | folded_kinds(report.entries)
    before = {entry.key: entry for entry in folded(entries, kinds)}
    now = {entry.key: entry for entry in folded(report.entries, kinds)}
    return Drift(
        report.fingerprint,
        added=tuple(entry for key, entry in now.items() if key not in before),
        changed=tuple(entry for key, entry in now.items() if key in before and not is_unchanged(before[key], entry)),
        removed=tuple(entry for key, entry in before.items() if key not in now),
    )


def next_baseline(
    baseline: Baseline | None,
    report: Report,
    settings: DecisionSettings,
    source: str,
    image_digest: str | None = None,
    *,
    acceptable: bool = True,
) -> Baseline | None:
    """The baseline once `report` has been seen, or None while no surface has been accepted.

    `acceptable` says whether the report would be accepted if it had not drifted. One that would not moves nothing.
    """
    approved = settings.approved_fingerprint
    if approved and baseline is None and not has_fingerprint(report, approved):
        return Baseline(source=source, fingerprint=approved, entries=None)
    if baseline is None:
        return Baseline.of(report, source, image_digest) if acceptable else None
    drift = find_drift(baseline, report, settings)
    if not acceptable:
        is_void = has_fingerprint(report, approved) and not has_fingerprint(baseline, approved)
        return baseline.model_copy(update={"void_approval": approved}) if is_void else baseline
    is_same_source = baseline.is_of(source)
    follows = not is_same_source or (settings.on_drift == "Accept" and not report.not_runnable)
    if drift and (approved or not follows):
        return baseline
    if not has_fingerprint(report, baseline.fingerprint):
        return Baseline.of(report, source, image_digest)
    # The old image digest stays, so that a moved tag goes on being reported.
    same = Baseline.of(report, source, (baseline.image_digest if is_same_source else None) or image_digest)
    return same.model_copy(update={"void_approval": baseline.void_approval})
