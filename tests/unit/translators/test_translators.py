import typing

import pytest

from tollscan.api.source_ref import SourceRef
from tollscan.api.spec import McpServerSpec
from tollscan.translators import kagent, lifecycle, server_json, toolhive
from tollscan.translators.common import TranslationError
from tollscan.translators.kinds import KINDS, translate

TOKEN = {"valueFrom": {"secretKeyRef": {"name": "keys", "key": "token"}}}
PRIVATE = {"identifier": "notes", "registryBaseUrl": "https://packages.example/"}
ODD_POD = {
    "volumes": [{"name": ["a"], "emptyDir": {}}],
    "containers": [{"name": "mcp", "volumeMounts": [{"name": ["a"], "mountPath": "/a"}]}],
}
REFERENCE = {"apiGroup": "kagent.dev", "kind": "MCPServer", "name": "notes"}


def translated(description, theirs, **own):
    return translate(description, theirs, McpServerSpec.model_validate({"sourceRef": REFERENCE} | own)).to_json()


def test_the_resource_accepts_exactly_the_kinds_that_have_a_translator():
    groups, kinds = (typing.get_args(SourceRef.model_fields[name].annotation) for name in ("api_group", "kind"))
    rules = SourceRef.rules
    pairs = [SourceRef.model_construct(api_group=group, kind=kind) for group in groups for kind in kinds]
    assert {(each.api_group, each.kind) for each in pairs if all(rule.holds(each) for rule in rules)} == KINDS.keys()


def test_a_toolhive_server_is_told_its_port_and_gets_its_secrets_and_its_pod_template():
    container = {"name": "mcp", "command": ["serve"], "volumeMounts": [{"name": n, "mountPath": f"/{n}"} for n in "ab"]}
    volumes = [{"name": "a", "emptyDir": {}}, {"name": "b", "hostPath": {"path": "/"}}]
    theirs = {
        "image": "notes:1",
        "transport": "streamable-http",
        "mcpPort": 9000,
        "env": [{"name": "FASTMCP_PORT", "value": "1"}],
        "secrets": [{"name": "keys", "key": "token", "targetEnvName": "TOKEN"}],
        "podTemplateSpec": {"spec": {"containers": [{"name": "other", "image": "x"}, container], "volumes": volumes}},
    }
    told = {"FASTMCP_PORT": "1", "MCP_PORT": "9000", "MCP_TRANSPORT": "streamable-http"}
    assert translated(toolhive.Server, theirs) == {
        "image": "notes:1",
        "transport": "http",
        "port": 9000,
        "command": ["serve"],
        "env": [*({"name": name, "value": value} for name, value in told.items()), {"name": "TOKEN"} | TOKEN],
        "scan": {"pod": {"volumes": volumes[:1], "volumeMounts": container["volumeMounts"][:1]}},
    }


@pytest.mark.parametrize(
    ("description", "theirs"),
    [
        (
            toolhive.RemoteProxy,
            {
                "remoteUrl": "https://notes.example/sse",
                "transport": "sse",
                "headerForward": {
                    "addPlaintextHeaders": {"X-Team": "a"},
                    "addHeadersFromSecret": [
                        {"headerName": "X-Key", "valueSecretRef": {"name": "keys", "key": "token"}}
                    ],
                },
            },
        ),
        (
            kagent.RemoteServer,
            {
                "url": "https://notes.example/sse",
                "protocol": "SSE",
                "headersFrom": [
                    {"name": "X-Team", "value": "a"},
                    {"name": "X-Key", "valueFrom": {"type": "Secret", "name": "keys", "key": "token"}},
                ],
            },
        ),
    ],
)
def test_a_remote_server_keeps_its_headers(description, theirs):
    headers = [{"name": "X-Team", "value": "a"}, {"name": "X-Key"} | TOKEN]
    assert translated(description, theirs) == {
        "url": "https://notes.example/sse",
        "transport": "sse",
        "headers": headers,
    }


@pytest.mark.parametrize(
    ("deployment", "expected"),
    [
        (
            {"image": "notes:1", "cmd": "serve", "args": ["-v"]},
            {"image": "notes:1", "command": ["serve"], "args": ["-v"]},
        ),
        ({"cmd": "npx", "args": ["-y", "@a/notes@1", "/data"]}, {"npm": "@a/notes@1", "args": ["/data"]}),
        ({"cmd": "uvx", "args": ["notes@1.2"]}, {"pypi": "notes==1.2"}),
    ],
)
def test_a_kagent_server_is_an_image_or_a_package(deployment, expected):
    assert translated(kagent.Server, {"deployment": deployment}) == expected


def test_a_mcpservers_own_fields_lie_on_top():
    deployment = {"image": "notes:1", "env": {"A": "theirs", "B": 2}, "secretRefs": [{"name": "keys"}]}
    own = {"env": [{"name": "A", "value": "own"}], "maxRisk": "read", "scan": {"network": "Open"}}
    assert translated(kagent.Server, {"deployment": deployment, "transportType": "http"}, **own) == own | {
        "image": "notes:1",
        "transport": "http",
        "port": 3000,
        "env": [{"name": "A", "value": "own"}, {"name": "B", "value": "2"}],
        "envFrom": [{"secretRef": {"name": "keys"}}],
    }


def test_a_lifecycle_servers_storage_is_mounted():
    storage = [{"path": "/etc/notes", "source": {"type": "ConfigMap", "configMap": {"name": "settings"}}}]
    theirs = {"source": {"containerImage": {"ref": "notes:1"}}, "config": {"port": 8080, "storage": storage}}
    pod = {
        "volumes": [{"name": "storage-0", "configMap": {"name": "settings"}}],
        "volumeMounts": [{"name": "storage-0", "mountPath": "/etc/notes", "readOnly": True}],
    }
    assert translated(lifecycle.Server, theirs) == {
        "image": "notes:1",
        "port": 8080,
        "path": "/mcp",
        "scan": {"pod": pod},
    }


def test_a_server_json_uses_its_defaults_and_asks_for_the_rest():
    package = {
        "registryType": "npm",
        "identifier": "@a/notes",
        "version": "1.2.3",
        "transport": {"type": "streamable-http", "url": "http://localhost:{port}/v1"},
        "packageArguments": [
            {"type": "positional", "value": "{dir}/{x}", "variables": {"dir": {"default": "/data"}}},
            {"type": "named", "name": "--port", "default": "9000"},
            {"type": "named", "name": "--optional"},
            {"type": "named", "name": "--safe", "format": "boolean", "default": "true"},
        ],
        "environmentVariables": [{"name": "LEVEL", "default": "info"}, {"name": "KEY", "isRequired": True}],
    }
    document = {"name": "io.example/notes", "packages": [{"registryType": "nuget", "identifier": "N"}, package]}
    assert translate(server_json.Server, document).to_json() == {
        "npm": "@a/notes@1.2.3",
        "transport": "http",
        "port": 9000,
        "path": "/v1",
        "args": ["/data/{x}", "--port", "9000", "--safe"],
        "env": [
            {"name": "LEVEL", "value": "info"},
            {"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "server-json", "key": "KEY"}}},
        ],
    }


@pytest.mark.parametrize(
    ("fields", "source"),
    [
        ({"packages": [PRIVATE | {"registryType": "oci"}]}, "image:packages.example/notes"),
        ({"packages": [{"registryType": "pypi", "identifier": "notes", "version": "1"}]}, "pypi:notes==1"),
        ({"packages": [{"registryType": "oci", "identifier": "a.example/n:2", "version": "1"}]}, "image:a.example/n:2"),
        (
            {"remotes": [{"type": "sse", "url": "https://{a}.example", "variables": {"a": {"default": "eu"}}}]},
            "url:https://eu.example",
        ),
    ],
)
def test_each_source_of_a_server_json(fields, source):
    assert translate(server_json.Server, {"name": "notes"} | fields).source == source


@pytest.mark.parametrize(
    ("description", "theirs", "cause"),
    [
        (toolhive.Server, {"image": "a", "podTemplateSpec": {"spec": ODD_POD}}, "volumes.0.name"),
        (toolhive.Server, None, "spec: Input should be a valid dictionary"),
        (toolhive.Server, {"image": "a", "transport": "pigeon"}, "spec.transport"),
        (toolhive.Server, {"image": "a", "env": [{"name": "hunter2 hunter2"}]}, "not valid: spec.env.1.name"),
        (kagent.Server, {"deployment": {"cmd": "uvx", "args": ["--from", "x"]}}, "needs an image"),
        (kagent.RemoteServer, {"url": "https://me:hunter2@notes.example"}, "put credentials in headers"),
        (server_json.Server, {"name": "n", "packages": [{"registryType": "mcpb", "identifier": "x"}]}, "no npm, pypi"),
        (server_json.Server, {"name": "n", "remotes": [{"type": "sse", "url": "https://{a}/"}]}, "variable in the URL"),
    ],
)
def test_what_cannot_be_scanned_names_its_cause_and_no_value(description, theirs, cause):
    with pytest.raises(TranslationError, match=cause) as raised:
        translate(description, theirs)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("kind", "name", "path"), [("npm", "npm_config_registry", ""), ("pypi", "UV_DEFAULT_INDEX", "/simple")]
)
def test_a_package_comes_from_the_registry_that_a_server_json_names(kind, name, path):
    spec = translate(server_json.Server, {"name": "notes", "packages": [PRIVATE | {"registryType": kind}]})
    assert [(each.name, each.value) for each in spec.env] == [(name, f"https://packages.example{path}")]
