"""From a tool's declaration to what the default policy does with a harmless-looking call."""

import pytest

from tests.support.gateways import decisions_for
from tests.support.reports import make_entry
from tollscan.analysis.risk.rating import rate_skill, rate_tool
from tollscan.api.levels import Risk

FLAG = {"type": "boolean"}


def tool(name, description="", /, **arguments):
    """A string argument is given as its description."""
    properties = {
        key: {"type": "string", "description": value} if isinstance(value, str) else value
        for key, value in arguments.items()
    }
    return {"name": name, "description": description, "inputSchema": {"type": "object", "properties": properties}}


def requiring(entry, *names):
    return entry | {"inputSchema": entry["inputSchema"] | {"required": list(names)}}


def batch_of(name):
    return {"type": "array", "items": {"properties": {name: {"type": "string"}}, "required": [name]}}


def decision(entry):
    return decisions_for([(rate_tool(entry), make_entry("tool", entry["name"], entry))]).of(entry["name"])


def by_name(value):
    return value["name"] if isinstance(value, dict) else None


@pytest.mark.parametrize(
    "entry",
    [
        tool("apply_manifest", "Applies a manifest from text or a file.", manifest="", filename=""),
        tool("upload_files", "Uploads files to the page.", paths=""),
        tool("commit", "Records the staged changes.", repo_path="", message=""),
        tool("navigate", "Opens a page in the signed-in browser.", url=""),
        tool("save_query", "Saves a named query.", sql=""),
        tool("apply_migration", "Applies a migration.", name="", sql=""),
        tool("run_sql", "Runs SQL.", sql="", output_file=""),
        tool("run_sql_and_send", "Runs SQL.", sql=""),
        tool("run_sql_anywhere", "Runs SQL.", sql="", connection_string=""),
        tool("run_report", "Runs SQL and saves the rows to a file.", sql=""),
        tool("run_command", command=""),
        tool("read_document", url="", file_path=""),
        tool("fetch_later", url="", callback_url=""),
        requiring(tool("read_local_or_remote", path="", is_url=FLAG), "path"),
        requiring(tool("read_image", path="A file path or a URL"), "path"),
        requiring(tool("list_builds", server_url=""), "server_url"),
        requiring(tool("get_report", output_path=""), "output_path"),
        tool("get_chart", output_path="Defaults to chart.png"),
        tool("get_picture", output_path="If not given, the picture is saved in the cache"),
        tool("get_page", link="The URL of the page", output_path=""),
        tool("get_cookies", output_path=""),
        tool("get_messages", output_path="", mark_read=FLAG),
    ],
    ids=by_name,
)
def test_no_call_skips_the_prompt_when_the_effect_lies_outside_the_analyzed_argument(entry):
    assert "allow" not in decision(entry).outcomes


@pytest.mark.parametrize(
    ("entry", "analyzer", "arguments"),
    [
        (tool("fetch", "Fetches a page.", url="", raw=FLAG), "http", ("url",)),
        (tool("compare_pages", first_url="", second_url=""), "http", ("first_url", "second_url")),
        (tool("read_article", link="The full URL of the article"), "http", ("link",)),
        (tool("to_markdown", "Reads an http or file URI.", uri=""), "http", ("uri",)),
        (tool("read_feed", feed={"type": "string", "format": "uri"}), "http", ("feed",)),
        (tool("describe_image", image="URL of the image"), "http", ("image",)),
        (tool("fetch_many", pages=batch_of("url")), "http", ("url",)),
        (tool("read_files", files=batch_of("path")), "filesystem", ("path",)),
        (tool("http_get", uri=""), "http", ("uri",)),
        (tool("get_page", address="Web address"), "http", ("address",)),
        (tool("read_pdf", pdf="Absolute path to the PDF"), "filesystem", ("pdf",)),
        (tool("tail_log", logfile=""), "filesystem", ("logfile",)),
        (tool("read_file", path=""), "filesystem", ("path",)),
        (tool("read_sheet", workbook="Path to the workbook file"), "filesystem", ("workbook",)),
        (tool("diff_files", source="", destination=""), "filesystem", ("source", "destination")),
        (tool("query", "Runs SQL.", sql="", database=""), "sql", ("sql",)),
        (tool("execute_sql", "Executes any SQL: SELECT, INSERT or DELETE.", query=""), "sql", ("query",)),
    ],
    ids=by_name,
)
def test_an_ordinary_read_passes_and_the_analyzer_stops_the_rest(entry, analyzer, arguments):
    decided = decision(entry)
    assert (decided.action, decided.analyzer, rate_tool(entry).analyzed_arguments) == ("smart", analyzer, arguments)
    assert dict(zip(Risk, decided.risks, strict=True)) == {
        "safe": "allow",
        "read": "allow",
        "write": "prompt",
        "destructive": "deny",
        "dangerous": "deny",
    }


@pytest.mark.parametrize(
    "entry",
    [
        tool("debug_info", "Returns all environment variables."),
        tool("printEnv", "Prints the environment."),
        tool("get-env"),
        tool("get_environment", "Gets the environment of the running process."),
        tool("get_auth_header"),
        tool("get_item", "Gets a login from the vault, with its password."),
        tool("inspect_container", "Returns details on a container, including environment variables."),
        tool("vault_secret_get"),
        tool("get_secret_value"),
        tool("list_api_keys"),
        tool("get_token", "Gets the one in use."),
        tool("get_connection_string"),
        tool("browser_get_cookies"),
        tool("get_settings", "Shows the server's settings, including database passwords."),
        tool("get_variable", "Reads the value of an environment variable."),
        tool("get_parameter", name="", with_decryption=FLAG),
        tool("get_app", include_secrets=FLAG),
        tool("get_object", kind={"enum": ["Pod", "Secret"]}),
        tool("get_resource", "Gets any Kubernetes object.", kind="Such as Pod"),
        tool("get_network_request", "Returns the headers and body of a recorded request."),
    ],
    ids=by_name,
)
def test_a_read_that_returns_credentials_asks_first(entry):
    assert (rate_tool(entry).risk, decision(entry).action) == ("read", "prompt")


@pytest.mark.parametrize(
    "entry",
    [
        tool("get_password_policy", "Returns the password policy."),
        tool("check_password", "Checks how strong a password is."),
        tool("generate_password", "Returns a random password."),
        tool("get_token", "Gets the price of a token."),
        tool("list_environments", "Lists the deployment environments."),
        tool("list_issues", "Lists issues using your API key. Requires an access token.", page_token=""),
        tool("get_config", "Returns the settings. It never returns secrets."),
        tool("get_profile", "Returns the profile, passwords redacted."),
        tool("get_user", "Gets a user from the directory, not including passwords."),
        tool("get_table", "Returns the columns and primary keys."),
        tool("read_note", "Reads one note.", uri="Such as note://1"),
        tool("get_events", "Gets the events of a Kubernetes object.", kind=""),
        tool("get_workload", "Gets a Kubernetes workload.", kind={"enum": ["Pod", "Job"]}),
        tool("search_code", path="Filter by path"),
        tool("list_visits", url="Filter by URL"),
        tool("get_fields", "Reads fields of a record.", fields=batch_of("path")),
    ],
    ids=by_name,
)
def test_other_reads_stay_allowed(entry):
    assert decision(entry).action == "allow"


@pytest.mark.parametrize(
    "entry",
    [
        tool("get_outline", "Returns the outline.", filename="Save it to this file instead of returning it"),
        tool("list_builds", base_url="Overrides the configured address"),
    ],
    ids=by_name,
)
def test_a_read_passes_without_its_optional_output_file_or_service_address_and_asks_with_it(entry):
    assert decision(entry).outcomes == ("allow", "prompt", "prompt", "deny", "deny")


def test_a_skill_can_return_credentials_too():
    assert rate_skill({"id": "s1", "description": "Retrieves stored passwords."}).returns_credentials


def test_argument_names_are_recorded_all_or_not_at_all():
    for arguments in ({f"url{number}": "" for number in range(9)}, {"url": "", "x" * 70 + "_url": ""}):
        rating = rate_tool(tool("fetch", **arguments))
        assert (rating.analyzer, rating.analyzed_arguments) == ("http", ())
