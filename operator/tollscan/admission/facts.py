"""What is remembered of a McpServer and a ConfigMap: a few short strings each, verified once."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from tollscan.api.cluster_policy import ClusterMcpPolicy
from tollscan.api.cluster_rules import ClusterRules
from tollscan.api.images import ImageReference
from tollscan.api.names import OWNER_ANNOTATION, POLICY_ROLE, ROLE_LABEL, default_policy_name
from tollscan.policy.formats import denies_everything
from tollscan.verdict.predicate import Binding
from tollscan.verdict.verify import VerificationError, VerifiedVerdict, policy_digest, verify_verdict

# Expiry is checked for each request, so verification is asked about a time when nothing had expired.
_LONG_AGO = datetime.min.replace(tzinfo=UTC)
_PACKAGE_NAME = re.compile(r"@?[\w./-]+")


@dataclass(frozen=True, slots=True)
class Signed:
    """What a verified verdict says."""

    key_id: str
    verdict: str
    accepted: bool
    scanned_at: datetime
    expires_at: datetime
    binding: Binding
    image: ImageReference | None
    image_digest: str | None
    inputs_are_current: bool
    for_current_spec: bool
    rules_digest: str | None

    @property
    def policy_name(self) -> str:
        return self.binding.policy_config_map

    @classmethod
    def of(cls, verified: VerifiedVerdict) -> Self:
        predicate = verified.predicate
        if not (predicate.mcpserver and predicate.scanned_at and predicate.expires_at):
            raise VerificationError("MalformedPredicate", "the verdict does not say when the server was scanned")
        return cls(
            key_id=verified.key_id,
            verdict=predicate.verdict.value,
            accepted=verified.accepted,
            scanned_at=predicate.scanned_at,
            expires_at=predicate.expires_at,
            binding=predicate.mcpserver,
            image=ImageReference.parse(predicate.image.reference) if predicate.image else None,
            image_digest=predicate.image.digest if predicate.image else None,
            inputs_are_current=bool(verified.inputs_are_current),
            for_current_spec=bool(verified.for_current_spec),
            rules_digest=predicate.cluster_rules_digest,
        )


@dataclass(frozen=True, slots=True)
class Unverified:
    reason: str
    message: str


@dataclass(frozen=True, slots=True)
class Server:
    name: str
    uid: str
    labels: Mapping[str, str]
    spec_policy_name: str
    spec_image: str | None
    spec_package: str | None
    """The name of its npm or PyPI package."""
    verdict: Signed | Unverified
    newest: Signed | None
    """The latest scan that was ever verified for this UID."""

    @classmethod
    def verify(
        cls, mcpserver: Mapping[str, Any], keys: Iterable[Ed25519PublicKey], newest: Signed | None = None
    ) -> Self:
        metadata, spec = mcpserver["metadata"], mcpserver.get("spec") or {}
        verdict: Signed | Unverified
        try:
            verdict = Signed.of(verify_verdict(attestation_of(mcpserver), keys, mcpserver=mcpserver, now=_LONG_AGO))
        except VerificationError as error:
            verdict = Unverified(error.reason, error.message)
        if isinstance(verdict, Signed) and (newest is None or verdict.scanned_at >= newest.scanned_at):
            newest = verdict
        policy_name = (spec.get("policy") or {}).get("configMapName") or default_policy_name(metadata["name"])
        package = _PACKAGE_NAME.match(spec.get("npm") or spec.get("pypi") or "")
        return cls(
            name=metadata["name"],
            uid=metadata["uid"],
            labels=metadata.get("labels") or {},
            spec_policy_name=policy_name,
            spec_image=spec.get("image"),
            spec_package=package[0] if package else None,
            verdict=verdict,
            newest=newest,
        )

    @property
    def signed(self) -> Signed | None:
        return self.verdict if isinstance(self.verdict, Signed) else None

    @property
    def repositories(self) -> set[str]:
        """The repositories of the scanned image and of the one in the spec."""
        scanned = self.signed.image if self.signed else None
        wanted = ImageReference.parse(self.spec_image) if self.spec_image else None
        return {image.repository for image in (scanned, wanted) if image}

    @property
    def policy_names(self) -> set[str]:
        return {self.spec_policy_name, self.signed.policy_name} if self.signed else {self.spec_policy_name}


@dataclass(frozen=True, slots=True)
class PolicyConfigMap:
    digest: str
    denies_everything: bool
    labelled: bool
    owner: str | None
    """Unsigned, so only a hint of which McpServer to look at."""

    @classmethod
    def read(cls, config_map: Mapping[str, Any]) -> Self:
        metadata = config_map["metadata"]
        return cls(
            digest=policy_digest(config_map),
            denies_everything=not config_map.get("binaryData") and denies_everything(config_map.get("data") or {}),
            labelled=(metadata.get("labels") or {}).get(ROLE_LABEL) == POLICY_ROLE,
            owner=(metadata.get("annotations") or {}).get(OWNER_ANNOTATION),
        )


@dataclass(frozen=True)
class Facts:
    """What may bear on one pod, by name within its namespace. What is not here does not exist."""

    servers: Mapping[str, Server]
    policies: Mapping[str, PolicyConfigMap]
    trusted_key_ids: frozenset[str]
    cluster_policies: Sequence[ClusterMcpPolicy] = ()
    """Those that select the namespace."""

    def rules_for(self, server: Server) -> ClusterRules:
        selecting = (each for each in self.cluster_policies if each.spec.server_selector.selects(server.labels))
        return ClusterRules.enforced(selecting)


def attestation_of(mcpserver: Mapping[str, Any]) -> object:
    return (mcpserver.get("status") or {}).get("attestation")
