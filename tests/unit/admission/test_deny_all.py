from datetime import timedelta

import pytest

from tests.support.reports import make_key
from tests.unit.admission.world import FAILING, GATEWAY, PINNED, pod, policy, server
from tollscan.controller.publication import closed_policy

DENY_ALL = closed_policy("The verdict is FAIL", "notes-tollgate", "notes", None).data
MOUNTING = pod(mounts=["notes-tollgate"])


@pytest.fixture
def failed(world):
    world.set_server(server(report=FAILING, policy=DENY_ALL))
    world.set_policy(policy(data=DENY_ALL))
    return world


def beside_the_gateway(**container):
    containers = [{"name": "gateway", "image": GATEWAY}, {"name": "other", **container}]
    return pod(mounts=["notes-tollgate"], containers=containers)


def test_a_pod_that_only_denies_can_replace_the_gateway_of_a_failed_server(failed):
    response = failed.review("enforce", MOUNTING)
    assert response["allowed"] and "denies everything. NotAccepted" in response["warnings"][0]


def test_it_can_also_replace_the_gateway_of_an_expired_one(world):
    world.delete_server()
    world.set_server(server(age=timedelta(days=30)))
    assert world.refusal(MOUNTING) == "Expired"
    world.set_policy(policy(data=DENY_ALL))
    assert world.refusal(MOUNTING) is None


def test_it_must_use_the_policy_and_not_run_the_server(failed):
    assert failed.refusal(pod()) == "NotAccepted"
    assert failed.refusal(beside_the_gateway(image=PINNED)) == "NotAccepted"


def test_it_must_not_run_the_servers_package(failed):
    failed.set_server(server(report=FAILING, policy=DENY_ALL, image=None, npm="@team/notes@1.0.0"))
    assert failed.refusal(beside_the_gateway(image="node", args=["sh", "-c", "npx -y @team/notes"])) == "NotAccepted"
    assert failed.refusal(beside_the_gateway(image="node", args=["npx", "another"])) is None


@pytest.mark.parametrize(
    "changed", [policy(), policy(data=DENY_ALL | {"more.yaml": "a"}), policy(data=DENY_ALL, binaryData={"a": "YQ=="})]
)
def test_the_config_map_must_hold_nothing_else(failed, changed):
    failed.set_policy(changed)
    assert failed.refusal(MOUNTING) == "NotAccepted"


def test_the_verdict_must_be_authentic(failed):
    failed.set_server(server(report=FAILING, policy=DENY_ALL, key=make_key("stranger")))
    assert failed.refusal(MOUNTING) == "UnknownKey"
