"""The chart values that the tests run under."""

from tests.cluster.harness.mirrors import Mirrors

SMALL_REQUESTS = {"requests": {"cpu": "10m"}}
BASE = {
    "resyncInterval": "10s",
    "signing.publishDelay": "4s",
    "timing.webhookDrain": "4s",
    "timing.certificateTrustDelay": "4s",
    # Room for every worker's scans at once.
    "scan.maxConcurrent": 32,
    "scan.scannerResources": SMALL_REQUESTS,
    "scan.serverResources": SMALL_REQUESTS,
}

APPROVERS = "mcp approvers' team"
MIRROR_SECRET = "mirror"
HARDENED = {
    "admission.enabled": False,
    "admission.policies.status.enabled": True,
    "admission.policies.approvers.group": APPROVERS,
    "scan.networkPolicyEnforced": True,
    "scan.maxConcurrent": 3,
}


def value_set(name, cluster):
    """The changes to BASE that `pytest.mark.exclusive(name)` asks for.

    Each set costs a rollout, so extend one rather than add one.
    """
    return {"base": {}, "hardened": HARDENED | (_private_mirrors() if cluster.is_local else {})}[name]


def _private_mirrors():
    return {
        "runners.npm": {"registry": Mirrors.private_npm, "credentialsSecret": MIRROR_SECRET},
        "runners.pypi": {"indexUrl": Mirrors.private_pypi, "credentialsSecret": MIRROR_SECRET},
        "runners.caBundle": Mirrors().ca_bundle,
    }
