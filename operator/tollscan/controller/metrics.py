"""Prometheus metrics."""

from collections.abc import Iterator
from typing import NamedTuple

from prometheus_client import REGISTRY, Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from tollscan.api.status import McpServerStatus
from tollscan.kube.resources import ObjectKey

LEADER = Gauge("tollscan_leader", "1 on the replica that holds the Lease.")
QUEUE_DEPTH = Gauge("tollscan_queue_depth", "McpServers waiting to be reconciled.")
RECONCILE_ERRORS = Counter("tollscan_reconcile_errors", "Reconciles that failed and will be retried.")
SCANS_WAITING = Gauge("tollscan_scans_waiting", "Scans waiting for a slot.")
SCANS_RUNNING = Gauge("tollscan_scans_running", "Scans that hold a slot.")
SCAN_FAILURES = Counter("tollscan_scan_failures", "Scans that gave no report.", ["reason"])
SCAN_SECONDS = Histogram(
    "tollscan_scan_duration_seconds",
    "Time from taking a slot to having a report.",
    buckets=(1, 2, 3, 5, 10, 20, 30, 60, 120, 300, 900),
)
SIGNING_KEY_USABLE = Gauge("tollscan_signing_key_usable", "0 while the signing key's Secret is missing or damaged.")


class _ServerSeries(NamedTuple):
    verdict: str
    true_conditions: frozenset[str]
    tools: dict[str, int]
    expires_at: float | None


class Fleet(Collector):
    """Series for each McpServer, which vanish with it."""

    def __init__(self) -> None:
        self._figures: dict[ObjectKey, _ServerSeries] = {}

    def note(self, key: ObjectKey, status: McpServerStatus) -> None:
        self._figures[key] = _ServerSeries(
            status.verdict or "none",
            frozenset(condition.type for condition in status.conditions if condition.status == "True"),
            status.summary.to_json() if status.summary else {},
            status.expires_at.timestamp() if status.expires_at else None,
        )

    def forget(self, key: ObjectKey) -> None:
        self._figures.pop(key, None)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        def family(name: str, text: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"tollscan_mcpserver_{name}", text, labels=["namespace", "name", *labels])

        verdicts = family("verdict", "1 for the present verdict: PASS, DEGRADED, FAIL or none.", "verdict")
        ready = family("ready", "1 while Ready.")
        drifted = family("drifted", "1 while the surface differs from the approved one.")
        expiring = family("expiring", "1 while the verdict or a waiver is about to expire.")
        tools = family("tools", "Tools by risk.", "risk")
        expiry = family("expiry_timestamp_seconds", "When the verdict, or its first waiver, expires.")
        for key, figures in self._figures.items():
            verdicts.add_metric([*key, figures.verdict], 1)
            ready.add_metric(key, "Ready" in figures.true_conditions)
            drifted.add_metric(key, "Drifted" in figures.true_conditions)
            expiring.add_metric(key, "Expiring" in figures.true_conditions)
            for risk, count in figures.tools.items():
                tools.add_metric([*key, risk], count)
            if figures.expires_at:
                expiry.add_metric(key, figures.expires_at)
        yield from (verdicts, ready, drifted, expiring, tools, expiry)


FLEET = Fleet()
REGISTRY.register(FLEET)
