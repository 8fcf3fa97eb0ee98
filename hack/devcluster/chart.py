"""How the tests and the demo install the chart."""

from typing import Any

from hack.devcluster.layout import NPM_MIRROR, PYPI_MIRROR, REPOSITORY

RELEASE = "tollscan"
NAMESPACE = "tollscan-system"

# helm installs a CRD once and never upgrades it.
APPLY_CRDS = ["apply", "--server-side", "--force-conflicts", f"--filename={REPOSITORY / 'crds'}"]
UPGRADE = [
    "upgrade",
    "--install",
    RELEASE,
    str(REPOSITORY / "charts/tollscan"),
    f"--namespace={NAMESPACE}",
    "--create-namespace",
    "--values=-",
    # Tests scale the Deployment behind helm's back.
    "--force-conflicts",
    "--wait",
    "--timeout=120s",
]


def values(images: dict[str, str], *, mirrors: bool) -> dict[str, Any]:
    repository, _, tag = images["tollscan"].rpartition(":")
    npm = {"image": images["node"]} if "node" in images else {}
    pypi = {"image": images["python"]} if "python" in images else {}
    if mirrors:
        npm["registry"] = NPM_MIRROR
        pypi["indexUrl"] = PYPI_MIRROR
    return {"image": {"repository": repository, "tag": tag}, "replicaCount": 1, "runners": {"npm": npm, "pypi": pypi}}
