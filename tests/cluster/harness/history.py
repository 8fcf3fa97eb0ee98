"""Every change to a kind of object, for assertions that a poll could miss."""

import json
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from tests.cluster.harness.waiting import eventually


@contextmanager
def watching(cluster, path, labels=""):
    """Yield a list that holds the watch's events once the block has ended."""
    version = cluster.request("GET", path, limit=1)["metadata"]["resourceVersion"]
    query = {"watch": "true", "resourceVersion": version, "labelSelector": labels, "timeoutSeconds": 3600}
    events = []
    with tempfile.NamedTemporaryFile() as output:

        def received():
            lines = Path(output.name).read_bytes().splitlines(keepends=True)
            return [json.loads(line) for line in lines if line.endswith(b"\n")]

        with subprocess.Popen(["kubectl", "get", "--raw", f"{path}?{urlencode(query)}"], stdout=output) as watch:
            try:
                yield events
                newest = max(map(_version, cluster.request("GET", path, labelSelector=labels)["items"]), default=0)
                eventually(lambda: newest <= max([int(version), *(_version(event["object"]) for event in received())]))
                assert watch.poll() is None, "the watch ended early"
            finally:
                watch.terminate()
        events += received()


def _version(body):
    return int(body["metadata"]["resourceVersion"])


def most_at_once(events, namespaces):
    alive, most = set(), 0
    for event in events:
        metadata = event["object"]["metadata"]
        if metadata["namespace"] in namespaces:
            (alive.discard if event["type"] == "DELETED" else alive.add)(metadata["uid"])
            most = max(most, len(alive))
    return most
