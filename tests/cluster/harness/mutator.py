"""A mutating admission webhook in the test's process, which plays a mesh, OpenShift or a saboteur."""

import base64
import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from hack.devcluster import layout
from hack.devcluster.mirror import Server
from tests.cluster.harness.waiting import eventually


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        response = {"uid": request["uid"], "allowed": True}
        if request["kind"]["kind"] == "ConfigMap":
            self.server.was_called = True
        else:
            self.server.mutate(request["object"])
            patch = json.dumps([{"op": "replace", "path": "/spec", "value": request["object"]["spec"]}])
            response |= {"patchType": "JSONPatch", "patch": base64.b64encode(patch.encode()).decode()}
        body = json.dumps(review | {"response": response}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def mutating(cluster, namespace, resource, mutate):
    """`mutate` edits in place the spec of each of the namespace's new "pods" or "jobs"."""
    cluster.require_local("a route from the API server to the tests")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(layout.NODE_CERT, layout.NODE_KEY)
    with Server((layout.NODE_ADDRESS, 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.mutate, server.was_called = mutate, False
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        cluster.create(_configuration(namespace, resource, server.server_address[1]))
        try:
            probe = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "probe"}}
            eventually(lambda: cluster.create(probe, namespace, dry_run=True) and server.was_called)
            yield
        finally:
            cluster.delete("MutatingWebhookConfiguration", namespace)
            server.shutdown()


def _configuration(namespace, resource, port):
    webhook = {
        "name": "mutator.tollscan.test",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [
            {"apiGroups": ["*"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": [resource, "configmaps"]}
        ],
        "clientConfig": {
            "url": f"https://{layout.NODE_ADDRESS}:{port}",
            "caBundle": base64.b64encode(layout.MIRROR_CA.read_bytes()).decode(),
        },
    }
    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": namespace},
        "webhooks": [webhook],
    }
