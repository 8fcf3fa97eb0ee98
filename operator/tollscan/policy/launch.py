"""How a gateway starts or reaches the server that was scanned. Variables are passed by name, never by value."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from tollscan.api.images import ImageReference
from tollscan.api.oauth import OAuthClient
from tollscan.api.spec import McpServerSpec
from tollscan.model import pod_variables
from tollscan.verdict.scan import Scan

BRIDGE_PACKAGE = "mcp-remote@0.15.1"
CA_VARIABLE = "NODE_EXTRA_CA_CERTS"
OAUTH_SECRET_VARIABLE = "MCP_OAUTH_CLIENT_SECRET"
URL_VARIABLE = "MCP_URL"

_BRIDGE_TRANSPORTS = {"http": "http-only", "sse": "sse-only"}
# From this revision on there is no `initialize`, which is all that the bridge tries by default.
_FIRST_STATELESS_REVISION = "2026-07-28"
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
_SHELL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_URL_USER = re.compile(r"(?<=://)[^/?#]*@")


@dataclass(frozen=True)
class Registries:
    """The private registries that packages were scanned from. Without them, their names would resolve publicly."""

    npm: str | None = None
    pypi: str | None = None


@dataclass(frozen=True)
class Remote:
    """A server that is reached over HTTP."""

    url: str | None
    """None if it holds a secret, and so is read from `URL_VARIABLE`."""
    transport: str | None
    headers: tuple[str, ...]
    private_ca: bool
    oauth: OAuthClient | None = None
    """For a gateway that gets tokens itself, in place of the Authorization that is among `headers`."""


@dataclass(frozen=True)
class Launch:
    command: str
    args: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    """The names of the gateway's variables that the server gets."""
    remote: Remote | None = None
    """Set if the command is only a bridge, which a gateway that speaks HTTP can do without."""


NO_LAUNCH = Launch("false")
"""Stands in for the command of a refused server. It exits at once."""
PUBLIC_REGISTRIES = Registries()


def launch_for(spec: McpServerSpec, scan: Scan | None, registries: Registries = PUBLIC_REGISTRIES) -> Launch:
    """The launch of a McpServer, pinned to what `scan` saw."""
    headers = [header.name for header in spec.headers]
    env = [*(variable.name for variable in spec.env), *(scan.env_from_names if scan else ())]
    if spec.policy.command:
        command, *args = spec.policy.command
        secret = [OAUTH_SECRET_VARIABLE] if spec.oauth else []
        return Launch(command, tuple(args), _distinct([*env, *header_variables(headers), *secret]))
    if spec.endpoint:
        return bridge_launch(
            spec.endpoint,
            (scan.transport if scan else None) or spec.transport,
            headers,
            private_ca=spec.ca_bundle is not None,
            protocol_version=scan.report.protocol_version if scan else "",
            registries=registries,
            oauth=spec.oauth.client if spec.oauth else None,
        )
    if spec.image:
        digest = scan.image_digest if scan else None
        image = ImageReference.parse(spec.image).pinned(digest) if digest else spec.image
        variables = [arg for name in _distinct(env) for arg in ("-e", name)]
        return command_launch(["docker", "run", "-i", "--rm", *variables, *image_argv(spec, image)], env)
    return command_launch(with_registry(package_argv(spec, scan.package_version if scan else None), registries), env)


def command_launch(argv: Sequence[str], env: Iterable[str]) -> Launch:
    """Launch a command that is written as in a Pod, where `$(NAME)` stands for a variable and `$$` for `$`."""
    names = _distinct(env)
    pieces = [pod_variables.REFERENCE.split(arg) for arg in argv]
    references = {f"$({name})": name for name in names}
    if not any(piece in references for arg in pieces for piece in arg):
        command, *args = (pod_variables.expand(arg, {}) for arg in argv)
        return Launch(command, tuple(args), names)
    # tollgate documents variables only in `env`, so a shell puts them into the arguments.
    script = " ".join("".join(_for_shell(piece, references) for piece in arg if piece) or "''" for arg in pieces)
    return Launch("sh", ("-c", f"exec {script}"), names)


def bridge_launch(
    url: str,
    transport: str | None,
    headers: Sequence[str],
    *,
    private_ca: bool = False,
    protocol_version: str = "",
    registries: Registries = PUBLIC_REGISTRIES,
    url_is_secret: bool = False,
    oauth: OAuthClient | None = None,
) -> Launch:
    """Reach a remote server through mcp-remote. A secret URL is read from `URL_VARIABLE`."""
    # The bridge cannot use a user and password in a URL, and prints them as it fails. They go in their header.
    # So does a token for `oauth`: left to itself, the bridge would sign a person in, and not be the scanned client.
    if (oauth or _URL_USER.search(url)) and "authorization" not in map(str.lower, headers):
        headers = [*headers, "Authorization"]
    url = _URL_USER.sub("", url, count=1)
    variables = header_variables(headers)
    options = _bridge_options(url, transport, protocol_version)
    for header, variable in zip(headers, variables, strict=True):
        # The bridge expands the variable itself.
        options += ["--header", f"{header}:${{{variable}}}"]
    if private_ca:
        variables.append(CA_VARIABLE)
    bridge = with_registry(["npx", "-y", BRIDGE_PACKAGE], registries)
    address = pod_variables.escape(url)
    if url_is_secret:
        address = f"$({URL_VARIABLE})"
        variables.append(URL_VARIABLE)
        # The bridge logs the URL.
        options.append("--silent")
    launch = command_launch([*bridge, address, *map(pod_variables.escape, options)], variables)
    remote = Remote(None if url_is_secret else url, transport, tuple(headers), private_ca, oauth)
    return replace(launch, remote=remote)


def bridge_fault(launch: Launch) -> str | None:
    """Why the bridge cannot reach the server as the scan did, if it cannot."""
    dotted = [header for header in launch.remote.headers if "." in header] if launch.remote else []
    if not dotted:
        return None
    return f"mcp-remote drops the header {dotted[0]}, whose name has a dot; set policy.command to another bridge"


def header_variables(headers: Iterable[str]) -> list[str]:
    """The variable for each header's value, such as MCP_HEADER_X_API_KEY."""
    variables: list[str] = []
    for header in headers:
        variable = "MCP_HEADER_" + re.sub("[^A-Z0-9]", "_", header.upper())
        while variable in variables:
            variable += "_"
        variables.append(variable)
    return variables


def pinned_package(spec: McpServerSpec, version: str | None) -> str:
    """An npm or PyPI source, at `version` if that is known."""
    if spec.npm:
        return f"{spec.npm[0]}{spec.npm[1:].partition('@')[0]}@{version}" if version else spec.npm
    assert spec.pypi
    return f"{re.split('[=~!<>]', spec.pypi)[0]}=={version}" if version else spec.pypi


def package_argv(spec: McpServerSpec, version: str | None) -> list[str]:
    """The command for an npm or PyPI source, pinned if `version` is known."""
    package = pinned_package(spec, version)
    if spec.npm:
        program = ["--package", package, "--", *spec.command] if spec.command else [package]
        return ["npx", "-y", *program, *spec.args]
    return ["uvx", "--from", package, *(spec.command or re.split(r"[\[=~!<>]", package)[:1]), *spec.args]


def image_argv(spec: McpServerSpec, image: str) -> list[str]:
    """The end of a `docker run` command."""
    entrypoint = ["--entrypoint", spec.command[0]] if spec.command else []
    return [*entrypoint, image, *spec.command[1:], *spec.args]


def with_registry(argv: Sequence[str], registries: Registries) -> list[str]:
    """Point an `npx` or `uvx` command at its private registry. The URL's user, password and query are left out."""
    options = {"npx": ("--registry", registries.npm), "uvx": ("--default-index", registries.pypi)}
    option, url = options.get(argv[0], ("", None))
    if not url:
        return list(argv)
    public_part = _URL_USER.sub("", url, count=1).partition("?")[0]
    return [argv[0], f"{option}={pod_variables.escape(public_part)}", *argv[1:]]


def _bridge_options(url: str, transport: str | None, protocol_version: str) -> list[str]:
    options = ["--transport", _BRIDGE_TRANSPORTS[transport]] if transport in _BRIDGE_TRANSPORTS else []
    if protocol_version >= _FIRST_STATELESS_REVISION:
        options += ["--protocol", "auto"]
    if url.lower().startswith("http:"):
        options.append("--allow-http")
    if not _is_loopback(url):
        # This does nothing unless the gateway has HTTP_PROXY or HTTPS_PROXY.
        options.append("--enable-proxy")
    return options


def _is_loopback(url: str) -> bool:
    try:
        return urlsplit(url).hostname in _LOOPBACK_HOSTS
    except ValueError:
        return False


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(names)))


def _for_shell(piece: str, references: dict[str, str]) -> str:
    if piece not in references:
        return shlex.quote(pod_variables.expand(piece, {}))
    name = references[piece]
    return f'"${name}"' if _SHELL_NAME.fullmatch(name) else f'"$(printenv -- {shlex.quote(name)})"'
