"""Many scanned McpServers, quickly: one real scan, then copies that the operator's own code signs."""

import base64
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from os import environ
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from hack.devcluster import chart, node
from hack.devcluster.process import exclusive_use
from hack.devcluster.provision import provision
from tests.cluster.harness.api import kubectl_proxy
from tests.cluster.harness.cluster import Cluster
from tests.cluster.harness.images import Images
from tests.cluster.harness.release import Release
from tests.cluster.harness.waiting import eventually
from tollscan.api import names
from tollscan.api.times import utc_now
from tollscan.controller.config import JobConfig, OperatorConfig, Runner
from tollscan.controller.keyring import OWN_SECRET, SECRET_KEY
from tollscan.controller.observed import interpret
from tollscan.controller.ownership import Owner
from tollscan.controller.plan import Context, plan
from tollscan.controller.serving.bundles import StoredBundle
from tollscan.verdict.keys import load_private_key
from tollscan.verdict.record import Record, unseal

_WRITERS = 4
_NOUNS = ("project", "ticket", "comment", "label", "milestone")
_VERBS = {
    "get": "Get one {noun} by its identifier, with its title, owner, state and the times of its latest changes.",
    "list": "List the {noun}s that the caller can see, newest first, in pages of at most one hundred entries.",
    "create": "Create a {noun} in the given workspace, and return it together with its new identifier.",
    "update": "Update the title, owner or state of an existing {noun}. Fields that are left out stay as they are.",
    "delete": "Delete a {noun} permanently, together with its attachments and its history of changes.",
}
_USAGE = (
    " The workspace is the short name shown in the address bar. Identifiers are stable and do not change when a {noun}"
    " is renamed. Times are in UTC, as in RFC 3339. The result is a JSON object; a {noun} that does not exist gives an"
    " error."
)


@dataclass(frozen=True)
class Fleet:
    cluster: Cluster
    release: Release
    namespace: str
    names: list[str]
    image: str
    """The scanned tag."""
    resolved_image: str

    def remove(self) -> None:
        """Also starts the operator again. ConfigMaps go first, which spares the garbage collector a long queue."""
        self.release.stop()
        base = f"namespaces/{self.namespace}"
        self.cluster.raw("DELETE", f"/api/v1/{base}/configmaps", labelSelector=names.ROLE_LABEL)
        self.cluster.raw("DELETE", f"/apis/{names.API_VERSION}/{base}/{names.PLURAL}")
        baselines = f"{names.ROLE_LABEL}={names.BASELINE_ROLE},{names.GROUP}/namespace={self.namespace}"
        self.cluster.raw("DELETE", f"/api/v1/namespaces/{self.release.namespace}/configmaps", labelSelector=baselines)
        self.release.start()


@contextmanager
def installed_release() -> Iterator[tuple[Cluster, Release, Images]]:
    """The local cluster, held against other runs, with the chart installed from this checkout."""
    with ExitStack() as stack:
        stack.enter_context(exclusive_use())
        if not node.pid():
            stack.callback(node.stop)
        references = {name: str(image) for name, image in vars(provision()).items()}
        stack.enter_context(node.network())
        environ.update(node.environment())
        cluster = Cluster(stack.enter_context(kubectl_proxy()), is_local=True)
        release = Release(cluster, chart.values(references, mirrors=True))
        release.install()
        stack.callback(release.restore)
        yield cluster, release, Images(cluster, references["tollscan"], references)


def make_fleet(cluster: Cluster, namespace: str, count: int, release: Release, images: Images) -> Fleet:
    """`count` Ready servers of 25 tools each. The operator is left stopped; once started, it has nothing to write."""
    fleet_names = [f"server-{number:04}" for number in range(count)]
    image = images.sample_with({"tools": [_tool(verb, noun) for verb in _VERBS for noun in _NOUNS]})
    cluster.create(_manifest(fleet_names[0], image), namespace)

    def scanned_status() -> dict[str, Any]:
        status: dict[str, Any] = cluster.get("McpServer", fleet_names[0], namespace)["status"]
        assert status["verdict"] == "PASS" and not status["policy"].get("rolloutPending"), status["conditions"]
        return status

    resolved_image = eventually(scanned_status, 180)["resolvedImage"]
    release.stop()
    key = load_private_key(base64.b64decode(cluster.get("Secret", OWN_SECRET, release.namespace)["data"][SECRET_KEY]))
    record_map = cluster.get("ConfigMap", names.record_name(fleet_names[0]), namespace)
    record, _ = unseal(record_map, [key.public_key()], namespace, fleet_names[0])
    with ThreadPoolExecutor(_WRITERS) as pool:
        list(pool.map(lambda name: _clone(cluster, record, name, image, key), fleet_names[1:]))
    return Fleet(cluster, release, namespace, fleet_names, image, resolved_image)


def _clone(cluster: Cluster, record: Record, name: str, image: str, key: Ed25519PrivateKey) -> None:
    server = cluster.create(_manifest(name, image), record.namespace)
    copy = record.model_copy(update={"name": name, "uid": server["metadata"]["uid"]})
    # The Job's settings shape only scans, and none is due.
    job = JobConfig(scanner_image="", npm=Runner(image=""), pypi=Runner(image=""))
    context = Context(OperatorConfig(namespace=chart.NAMESPACE, job=job), key, record.ruleset, utc_now())
    wanted = plan(replace(interpret(server, None, [key.public_key()]), record=copy), {}, context)
    assert wanted.serving.bundle, "a record has a bundle"
    bundle_map = StoredBundle(None).replacement(Owner.of(server), wanted.serving.bundle, key, context.now)
    for config_map in (*wanted.config_maps, bundle_map, wanted.archive):
        cluster.create(config_map)
    status = wanted.status.to_json()
    status["policy"].pop("rolloutPending", None)
    cluster.patch("McpServer", name, record.namespace, {"status": status}, subresource="status")


def _manifest(name: str, image: str) -> dict[str, Any]:
    return {"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": {"name": name}, "spec": {"image": image}}


def _tool(verb: str, noun: str) -> dict[str, Any]:
    properties = {
        "workspace": {"type": "string", "description": f"The short name of the workspace that holds the {noun}."},
        "id": {"type": "string", "description": f"The identifier of the {noun}, as an earlier result gave it."},
        "fields": {"type": "array", "items": {"type": "string"}, "description": "The fields to return. Default: all."},
    }
    return {
        "name": f"{verb}_{noun}",
        "description": (_VERBS[verb] + _USAGE).format(noun=noun),
        "inputSchema": {"type": "object", "properties": properties, "required": ["workspace"]},
    }
