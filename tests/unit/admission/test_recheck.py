import asyncio
from datetime import timedelta

from tests.support.reports import IMAGE, KEY, make_key
from tests.unit.admission.world import FAILING, PINNED, pod, policy, request, server
from tollscan.admission.recheck import MAX_READERS, Rechecker
from tollscan.admission.reviews import Reviewer
from tollscan.kube.errors import ApiError

NEW_POLICY = {"tollgate.yaml": "new\n"}


def patient_reviewer(world):
    return Reviewer(Rechecker(world.kube, world.cache, "system", settle_seconds=60), lambda _: True)


def test_a_server_that_the_cache_has_not_seen(world):
    world.set_server(server("files"), seen=False)
    world.set_policy(policy("files-tollgate"), seen=False)
    assert list(world.pins(pod(IMAGE, label="files")).values()) == [PINNED]
    assert world.refusal(pod(PINNED, label="files")) is None


def test_a_key_that_the_cache_has_not_seen(world):
    new = make_key("new")
    world.trust(KEY, new, seen=False)
    world.set_server(server(key=new))
    assert world.refusal(pod()) is None


def test_a_policy_that_the_cache_saw_before_its_verdict(world):
    world.set_policy(policy(data=NEW_POLICY))
    world.set_server(server(policy=NEW_POLICY), seen=False)
    assert world.refusal(pod()) is None


def test_a_policy_that_the_cache_saw_before_its_server(world):
    world.delete_server()
    world.set_server(server(), seen=False)
    assert world.refusal(pod(label=None, mounts=["notes-tollgate"])) is None


def test_a_live_read_cannot_bring_back_an_older_verdict(world):
    world.set_server(server(report=FAILING, age=timedelta(0)))
    world.set_server(server(), seen=False)
    assert world.refusal(pod()) == "Superseded"


def test_a_pod_waits_while_the_operator_is_between_the_policy_and_the_status(world):
    async def scenario():
        world.set_policy(policy(data=NEW_POLICY))
        review = asyncio.create_task(patient_reviewer(world).enforce(request(pod())))
        for _ in range(50):
            await asyncio.sleep(0)
        assert "notes-tollgate" in world.kube.reads and not review.done()
        world.set_server(server(policy=NEW_POLICY))
        return await review

    assert asyncio.run(scenario())["allowed"]


def test_a_fail_is_refused_without_waiting(world):
    world.set_server(server(report=FAILING))
    assert not asyncio.run(patient_reviewer(world).enforce(request(pod())))["allowed"]
    assert world.kube.reads.count("notes") == 1


def test_the_refusal_stands_when_the_api_server_does_not_answer(world):
    world.set_server(server(report=FAILING))
    world.kube.failure = ApiError(0, "no answer")
    assert world.refusal(pod()) == "NotAccepted"


def test_many_refusals_at_once_cause_few_reads(world):
    async def scenario():
        return await asyncio.gather(*(world.reviewer.warn(request(pod(label=f"absent-{n}"))) for n in range(200)))

    assert all(response["warnings"] for response in asyncio.run(scenario()))
    assert len(world.kube.reads) == 2 * MAX_READERS


def test_one_pod_with_many_faults_causes_few_reads_and_a_short_message(world):
    names = [f"orphan-{number}" for number in range(100)]
    for name in names:
        world.set_policy(policy(name))
    message = world.review("enforce", pod(label=None, mounts=names))["status"]["message"]
    assert message.endswith("And 95 more.") and len(world.kube.reads) < 10
