import asyncio

import pytest

from tests.support.reports import KEY, PUBLIC_KEYS
from tollscan.cli.cluster import Cluster
from tollscan.cli.errors import CliError
from tollscan.kube.errors import ApiError
from tollscan.verdict.keys import public_pem


class Installed:
    """An API server whose keys are in one namespace, with the rules that these releases' charts grant."""

    def __init__(self, keys_namespace, releases):
        self.keys_namespace, self.releases = keys_namespace, releases

    async def create(self, _kind, _review):
        paths = ["/healthz", "*", *(f"/tollscan.dev/public-keys/{release}" for release in self.releases)]
        return {"status": {"nonResourceRules": [{"verbs": ["get"], "nonResourceURLs": paths}]}}

    async def get(self, _kind, namespace, _name):
        if namespace != self.keys_namespace:
            raise ApiError(403, "forbidden")
        return {"data": {"current.pem": public_pem(KEY.public_key())}}


def keys(keys_namespace, releases, chosen=None):
    return asyncio.run(Cluster(Installed(keys_namespace, releases), "team", chosen).public_keys())


@pytest.mark.parametrize(
    ("keys_namespace", "releases", "chosen"),
    [
        ("security", ["security"], None),
        ("tollscan-system", [], None),
        ("tollscan-system", ["other", "tollscan-system"], None),
        ("b", ["a", "b"], "b"),
    ],
)
def test_the_keys_are_found_where_the_release_is(keys_namespace, releases, chosen):
    assert keys(keys_namespace, releases, chosen) == PUBLIC_KEYS


@pytest.mark.parametrize(("releases", "cause"), [(["a", "b"], "installed in a, b"), ([], "is missing, or you may not")])
def test_when_the_release_is_not_known_the_option_is_named(releases, cause):
    with pytest.raises(CliError, match=f"{cause}.*--operator-namespace"):
        keys("a", releases)
