"""An API server in memory, and a reviewer in front of it."""

import asyncio
import base64
import copy
import json
from datetime import timedelta

from tests.support.reports import (
    IMAGE,
    IMAGE_DIGEST,
    KEY,
    POLICY_DATA,
    make_finding,
    make_mcpserver,
    make_record,
    make_report,
    make_scan,
    make_spec,
)
from tollscan.admission.cache import Cache
from tollscan.admission.recheck import Rechecker
from tollscan.admission.reviews import Reviewer
from tollscan.api import names
from tollscan.api.times import utc_now
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import CONFIG_MAPS, MCP_SERVERS, ObjectKey
from tollscan.verdict.keys import public_pem

REPOSITORY = IMAGE.rpartition(":")[0]
PINNED = f"{REPOSITORY}@{IMAGE_DIGEST}"
OTHER_DIGEST = "sha256:" + "2" * 64
GATEWAY = "registry.example.com/gateway:3"
FAILING = make_report(findings=[make_finding()])
STARTED = utc_now().replace(microsecond=0)


class MemoryKube:
    def __init__(self):
        self.objects = {}
        self.reads = []
        self.writes = []
        self.failure = None

    def put(self, kind, body):
        body = copy.deepcopy(body)
        key = (kind, body["metadata"].get("namespace"), body["metadata"]["name"])
        body["metadata"]["resourceVersion"] = (
            self.objects[key]["metadata"]["resourceVersion"] + 1 if key in self.objects else 1
        )
        self.objects[key] = body

    async def get(self, kind, namespace, name):
        self.reads.append(name)
        found = copy.deepcopy(self.objects.get((kind, namespace, name)))
        await asyncio.sleep(0)
        if self.failure:
            raise self.failure
        return found

    async def replace(self, kind, body):
        metadata = body["metadata"]
        stored = self.objects[kind, metadata.get("namespace"), metadata["name"]]
        if stored["metadata"]["resourceVersion"] != metadata["resourceVersion"]:
            raise ApiError(409, "the object has been modified")
        self.writes.append(kind.plural)
        self.put(kind, body)


def server(
    name="notes", *, report=None, age=timedelta(hours=1), key=KEY, policy=POLICY_DATA, digest=IMAGE_DIGEST, **spec
):
    spec = make_spec(**spec)
    scan = make_scan(report, scanned_at=STARTED - age, image=spec.image, image_digest=spec.image and digest)
    return make_mcpserver(make_record(spec=spec, scan=scan, name=name, uid=f"uid-{name}"), key, STARTED, policy)


def edited(mcpserver, **spec):
    return mcpserver | {"spec": mcpserver["spec"] | spec}


def policy(name="notes-tollgate", data=POLICY_DATA, *, labelled=True, **fields):
    metadata = {"namespace": "team", "name": name, "annotations": {names.OWNER_ANNOTATION: "notes"}}
    labels = {"labels": {names.ROLE_LABEL: names.POLICY_ROLE}} if labelled else {}
    return {"metadata": metadata | labels, "data": data, **fields}


def pod(image=GATEWAY, *, label="notes", mounts=(), **spec):
    volumes = [{"name": name, "configMap": {"name": name}} for name in mounts]
    return {
        "metadata": {"name": "gateway", "labels": {} if label is None else {names.SERVER_LABEL: label}},
        "spec": {"containers": [{"name": "main", "image": image}], "volumes": volumes} | spec,
    }


class World:
    """Starts with one passing server. With `seen=False`, a change has yet to reach the cache."""

    def __init__(self, namespaces=()):
        self.cluster_policies = []
        self.kube, self.cache, self.is_current = MemoryKube(), Cache(lambda _: self.cluster_policies), True
        self.rechecker = Rechecker(self.kube, self.cache, "system", settle_seconds=0)
        self.reviewer = Reviewer(self.rechecker, lambda _: self.is_current, namespaces)
        self.trust(KEY)
        self.set_server(server())
        self.set_policy(policy())

    def trust(self, *keys, seen=True):
        data = {f"{number}.pem": public_pem(key.public_key()) for number, key in enumerate(keys)}
        config_map = {"metadata": {"namespace": "system", "name": names.PUBLIC_KEYS_CONFIG_MAP}, "data": data}
        self._set(CONFIG_MAPS, config_map, seen and self.cache.set_keys)

    def set_server(self, mcpserver, *, seen=True):
        self._set(MCP_SERVERS, mcpserver, seen and self.cache.set_server)

    def set_policy(self, config_map, *, seen=True):
        self._set(CONFIG_MAPS, config_map, seen and self.cache.set_policy)
        if "labels" not in config_map["metadata"]:
            self.cache.set_policy(ObjectKey("team", config_map["metadata"]["name"]), None)

    def delete_server(self, name="notes"):
        del self.kube.objects[MCP_SERVERS, "team", name]
        self.cache.set_server(ObjectKey("team", name), None)

    def delete_policy(self, name="notes-tollgate"):
        del self.kube.objects[CONFIG_MAPS, "team", name]
        self.cache.set_policy(ObjectKey("team", name), None)

    def _set(self, kind, body, deliver):
        self.kube.put(kind, body)
        if deliver:
            deliver(ObjectKey.of(body), body)

    def review(self, hook, subject, old=None, namespace="team"):
        return asyncio.run(getattr(self.reviewer, hook)(request(subject, old, namespace)))

    def refusal(self, subject, old=None, namespace="team"):
        """The reason, or None if it is admitted."""
        response = self.review("enforce", subject, old, namespace)
        return None if response["allowed"] else response["status"]["message"].partition(":")[0]

    def pins(self, subject, old=None):
        response = self.review("pin", subject, old)
        assert response["allowed"]
        patch = json.loads(base64.b64decode(response["patch"])) if "patch" in response else []
        return {step["path"]: step["value"] for step in patch}


def request(subject, old=None, namespace="team"):
    return {"uid": "review-1", "namespace": namespace, "object": subject, "oldObject": old}
