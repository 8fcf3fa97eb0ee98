"""Where the local cluster keeps its files, and the addresses it uses."""

import os
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]

HOME = Path(os.environ.get("TOLLSCAN_CLUSTER_DIR", "/var/tmp/tollscan-cluster")).resolve()
BUILD_LOG = HOME / "build.log"
CACHE = HOME / "cache"
TOOLS = CACHE / "tools"
NODEJS = CACHE / "nodejs"
PACKAGES = CACHE / "packages"

# Deleted when the cluster stops.
STATE = HOME / "state"
LOGS = STATE / "logs"
PKI = STATE / "pki"
KUBECONFIG = STATE / "kubeconfig" / "super-admin.conf"
AUDIT_LOG = LOGS / "audit.jsonl"
MIRROR_CA = PKI / "mirror-ca.crt"
NODE_CERT = PKI / "node-address.crt"
NODE_KEY = PKI / "node-address.key"

NODE_NAME = "node"
NODE_ADDRESS = "10.200.0.1"
POD_NETWORK = "10.244.0.0/22"
API_PORT = 6443
MIRROR_PORT = 4870
PRIVATE_MIRROR_PORT = 4871
REGISTRY = "localhost:5000"
PRIVATE_REGISTRY = "localhost:5001"

# The login of the private registry and mirrors. config/htpasswd holds the same, hashed.
USERNAME = "tester"
PASSWORD = "fixture-only-password"

NPM_MIRROR = f"http://{NODE_ADDRESS}:{MIRROR_PORT}/npm/"
PYPI_MIRROR = f"http://{NODE_ADDRESS}:{MIRROR_PORT}/pypi/simple/"
