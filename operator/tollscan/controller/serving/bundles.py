"""The bundle that a verdict calls for. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from tollscan.analysis.ruleset import RULESET_DIGEST
from tollscan.api import names
from tollscan.api.digests import digest_json
from tollscan.api.levels import Risk
from tollscan.api.spec import McpServerSpec
from tollscan.controller.ownership import Owner
from tollscan.controller.publication import Publication
from tollscan.kube.client import Object
from tollscan.policy.bundle import BUNDLE_KEY, MAX_PAYLOAD_BYTES, Bundle, Grant, ToolRule, open_bundle, seal_bundle
from tollscan.policy.decisions import ToolDecision
from tollscan.policy.launch import Registries, launch_for
from tollscan.verdict.errors import VerificationError
from tollscan.verdict.scan import Scan

_TOO_LARGE = "The server declares too much for a bundle, which must fit in a ConfigMap"
# The time of issue is added after the size is checked.
_ROOM_FOR_THE_TIME = 100


def version_of(spec: McpServerSpec, scan: Scan | None) -> str:
    """Name exactly what was scanned. It changes only if another process must be started, or another URL reached."""
    resolved = (scan.image_digest or scan.package_version) if scan else None
    return digest_json([spec.scan_inputs_digest, resolved])


def closed_bundle(owner: Owner, refusal: str) -> Bundle:
    return Bundle(format=1, **owner._asdict(), refusal=refusal)


def bundle_for(owner: Owner, publication: Publication, policy_digest: str, registries: Registries) -> Bundle:
    if refusal := _refusal(publication):
        return closed_bundle(owner, refusal)
    spec, scan, decisions = publication.record.effective_spec, publication.record.scan, publication.decisions
    grant = Grant(
        source=spec.source,
        version=version_of(spec, scan),
        scanned_at=scan.scanned_at,
        expires_at=publication.expires_at,
        protocol_version=scan.report.protocol_version,
        transport=scan.transport,
        launch=launch_for(spec, scan, registries),
        rules={tool.name: _rule(decisions.of(tool.name)) for tool in scan.report.tools},
        ratings=tuple(tool.model_copy(update={"reasons": ()}) for tool in scan.report.tools),
        pins=scan.pins or {},
        held_prompts=decisions.held_prompts,
        held_resources=decisions.held_resources,
    )
    bundle = Bundle(format=1, **owner._asdict(), policy_digest=policy_digest, grant=grant)
    fits = len(bundle.payload()) + _ROOM_FOR_THE_TIME <= MAX_PAYLOAD_BYTES
    return bundle if fits else closed_bundle(owner, _TOO_LARGE)


def _refusal(publication: Publication) -> str | None:
    scan = publication.record.scan
    if publication.decisions.refusal is not None:
        return publication.decisions.refusal
    if scan.report.protocol != "mcp":
        return "The server is an A2A agent, and the gateway serves only MCP"
    if scan.pins is None:
        return _TOO_LARGE if scan.report.corpus_digest == RULESET_DIGEST else "The server awaits a scan that pins it"
    return None


def _rule(decision: ToolDecision) -> ToolRule:
    return ToolRule(
        action=decision.action, analyzer=decision.analyzer, risks=dict(zip(Risk, decision.risks, strict=False))
    )


@dataclass(frozen=True)
class StoredBundle:
    """What is in the bundle's ConfigMap. The last two are None unless it is authentic."""

    config_map: Object | None
    bundle: Bundle | None = None
    issued_at: datetime | None = None

    @classmethod
    def of(cls, config_map: Object | None, trusted_keys: Sequence[Ed25519PublicKey]) -> "StoredBundle":
        try:
            return cls(config_map, *open_bundle((config_map or {}).get("data", {}).get(BUNDLE_KEY, ""), trusted_keys))
        except VerificationError:
            return cls(config_map)

    def is_foreign(self, owner: Owner) -> bool:
        """Whether the ConfigMap is someone else's. One with our signed bundle never is, or its grant would freeze."""
        if self.bundle and (self.bundle.namespace, self.bundle.name) == owner.key:
            return False
        return self.config_map is not None and not owner.may_write(self.config_map, names.BUNDLE_ROLE)

    def replacement(self, owner: Owner, wanted: Bundle, key: Ed25519PrivateKey, now: datetime) -> Object | None:
        """The ConfigMap for `wanted`, if it must be written. Content that stays the same keeps its time of issue."""
        if self.bundle and self.issued_at and self.bundle.content_digest == wanted.content_digest:
            issued_at = self.issued_at
        else:
            issued_at = max(now, self.issued_at + timedelta(microseconds=1)) if self.issued_at else now
        data = {BUNDLE_KEY: seal_bundle(wanted, issued_at, key)}
        name = names.bundle_name(owner.name)
        return owner.changed_config_map(name, names.BUNDLE_ROLE, self.config_map, {"data": data, "binaryData": None})
