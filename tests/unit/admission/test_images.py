import pytest

from tests.support.reports import IMAGE, IMAGE_DIGEST
from tests.unit.admission.world import FAILING, GATEWAY, OTHER_DIGEST, PINNED, REPOSITORY, edited, pod, policy, server

LISTS = ["containers", "initContainers", "ephemeralContainers"]


def with_image(kind, image):
    return pod(**{kind: [{"name": "first", "image": GATEWAY}, {"name": "second", "image": image}]})


@pytest.mark.parametrize("kind", LISTS)
def test_the_scanned_tag_is_pinned_in_each_kind_of_container(world, kind):
    assert world.pins(with_image(kind, IMAGE)) == {f"/spec/{kind}/1/image": PINNED}
    assert world.refusal(with_image(kind, PINNED)) is None
    assert world.refusal(with_image(kind, IMAGE)) == "ImageNotPinned"


@pytest.mark.parametrize(
    ("image", "reason"),
    [
        (f"{REPOSITORY}:anything@{IMAGE_DIGEST}", None),
        (f"{REPOSITORY}-tools:1.2", None),
        (f"{REPOSITORY}:1.3", "ImageNotScanned"),
        (REPOSITORY, "ImageNotScanned"),
        (f"{IMAGE}@{OTHER_DIGEST}", "ImageNotScanned"),
        ("Registry.Example.com:443/notes:1.3", "ImageNotScanned"),
    ],
)
def test_other_images(world, image, reason):
    assert world.pins(pod(image)) == {}
    assert world.refusal(pod(image)) == reason


def test_another_spelling_is_pinned_as_it_was_spelled(world):
    world.set_server(server(image="notes"))
    assert list(world.pins(pod("docker.io/library/notes:latest")).values()) == [
        f"docker.io/library/notes@{IMAGE_DIGEST}"
    ]


def test_the_digest_that_was_asked_for_counts_as_scanned(world):
    world.set_server(server(image=f"{REPOSITORY}@{OTHER_DIGEST}"))
    assert world.refusal(pod(f"{REPOSITORY}@{OTHER_DIGEST}")) is None


@pytest.mark.parametrize("new", [f"{REPOSITORY}:2.0", "registry.example.com/fork:1.2"])
def test_during_a_bump_only_the_old_image_is_admitted(world, new):
    world.set_server(edited(server(), image=new))
    assert list(world.pins(pod(IMAGE)).values()) == [PINNED]
    assert world.refusal(pod(PINNED)) is None
    assert "Wait for its scan to pass" in world.review("enforce", pod(new))["status"]["message"]


def test_an_image_that_replaces_a_package_is_not_scanned_yet(world):
    world.set_server(server(npm="notes@1.0.0") | {"spec": {"image": IMAGE}})
    assert world.refusal(pod(PINNED)) == "ImageNotScanned"


def test_two_servers_may_share_a_repository(world):
    world.set_server(server("next", image=f"{REPOSITORY}:2.0", digest=OTHER_DIGEST))
    world.set_policy(policy("next-tollgate"))
    both = [{"name": "old", "image": PINNED}, {"name": "new", "image": f"{REPOSITORY}@{OTHER_DIGEST}"}]
    assert world.refusal(pod(containers=both, mounts=["next-tollgate"])) is None
    assert world.refusal(pod(containers=both)) == "ImageNotScanned"


def test_a_scanned_tag_is_no_cause_for_a_warning(world):
    assert world.review("warn", pod(IMAGE))["warnings"] == []
    assert world.review("workload", {"spec": {"template": pod(IMAGE)}})["warnings"] == []


def test_an_update_is_checked_only_for_the_images_that_it_changes(world):
    running = pod(f"{REPOSITORY}@{OTHER_DIGEST}")
    debugged = pod(f"{REPOSITORY}@{OTHER_DIGEST}", ephemeralContainers=[{"name": "debug", "image": GATEWAY}])
    assert world.refusal(debugged, running) is None
    assert world.refusal(running, pod(PINNED)) == "ImageNotScanned"
    assert world.pins(pod(IMAGE), pod(IMAGE)) == {}
    assert list(world.pins(pod(IMAGE), running).values()) == [PINNED]


def test_an_update_that_changes_no_image_or_label_is_never_blocked(world):
    world.delete_server()
    world.is_current = False
    assert world.refusal(pod(IMAGE), pod(IMAGE)) is None


def test_applying_a_pod_again_changes_nothing_even_after_a_fail(world):
    world.set_server(server(report=FAILING))
    assert list(world.pins(pod(IMAGE), pod(PINNED)).values()) == [PINNED]


@pytest.mark.parametrize("label", [None, "other"])
def test_the_label_cannot_be_shed(world, label):
    assert world.refusal(pod(PINNED, label=label), pod(PINNED)) == "LabelChanged"


def test_adding_the_label_checks_every_image(world):
    assert world.refusal(pod(IMAGE), pod(IMAGE, label=None)) == "ImageNotPinned"


def test_a_pod_that_is_not_valid_yet_is_left_to_the_api_server(world):
    unfinished = pod(containers=[{}], volumes=[{"configMap": {}}, {"projected": {"sources": None}}])
    assert world.pins(unfinished) == {}
