"""Whether a McpServer's source is one that a cluster's limits allow."""

import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

from tollscan.api.cluster_policy import Limits
from tollscan.api.images import ImageReference
from tollscan.api.spec import SOURCE_KINDS, McpServerSpec

_PACKAGE = re.compile(r"(?P<name>@?[\w./*?-]*)(?P<extras>\[[^]]*\])?(?P<version>.*)")
_EXACT_VERSIONS = {"npm": re.compile(r"@\d+\.\d+\.\d+([-+][\w.+-]+)?"), "pypi": re.compile(r"==[\w.+!]+")}
_URL = re.compile(r"(?P<scheme>https?)://(?P<host>[\w.:*\[\]-]+)(?P<rest>[/?].*)?", re.ASCII)


def source_refusal(limits: Limits, spec: McpServerSpec) -> tuple[str, str] | None:
    """The limit that forbids starting this server, and why."""
    if limits.allowed_sources is not None:
        if not any(_matches(pattern, spec) for pattern in limits.allowed_sources):
            return "allowedSources", f"{_shown(spec)} is not an allowed source"
        if spec.url and any(header.name.lower() == "host" for header in spec.headers):
            return "allowedSources", "a Host header could select another server at that address; remove it"
    elif not limits.require_pinned:
        return None
    if limits.require_pinned and not _is_pinned(spec):
        return "requirePinned", f"{_shown(spec)} names no {'digest' if spec.image else 'exact version'}"
    if spec.command and not spec.image:
        limit = "requirePinned" if limits.allowed_sources is None else "allowedSources"
        return limit, "spec.command could fetch and run another package; remove it, or use an image"
    return None


def _shown(spec: McpServerSpec) -> str:
    """A URL's path or query can hold a token."""
    return "this URL" if spec.url else spec.source


def _is_pinned(spec: McpServerSpec) -> bool:
    """A URL has no version to pin."""
    if spec.image:
        return ImageReference.parse(spec.image).digest is not None
    package = spec.npm or spec.pypi
    return package is None or bool(_EXACT_VERSIONS[spec.source_kind].fullmatch(_package(spec.source_kind, package)[1]))


def _matches(pattern: str, spec: McpServerSpec) -> bool:
    kind, _, glob = pattern.partition(":")
    if kind not in SOURCE_KINDS:
        kind, glob = "url" if kind in ("http", "https") else "image", pattern
    if kind != spec.source_kind:
        return False
    if glob == "*":
        return True
    source: str = getattr(spec, kind)
    if kind in _EXACT_VERSIONS:
        (name, version), (name_glob, version_glob) = _package(kind, source), _package(kind, glob)
        return fnmatchcase(name, name_glob) and fnmatchcase(version, version_glob or "*")
    return _matches_url(glob, source) if kind == "url" else _matches_image(glob, source)


def _package(kind: str, text: str) -> tuple[str, str]:
    """Its name as the registry compares it, and what follows the name and extras."""
    parts = _PACKAGE.fullmatch(text)
    assert parts, "every part is optional"
    return re.sub(r"[-_.]+", "-", parts["name"]).lower() if kind == "pypi" else parts["name"], parts["version"]


def _matches_image(glob: str, image: str) -> bool:
    """A glob without a tag or digest allows them all. A runtime ignores a tag beside a digest, so that is no match."""
    wanted, given = ImageReference.parse(glob), ImageReference.parse(image)
    if wanted.digest and not fnmatchcase(given.digest or "", wanted.digest):
        return False
    has_tag = not wanted.digest and wanted.name != glob
    if has_tag and (given.digest or not fnmatchcase(given.tag or "", wanted.tag or "")):
        return False
    # Host and path are matched apart, or *.example.com/* would allow evil.test/a.example.com/b.
    (host, path), (host_glob, path_glob) = given.repository.split("/", 1), wanted.repository.split("/", 1)
    # Docker Hub's `*` is not its `library/*`.
    is_any_path = path_glob == "library/*" and "library" not in wanted.name
    return fnmatchcase(host, host_glob) and (is_any_path or fnmatchcase(path, path_glob))


def _matches_url(glob: str, url: str) -> bool:
    """A glob without a path allows every path. The query is not compared."""
    wanted, given = _URL.fullmatch(glob), _URL.fullmatch(url)
    if not (wanted and given and wanted["scheme"] == given["scheme"]):
        return False
    # Clients and servers differ on when they resolve a `..`, so a path with one is never allowed.
    path = unquote((given["rest"] or "").partition("?")[0].partition("#")[0]) or "/"
    is_host = fnmatchcase(given["host"].lower(), wanted["host"].lower().replace("[", "[[]"))
    return is_host and ".." not in re.split(r"[/\\;]", path) and fnmatchcase(path, wanted["rest"] or "*")
