import pytest

from tests.support.reports import IMAGE_DIGEST, make_spec
from tollscan.api.allowed_sources import source_refusal
from tollscan.api.cluster_policy import Limits
from tollscan.api.selectors import LabelSelector


@pytest.mark.parametrize(
    ("pattern", "allowed", "refused"),
    [
        ("registry.example.com/*", "image:registry.example.com/a/b:1", "image:registry.example.com.evil.test/a"),
        ("registry.example.com/*", "image:REGISTRY.example.com:443/a", "npm:registry.example.com"),
        ("*.example.com/*", "image:eu.example.com/a", "image:evil.test/eu.example.com/a"),
        ("image:redis", "image:docker.io/library/redis:7", "image:evil.test/redis"),
        ("docker.io/mcp/*", "image:mcp/fetch", "image:mcpx/fetch"),
        ("docker.io/*", "image:mcp/fetch", "image:evil.test/fetch"),
        ("https://example.com/a/*", "url:https://example.com/a/b", "url:https://example.com/b/%2e%2e/a/c"),
        ("localhost:5000/a:1.*", "image:localhost:5000/a:1.2", f"image:localhost:5000/a:1.2@{IMAGE_DIGEST}"),
        (f"redis@{IMAGE_DIGEST}", f"image:redis:7@{IMAGE_DIGEST}", "image:redis:7"),
        ("*", "image:evil.test/a/b", "npm:a"),
        ("npm:@acme/*", "npm:@acme/notes@1.0.0", "npm:@acme-evil/notes"),
        ("npm:notes", "npm:notes@2", "npm:notes-evil"),
        ("npm:notes@1.*", "npm:notes@1.4.0", "npm:notes"),
        ("pypi:mcp-server-*", "pypi:MCP_Server.Git[all]==1", "pypi:mcp-evil"),
        ("https://*.example.com/*", "url:https://a.example.com/mcp?x=1", "url:https://evil.test/.example.com/"),
        ("https://*.example.com", "url:https://A.example.com", "url:https://evil.test\\.example.com/"),
        ("url:https://example.com/a/*", "url:https://example.com/a/mcp", "url:https://example.com/a/%2e%2e/b"),
        ("https://example.com/a/*", "url:https://example.com/a/", "url:https://example.com/a/..%2fb"),
        ("https://example.com/*", "url:https://example.com/mcp", "url:http://example.com/mcp"),
        ("http://[::1]:80/*", "url:http://[::1]:80/mcp", "url:http://1:80/mcp"),
    ],
)
def test_a_pattern_allows_one_source_and_not_its_look_alike(pattern, allowed, refused):
    limits = Limits(allowed_sources=[pattern])
    assert source_refusal(limits, make_spec(**dict([allowed.split(":", 1)]))) is None
    assert source_refusal(limits, make_spec(**dict([refused.split(":", 1)])))[0] == "allowedSources"


def test_an_empty_list_allows_no_source_and_no_list_allows_all():
    assert source_refusal(Limits(allowed_sources=[]), make_spec()) and not source_refusal(Limits(), make_spec())


@pytest.mark.parametrize(
    ("kind", "pinned", "unpinned"),
    [
        ("image", f"a:1@{IMAGE_DIGEST}", ["a", "a:1.2.3"]),
        ("npm", "@a/b@1.2.3-rc.1", ["@a/b", "b@latest", "b@1.2", "b@^1.2.3", "b@1.2.x"]),
        ("pypi", "a[b]==1.2", ["a", "a>=1", "a==1.*", "a~=1.2"]),
    ],
)
def test_only_a_digest_or_an_exact_version_is_pinned(kind, pinned, unpinned):
    limits = Limits(require_pinned=True)
    assert source_refusal(limits, make_spec(**{kind: pinned})) is None
    assert {source_refusal(limits, make_spec(**{kind: each}))[0] for each in unpinned} == {"requirePinned"}


def test_an_allowed_package_may_not_run_another_command():
    assert source_refusal(Limits(allowed_sources=["npm:notes"]), make_spec(npm="notes", command=["npx", "other"]))


@pytest.mark.parametrize(
    ("operator", "selected"),
    [("In", ["a"]), ("NotIn", ["b", None]), ("Exists", ["a", "b"]), ("DoesNotExist", [None])],
)
def test_each_operator_of_a_selector(operator, selected):
    requirement = {"key": "team", "operator": operator} | ({"values": ["a"]} if operator.endswith("In") else {})
    selector = LabelSelector.model_validate({"matchExpressions": [requirement]})
    assert [team for team in ("a", "b", None) if selector.selects({"team": team} if team else {})] == selected


def test_an_allowed_url_may_not_name_another_host_in_a_header():
    spec = make_spec(url="https://example.com/mcp", headers=[{"name": "host", "value": "other.test"}])
    assert source_refusal(Limits(allowed_sources=["https://example.com"]), spec)
