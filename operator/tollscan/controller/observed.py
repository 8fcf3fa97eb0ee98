"""What the cluster says about one McpServer, and how much of it can be believed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from pydantic import ValidationError

from tollscan.api import names
from tollscan.api.cluster_policy import ClusterMcpPolicy
from tollscan.api.cluster_rules import NO_RULES, ClusterRules
from tollscan.api.model import explain
from tollscan.api.spec import McpServerSpec
from tollscan.api.status import McpServerStatus
from tollscan.controller.archive import ArchivedBaseline
from tollscan.controller.ownership import Owner, controller_of, owner_name
from tollscan.controller.reasons import Cause, Reason
from tollscan.controller.serving.workload import LiveWorkload
from tollscan.kube.client import Object
from tollscan.verdict.drift import Baseline
from tollscan.verdict.errors import VerificationError
from tollscan.verdict.predicate import Predicate
from tollscan.verdict.record import Record, unseal
from tollscan.verdict.verify import open_statement, policy_digest


@dataclass(frozen=True)
class Observed:
    server: Object
    owner: Owner
    spec: McpServerSpec | None
    """With its `sourceRef` translated."""
    spec_fault: Cause | None
    """Why `spec` is None."""
    written_spec: McpServerSpec | None
    """The spec if it parses, even with a fault that keeps it from being scanned. Its stricter settings still apply."""
    status: McpServerStatus
    last_signed: Predicate | None
    """The status's verdict, if it is authentic and about this very object."""
    record_map: Object | None
    record: Record | None
    record_signer: str | None
    record_fault: str | None
    """Why `record` is None although its ConfigMap is there."""
    superseded_record: Record | None
    """An authentic record that is older than the last signed verdict."""
    archived: ArchivedBaseline | None
    workload: LiveWorkload = field(default_factory=LiveWorkload)
    bundle_is_foreign: bool = False
    """Someone else's ConfigMap, or the policy, has the bundle's name."""
    cluster_policies: Sequence[ClusterMcpPolicy] | None = None
    """Those that select it. None if they were not read."""

    @property
    def referring_digest(self) -> str | None:
        return self.written_spec.scan_inputs_digest if self.written_spec and self.written_spec.source_ref else None

    @property
    def rules(self) -> ClusterRules:
        if self.cluster_policies is None:
            return self.record.rules if self.record else NO_RULES
        return ClusterRules.enforced(self.cluster_policies)

    @property
    def source_fault(self) -> Cause | None:
        """Why the spec's server may not be started."""
        refusal = next(self.rules.source_refusals(self.spec), None) if self.spec else None
        return Cause(Reason.SOURCE_NOT_ALLOWED, str(refusal)) if refusal else None

    @property
    def rescan_token(self) -> str | None:
        token: str | None = self.server["metadata"].get("annotations", {}).get(names.RESCAN_ANNOTATION)
        return token or None

    @property
    def record_is_foreign(self) -> bool:
        """Someone else's ConfigMap has the record's name."""
        if self.record_map is None or self.record is not None:
            return False
        return not self.owner.may_write(self.record_map, names.RECORD_ROLE)

    @property
    def policy_names(self) -> set[str]:
        """Every name under which a policy of this resource is, or is to be, published."""
        specs = (self.spec, self.record.spec if self.record else None)
        published = {self.status.policy.config_map_name} if self.status.policy else set()
        if self.last_signed and self.last_signed.mcpserver:
            published.add(self.last_signed.mcpserver.policy_config_map)
        return published | {spec.policy_name(self.owner.name) for spec in specs if spec}

    def held_by_gateway(self, record: Record | None) -> list[str]:
        """What the running server declares otherwise than it did to that record's scan."""
        return self.workload.held_since(self.owner.name, record.scan.scanned_at) if record else []

    def may_write_policy(self, config_map: Object) -> bool:
        """Whether it is marked as ours, or lost its markings, as after `kubectl replace`, where we last published."""
        binding, published = self.last_signed and self.last_signed.mcpserver, self.status.policy
        name = config_map["metadata"]["name"]
        was_published = bool(binding and published and binding.policy_config_map == published.config_map_name == name)
        is_free = owner_name(config_map["metadata"]) == self.owner.name or not controller_of(config_map["metadata"])
        # Otherwise a new controller could freeze a policy that still matches its signature.
        is_as_signed = bool(binding and binding.policy_digest == policy_digest(config_map))
        return self.owner.may_write(config_map, names.POLICY_ROLE) or (was_published and (is_free or is_as_signed))

    def record_loss(self, policy_maps: Mapping[str, Object]) -> str | None:
        """What happened to the record, if there are signs that there once was one."""
        if self.record:
            return None
        published = any(
            self.owner.may_write(policy, names.POLICY_ROLE) and not self.owner.is_leftover(policy)
            for policy in policy_maps.values()
        )
        was_scanned = published or self.status.attestation is not None
        return self.record_fault or ("it is missing" if was_scanned else None)

    def baseline(self, source: str, *, record_is_lost: bool) -> Baseline | None:
        """The baseline that a scan of `source` is to be compared with, or None if nothing was ever accepted."""
        if self.record and self.record.uid == self.owner.uid:
            # An earlier namesake's copy, restored late, outranks the baseline that this object had to start with.
            if self.archived and not self.archived.is_from(self.owner):
                return self.archived.read(source)
            return self.record.baseline
        known = list(self._remembered_baselines(source))
        known = [baseline for baseline in known if baseline.is_of(source)] or known[:1]
        if not known and not record_is_lost:
            return None
        if len({baseline.fingerprint for baseline in known}) != 1:
            return Baseline(source=source, fingerprint=None, entries=None)
        stale = self.superseded_record.baseline if self.superseded_record else None
        return stale if stale and stale.fingerprint == known[0].fingerprint and stale.is_of(source) else known[0]

    def _remembered_baselines(self, source: str) -> Iterator[Baseline]:
        """What is left without this object's own record: the archive, a restored record, and the signed status."""
        if self.archived:
            yield self.archived.read(source)
        restored = self.record or self.superseded_record
        if restored and restored.uid != self.owner.uid and restored.baseline:
            yield restored.baseline
        if self.last_signed and (signed := self.last_signed.baseline):
            yield Baseline(source=signed.source, fingerprint=signed.fingerprint, entries=None)


def interpret(
    server: Object,
    record_map: Object | None,
    trusted_keys: Sequence[Ed25519PublicKey],
    archived: ArchivedBaseline | None = None,
    translated: McpServerSpec | Cause | None = None,
) -> Observed:
    """`translated` is what became of the spec's `sourceRef`."""
    owner = Owner.of(server)
    written_spec, spec_fault = _read_spec(server)
    spec = written_spec
    if written_spec and written_spec.source_ref:
        spec = translated if isinstance(translated, McpServerSpec) else None
        spec_fault = translated if isinstance(translated, Cause) else None
    if spec and (spec_fault := _name_clash(spec, owner)):
        spec = None
    status = server.get("status", {})
    last_signed = _read_attestation(status.get("attestation"), owner, trusted_keys)
    record = superseded = signer = fault = None
    if record_map:
        try:
            record, signer = unseal(record_map, trusted_keys, owner.namespace, owner.name)
        except VerificationError as error:
            fault = error.message if owner.may_write(record_map, names.RECORD_ROLE) else None
        if record and last_signed and last_signed.scanned_at and record.scan.scanned_at < last_signed.scanned_at:
            record, superseded, fault = None, record, "it is older than the last signed verdict"
        if owner.is_leftover(record_map) and not (record and spec and record.spec.source == spec.source):
            record = fault = None
    return Observed(
        server=server,
        owner=owner,
        spec=spec,
        spec_fault=spec_fault,
        written_spec=written_spec,
        status=_read_status(status),
        last_signed=last_signed,
        record_map=record_map,
        record=record,
        record_signer=signer,
        record_fault=fault,
        superseded_record=superseded,
        archived=archived,
    )


def _read_spec(server: Object) -> tuple[McpServerSpec | None, Cause | None]:
    try:
        return McpServerSpec.model_validate(server.get("spec")), None
    except ValidationError as error:
        return None, Cause(Reason.INVALID_SPEC, explain(error))


def _name_clash(spec: McpServerSpec, owner: Owner) -> Cause | None:
    policy_name = spec.policy_name(owner.name)
    if policy_name == names.record_name(owner.name):
        return Cause(Reason.INVALID_SPEC, f"spec.policy.configMapName: {policy_name} holds the scan record")
    if any(volume.config_map and volume.config_map.name == policy_name for volume in spec.scan.pod.volumes):
        return Cause(Reason.INVALID_SPEC, "spec.scan.pod.volumes: a scan pod may not mount the policy")
    return None


def _read_status(status: Object) -> McpServerStatus:
    """Parse a status, dropping each field that does not parse, since anyone with access can write one."""
    try:
        return McpServerStatus.model_validate(status)
    except ValidationError as error:
        unusable = {fault["loc"][0] for fault in error.errors()}
        usable = {key: value for key, value in status.items() if key not in unusable}
        return McpServerStatus.model_validate({"observedGeneration": -1} | usable)


def _read_attestation(envelope: object, owner: Owner, trusted_keys: Sequence[Ed25519PublicKey]) -> Predicate | None:
    try:
        predicate = open_statement(envelope, trusted_keys)[0].predicate
    except VerificationError:
        return None
    return predicate if predicate.mcpserver and predicate.mcpserver.uid == owner.uid else None
