"""What to show beside a failed test."""

import yaml

from tests.cluster.harness.api import NotFound
from tests.cluster.harness.release import Release


def sections(cluster, namespaces):
    """Yield (title, text) pairs."""
    yield "operator log", Release(cluster, {}).logs(tail=60)
    for namespace in namespaces:
        yield f"McpServers in {namespace}", _servers(cluster, namespace)
        yield f"Events in {namespace}", _events(cluster, namespace)


def _servers(cluster, namespace):
    try:
        servers = cluster.list("McpServer", namespace)
    except NotFound:
        return ""
    for server in servers:
        server["metadata"].pop("managedFields", None)
        if "attestation" in server.get("status", {}):
            server["status"]["attestation"] = "(left out)"
    return yaml.safe_dump_all(servers[:10], sort_keys=False, width=120)


def _events(cluster, namespace):
    events = sorted(cluster.list("Event", namespace), key=lambda event: event["metadata"]["creationTimestamp"])
    return "\n".join(map(_event_line, events[-40:]))


def _event_line(event):
    subject = f"{event['involvedObject']['kind']}/{event['involvedObject']['name']}"
    return f"{event['metadata']['creationTimestamp']} {subject} {event.get('reason')}: {event.get('message')}"
