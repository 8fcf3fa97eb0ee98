"""What a release has stored or signed, every later one must open. Add fixtures; never regenerate these.

Their private key was thrown away.
"""

import json
from datetime import UTC, datetime
from pathlib import Path

from tollscan.api.spec import McpServerSpec
from tollscan.verdict.record import unseal
from tollscan.verdict.statement import build_statement
from tollscan.verdict.verify import load_public_keys, verify_verdict

GOLDEN = Path(__file__).parent / "golden"
KEYS = load_public_keys((GOLDEN / "public.pem").read_bytes())
SERVER = json.loads((GOLDEN / "mcpserver.json").read_text())
CONFIG_MAP = json.loads((GOLDEN / "record-1.json").read_text())
THEN = datetime(2026, 3, 2, tzinfo=UTC)


def verified():
    return verify_verdict(SERVER["status"]["attestation"], KEYS, mcpserver=SERVER, now=THEN)


def test_a_signed_verdict_verifies_and_is_current():
    verdict = verified()
    assert (verdict.predicate.verdict, verdict.accepted, verdict.for_current_spec) == ("DEGRADED", True, True)


def test_a_format_1_record_opens_and_holds_the_same_tools():
    record, _ = unseal(CONFIG_MAP, KEYS, "team", "notes")
    judgement = record.judge(THEN)
    assert (judgement.verdict, judgement.held_tools) == ("DEGRADED", {"add_note"})
    assert [(tool.name, tool.risk, tool.analyzer, tool.malformed) for tool in record.scan.report.tools] == [
        ("add_note", "write", "sql", False),
        ("delete_note", "destructive", None, True),
        ("get_note", "read", None, False),
    ]
    assert (record.spec.to_json(), record.rescan_token, record.scan.env_from_names) == (SERVER["spec"], "1", ("N_A",))


def test_a_stored_report_keeps_its_signed_digest():
    record, _ = unseal(CONFIG_MAP, KEYS, "team", "notes")
    predicate = build_statement(record.scan, record.judge(THEN), record.valid_until)["predicate"]
    assert predicate["report_digest"] == json.loads(verified().payload)["predicate"]["report_digest"]


def test_the_digests_of_a_spec_are_fixed():
    full, least = McpServerSpec.model_validate(SERVER["spec"]), McpServerSpec(npm="notes")
    assert full.scan_inputs_digest == "sha256:44c22f41562b9ba72d8a757a085459fb7c79b8ebfeb55e4a66a024c420583f1e"
    assert full.settings_digest == "sha256:3da867fec041e7833236252d1d424f09eed366ac4571356c7738279494998c86"
    assert least.scan_inputs_digest == "sha256:92ad97173e3008f24795f7d6c56363311ebf434c2ce701a6a451e75fe2e28430"
    assert least.settings_digest == "sha256:44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"
