"""Builders for reports, scans, records and signed McpServers. They run no analysis, so no rule can change them."""

import hashlib
import json
from datetime import UTC, datetime

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tollscan.api import names
from tollscan.api.digests import digest_bytes, digest_json
from tollscan.api.levels import Risk, Severity
from tollscan.api.spec import McpServerSpec
from tollscan.model.rating import ToolRating
from tollscan.model.report import Entry, Finding, Layer, Report
from tollscan.verdict.predicate import Binding
from tollscan.verdict.record import Record, seal
from tollscan.verdict.scan import Scan
from tollscan.verdict.statement import build_statement, sign_statement

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)
IMAGE = "registry.example.com/notes:1.2"
IMAGE_DIGEST = "sha256:" + "1" * 64
UID = "0b9d3c1e-5a47-4f0e-9c55-7d2a6e8f1b34"
POLICY_DATA = {"tollgate.yaml": 'version: "1"\n'}


def make_key(seed="signer"):
    return Ed25519PrivateKey.from_private_bytes(hashlib.sha256(seed.encode()).digest())


KEY = make_key()
PUBLIC_KEYS = [KEY.public_key()]


def make_entry(kind, name, value):
    text = json.dumps(value, sort_keys=True, ensure_ascii=False, separators=(",", ":"))
    return Entry(kind=kind, name=name, hash=digest_bytes(text.encode()), text=text)


def make_tool(name, risk="read", description="Does one thing.", **rating):
    """A rating and its entry, for `make_report`."""
    rating = {"reasons": (f"The name says {risk}.",)} | rating
    entry = make_entry("tool", name, {"name": name, "description": description, "inputSchema": {"type": "object"}})
    return ToolRating(name=name, risk=Risk(risk), **rating), entry


def make_finding(id="hidden-text:1", severity="high", layer="descriptions", **fields):
    fields = {"message": "The text hides an instruction.", "place": "tools/get_note/description"} | fields
    return Finding(id=id, check_id=id.partition(":")[0], layer=Layer(layer), severity=Severity(severity), **fields)


def make_report(tools=None, findings=(), entries=(), **fields):
    """`tools` come from `make_tool`, and `entries` are those of other kinds. The fingerprint follows from both."""
    if tools is None:
        tools = [make_tool("get_note"), make_tool("add_note", "write"), make_tool("delete_note", "destructive")]
    entries = sorted([*(entry for _, entry in tools), *entries], key=lambda entry: (entry.kind, entry.name))
    hashes = json.dumps([(entry.key, entry.hash) for entry in entries]).encode()
    defaults = {
        "protocol": "mcp",
        "protocol_version": "2025-11-25",
        "server_name": "notes",
        "server_version": "1.2.0",
        "surface_digest": digest_bytes(b"surface" + hashes),
        "fingerprint": digest_bytes(hashes),
        "corpus_digest": digest_bytes(b"rules"),
        "tools": tuple(sorted((rating for rating, _ in tools), key=lambda rating: rating.name)),
        "entries": tuple(entries),
        "findings": tuple(sorted(findings, key=lambda finding: -finding.severity.rank)),
        "not_runnable": {},
    }
    return Report(**defaults | fields)


def make_spec(**fields):
    """Fields are spelled as in a manifest. The source is IMAGE unless another is given."""
    source = {} if fields.keys() & {"image", "npm", "pypi", "url"} else {"image": IMAGE}
    return McpServerSpec.model_validate(source | fields)


def make_scan(report=None, **fields):
    defaults = {
        "scanned_at": NOW,
        "engine": "tollscan/0.0.0",
        "started_process": True,
        "transport": "stdio",
        "image": IMAGE,
        "image_digest": IMAGE_DIGEST,
    }
    return Scan(report=report or make_report(), **defaults | fields)


def make_record(report=None, spec=None, *, after=None, scan=None, **fields):
    """The record of a first scan, or of the one that follows the record `after`."""
    spec = spec or (after.spec if after else make_spec())
    scan = scan or make_scan(report, image=spec.image, image_digest=spec.image and IMAGE_DIGEST)
    defaults = {
        "format": 1,
        "namespace": "team",
        "name": "notes",
        "uid": UID,
        "rescan_token": None,
        "ruleset": scan.report.corpus_digest,
        "baseline": after and after.baseline,
    }
    record = Record(spec=spec, scan=scan, **defaults | fields)
    return record if "baseline" in fields else record.decided_under(spec, scan.scanned_at)


def make_binding(record, policy_data=POLICY_DATA):
    return Binding(
        namespace=record.namespace,
        name=record.name,
        uid=record.uid,
        source=record.spec.source,
        scan_inputs_digest=record.spec.scan_inputs_digest,
        settings_digest=record.spec.settings_digest,
        policy_config_map=record.spec.policy_name(record.name),
        policy_digest=digest_json(policy_data),
    )


def make_statement(record=None, now=NOW, policy_data=POLICY_DATA):
    record = record or make_record()
    judgement = record.judge(now)
    expires_at = min(filter(None, (record.valid_until, judgement.first_waiver_expiry)))
    return build_statement(record.scan, judgement, expires_at, make_binding(record, policy_data))


def make_mcpserver(record=None, key=KEY, now=NOW, policy_data=POLICY_DATA):
    """As the API server returns it, with no more status than the attestation."""
    record = record or make_record()
    attestation = sign_statement(make_statement(record, now, policy_data), key)
    return {
        "apiVersion": names.API_VERSION,
        "kind": names.KIND,
        "metadata": {"namespace": record.namespace, "name": record.name, "uid": record.uid, "generation": 1},
        "spec": record.spec.to_json(),
        "status": {"observedGeneration": 1, "attestation": attestation},
    }


def make_record_config_map(record=None, key=KEY):
    record = record or make_record()
    metadata = {"namespace": record.namespace, "name": names.record_name(record.name)}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, **seal(record, key)[1]}
