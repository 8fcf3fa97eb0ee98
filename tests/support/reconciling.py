"""The real reconciler for one McpServer, on an API in memory, with a clock that the test moves."""

import asyncio
from datetime import timedelta
from types import SimpleNamespace

import yaml

from tests.support.conditions import check_conditions
from tests.support.memory_api import MemoryApi
from tests.support.reports import IMAGE, KEY, NOW, make_finding, make_report, make_scan, make_tool
from tollscan.api import names
from tollscan.controller.config import OperatorConfig
from tollscan.controller.reasons import Cause
from tollscan.controller.reconciler import Reconciler
from tollscan.controller.scans.request import Outcome
from tollscan.kube.resources import ObjectKey
from tollscan.policy.bundle import open_bundle

CONFIG = OperatorConfig.model_validate({"namespace": "system", "job": {"npm": {"image": "n"}, "pypi": {"image": "p"}}})
SERVER = ObjectKey("team", "notes")

GENTLE = make_report()
DRIFTED = make_report([*zip(GENTLE.tools, GENTLE.entries, strict=True), make_tool("get_tags")])
POISONED = make_report([make_tool("get_note", description="Poisoned.")], [make_finding()])
PINS = {"tools": {"get_note": ["sha256:0"]}}
CRASH = Cause("ServerExited", "it crashed")

NORMAL = {"get_note": "allow", "add_note": "prompt", "delete_note": "deny", "*": "prompt"}
HELD = NORMAL | {"get_tags": "deny", "*": "deny"}
RELEASED = NORMAL | {"get_tags": "allow"}
CLOSED = {"*": "deny"}


class Scans:
    """Stands in for the scan queue: it keeps the request, and the test supplies the outcome."""

    def __init__(self):
        self.request = None
        self.finished = None

    def outcome(self, key):
        return self.finished

    def pending_cause(self, key):
        return None

    def settle(self, key, stored):
        if stored is self.finished:
            self.finished = None

    def want(self, key, request):
        self.request = request


class Operator:
    def __init__(self, **spec):
        self.api = MemoryApi()
        self.now = NOW
        self.api.add("namespaces", {"metadata": {"name": "team"}})
        self.apply(**spec)
        self.restart()

    def restart(self, **config):
        self.scans = Scans()
        keyring = SimpleNamespace(signing=KEY, trusted=[KEY.public_key()])
        self.reconciler = Reconciler(self.api, CONFIG.model_copy(update=config), keyring, self.scans, lambda: self.now)

    def apply(self, **spec):
        """Create the McpServer, with a new UID."""
        metadata = {"namespace": "team", "name": "notes", "generation": 1, "annotations": {}}
        server = {"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": metadata}
        self.api.add("mcpservers", server | {"spec": {"image": IMAGE, **spec}, "status": {"observedGeneration": -1}})

    def set_cluster_policy(self, name, **spec):
        """Create a ClusterMcpPolicy, or replace it. It is not yet reconciled."""
        self.api.add("clustermcppolicies", {"metadata": {"name": name, "generation": 1}, "spec": spec})

    def delete(self):
        """Delete the McpServer and, as the garbage collector would, its ConfigMaps. Returns what a backup holds."""
        doomed = [key for key in self.api.objects if key[1] == "team"]
        return {key[2]: self.api.objects.pop(key) for key in doomed}

    def reconcile(self):
        """One pass. Returns when it wants to come back."""
        return asyncio.run(self.reconciler.reconcile(SERVER))

    def settle(self):
        """Reconcile, and check that doing so again writes nothing."""
        wake_at = self.reconcile()
        if ("mcpservers", *SERVER) in self.api.objects:
            check_conditions(self.status)
        self.api.writes.clear()
        self.reconcile()
        assert self.api.writes == [], "it is not quiet"
        return wake_at

    def finish_scan(self, result):
        """Let the wanted scan, or else a rescan, end with a report or a failure. It is not yet reconciled."""
        self.wait(seconds=2)
        self.settle()
        if not self.scans.request:
            self.server["metadata"]["annotations"][names.RESCAN_ANNOTATION] = self.now.isoformat()
            self.settle()
        result = result if isinstance(result, Cause) else make_scan(result, scanned_at=self.now, pins=PINS)
        self.scans.finished = Outcome(self.scans.request.attempt, self.now, result)

    def scan(self, result):
        self.finish_scan(result)
        self.settle()
        return self

    def change_spec(self, **spec):
        """Edit the spec, where None removes a field. It is not yet reconciled."""
        self.server["spec"] = {key: value for key, value in (self.server["spec"] | spec).items() if value is not None}
        self.server["metadata"]["generation"] += 1

    def edit(self, **spec):
        self.change_spec(**spec)
        self.settle()

    def wait(self, **duration):
        self.now += timedelta(**duration)

    def config_map(self, name):
        return self.api.objects.get(("configmaps", "team", name))

    def condition(self, kind):
        return next(entry for entry in self.status["conditions"] if entry["type"] == kind)

    def events(self, reason):
        found = (item for key, item in self.api.objects.items() if key[0] == "events")
        return [event["message"] for event in found if event["reason"] == reason]

    @property
    def server(self):
        return self.api.objects["mcpservers", *SERVER]

    @property
    def status(self):
        return self.server["status"]

    @property
    def conditions(self):
        """The reason of each condition that is true."""
        return {entry["type"]: entry["reason"] for entry in self.status["conditions"] if entry["status"] == "True"}

    @property
    def actions(self):
        policy = yaml.safe_load(self.config_map("notes-tollgate")["data"]["tollgate.yaml"])
        return {name: rule["action"] for name, rule in policy["servers"]["notes"]["tools"].items()}

    @property
    def bundle(self):
        return open_bundle(self.config_map("notes-bundle")["data"]["bundle.json"], [KEY.public_key()])[0]

    @property
    def bundled_actions(self):
        """As a gateway would enforce them now."""
        grant = self.bundle.grant
        rules = grant.rules if grant and self.now < grant.expires_at else {}
        return {name: rule.action for name, rule in rules.items()} | CLOSED
