"""A Kubernetes API in memory, with the rules that the reconciler relies on, whose calls can be made to fail."""

from copy import deepcopy
from functools import reduce
from itertools import count

from tollscan.kube.errors import ApiError


class MemoryApi:
    """Stands in for `Kube`. `fail(verb, plural, name)` is called before each call, and may raise."""

    def __init__(self):
        self.objects = {}
        self.writes = []
        self.fail = lambda verb, plural, name: None
        self._serials = count(1)

    def add(self, plural, body):
        """Store a new object, as a user would."""
        serial = next(self._serials)
        metadata = {"uid": f"uid-{serial}", "name": f"generated-{serial}"} | body["metadata"]
        stored = deepcopy(body | {"metadata": metadata | {"resourceVersion": str(serial)}})
        self.objects[plural, metadata.get("namespace"), metadata["name"]] = stored
        return stored

    async def get(self, resource, namespace, name):
        self.fail("get", resource.plural, name)
        return deepcopy(self.objects.get((resource.plural, namespace, name)))

    async def each(self, resource, namespace, **_):
        self.fail("list", resource.plural, None)
        for (plural, where, _name), item in list(self.objects.items()):
            if plural == resource.plural and namespace in (None, where):
                yield deepcopy(item)

    async def create(self, resource, body):
        key = self._write("create", resource, body["metadata"])
        if key in self.objects:
            raise ApiError(409, f"{key[2]} already exists")
        return deepcopy(self.add(resource.plural, body))

    async def replace(self, resource, body, subresource=""):
        key = self._write("replace", resource, body["metadata"])
        if (stored := self.objects.get(key)) is None:
            raise ApiError(404, f"{key[2]} not found")
        if body["metadata"].get("resourceVersion") not in (None, stored["metadata"]["resourceVersion"]):
            raise ApiError(409, "the object has been modified")
        if stored.get("immutable") and any(body.get(field) != stored.get(field) for field in ("data", "binaryData")):
            raise ApiError(422, "field is immutable")
        if subresource:
            body = stored | {subresource: body[subresource]}
        written = self.add(resource.plural, body | {"metadata": body["metadata"] | {"uid": stored["metadata"]["uid"]}})
        if written["metadata"].get("deletionTimestamp") and not written["metadata"].get("finalizers"):
            del self.objects[key]
        return deepcopy(written)

    async def patch(self, resource, namespace, name, operations):
        """Apply a JSON patch of `test` and `add`, or a merge patch of `data`. It fails whenever `replace` is set to."""
        changed = deepcopy(self.objects.get((resource.plural, namespace, name)))
        if changed is None:
            raise ApiError(404, f"{name} not found")
        if isinstance(operations, dict):
            return await self.replace(resource, changed | {"data": changed.get("data", {}) | operations["data"]})
        for operation in operations:
            *parents, key = (part.replace("~1", "/") for part in operation["path"].split("/")[1:])
            parent = reduce(lambda value, part: value.get(part, {}), parents, changed)
            if operation["op"] == "test" and parent.get(key) != operation["value"]:
                raise ApiError(422, "the patch's test failed")
            parent[key] = operation["value"]
        return await self.replace(resource, changed)

    async def delete(self, resource, namespace, name, *, uid=None):
        key = self._write("delete", resource, {"namespace": namespace, "name": name})
        stored = self.objects.get(key)
        if stored is None or uid not in (None, stored["metadata"]["uid"]):
            return
        if stored["metadata"].get("finalizers"):
            stored["metadata"]["deletionTimestamp"] = "2026-03-01T12:00:00Z"
        else:
            del self.objects[key]

    def _write(self, verb, resource, metadata):
        self.fail(verb, resource.plural, metadata.get("name"))
        self.writes.append((verb, resource.plural, metadata.get("name")))
        return resource.plural, metadata.get("namespace"), metadata.get("name")
