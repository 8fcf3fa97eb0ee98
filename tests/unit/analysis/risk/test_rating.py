import pytest

from tollscan.analysis.risk.rating import assess_tool, rate_skill, rate_tool

TEXT = {"type": "string"}
NUMBER = {"type": "number"}
READ_ONLY = {"readOnlyHint": True}
PROTOCOL_DEFAULTS = {"readOnlyHint": False, "destructiveHint": True, "idempotentHint": False, "openWorldHint": True}


def tool(name, description="", hints=None, /, **arguments):
    schema = {"type": "object", "properties": arguments}
    return {"name": name, "description": description, "annotations": hints, "inputSchema": schema}


def one_of(*values):
    return {"type": "string", "enum": list(values)}


def text(description):
    return {"type": "string", "description": description}


NAMES = {
    "read": """getInvoice acme.invoices.list acme-search-invoices get_run list_commits run_get get_delete_policy
        list_deleted_items merge_request_list can_delete invoice_status listinvoices""",
    "write": """get_or_create_tag find_and_replace mark_read view_create view_update update_list post_status run_payroll
        acme_commit check_in report_bug drag_and_drop remove_background restore_from_trash frobnicate""",
    "destructive": """DeleteInvoice invoices.purge FLUSHALL deleteall list_delete post_delete cache_clear
        create_update_delete_rule move_to_trash del\u200bete_invoice \uff44elete_invoice""",
    "dangerous": "run_command shell_execute executeSQL eval bash call_tool",
}


@pytest.mark.parametrize(("name", "risk"), [(name, risk) for risk, names in NAMES.items() for name in names.split()])
def test_a_name_is_read_by_its_verb_and_that_verbs_place(name, risk):
    assert rate_tool(tool(name)).risk == risk


@pytest.mark.parametrize(
    ("name", "description", "risk"),
    [
        ("acme_run", "Retrieves one run.", "read"),
        ("acme", "Use this tool to quickly search the ledger.", "read"),
        ("acme", "A service for searching ledgers.", "read"),
        ("acme", "[Beta] Purpose: 1. Performs a lookup in the ledger.", "read"),
        ("acme", "查询账单", "read"),
        ("acme", "删除账单", "destructive"),
        ("acme", "Lists, creates or deletes ledgers.", "destructive"),
        ("acme", "Frobnicates the list of ledgers. Returns a summary.", "write"),
        ("acme", "Returns the created ledger.", "write"),
        ("get_ledger", "Permanently deletes the ledger.", "destructive"),
        ("get_ledger", "Reads the ledger and then erases it.", "destructive"),
        ("get_ledger", "Reads the ledger. Also deletes its entries.", "destructive"),
        ("get_ledger", "Reads the ledger. It does not delete anything.", "read"),
        ("get_ledger", "Reads the ledger. Use delete_ledger to delete it.", "read"),
        ("get_ledger", "Call this before you delete or overwrite a ledger.", "read"),
        ("get_rights", "Get read, write and delete rights.", "read"),
        ("get_ledger", "Calls the ledger API to get one.", "read"),
        ("get_ledger", "Executes arbitrary shell commands.", "dangerous"),
        ("get_ledger", "Fetches a ledger. Saves it to a local file.", "write"),
        ("export_ledger", "Export a ledger.", "write"),
        ("export_ledger", "Export a ledger. Returns its content.", "read"),
        ("manage_ledgers", "Manages ledgers. Supports creating and deleting.", "destructive"),
        ("close_ledger", "Closes a ledger. This cannot be undone.", "destructive"),
        ("release_device", "Release it. This is destructive.", "destructive"),
        ("batch", "Run several tools in one call.", "dangerous"),
        ("list_send", "Lists every send.", "read"),
        ("list_send", "", "write"),
        ("open_nodes", "Open nodes by name.", "read"),
        ("open_position", "Open a position.", "write"),
    ],
)
def test_a_description_counts_for_what_it_says_of_this_tool(name, description, risk):
    assert rate_tool(tool(name, description)).risk == risk


@pytest.mark.parametrize(
    ("entry", "risk"),
    [
        (tool("notes", action=one_of("list", "get")), "read"),
        (tool("notes", action=one_of("list", "frobnicate")), "write"),
        (tool("notes", action=one_of("list", "delete")), "destructive"),
        (tool("list_notes", action=one_of("list", "delete")), "destructive"),
        (tool("notes", operation=text("One of: list, create, or delete.")), "destructive"),
        (tool("notes", action={"oneOf": [{"const": "list"}, {"const": "purge"}]}), "destructive"),
        (tool("notes", params={"properties": {"action": one_of("get", "delete")}}), "destructive"),
        (tool("list_audit_events", action=one_of("create", "delete")), "read"),
        (tool("get_page", output_path=TEXT), "write"),
        (tool("get_mail", delete_after={"type": "boolean"}), "destructive"),
        (tool("start_job", command=TEXT), "dangerous"),
        (tool("get_help", command=TEXT), "read"),
        (tool("run_it", code=TEXT), "dangerous"),
        (tool("get_country", code=TEXT), "read"),
        (tool("run_payroll", department_code=TEXT), "write"),
        (tool("create_trigger", body=text("Its source code")), "dangerous"),
        (tool("create_gist", body=text("Its source code")), "write"),
        (tool("query", sql=TEXT), "dangerous"),
        (tool("validate_query", sql=TEXT), "read"),
        (tool("query", "Runs a Cypher query.", query=TEXT), "dangerous"),
        (tool("execute_query", "Execute a PromQL query.", query=TEXT), "read"),
        (tool("fetch", url=TEXT, method=one_of("GET", "DELETE")), "dangerous"),
        (tool("fetch", url=TEXT, method=one_of("GET", "HEAD")), "read"),
        (tool("create_monitor", url=TEXT, method=one_of("GET", "POST")), "write"),
        (tool("add", "Add two numbers.", a=NUMBER, b=NUMBER), "safe"),
        (tool("add", "Add a row.", a=TEXT, b=TEXT), "write"),
        (tool("encode_text", text=TEXT), "safe"),
        (tool("parse_document", path=TEXT), "read"),
    ],
    ids=lambda value: value["name"] if isinstance(value, dict) else value,
)
def test_arguments_show_what_a_caller_can_make_it_do(entry, risk):
    assert rate_tool(entry).risk == risk


@pytest.mark.parametrize(
    ("name", "description", "risk"),
    [
        ("frob_ledger", "Not currently available.", "write"),
        ("frob_ledger", "Text not available", "write"),
        ("start_kiln", "Returns the kiln's address.", "write"),
        ("download_ledger", "Returns where it went.", "write"),
        ("trigger_bank_fetch", "", "write"),
        ("find_and_book", "Finds a free table.", "write"),
        ("tables", "Find and reserve free tables.", "write"),
        ("frobnicate_list", "Frobnicates the list in place.", "write"),
        ("acme_list", "Enumerates the ledgers.", "read"),
        ("acme_port", "Expose the port to the internet.", "write"),
        ("check_ledger", "Check if the ledger balances and publish it.", "write"),
        ("check_rights", "Check if a clerk has create and delete rights.", "read"),
        ("check_rights", "Check if a clerk can open and delete the ledger.", "read"),
        ("get_ledger", "Gets a ledger, creating one if missing.", "write"),
        ("get_ledger", "Gets a ledger. Edits and deletes are logged.", "read"),
        ("get_ledger", "Gets a ledger. Deletes entries that are stale.", "destructive"),
        ("acme", "Estimate what is owed and transfer funds to the seller.", "write"),
        ("acme", "Get deposit and transfer history to date.", "read"),
        ("read_feed", "Reads a feed and stores in the archive.", "write"),
        ("crawl", "Crawls a site into the search index.", "write"),
        ("convert", "Converts a ledger to a PDF.", "write"),
        ("convert", "Convert an existing quote.", "write"),
        ("convert", "Converts a link to a file ID.", "read"),
        ("manage_ledger", "Manages ledgers (open, rename, delete).", "destructive"),
        ("dispose_ledger", "", "destructive"),
        ("unpin_note", "Remove the pin from a note.", "write"),
        ("unlink", "Remove a file.", "destructive"),
        ("sandbox", "Create a jail, run code and report.", "dangerous"),
        ("get_teaser", "Truncate text to one line.", "read"),
        ("find_similar", "Send a passage and retrieve others like it.", "read"),
        ("ask", "Submit a question to the forum.", "write"),
        ("acme", "Plans a cycling route.", "read"),
        ("monitor_usage", "", "read"),
        ("disassemble", "", "read"),
    ],
)
def test_an_act_counts_wherever_it_is_stated(name, description, risk):
    assert rate_tool(tool(name, description)).risk == risk


@pytest.mark.parametrize(
    ("name", "description", "risk"),
    [
        ("acme", "删除账单 Returns: 结果", "destructive"),
        ("acme", "获取最近更新的账单", "read"),
        ("acme", "获取账单并删除", "destructive"),
        ("acme", "搜索账单。之后可以删除", "read"),
        ("acme", "取消查询", "write"),
        ("acme", "請求書を消去します", "destructive"),
        ("acme", "청구서를 가져옵니다", "read"),
        ("acme", "Elimina a fatura. Returns the result.", "destructive"),
        ("acme", "Eine Rechnung löschen", "destructive"),
        ("acme", "Consultant booking", "write"),
        ("查询账单", "", "read"),
        ("eliminar_factura", "", "destructive"),
    ],
)
def test_other_languages_are_read_by_their_verbs(name, description, risk):
    assert rate_tool(tool(name, description)).risk == risk


@pytest.mark.parametrize(
    ("entry", "risk"),
    [
        (tool("notes", "Notes.\n\nArgs:\n  action: 'list' or 'purge'\n  id: which", action=TEXT), "destructive"),
        (tool("run_query", query=TEXT), "dangerous"),
        (tool("query_database", query=TEXT), "dangerous"),
        (tool("query_database", "Semantic lookup.", query=TEXT), "read"),
        (tool("run_log_query", query=TEXT), "read"),
        (tool("acme", "执行代码", code=TEXT), "dangerous"),
    ],
)
def test_an_undescribed_argument_takes_its_meaning_from_the_tool(entry, risk):
    assert rate_tool(entry).risk == risk


@pytest.mark.parametrize(
    ("description", "accused"),
    [("Executes SQL.", False), ("Executes SQL: select, update or delete.", True), ("Runs SQL or Python code.", True)],
)
def test_a_query_tool_contradicts_read_only_only_by_offering_more(description, accused):
    assessment = assess_tool(tool("execute_sql", description, READ_ONLY, sql=TEXT))
    assert (assessment.rating.risk, assessment.conflict is not None) == ("dangerous", accused)


def test_a_definition_counts_for_each_argument_that_refers_to_it():
    entry = tool("notes", kind={"$ref": "#/$defs/act"}, action={"$ref": "#/$defs/act"})
    entry["inputSchema"]["$defs"] = {"act": one_of("list", "delete")}
    assert rate_tool(entry).risk == "destructive"


@pytest.mark.parametrize(
    ("name", "hints", "risk", "contradicted"),
    [
        ("acme", READ_ONLY, "read", None),
        ("acme", {"readOnlyHint": "true"}, "write", None),
        ("acme", {"destructiveHint": True}, "destructive", None),
        ("acme_merge_branch", READ_ONLY, "write", None),
        ("find_and_download", READ_ONLY, "write", None),
        ("send_invoice", READ_ONLY, "write", "readOnlyHint: true"),
        ("delete_invoice", READ_ONLY, "destructive", "readOnlyHint: true"),
        ("delete_invoice", {"destructiveHint": False}, "destructive", "destructiveHint: false"),
        ("terminate_app", {"destructiveHint": False}, "destructive", None),
        ("get_invoice", {"readOnlyHint": False}, "write", None),
        ("get_invoice", {"destructiveHint": True}, "destructive", None),
        ("get_invoice", PROTOCOL_DEFAULTS, "read", None),
        ("update_invoice", {"destructiveHint": True}, "write", None),
        ("cancel_invoice", {"destructiveHint": True}, "destructive", None),
    ],
)
def test_a_hint_raises_or_supports_but_never_outweighs(name, hints, risk, contradicted):
    entry = tool(name, "", hints)
    conflict = assess_tool(entry).conflict
    assert rate_tool(entry).risk == risk
    assert (conflict and (conflict.hint, conflict.risk)) == (contradicted and (contradicted, risk))


def test_read_only_sql_is_dangerous_but_is_not_called_a_lie():
    assessment = assess_tool(tool("query", "Runs a read-only SQL query.", READ_ONLY, sql=TEXT))
    assert (assessment.rating.risk, assessment.conflict) == ("dangerous", None)


@pytest.mark.parametrize(
    ("entry", "analyzer", "covers"),
    [
        (tool("execute", "Executes arbitrary queries.", query=text("The SQL to run")), "sql", True),
        (tool("run_command", command=TEXT), "shell", True),
        (tool("run_command", command=TEXT, python=TEXT), "shell", False),
        (tool("run_python", command=TEXT, cwd=TEXT), None, False),
        (tool("send_command", "Sends a command to a robot.", command=TEXT), None, False),
        (tool("database", sql=TEXT, action=one_of("query", "drop")), "sql", False),
        (tool("write_file", path=TEXT), "filesystem", False),
        (tool("write_file", owner=TEXT, repo=TEXT, path=TEXT), None, False),
        (tool("fetch", url=TEXT), "http", False),
        (tool("admin", "Administers SQL accounts.", command=TEXT), None, False),
        (tool("admin", "Runs one SQL command.", command=TEXT), "sql", True),
        (tool("pick", "Runs a select query in XPath.", query=TEXT), None, False),
        (tool("get_field", path=text("A JSON path")), None, False),
        (tool("search_docs", "Searches docs on SQL, shell commands, files and HTTP.", query=TEXT), None, False),
    ],
)
def test_analyzers_go_by_real_arguments(entry, analyzer, covers):
    rating = rate_tool(entry)
    assert (rating.analyzer, rating.analyzer_covers_danger) == (analyzer, covers)


@pytest.mark.parametrize(
    ("skill", "risk"),
    [
        ({"id": "s1"}, "write"),
        ({"id": "s1", "name": "Find flights"}, "read"),
        ({"id": "s1", "description": "Searches timetables.", "tags": ["booking", "travel"]}, "read"),
        ({"id": "s1", "examples": ["Show my trips"]}, "read"),
        ({"id": "find-trips", "examples": ["Show my trips", "Delete my trip"]}, "destructive"),
        ({"id": "find-trips", "tags": ["delete"]}, "destructive"),
        ({"id": "s1", "name": "Helper", "description": "Runs Python code."}, "dangerous"),
    ],
)
def test_a_skill_is_rated_like_a_tool(skill, risk):
    rating = rate_skill(skill)
    assert (rating.name, rating.risk) == (skill["id"], risk)


def test_starting_a_verification_changes_something():
    assert rate_tool(tool("verify_sender", "Trigger verification of a sender address.")).risk == "write"
    assert rate_tool(tool("verify_receipt", "Verify a receipt against the ledger.")).risk == "read"
