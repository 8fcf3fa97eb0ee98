"""How the tests and the demo install the chart."""

from pathlib import Path
from typing import Any

from hack.devcluster.layout import NPM_MIRROR, PYPI_MIRROR, REPOSITORY

RELEASE = "tollscan"
NAMESPACE = "tollscan-system"
# Tests scale the Deployments without helm.
TAKE_BACK_FIELDS = "--force-conflicts"


def apply_crds(source: Path = REPOSITORY) -> list[str]:
    """Arguments for kubectl. helm installs a CRD once and never upgrades it."""
    return ["apply", "--server-side", "--force-conflicts", f"--filename={source / 'crds'}"]


def upgrade(source: Path = REPOSITORY) -> list[str]:
    """Arguments for helm, which then reads the values from stdin."""
    flags = [f"--namespace={NAMESPACE}", "--create-namespace", "--values=-", "--wait", "--timeout=240s"]
    return ["upgrade", "--install", RELEASE, str(source / "charts/tollscan"), *flags]


def values(images: dict[str, str], *, mirrors: bool) -> dict[str, Any]:
    repository, _, tag = images["tollscan"].rpartition(":")
    npm = {"image": images["node"]} if "node" in images else {}
    pypi = {"image": images["python"]} if "python" in images else {}
    if mirrors:
        npm["registry"] = NPM_MIRROR
        pypi["indexUrl"] = PYPI_MIRROR
    return {"image": {"repository": repository, "tag": tag}, "replicaCount": 1, "runners": {"npm": npm, "pypi": pypi}}
