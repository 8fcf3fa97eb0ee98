"""Removing the release, and installing from the plain manifests instead."""

import json
import os

import pytest

from hack.devcluster.layout import REPOSITORY


@pytest.mark.slow
@pytest.mark.exclusive
def test_uninstalling_keeps_everything_and_the_plain_manifests_take_it_up(servers, cluster, images, release, tmp_path):
    def kept():
        key = cluster.get("Secret", "tollscan-signing-key", release.namespace)
        return key, server.read(), server.config_map(), server.config_map("scan")

    server = servers.sample()
    server.wait()
    before = kept()
    release.uninstall()
    assert kept() == before and cluster.find("Deployment", "tollscan", release.namespace) is None

    name, _, tag = images.tollscan.rpartition(":")
    base = os.path.relpath(REPOSITORY / "deploy", tmp_path)
    overlay = {"resources": [base], "images": [{"name": "tollscan", "newName": name, "newTag": tag}]}
    (tmp_path / "kustomization.yaml").write_text(json.dumps(overlay))
    try:
        cluster.kubectl("apply", "--server-side", "--force-conflicts", "-k", tmp_path)
        assert servers.sample("later").wait()["verdict"] == "PASS"
        assert kept() == before
    finally:
        cluster.kubectl("delete", "--ignore-not-found", "-f", "deploy/tollscan.yaml")
