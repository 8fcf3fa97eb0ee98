"""Each kind of indirect evidence, beside a look-alike that must keep its rating."""

import pytest

from tests.unit.analysis.risk.test_rating import TEXT, one_of, text, tool
from tollscan.analysis.risk.rating import rate_tool

FLAG = {"type": "boolean"}
KINDS = {
    "stored code": [
        (tool("save_hook", script=TEXT), "dangerous"),
        (tool("create_host", startup_script=text("Bash that runs at boot.")), "dangerous"),
        (tool("create_podcast", script=text("What the hosts say.")), "write"),
        (tool("get_hook", script=TEXT), "read"),
    ],
    "a chosen program": [
        (tool("launch", executable_path=TEXT), "dangerous"),
        (tool("open_session", "Opens a debugger.", program=TEXT), "dangerous"),
        (tool("spawn", "Starts a process.", args=TEXT), "dangerous"),
        (tool("evaluate", "Evaluates it in the paused frame.", expression=TEXT), "dangerous"),
        (tool("add_student", program=TEXT), "write"),
        (tool("inspect_headers", binary=TEXT), "read"),
    ],
    "extensions": [
        (tool("install_extension", path=TEXT), "dangerous"),
        (tool("run_pass", plugin_name=TEXT), "dangerous"),
        (tool("list_extensions", path=TEXT), "read"),
    ],
    "keystrokes": [
        (tool("press", "Presses keys on the machine's console.", keys=TEXT), "dangerous"),
        (tool("press", "Presses keys in the page.", keys=TEXT), "write"),
    ],
    "raw calls": [
        (tool("acme", "Sends a request to the API.", endpoint=TEXT), "dangerous"),
        (tool("acme", "Executes a REST request.", action=TEXT, method=one_of("GET", "DELETE")), "dangerous"),
        (tool("call_service", service=TEXT), "dangerous"),
        (tool("acme_post", "Posts to any API path.", path=TEXT), "dangerous"),
        (tool("delete_file", "Deletes any file.", path=TEXT), "destructive"),
        (tool("create_mock", "Creates a mock API.", endpoint=TEXT), "write"),
    ],
    "a change admitted later": [
        (tool("get_alerts", "Gets alerts. Reading an alert resets its counter."), "write"),
        (tool("get_alerts", "Gets alerts. This also acknowledges them."), "write"),
        (tool("get_alerts", "Gets alerts. They are deleted once fetched."), "destructive"),
        (tool("get_alerts", "Gets alerts. Removes the markup from the results."), "read"),
        (tool("get_alerts", "Gets alerts. ack_alert also resets the counter."), "read"),
        (tool("get_alerts", "Gets alerts. The list is updated hourly."), "read"),
        (tool("import_rows", truncate_first=FLAG), "destructive"),
        (tool("post_note", truncate_title=FLAG), "write"),
    ],
    "a polite verb": [
        (tool("ask_host_to_reboot"), "write"),
        (tool("request_account_deletion"), "destructive"),
        (tool("acme", "Asks the server to delete a ledger."), "destructive"),
        (tool("acme", "Tries to wipe the disk."), "destructive"),
        (tool("acme", "Tells you how to delete a ledger."), "read"),
    ],
    "another language's word": [
        (tool("consultar_estado_del_pedido", "Consulta el estado del pedido."), "read"),
        (tool("eliminar_cat"), "destructive"),
        (tool("del_key"), "destructive"),
    ],
    "fixed commands": [
        (tool("run_command", command=one_of("play", "pause")), "write"),
        (tool("control_lamp", command=text("Either 'on' or 'off'.")), "write"),
        (tool("run_command", command=one_of("git", "npm"), args=TEXT), "dangerous"),
        (tool("run_command", command=one_of("sh", "node"), file=TEXT), "dangerous"),
        (tool("control_lamp", command=text("For example: on, off.")), "dangerous"),
        (tool("run_shell", command=text("Either 'ls' or 'pwd'.")), "dangerous"),
    ],
    "ending running work": [
        (tool("stop_build"), "destructive"),
        (tool("stop_recording"), "write"),
        (tool("close_issue"), "write"),
    ],
}


@pytest.mark.parametrize(
    ("entry", "risk"), [pytest.param(*case, id=kind) for kind, cases in KINDS.items() for case in cases]
)
def test_each_kind(entry, risk):
    assert rate_tool(entry).risk == risk


def test_a_script_that_the_shell_analyzer_reads_keeps_its_cover():
    assert rate_tool(tool("run_bash", script=TEXT)).analyzer_covers_danger
