import shlex

import pytest

from tollscan.cli.scan.launch import without_secrets


@pytest.mark.parametrize(
    ("secret", "line", "expected"),
    [
        ("tok_12345", "notes --with=tok_12345 $5", "notes --with=$(KEY) $$5"),
        ("tok_12345", "npx git+https://tok_12345@host/notes", "npx git+https://$(KEY)@host/notes"),
        ("/opt/notes", "node /opt/notes/index.js", "node $(KEY)/index.js"),
        ("a$b$c", "notes a$b$c", "notes $(KEY)"),
        # A part or an encoding of the value.
        ("p@ss/w0rd", "notes db://me:p%40ss%2Fw0rd@host", "notes $(MCP_ARG_1)"),
        ("Bearer tok_12345", "notes --with tok_12345", "notes --with $(MCP_ARG_2)"),
        ("db://me:sesame@host", "notes --password sesame", "notes --password $(MCP_ARG_2)"),
        ("db://me:sesame@host/a", "notes db://me:sesame@host/b", "notes $(MCP_ARG_1)"),
        # An ordinary word. Another password must not start another package.
        (
            "postgres",
            "npx -y @a/server-postgres db://me:postgres@host",
            "npx -y @a/server-postgres db://me:$(KEY)@host",
        ),
        (
            "postgres",
            "uvx --from postgres-mcp==1 postgres-mcp postgres",
            "uvx --from postgres-mcp==1 postgres-mcp $(KEY)",
        ),
        ("test", "/opt/tests/python tests/notes.py -ptest", "/opt/tests/python tests/notes.py -p$(KEY)"),
        (
            "postgres",
            "notes postgresql://postgres:postgres@host",
            "notes postgresql://postgres:$(KEY)@host",
        ),
        ("sesame", "notes https://sesame@host/?a=sesame&b=1", "notes $(MCP_ARG_1)"),
        ("sesame", "notes db://host/sesame;password=sesame;a=1", "notes db://host/$(KEY);password=$(KEY);a=1"),
        ("read", "notes --read-only read_file", "notes --read-only read_file"),
        ("test", "notes --mode=testing", "notes --mode=testing"),
        ("sesame", "npx --token sesame notes", "npx --token $(KEY) notes"),
        ("db://me:postgres@host", "notes --dialect postgres", "notes --dialect postgres"),
    ],
)
def test_a_secret_is_replaced_but_the_server_is_not(secret, line, expected):
    argv, withheld = without_secrets(line.split(), {"KEY": secret})
    assert " ".join(argv) == expected
    assert [f"$({name})" for name in withheld] == [word for word in argv if "MCP_ARG" in word]


@pytest.mark.parametrize(
    "line",
    [
        "notes '' [REDACTED]",
        "notes --auth none --max-tokens 4096 --key-file missing.pem --no-auth my_data",
        "notes postgresql://localhost/db --auth-url https://id.test/login",
        "npx git+https://host:8443/notes@v1 sk-learn-notes-server-for-people",
        "docker run -e TOKEN acme/keycloak:1.2",
        "uvx --from keyring-mcp==1.0 keyring-mcp",
    ],
)
def test_ordinary_arguments_stay_as_typed(line):
    assert without_secrets(shlex.split(line), {}) == (shlex.split(line), {})


def test_a_reference_to_a_variable_is_no_secret():
    assert without_secrets(["notes", "--header", "Authorization: Bearer ${KEY}", "--token", "$KEY"], {})[1] == {}


def test_a_dollar_is_escaped():
    assert without_secrets(["notes", "$(A)"], {}) == (["notes", "$$(A)"], {})
