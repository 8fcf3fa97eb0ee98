"""The scan record: all that the operator remembers about a McpServer, signed and kept in a ConfigMap."""

import json
import lzma
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import islice
from typing import Any, Literal

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import ValidationError

from tollscan.api.cluster_rules import NO_RULES, ClusterRules
from tollscan.api.model import explain
from tollscan.api.spec import McpServerSpec
from tollscan.api.times import parse_duration
from tollscan.model.frozen import Frozen
from tollscan.model.report import Entry, Report
from tollscan.verdict import dsse
from tollscan.verdict.drift import Baseline, next_baseline
from tollscan.verdict.errors import VerificationError
from tollscan.verdict.judgement import Judgement, judge
from tollscan.verdict.scan import Scan
from tollscan.verdict.trimming import folded, folded_kinds, noting, smaller_reports, without_text

RECORD_KEY = "record.json.xz"
SIGNATURE_KEY = "signature.json"
# Its own type, so that a record's signature can never pass for a verdict's.
_PAYLOAD_TYPE = "application/vnd.tollscan.record+json+xz"
# A ConfigMap holds 1 MiB.
MAX_SEALED_BYTES = 1_000_000
_CHUNK_BYTES = 256 * 1024


class RecordTooLargeError(Exception):
    pass


class Record(Frozen):
    format: Literal[1]
    namespace: str
    name: str
    uid: str
    spec: McpServerSpec
    """The spec that `scan` was last decided under. It stands in while newer scan inputs await their scan."""
    referring_digest: str | None = None
    """If `spec` was translated from a `sourceRef`, the digest of the scan inputs as they were written."""
    rescan_token: str | None
    ruleset: str
    """The operator's rule set when it asked for the scan."""
    scan: Scan
    baseline: Baseline | None = None
    """None while no surface has been accepted."""
    incomplete_scans: int = 0
    """How many scans in a row, this one included, did not see everything."""
    held_report_scans: int = 0
    """How many scans in a row, this one included, followed a gateway's report of a changed surface."""
    predecessor: "Record | None" = None
    """The record of an earlier version, which the gateway goes on serving until this one is accepted."""
    rules: ClusterRules = NO_RULES
    """The cluster's rules when it was last decided."""

    @property
    def written_inputs_digest(self) -> str:
        """What a verifier, who has only the McpServer, can compute."""
        return self.referring_digest or self.spec.scan_inputs_digest

    @property
    def effective_spec(self) -> McpServerSpec:
        return self.rules.effective(self.spec)

    @property
    def valid_until(self) -> datetime:
        return self.scan.scanned_at + parse_duration(self.effective_spec.scan.valid_for)

    def judge(self, now: datetime) -> Judgement:
        baseline, scan = self.baseline, self.scan
        if baseline and baseline.is_of(self.spec.source):
            return judge(scan.report, self.spec, now, baseline, scan.image_digest, self.rules)
        # After a refused or held upgrade, no tag has moved, and only an approval makes the old surface the measure.
        return judge(
            scan.report, self.spec, now, baseline if self.spec.approved_fingerprint else None, None, self.rules
        )

    def with_rules(self, rules: ClusterRules) -> "Record":
        predecessor = self.predecessor and self.predecessor.with_rules(rules)
        return self.model_copy(update={"rules": rules, "predecessor": predecessor})

    def decided_under(self, spec: McpServerSpec, now: datetime) -> "Record":
        """This record with `spec`, and the baseline that its scan leaves under those settings."""
        report = self.scan.report
        # Without the rules: one that kept a surface from becoming the baseline would spare the next one its holds.
        acceptable = judge(report, spec, now).accepted
        baseline = next_baseline(
            self.baseline,
            report,
            self.rules.effective(spec),
            spec.source,
            self.scan.image_digest,
            acceptable=acceptable,
        )
        return self.model_copy(update={"spec": spec, "baseline": baseline})


def seal(record: Record, key: Ed25519PrivateKey) -> tuple[Record, dict[str, Any]]:
    """The record as it fits, and a ConfigMap's `data` and `binaryData` for it."""
    for candidate in _smaller_records(record):
        if compressed := compress(candidate.model_dump_json(by_alias=True, exclude_defaults=True).encode()):
            envelope = dsse.sign(_PAYLOAD_TYPE, compressed, key)
            payload = envelope.pop("payload")
            return candidate, {"data": {SIGNATURE_KEY: json.dumps(envelope)}, "binaryData": {RECORD_KEY: payload}}
    raise RecordTooLargeError("the spec and the tools' names and hashes alone do not fit in a ConfigMap")


def unseal(
    config_map: Mapping[str, Any], trusted_keys: Iterable[Ed25519PublicKey], namespace: str, name: str
) -> tuple[Record, str]:
    """The record and its signer's id. The UID is not checked, because a restored backup has new ones."""
    try:
        envelope = json.loads(config_map["data"][SIGNATURE_KEY]) | {"payload": config_map["binaryData"][RECORD_KEY]}
    except (KeyError, TypeError, ValueError, RecursionError):
        raise VerificationError("MalformedEnvelope", f"it lacks a usable {RECORD_KEY} or {SIGNATURE_KEY}") from None
    compressed, signer = dsse.verify(envelope, _PAYLOAD_TYPE, trusted_keys)
    try:
        record = Record.model_validate_json(lzma.decompress(compressed))
    except lzma.LZMAError:
        raise VerificationError("UnknownFormat", "a newer tollscan wrote it: it is not compressed with xz") from None
    except ValidationError as error:
        raise VerificationError("UnknownFormat", f"a newer tollscan wrote it: {explain(error, 'record')}") from None
    if (record.namespace, record.name) != (namespace, name):
        raise VerificationError("WrongObject", f"it belongs to {record.namespace}/{record.name}")
    return record, signer


def compress(text: bytes) -> bytes | None:
    """Compress with xz. Returns None as soon as it is clear that the result will not fit in a ConfigMap."""
    # A window that spans the whole record stores the baseline's copy of the surface for almost nothing.
    window = min(max(len(text), 4096), 4 * 1024 * 1024)
    compressor = lzma.LZMACompressor(filters=[{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": window}])
    compressed = b""
    for start in range(0, len(text), _CHUNK_BYTES):
        compressed += compressor.compress(text[start : start + _CHUNK_BYTES])
        if len(compressed) > MAX_SEALED_BYTES:
            return None
    compressed += compressor.flush()
    return compressed if len(compressed) <= MAX_SEALED_BYTES else None


def _smaller_records(record: Record) -> Iterator[Record]:
    if record.predecessor:
        yield record
        record = record.model_copy(update={"predecessor": None})
    yield from _with_less_detail(record)
    if record.scan.pins:
        yield from _with_less_detail(record.model_copy(update={"scan": record.scan.model_copy(update={"pins": None})}))


def _with_less_detail(record: Record) -> Iterator[Record]:
    yield record
    report, approved = record.scan.report, record.baseline.entries if record.baseline else None
    approved_hashes = {entry.key: entry.hash for entry in approved or ()}
    hashes = {entry.key: entry.hash for entry in report.entries}
    drifted = {key for key in hashes.keys() | approved_hashes.keys() if hashes.get(key) != approved_hashes.get(key)}

    def variant(report: Report, entries: tuple[Entry, ...] | None) -> Record:
        scan = record.scan.model_copy(update={"report": report})
        baseline = record.baseline.model_copy(update={"entries": entries}) if record.baseline else None
        return record.model_copy(update={"scan": scan, "baseline": baseline})

    for report in islice(smaller_reports(record.scan.report, drifted), 1, None):
        if approved:
            keep = drifted if any(entry.text for entry in report.entries) else ()
            approved = without_text(folded(approved, folded_kinds(report.entries)), keep)
        yield variant(report, approved)
    if approved:
        # Forgetting an approved entry can only hold a tool, never release one.
        approved = folded(approved)
        yield variant(noting(report, "the names of approved prompts and resources"), approved)
        approved = tuple(entry for entry in approved if entry.kind != "tool" or entry.key in hashes)
        yield variant(noting(report, "the approved tools that are gone"), approved)
        approved = tuple(entry for entry in approved if entry.kind != "tool" or entry.key not in drifted)
        yield variant(noting(report, "the approved tools that changed or are gone"), approved)
