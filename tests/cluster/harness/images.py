"""The images that tests run."""

import json
import secrets

import pytest

from hack.devcluster import layout, registry
from hack.devcluster.registry import Image


class Images:
    """References to the product and the fixtures. The methods work on the local cluster's registry."""

    def __init__(self, cluster, tollscan, fixtures):
        self._cluster = cluster
        self.tollscan = tollscan
        self.fixtures = fixtures

    python = property(lambda self: self._fixture("python"))
    node = property(lambda self: self._fixture("node"))
    sample = property(lambda self: self._fixture("sample"))
    memory = property(lambda self: self._fixture("memory"))
    everything = property(lambda self: self._fixture("everything"))

    def _fixture(self, name):
        if name not in self.fixtures:
            pytest.skip(f"needs the {name} image: pass --fixture-registry")
        return self.fixtures[name]

    def sample_with(self, surface=None, *, args=(), env=None, replacing=None):
        """Publish the sample with these baked in, under a new tag or the one that `replacing` has."""
        self._cluster.require_local("a registry that tests can write to")
        tag = Image.parse(replacing).tag if replacing else secrets.token_hex(6)
        env = ({} if surface is None else {"SURFACE": json.dumps(surface)}) | (env or {})
        return str(registry.derive(Image.parse(self.sample), tag, env, list(args)))

    def digest(self, reference):
        self._cluster.require_local("a registry that tests can read")
        return registry.digest(Image.parse(reference))

    def private_sample(self, surface=None):
        """A sample that the node has never pulled, in the registry that asks for a password."""
        reference = self.sample_with(surface, env={"UNIQUE": secrets.token_hex(6)})
        return reference.replace(layout.REGISTRY, layout.PRIVATE_REGISTRY)

    def create_pull_secret(self, namespace, name="pull-secret", password=layout.PASSWORD):
        config = {"auths": {layout.PRIVATE_REGISTRY: {"username": layout.USERNAME, "password": password}}}
        data = {".dockerconfigjson": json.dumps(config)}
        self._cluster.create_secret(name, namespace, data, "kubernetes.io/dockerconfigjson")
        return name
