import hashlib
from datetime import timedelta

import pytest

from tollscan.api import names
from tollscan.api.digests import digest_json
from tollscan.api.images import ImageReference
from tollscan.api.levels import Risk, Severity
from tollscan.api.pod import Reference
from tollscan.api.times import format_time, parse_duration, parse_time

DIGEST = "sha256:" + "0" * 64


@pytest.mark.parametrize(
    ("reference", "repository", "tag", "digest"),
    [
        ("redis", "docker.io/library/redis", "latest", None),
        ("index.docker.io/redis:7", "docker.io/library/redis", "7", None),
        ("team/notes:1", "docker.io/team/notes", "1", None),
        ("localhost:5000/notes", "localhost:5000/notes", "latest", None),
        (f"Registry.Example.com:443/a/b@{DIGEST}", "registry.example.com/a/b", None, DIGEST),
        (f"localhost/notes:1@{DIGEST}", "localhost/notes", "1", DIGEST),
    ],
)
def test_image_references(reference, repository, tag, digest):
    image = ImageReference.parse(reference)
    assert (image.repository, image.tag, image.digest) == (repository, tag, digest)


@pytest.mark.parametrize("child", [names.record_name, names.default_policy_name])
@pytest.mark.parametrize("stem", ["a" * 252, "a." * 126, "aa" + ".a" * 125])
def test_children_of_the_longest_names_are_valid_and_distinct(child, stem):
    assert len({Reference(name=child(stem + end)).name for end in "xy"}) == 2


def test_children_of_short_names():
    assert (names.record_name("a"), names.default_policy_name("a")) == ("a-scan", "a-tollgate")


def test_a_digest_is_of_the_canonical_form():
    expected = hashlib.sha256('{"a":"é","b":1}'.encode()).hexdigest()
    assert digest_json({"b": 1.0, "a": "é"}) == f"sha256:{expected}"


def test_levels_rank_by_harm():
    assert sorted(Risk, key=lambda risk: risk.rank) == ["safe", "read", "write", "destructive", "dangerous"]
    assert [severity for severity in Severity if severity.fails] == ["high", "critical"]


def test_times_and_durations():
    assert format_time(parse_time("2026-03-01T01:00:00.9+02:00")) == "2026-02-28T23:00:00Z"
    assert parse_duration("1h30m0.5s") == timedelta(minutes=90, seconds=0.5)
