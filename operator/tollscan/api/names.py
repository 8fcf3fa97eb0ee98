"""The names, labels and annotations that are part of the public contract."""

import hashlib
import re

GROUP = "tollscan.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"
KIND = "McpServer"
PLURAL = "mcpservers"
POLICY_KIND = "ClusterMcpPolicy"
POLICY_PLURAL = "clustermcppolicies"

RESCAN_ANNOTATION = f"{GROUP}/rescan"
RELOAD_ANNOTATION = f"{GROUP}/reload"
ROTATE_ANNOTATION = f"{GROUP}/rotate"
# An annotation, because a McpServer's name can be longer than a label's value.
OWNER_ANNOTATION = f"{GROUP}/mcpserver"
VERSION_ANNOTATION = f"{GROUP}/version"

ADMISSION_LABEL = f"{GROUP}/admission"
SERVER_LABEL = f"{GROUP}/server"
ROLE_LABEL = f"{GROUP}/role"
POLICY_ROLE = "policy"
RECORD_ROLE = "record"
BASELINE_ROLE = "baseline"
SCAN_ROLE = "scan"
BUNDLE_ROLE = "bundle"
GATEWAY_ROLE = "gateway"
SERVER_ROLE = "server"
APPROVALS_ROLE = "approvals"
REPORT_ROLE = "report"

SERVER_CONTAINER = "server"
SCAN_POD_PREFIX = "tollscan-scan-"
PUBLIC_KEYS_CONFIG_MAP = "tollscan-public-keys"
CURRENT_PUBLIC_KEY = "current.pem"
MAX_NAME_LENGTH = 253
# A StatefulSet's name may have 52 characters, and the longest suffix is `-gateway`.
_MAX_WORKLOAD_STEM = 44


def shorten(name: str, limit: int) -> str:
    """`name` if it fits; otherwise its start and a hash, so that long names stay valid and distinct."""
    if len(name) <= limit:
        return name
    return f"{name[: limit - 9].rstrip('.-')}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def child_name(server_name: str, suffix: str) -> str:
    return shorten(server_name, MAX_NAME_LENGTH - len(suffix)) + suffix


def record_name(server_name: str) -> str:
    return child_name(server_name, "-scan")


def baseline_name(namespace: str, server_name: str) -> str:
    """The name of a baseline's ConfigMap in the operator's namespace. A namespace has no dot, so no two collide."""
    return shorten(f"baseline.{namespace}.{server_name}", MAX_NAME_LENGTH)


def default_policy_name(server_name: str) -> str:
    return child_name(server_name, "-tollgate")


def bundle_name(server_name: str) -> str:
    return child_name(server_name, "-bundle")


def report_name(server_name: str) -> str:
    return shorten(f"tollscan-{server_name}", MAX_NAME_LENGTH)


def approvals_name(server_name: str) -> str:
    return child_name(server_name, "-approvals")


def gateway_state_name(server_name: str) -> str:
    return child_name(server_name, "-gateway-state")


def workload_stem(server_name: str) -> str:
    """The name as a Service's must be: short, without dots, and starting with a letter."""
    if re.fullmatch(r"[a-z][-a-z0-9]*", server_name):
        return shorten(server_name, _MAX_WORKLOAD_STEM)
    digest = hashlib.sha256(server_name.encode()).hexdigest()[:8]
    return shorten(f"mcp-{server_name.replace('.', '-')}-{digest}", _MAX_WORKLOAD_STEM)


def gateway_name(server_name: str) -> str:
    return f"{workload_stem(server_name)}-gateway"


def server_workload_name(server_name: str) -> str:
    return f"{workload_stem(server_name)}-server"


def server_pod_name(server_name: str) -> str:
    return f"{server_workload_name(server_name)}-0"
