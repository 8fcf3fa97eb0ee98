"""The package mirrors on the local cluster's node."""

from hack.devcluster import layout, packages

PRIVATE_ORIGIN = f"https://{layout.NODE_ADDRESS}:{layout.PRIVATE_MIRROR_PORT}"


class Mirrors:
    npm = layout.NPM_MIRROR
    pypi = layout.PYPI_MIRROR
    private_npm = f"{PRIVATE_ORIGIN}/npm/"
    private_pypi = f"{PRIVATE_ORIGIN}/pypi/simple/"
    username = layout.USERNAME
    password = layout.PASSWORD
    npm_package = packages.NPM_SERVER
    pypi_package = packages.PYPI_SERVER

    @property
    def ca_bundle(self):
        return layout.MIRROR_CA.read_text()
