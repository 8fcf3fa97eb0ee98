"""The gateway's Prometheus metrics. No label holds text that a client chose."""

from prometheus_client import Counter, Gauge, Histogram

DECISIONS = Counter(
    "tollscan_gateway_decisions", "Decisions, by tool if it is pinned", ["server", "method", "tool", "decision"]
)
CALL_SECONDS = Histogram(
    "tollscan_gateway_call_seconds",
    "The time that the server took to answer a tool call",
    ["server"],
    buckets=(0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300),
)
SERVER_ERRORS = Counter("tollscan_gateway_server_errors", "Requests that the server did not answer", ["server"])
SESSIONS = Gauge("tollscan_gateway_sessions", "Open sessions")
POLICY_REFUSED = Gauge("tollscan_gateway_policy_refused", "1 while everything is denied", ["server"])
