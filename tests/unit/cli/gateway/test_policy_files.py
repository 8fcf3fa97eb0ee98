import pytest

from tollscan.api.levels import Action, Analyzer, Risk
from tollscan.cli.errors import CliError
from tollscan.cli.gateway.policy_files import read_policy
from tollscan.gateway.policy import GrantTerms

HAND_WRITTEN = """\
version: 1
defaults: {action: deny, timeout: 5000}
servers:
  db:
    command: db-server
    args: [--port, 5432]
    tools:
      list_secrets: {action: deny, reason: Never}
      "list_*": allow
      query:
        action: smart
        analyzer: sql
        risks: {write: allow}
      send: {action: prompt, message: "Send it? \N{EURO SIGN}", session: {enabled: true, duration: 10m, scope: exact}}
  other: {command: other-server, unknown: true}
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name=None, encoding="utf-8"):
        (tmp_path / "tollgate.yaml").write_text(text, encoding=encoding, newline="")
        return read_policy(tmp_path / "tollgate.yaml", name)

    return read


def test_the_first_matching_rule_decides_and_then_the_defaults(read):
    server, policy = read(HAND_WRITTEN, "db")
    assert server.args == ["--port", "5432"]
    actions = [policy.rule_for(name).action for name in ("list_secrets", "list_tables", "List_tables", "drop")]
    assert actions == [Action.DENY, Action.ALLOW, Action.DENY, Action.DENY]
    query = policy.rule_for("query")
    assert (query.analyzer, query.risks[Risk.WRITE], query.risks[Risk.DANGEROUS]) == (Analyzer.SQL, "allow", "deny")
    assert policy.rule_for("send").grant == GrantTerms(600, "arguments")
    assert policy.approval_seconds == 5


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_policy_saved_on_windows_means_the_same(read, encoding):
    assert read(HAND_WRITTEN.replace("\n", "\r\n"), "db", encoding) == read(HAND_WRITTEN, "db")


def test_a_tool_that_no_rule_names_asks_first(read):
    assert read("servers: {db: {command: x}}")[1].rule_for("any").action is Action.PROMPT


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HAND_WRITTEN, "with -s; it has db, other"),
        ("servers: {db: {command: x, resources: {'file://*': deny}}}", "servers.db.resources: the gateway cannot"),
        ("servers: {db: {tools: {a: {action: allow, maxCalls: 1}}}}", "maxCalls: the gateway cannot enforce"),
        ("servers: {db: {tools: {a: {action: allow, analyzer: sql}}}}", "use action: smart"),
        ("servers: {db: {tools: {a: {action: smart, analyzer: graphql}}}}", "analyzer"),
        ("servers: {db: {tools: {'{a,b}': deny}}}", "one rule for each alternative"),
        ("servers: {db: {tools: {a: deny, a: allow}}}", "twice"),
        ("servers: {db: {tools: {a: no}}}", "servers.db.tools.a"),
        ("analyzers: [./own.js]\nservers: {db: {}}", "cannot run the JavaScript"),
        ("guardrails: {promptInjection: {enabled: true}}\nservers: {db: {}}", "guardrail"),
        ("", "one YAML document"),
    ],
)
def test_what_cannot_be_enforced_is_an_error_that_names_it(read, text, cause):
    with pytest.raises(CliError, match=cause):
        read(text)
