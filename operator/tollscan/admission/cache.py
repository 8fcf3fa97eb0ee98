"""The McpServers, policies and public keys, as the watches last showed them."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from tollscan.admission.facts import Facts, PolicyConfigMap, Server, Unverified, attestation_of
from tollscan.admission.pods import Pod
from tollscan.api.cluster_policy import ClusterMcpPolicy
from tollscan.kube.client import Object
from tollscan.kube.resources import ObjectKey
from tollscan.verdict.keys import key_id, published_keys


class TrustedKeys:
    def __init__(self, config_map: Object | None = None) -> None:
        self.keys: list[Ed25519PublicKey] = published_keys((config_map or {}).get("data") or {})
        self.ids = frozenset(map(key_id, self.keys))


class Cache:
    """Each `set_` method takes the object, or None when it is gone."""

    def __init__(self, cluster_policies: Callable[[str], Sequence[ClusterMcpPolicy]] = lambda namespace: ()) -> None:
        self.trusted = TrustedKeys()
        self._cluster_policies = cluster_policies
        self._servers: dict[ObjectKey, Server] = {}
        self._verified_digests: dict[ObjectKey, bytes] = {}
        self._awaiting_key: dict[ObjectKey, Object] = {}
        self._claims: dict[ObjectKey, set[str]] = {}
        self._policies: dict[ObjectKey, PolicyConfigMap] = {}

    def set_keys(self, _: ObjectKey, config_map: Object | None) -> None:
        before, self.trusted = self.trusted, TrustedKeys(config_map)
        if self.trusted.ids - before.ids:
            for key, mcpserver in list(self._awaiting_key.items()):
                del self._verified_digests[key]
                self.set_server(key, mcpserver)

    def set_policy(self, key: ObjectKey, config_map: Object | None) -> None:
        if config_map is None:
            self._policies.pop(key, None)
        else:
            self._policies[key] = PolicyConfigMap.read(config_map)

    def set_server(self, key: ObjectKey, mcpserver: Object | None) -> None:
        if mcpserver is None:
            self._forget_server(key)
            return
        digest = _digest(mcpserver)
        if self._verified_digests.get(key) == digest:
            return
        server = self.verify(mcpserver, self.trusted)
        self._forget_server(key)
        self._servers[key], self._verified_digests[key] = server, digest
        for name in server.policy_names:
            self._claims.setdefault(ObjectKey(key.namespace, name), set()).add(server.name)
        # The two watches are not in step, so a verdict can arrive before its key. Only these are kept whole.
        if isinstance(server.verdict, Unverified) and server.verdict.reason == "UnknownKey":
            self._awaiting_key[key] = mcpserver

    def verify(self, mcpserver: Object, trusted: TrustedKeys) -> Server:
        """Verify a McpServer against the newest scan that is cached for it, without caching the result."""
        metadata = mcpserver["metadata"]
        known = self._servers.get(ObjectKey.of(mcpserver))
        newest = known.newest if known and known.uid == metadata["uid"] else None
        # A withdrawn key may have been stolen, and a date that it signed must not outrank honest ones.
        return Server.verify(mcpserver, trusted.keys, newest if newest and newest.key_id in trusted.ids else None)

    def facts_for(self, pod: Pod) -> Facts:
        names = {
            name
            for config_map in pod.config_maps
            for name in self._claims.get(ObjectKey(pod.namespace, config_map), ())
        }
        if pod.server_label and ObjectKey(pod.namespace, pod.server_label) in self._servers:
            names.add(pod.server_label)
        servers = {name: self._servers[ObjectKey(pod.namespace, name)] for name in names}
        config_maps = pod.config_maps.union(*(server.policy_names for server in servers.values()))
        policies = self._policies_named(pod.namespace, config_maps)
        return Facts(servers, policies, self.trusted.ids, self._cluster_policies(pod.namespace))

    def _policies_named(self, namespace: str, names: Iterable[str]) -> dict[str, PolicyConfigMap]:
        return {name: policy for name in names if (policy := self._policies.get(ObjectKey(namespace, name)))}

    def _forget_server(self, key: ObjectKey) -> None:
        self._verified_digests.pop(key, None)
        self._awaiting_key.pop(key, None)
        if server := self._servers.pop(key, None):
            for name in server.policy_names:
                claimants = self._claims[ObjectKey(key.namespace, name)]
                claimants.discard(server.name)
                if not claimants:
                    del self._claims[ObjectKey(key.namespace, name)]


def _digest(mcpserver: Object) -> bytes:
    """Return a digest of everything but the keys that verification depends on."""
    metadata = mcpserver["metadata"]
    parts = [metadata["uid"], metadata.get("labels"), mcpserver.get("spec"), attestation_of(mcpserver)]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).digest()
