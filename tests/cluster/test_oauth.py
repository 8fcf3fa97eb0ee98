"""A McpServer with `spec.oauth`, against an issuer and a server that are built on the SDK."""

import json

import pytest

from hack.devcluster.layout import NODE_ADDRESS
from tests.cluster.harness.api import ApiError
from tests.cluster.mcpservers import condition
from tests.support.oauth_site import CLIENT_SECRET, serving_oauth
from tests.support.relay import text_of

WRONG = "wr0ng-Secret-19"


def test_a_client_scans_and_calls_across_an_expiry_and_a_wrong_secret_is_named(servers, cluster, tmp_path):
    cluster.require_local("a route from pods to the tests")
    namespace = servers.namespace
    cluster.create_secret("oauth", namespace, {"secret": f"{CLIENT_SECRET}\n", "wrong": WRONG})
    with serving_oauth(tmp_path, NODE_ADDRESS) as site:
        server = servers.apply("notes", **site.spec(), gateway={"callers": [{"serviceAccount": "agent"}]})
        wrong = servers.apply("wrong", **site.spec(clientSecret={"secretKeyRef": {"name": "oauth", "key": "wrong"}}))

        assert server.wait()["verdict"] == "PASS"
        client = server.connect(cluster.token("agent", namespace))
        assert text_of(client.call("get_note", title="before")) == "before, read with [REDACTED]"
        site.issuer.expire_access_tokens()
        assert text_of(client.call("get_note", title="after")) == "after, read with [REDACTED]"
        assert client.tools() == ["get_note"]
        assert site.calls == ["before", "after"]
        # One for the scan, and two for the gateway.
        assert site.issuer.grants == ["client_credentials"] * 3

        ready = condition(wrong.wait(holds="False", reason="OAuthClientRejected"), "Ready")
        assert "rejected the client scanner or its secret" in ready["message"]

        log = cluster.logs(server.pods("gateway")[0]["metadata"]["name"], namespace)
        assert '"get_note"' in log
        kinds = ("McpServer", "ConfigMap", "Event", "Deployment")
        stored = json.dumps([cluster.list(kind, namespace) for kind in kinds])
        assert site.leaks(log, stored, json.dumps(server.statement())) == []
        assert WRONG not in stored

    both = site.spec() | {"headers": [{"name": "authoriZation", "value": "Bearer a"}]}
    for spec, message in [(both, "headers must not"), ({"npm": "a", "oauth": both["oauth"]}, "oauth needs a url")]:
        with pytest.raises(ApiError, match=message):
            servers.apply("invalid", **spec)
