"""Every change to a kind of object, for assertions that a poll could miss."""

import json
import subprocess
import tempfile
import time
from contextlib import contextmanager
from urllib.parse import urlencode


@contextmanager
def watching(cluster, path, labels=""):
    """Yield a list that holds the watch's events once the block has ended."""
    version = cluster.request("GET", path, limit=1)["metadata"]["resourceVersion"]
    query = {"watch": "true", "resourceVersion": version, "labelSelector": labels, "timeoutSeconds": 3600}
    events = []
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(["kubectl", "get", "--raw", f"{path}?{urlencode(query)}"], stdout=output) as watch:
            try:
                yield events
                # Lets the last events arrive.
                time.sleep(0.5)
                assert watch.poll() is None, "the watch ended early"
            finally:
                watch.terminate()
        output.seek(0)
        events += [json.loads(line) for line in output if line.endswith(b"\n")]


def most_at_once(events, namespaces):
    alive, most = set(), 0
    for event in events:
        metadata = event["object"]["metadata"]
        if metadata["namespace"] in namespaces:
            (alive.discard if event["type"] == "DELETED" else alive.add)(metadata["uid"])
            most = max(most, len(alive))
    return most
