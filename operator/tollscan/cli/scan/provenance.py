"""Say which release a surface was taken from, so that a saved one cannot stand in for another."""

import re

from tollscan.api.images import ImageReference
from tollscan.cli.scan.target import Target
from tollscan.cli.scan.versions import package_in
from tollscan.discovery.saved import SurfaceSource
from tollscan.transport.errors import TransportError


def source_of(target: Target, version: str | None = None, digest: str | None = None) -> SurfaceSource | None:
    """Return the package or image that a target names. `version` and `digest` are what it resolved to."""
    if target.spec and target.spec.image:
        image = ImageReference.parse(target.spec.image)
        return SurfaceSource(kind="image", name=image.repository, version=image.tag, digest=image.digest or digest)
    if (package := package_in(target.argv)) is None:
        return None
    version = package.exact_version or version
    if package.launcher == "npx":
        return SurfaceSource(kind="npm", name=package.name, version=version)
    return SurfaceSource(kind="pypi", name=re.sub("[-_.]+", "-", package.name).lower(), version=version)


def check_source(target: Target, saved: SurfaceSource | None) -> list[str]:
    """Refuse a saved surface of another release than the target names. Return notes on what cannot be told."""
    if (wanted := source_of(target)) is None:
        return []
    if saved is None:
        return [f"The saved surface does not say where it is from, so it may not be that of {wanted}."]
    if (saved.kind, saved.name) == (wanted.kind, wanted.name):
        if wanted.digest is None and wanted.version is None:
            return [f"The saved surface is that of {saved}, and the target names no exact version."]
        if saved.digest == wanted.digest if wanted.digest else _release(saved) == _release(wanted):
            return []
    advice = "Scan that one with --save-surface."
    raise TransportError("SurfaceMismatch", f"The saved surface is that of {saved}, and not of {wanted}. {advice}")


def _release(source: SurfaceSource) -> str | None:
    """Return the version in a form to compare. PyPI takes 1.2 and 1.2.0 for one release."""
    return re.sub(r"(\.0)+$", "", source.version) if source.kind == "pypi" and source.version else source.version
