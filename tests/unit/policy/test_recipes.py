"""The examples for other gateways name what the operator really publishes, and ask it for each change."""

from pathlib import Path

import yaml

from tests.support.gateways import decisions_for
from tollscan.api.spec import McpServerSpec
from tollscan.controller.reloads import servers_to_follow
from tollscan.policy.formats import render_policy
from tollscan.policy.launch import launch_for

EXAMPLES = Path(__file__).parents[3] / "examples" / "gateways"


def example(name):
    return {document["kind"]: document for document in yaml.safe_load_all((EXAMPLES / name).read_bytes())}


def published(server):
    """The name and data of a McpServer's policy."""
    name, spec = server["metadata"]["name"], McpServerSpec.model_validate(server["spec"])
    data = render_policy(decisions_for(), launch_for(spec, None), name, spec.policy.formats, spec.policy.shared_backend)
    return spec.policy_name(name), data


def test_toolhive_reads_the_published_key_and_its_proxy_is_rolled():
    objects = example("toolhive.yaml")
    name, (key,) = published(objects["McpServer"])
    toolhive = objects["MCPServer"]["spec"]
    assert toolhive["authzConfig"]["configMap"] == {"name": name, "key": key}
    assert servers_to_follow(toolhive["resourceOverrides"]["proxyDeployment"]) == ["notes"]


def test_the_agentgateway_policy_is_applied_again_on_each_change():
    objects = example("agentgateway.yaml")
    name, data = published(objects["McpServer"])
    ((key, text),) = data.items()
    pod = objects["Deployment"]["spec"]["template"]["spec"]
    assert pod["volumes"][0]["configMap"]["name"] == name
    assert f"-f /policy/{key} " in pod["containers"][0]["command"][-1]
    assert objects["Role"]["rules"][0]["resourceNames"] == [yaml.safe_load(text)["metadata"]["name"]]
    assert servers_to_follow(objects["Deployment"]["metadata"]) == ["notes"]
