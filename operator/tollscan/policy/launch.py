"""How a gateway starts the server that was scanned. Variables are passed by name, never by value."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from tollscan.api.images import ImageReference
from tollscan.api.spec import McpServerSpec
from tollscan.verdict.scan import Scan

BRIDGE_PACKAGE = "mcp-remote@0.15.1"

_BRIDGE_TRANSPORTS = {"http": "http-only", "sse": "sse-only"}
_POD_REFERENCE = re.compile(r"(\$\$|\$\([^)]*\))")
_SHELL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class Launch:
    command: str
    args: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    """The names of the gateway's variables that the server gets."""


def launch_for(spec: McpServerSpec, scan: Scan | None) -> Launch:
    headers = [header.name for header in spec.headers]
    env = [*(variable.name for variable in spec.env), *(scan.env_from_names if scan else ())]
    if spec.policy.command:
        command, *args = spec.policy.command
        return Launch(command, tuple(args), _distinct([*env, *header_variables(headers)]))
    if spec.endpoint:
        transport = (scan.transport if scan else None) or spec.transport
        return bridge_launch(spec.endpoint, transport, headers, private_ca=spec.ca_bundle is not None)
    if spec.image:
        digest = scan.image_digest if scan else None
        image = ImageReference.parse(spec.image).pinned(digest) if digest else spec.image
        variables = [word for name in _distinct(env) for word in ("-e", name)]
        return command_launch(["docker", "run", "-i", "--rm", *variables, *image_words(spec, image)], env)
    return command_launch(package_words(spec, scan.package_version if scan else None), env)


def command_launch(words: Sequence[str], env: Iterable[str]) -> Launch:
    """`words` are written as in a Pod, where `$(NAME)` stands for a variable and `$$` for `$`."""
    names = _distinct(env)
    pieces = [_POD_REFERENCE.split(word) for word in words]
    references = {f"$({name})": name for name in names}
    if not any(piece in references for word in pieces for piece in word):
        command, *args = ("".join(map(_literal, word)) for word in pieces)
        return Launch(command, tuple(args), names)
    # tollgate documents variables only in `env`, so a shell puts them into the arguments.
    script = " ".join("".join(_for_shell(piece, references) for piece in word if piece) or "''" for word in pieces)
    return Launch("sh", ("-c", f"exec {script}"), names)


def bridge_launch(url: str, transport: str | None, headers: Sequence[str], *, private_ca: bool = False) -> Launch:
    variables = header_variables(headers)
    args = ["-y", BRIDGE_PACKAGE, url]
    if transport in _BRIDGE_TRANSPORTS:
        args += ["--transport", _BRIDGE_TRANSPORTS[transport]]
    if url.lower().startswith("http:"):
        args.append("--allow-http")
    for header, variable in zip(headers, variables, strict=True):
        # The bridge expands the variable itself.
        args += ["--header", f"{header}:${{{variable}}}"]
    return Launch("npx", tuple(args), _distinct([*variables, *(["NODE_EXTRA_CA_CERTS"] if private_ca else [])]))


def header_variables(headers: Iterable[str]) -> list[str]:
    """The variable for each header's value, such as MCP_HEADER_X_API_KEY."""
    variables: list[str] = []
    for header in headers:
        variable = "MCP_HEADER_" + re.sub("[^A-Z0-9]", "_", header.upper())
        while variable in variables:
            variable += "_"
        variables.append(variable)
    return variables


def package_words(spec: McpServerSpec, version: str | None) -> list[str]:
    """The command for an npm or PyPI source, pinned if `version` is known."""
    if spec.npm:
        name = spec.npm[0] + spec.npm[1:].partition("@")[0]
        package = f"{name}@{version}" if version else spec.npm
        program = ["--package", package, "--", *spec.command] if spec.command else [package]
        return ["npx", "-y", *program, *spec.args]
    assert spec.pypi
    with_extras = re.split("[=~!<>]", spec.pypi)[0]
    package = f"{with_extras}=={version}" if version else spec.pypi
    return ["uvx", "--from", package, *(spec.command or [with_extras.partition("[")[0]]), *spec.args]


def image_words(spec: McpServerSpec, image: str) -> list[str]:
    """The end of a `docker run` command."""
    entrypoint = ["--entrypoint", spec.command[0]] if spec.command else []
    return [*entrypoint, image, *spec.command[1:], *spec.args]


def expand(word: str, env: Mapping[str, str]) -> str:
    """What the kubelet makes of a word in a Pod's command, args or env."""
    return _POD_REFERENCE.sub(lambda match: "$" if match[0] == "$$" else env.get(match[0][2:-1], match[0]), word)


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(names)))


def _literal(piece: str) -> str:
    return "$" if piece == "$$" else piece


def _for_shell(piece: str, references: dict[str, str]) -> str:
    if piece not in references:
        return shlex.quote(_literal(piece))
    name = references[piece]
    return f'"${name}"' if _SHELL_NAME.fullmatch(name) else f'"$(printenv -- {shlex.quote(name)})"'
