"""What the cluster says about one McpServer, and how much of it can be believed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from pydantic import ValidationError

from tollscan.api import names
from tollscan.api.model import explain
from tollscan.api.spec import McpServerSpec
from tollscan.api.status import McpServerStatus
from tollscan.controller.ownership import Owner, controller_of, owner_name
from tollscan.controller.reasons import Cause, Reason
from tollscan.kube.client import Object
from tollscan.verdict.drift import Baseline
from tollscan.verdict.errors import VerificationError
from tollscan.verdict.predicate import Predicate
from tollscan.verdict.record import Record, unseal
from tollscan.verdict.verify import open_statement


@dataclass(frozen=True)
class Observed:
    server: Object
    owner: Owner
    spec: McpServerSpec | None
    spec_fault: Cause | None
    """Why `spec` is None."""
    status: McpServerStatus
    last_signed: Predicate | None
    """The status's verdict, if it is authentic and about this very object."""
    record_map: Object | None
    record: Record | None
    record_signer: str | None
    record_fault: str | None
    """Why `record` is None although its ConfigMap is there."""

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
        specs = (self.spec, self.record and self.record.spec)
        published = {self.status.policy.config_map_name} if self.status.policy else set()
        return published | {spec.policy_name(self.owner.name) for spec in specs if spec}

    def may_write_policy(self, config_map: Object) -> bool:
        """Also one that lost its markings, as after `kubectl replace`, if the policy was last published there."""
        binding, published = self.last_signed and self.last_signed.mcpserver, self.status.policy
        name = config_map["metadata"]["name"]
        was_published = bool(binding and published and binding.policy_config_map == published.config_map_name == name)
        is_free = owner_name(config_map["metadata"]) == self.owner.name or not controller_of(config_map["metadata"])
        return self.owner.may_write(config_map, names.POLICY_ROLE) or (was_published and is_free)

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

    def remains_of_baseline(self, spec: McpServerSpec) -> Baseline:
        """Once the record is lost, a new scan is trusted only if it matches the last signed baseline."""
        signed = self.last_signed.baseline if self.last_signed else None
        return Baseline(
            source=signed.source if signed else spec.source, fingerprint=signed and signed.fingerprint, entries=None
        )


def interpret(server: Object, record_map: Object | None, trusted_keys: Sequence[Ed25519PublicKey]) -> Observed:
    owner = Owner.of(server)
    spec, spec_fault = _read_spec(server, owner)
    status = server.get("status", {})
    last_signed = _read_attestation(status.get("attestation"), owner, trusted_keys)
    record = signer = fault = None
    if record_map:
        try:
            record, signer = unseal(record_map, trusted_keys, owner.namespace, owner.name)
        except VerificationError as error:
            fault = error.message if owner.may_write(record_map, names.RECORD_ROLE) else None
        if record and last_signed and last_signed.scanned_at and record.scan.scanned_at < last_signed.scanned_at:
            record, fault = None, "it is older than the last signed verdict"
        if owner.is_leftover(record_map) and not (record and spec and record.spec.source == spec.source):
            record = fault = None
    return Observed(
        server, owner, spec, spec_fault, _read_status(status), last_signed, record_map, record, signer, fault
    )


def _read_spec(server: Object, owner: Owner) -> tuple[McpServerSpec | None, Cause | None]:
    try:
        spec = McpServerSpec.model_validate(server.get("spec"))
    except ValidationError as error:
        return None, Cause(Reason.INVALID_SPEC, explain(error))
    policy_name = spec.policy_name(owner.name)
    if policy_name == names.record_name(owner.name):
        return None, Cause(Reason.INVALID_SPEC, f"spec.policy.configMapName: {policy_name} holds the scan record")
    if any(volume.config_map and volume.config_map.name == policy_name for volume in spec.scan.pod.volumes):
        return None, Cause(Reason.INVALID_SPEC, "spec.scan.pod.volumes: a scan pod may not mount the policy")
    return spec, None


def _read_status(status: Object) -> McpServerStatus:
    """Fields that do not parse are dropped one by one, since anyone with access can write a status."""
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
