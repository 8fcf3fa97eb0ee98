"""The pure plan, with a clock that the test moves. What Kubernetes does with a plan is tested on a cluster."""

import base64
import random
from dataclasses import replace
from datetime import timedelta

import pytest
import yaml

from tests.support.conditions import check_conditions
from tests.support.reports import IMAGE, KEY, NOW, UID, make_finding, make_key, make_report, make_scan, make_tool
from tollscan.controller.config import OperatorConfig
from tollscan.controller.observed import interpret
from tollscan.controller.plan import Context, plan
from tollscan.controller.reasons import Cause
from tollscan.controller.scans.request import Outcome

CONFIG = OperatorConfig.model_validate({"namespace": "system", "job": {"npm": {"image": "n"}, "pypi": {"image": "p"}}})
GENTLE = make_report()
NORMAL = {"get_note": "allow", "add_note": "prompt", "delete_note": "deny", "*": "prompt"}
DRIFTED = make_report([*zip(GENTLE.tools, GENTLE.entries, strict=True), make_tool("get_tags")])
POISONED = make_report(findings=[make_finding()])
WIDE = "\U00020000"
CRASH = Cause("ServerExited", "it crashed")


class World:
    """One McpServer and its ConfigMaps, to which plans are applied."""

    def __init__(self, **spec):
        metadata = {"namespace": "team", "name": "notes", "uid": UID, "generation": 1, "annotations": {}}
        self.server = {"metadata": metadata, "spec": {"image": IMAGE, **spec}, "status": {"observedGeneration": -1}}
        self.config_maps = {}
        self.context = Context(CONFIG, KEY, "rules-1", NOW)
        self.trusted = [KEY.public_key()]

    def plan(self, outcome=None):
        observed = interpret(self.server, self.config_maps.get("notes-scan"), self.trusted)
        policy_maps = {name: self.config_maps[name] for name in observed.policy_names & self.config_maps.keys()}
        return plan(observed, policy_maps, replace(self.context, outcome=outcome))

    def settle(self, outcome=None):
        wanted = self.plan(outcome)
        self.config_maps |= {body["metadata"]["name"]: body for body in wanted.config_maps}
        self.server["status"] = wanted.status.to_json()
        check_conditions(self.status)
        again = self.plan()
        assert (again.config_maps, again.status.to_json(), again.events) == ([], self.status, []), "it is not quiet"
        return wanted

    def scan(self, result):
        self.wait(seconds=2)
        if not self.settle().scan:
            self.server["metadata"]["annotations"]["tollscan.dev/rescan"] = self.context.now.isoformat()
        request, now = self.settle().scan, self.context.now
        result = result if isinstance(result, Cause) else make_scan(result, scanned_at=now)
        return self.settle(Outcome(request.attempt, now, result))

    def edit(self, **spec):
        self.server["spec"] = {key: value for key, value in (self.server["spec"] | spec).items() if value is not None}
        self.server["metadata"]["generation"] += 1
        return self.settle()

    def wait(self, **duration):
        self.context = replace(self.context, now=self.context.now + timedelta(**duration))

    @property
    def status(self):
        return self.server["status"]

    @property
    def conditions(self):
        return {entry["type"]: entry["reason"] for entry in self.status["conditions"] if entry["status"] == "True"}

    @property
    def actions(self):
        rules = yaml.safe_load(self.config_maps["notes-tollgate"]["data"]["tollgate.yaml"])["servers"]["notes"]["tools"]
        return {name: rule["action"] for name, rule in rules.items()}


def scanned(report=GENTLE, **spec):
    world = World(**spec)
    world.scan(report)
    return world


def test_the_record_is_written_before_the_policy():
    assert [body["metadata"]["name"] for body in World().scan(GENTLE).config_maps] == ["notes-scan", "notes-tollgate"]


def test_a_rescan_is_due_within_the_last_tenth_of_the_interval():
    world = scanned()
    due = world.settle().wake_at
    assert timedelta(hours=21.6) <= due - world.context.now <= timedelta(hours=24)
    world.context = replace(world.context, now=due - timedelta(seconds=1))
    assert world.settle().scan is None
    world.wait(seconds=1)
    assert world.settle().scan.routine and world.conditions == {"Ready": "Passed"}


def test_a_new_rule_set_rescans_once_and_keeps_the_verdict_meanwhile():
    world = scanned()
    world.context = replace(world.context, ruleset="rules-2")
    assert world.settle().scan.routine and world.status["verdict"] == "PASS"
    assert world.scan(GENTLE).scan is None


def test_removing_the_rescan_annotation_starts_no_scan():
    world = scanned()
    world.scan(GENTLE)
    world.server["metadata"]["annotations"].clear()
    assert world.settle().scan is None


def test_an_empty_rescan_annotation_is_none():
    world = World()
    world.server["metadata"]["annotations"]["tollscan.dev/rescan"] = ""
    assert world.scan(GENTLE).scan is None


def test_a_longer_validity_does_not_revive_an_expired_verdict():
    world = scanned()
    world.wait(days=8)
    wanted = world.edit(scan={"validFor": "9000h", "interval": "8000h"})
    assert wanted.scan and world.actions == {"*": "deny"}
    assert world.scan(GENTLE).scan is None and world.actions == NORMAL


def test_a_published_policy_that_lost_its_markings_is_taken_back():
    world = scanned()
    world.config_maps["notes-tollgate"] = {"metadata": {"name": "notes-tollgate"}, "data": {"tollgate.yaml": "{}"}}
    world.settle()
    assert world.actions == NORMAL


def test_an_image_that_is_missing_for_an_hour_costs_few_jobs_and_stalls():
    world, jobs = World(), 0
    while world.context.now < NOW + timedelta(hours=1):
        wake_at, jobs = world.scan(CRASH).wake_at, jobs + 1
        assert set(world.conditions) == {"Reconciling" if jobs < 3 else "Stalled"}
        world.context = replace(world.context, now=wake_at)
    assert jobs == 6 and world.config_maps == {}
    assert world.edit(args=["--fixed"]).scan and "lastFailure" not in world.status


def test_an_outcome_counts_once_however_often_it_is_planned():
    world = World()
    outcome = Outcome(world.settle().scan.attempt, NOW, CRASH)
    world.settle(outcome)
    world.settle(outcome)
    assert world.status["lastFailure"]["count"] == 1


def test_the_outcome_of_an_outdated_attempt_is_ignored():
    world = World()
    outcome = Outcome(world.settle().scan.attempt, NOW, make_scan())
    world.edit(image="registry.example.com/notes:2")
    assert world.settle(outcome).scan and "verdict" not in world.status


def test_an_older_record_put_back_is_not_believed():
    world = scanned()
    older = world.config_maps["notes-scan"]
    world.scan(POISONED)
    world.config_maps["notes-scan"] = older
    world.settle()
    assert world.actions == {"*": "deny"} and world.conditions == {"Reconciling": "RecordInvalid"}


def test_losing_the_record_and_the_status_together_still_fails_closed():
    world = scanned()
    del world.config_maps["notes-scan"]
    world.server["status"] = {"observedGeneration": -1}
    world.scan(DRIFTED)
    assert world.actions == {"*": "deny"} and world.conditions["Drifted"] == "NoBaseline"


def test_an_approved_fingerprint_holds_an_upgrade_and_keeps_the_old_policy_until_it_is_scanned():
    world = scanned(approvedFingerprint=GENTLE.fingerprint)
    world.edit(image="registry.example.com/notes:2")
    world.scan(DRIFTED)
    assert world.actions == NORMAL | {"get_tags": "deny", "*": "deny"}

    world = scanned(approvedFingerprint=GENTLE.fingerprint)
    world.edit(image="registry.example.com/notes:2", approvedFingerprint=DRIFTED.fingerprint)
    assert world.actions == NORMAL
    world.scan(DRIFTED)
    assert world.actions == NORMAL | {"get_tags": "allow"}


def test_a_kept_policy_still_expires_while_the_spec_is_invalid():
    world = scanned()
    world.edit(policy={"configMapName": "notes-scan"})
    assert world.actions == NORMAL and world.conditions == {"Stalled": "InvalidSpec"}
    world.wait(days=7)
    world.settle()
    assert world.actions == {"*": "deny"}


def test_a_new_key_signs_the_same_statement_and_record():
    world, new_key = scanned(), make_key("new")
    payload = world.status["attestation"]["payload"]
    world.trusted.append(new_key.public_key())
    world.context = replace(world.context, key=new_key)
    world.settle()
    world.trusted = [new_key.public_key()]
    assert world.settle().scan is None and world.status["attestation"]["payload"] == payload


def test_a_status_that_someone_garbled_is_rewritten():
    world = scanned()
    good = world.status
    world.server["status"] = good | {"verdict": "GREAT", "lastFailure": {"count": -5}, "expiresAt": "soon"}
    world.settle()
    assert world.status == good


def test_the_status_stays_small_with_the_longest_texts():
    findings = [make_finding(f"check:{n}", message=WIDE * 300, place=WIDE * 200) for n in range(300)]
    tools = [make_tool(f"{WIDE * 120}{n}") for n in range(50)]
    overrides = {f"{WIDE * 200}{n}": {"action": "deny"} for n in range(50)}
    world = scanned(policy={"tools": overrides})
    world.scan(make_report(tools, findings))
    world.scan(Cause("ServerExited", WIDE * 1500))
    assert {"Stalled", "Drifted", "RescanFailed", "UnusedSettings"} <= world.conditions.keys()


def test_a_policy_too_large_for_a_config_map_denies_everything():
    tools = [make_tool(f"{'x' * 120}{n}") for n in range(4000)]
    world = scanned(make_report(tools), policy={"formats": ["tollgate", "agentgateway", "cedar"]})
    assert world.conditions == {"Stalled": "PolicyTooLarge"} and world.actions == {"*": "deny"}


def test_a_spec_too_large_to_store_keeps_the_last_policy():
    world = scanned()
    noise = base64.b64encode(random.Random(1).randbytes(1_050_000)).decode()
    world.edit(policy={"command": [noise]})
    assert world.conditions == {"Stalled": "RecordTooLarge"} and world.actions == NORMAL


@pytest.mark.parametrize("edit", [{"maxRisk": "write"}, {"suspend": True}, {"scan": {"interval": "12h"}}])
def test_settings_start_no_scan(edit):
    assert scanned().edit(**edit).scan is None
