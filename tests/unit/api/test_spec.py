from datetime import UTC, date, datetime

import pytest
from pydantic import ValidationError

from tests.support.reports import make_spec
from tollscan.api.model import explain
from tollscan.api.spec import McpServerSpec

URL = "https://mcp.example.com/mcp"
SECRET = {"secretKeyRef": {"name": "a", "key": "b"}}
OAUTH = {"clientId": "a", "clientSecret": SECRET, "issuer": "https://id.example.com"}
VOLUME = {"name": "data", "emptyDir": {}}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"image": None}, "exactly one of image, npm, pypi, url"),
        ({"image": "a", "npm": "b"}, "exactly one of image, npm, pypi, url"),
        ({"npm": "--registry=x"}, "spec.npm"),
        ({"pypi": "a @ https://example.com/a.whl"}, "spec.pypi"),
        ({"url": "https://user:word@example.com/"}, "spec.url"),
        ({"url": URL, "args": ["-v"]}, "starts no process"),
        ({"url": URL, "transport": "stdio"}, "transport stdio"),
        ({"transport": "http"}, "transport stdio"),
        ({"path": "/mcp"}, "path needs port"),
        ({"headers": [{"name": "A", "value": "b"}]}, "need a url or a port"),
        ({"url": URL, "headers": [{"name": "A", "value": "b\r\nC: d"}]}, "spec.headers.0.value"),
        ({"url": URL, "headers": [{"name": "A"}]}, "exactly one of value, valueFrom"),
        ({"port": 80, "oauth": OAUTH}, "oauth needs a url"),
        ({"url": URL, "oauth": OAUTH, "headers": [{"name": "authoriZation", "value": "b"}]}, "headers must not"),
        ({"url": URL, "oauth": OAUTH | {"issuer": "http://id.example.com"}}, "spec.oauth.issuer: use an https://"),
        ({"url": URL, "oauth": OAUTH | {"scopes": ["a b"]}}, "one scope for each entry"),
        ({"url": URL, "oauth": OAUTH | {"clientSecret": "literal"}}, "spec.oauth.clientSecret"),
        ({"env": [{"name": "A", "value": "b", "valueFrom": SECRET}]}, "not both"),
        ({"npm": "a", "scan": {"network": "None"}}, "only with an image"),
        ({"scan": {"timeout": "2h"}}, "from 1s to 1h"),
        ({"scan": {"interval": "1s"}}, "at least 5s"),
        ({"scan": {"interval": "168h"}}, "must exceed interval"),
        ({"scan": {"validFor": "7d"}}, "spec.scan.validFor: use a duration in h, m and s"),
        ({"waivers": [{"id": "a", "reason": "b", "expires": "01/06/2027"}]}, "spec.waivers.0.expires: use YYYY-MM-DD"),
        ({"resources": {"limits": {"memory": "1GB"}}}, "use a quantity"),
        ({"scan": {"pod": {"labels": {"tollscan.dev/server": "a"}}}}, "reserved"),
        ({"scan": {"pod": {"runAsUser": 0}}}, "spec.scan.pod.runAsUser"),
        ({"scan": {"pod": {"volumes": [{"name": "a", "projected": {}}]}}}, "projected"),
        ({"scan": {"pod": {"volumeMounts": [{"name": "a", "mountPath": "/a"}]}}}, "must name one of volumes"),
        ({"waivers": [{"id": "a", "reason": " "}]}, "spec.waivers.0.reason"),
        ({"waivers": [{"id": "a", "reason": "b", "expires": "2027-02-30"}]}, "a real date"),
        ({"approvedFingerprint": "sha256:abc"}, "spec.approvedFingerprint"),
        ({"maxrisk": "read"}, "spec.maxrisk"),
    ],
)
def test_mistakes_are_refused_with_their_cause(fields, cause):
    with pytest.raises(ValidationError) as caught:
        make_spec(**fields)
    assert cause in explain(caught.value)
    assert "pattern" not in explain(caught.value)
    assert "user:word" not in explain(caught.value) + str(caught.value)


@pytest.mark.parametrize(
    "fields",
    [
        {"image": "localhost:5000/a/b:1@sha256:" + "0" * 64},
        {"npm": "@scope/name@1.2.3-beta.1"},
        {"pypi": "name[extra]>=1.2,<2"},
        {"url": URL, "headers": [{"name": "Authorization", "valueFrom": SECRET}]},
        {"image": "a", "scan": {"pod": {"volumes": [VOLUME]}}, "resources": {"limits": {"cpu": "1", "memory": "1Gi"}}},
    ],
)
def test_a_spec_reads_back_as_written(fields):
    assert McpServerSpec.model_validate(fields).to_json() == fields


def test_a_quantity_may_be_a_number_of_any_size():
    volume = {"name": "a", "emptyDir": {"sizeLimit": 2**60}}
    spec = make_spec(resources={"limits": {"cpu": 1}}, scan={"pod": {"volumes": [volume]}})
    assert spec.resources.limits == {"cpu": "1"} and spec.scan_inputs_digest != make_spec().scan_inputs_digest


def test_oauth_is_a_scan_input():
    clients = [None, OAUTH, OAUTH | {"scopes": ["notes:read"]}]
    assert len({make_spec(url=URL, oauth=client).scan_inputs_digest for client in clients}) == 3


def test_a_yaml_date_is_its_first_instant():
    (waiver,) = make_spec(waivers=[{"id": "a", "reason": "b", "expires": date(2027, 6, 1)}]).waivers
    assert (waiver.expires, waiver.expires_at) == ("2027-06-01", datetime(2027, 6, 1, tzinfo=UTC))


@pytest.mark.parametrize(
    ("fields", "endpoint", "isolated"),
    [
        ({}, None, True),
        ({"scan": {"network": "Open"}}, None, False),
        ({"url": URL}, URL, False),
        ({"port": 80}, "http://localhost:80/mcp", True),
        ({"npm": "a", "port": 80, "transport": "sse"}, "http://localhost:80/sse", False),
    ],
)
def test_endpoint_and_isolation(fields, endpoint, isolated):
    assert (make_spec(**fields).endpoint, make_spec(**fields).isolated) == (endpoint, isolated)


@pytest.mark.parametrize(
    ("edit", "inputs", "settings"),
    [
        ({"image": "other"}, True, False),
        ({"port": 80}, True, False),
        ({"command": ["a"]}, True, False),
        ({"args": ["a"]}, True, False),
        ({"env": [{"name": "A", "valueFrom": SECRET}]}, True, False),
        ({"envFrom": [{"secretRef": {"name": "a"}}]}, True, False),
        ({"scan": {"pod": {"volumes": [VOLUME]}}}, True, False),
        ({"maxRisk": "read"}, False, True),
        ({"allowDegraded": True}, False, True),
        ({"onDrift": "Fail"}, False, True),
        ({"approvedFingerprint": "sha256:" + "0" * 64}, False, True),
        ({"waivers": [{"id": "a", "reason": "b"}]}, False, True),
        ({"policy": {"actions": {"destructive": "deny"}}}, False, True),
        ({"suspend": True, "scan": {"timeout": "9m", "pod": {"labels": {"a": "b"}}}}, False, False),
        ({"transport": "stdio", "args": [], "onDrift": "Hold", "policy": {"actions": {}}}, False, False),
    ],
)
def test_which_edits_change_which_digest(edit, inputs, settings):
    before, after = make_spec(), make_spec(**edit)
    assert (before.scan_inputs_digest != after.scan_inputs_digest) is inputs
    assert (before.settings_digest != after.settings_digest) is settings
