"""Find the server in a command, and derive its default name in a policy."""

import os
import re
import shlex
from contextlib import suppress

_LAUNCHER = re.compile(
    r"""node | npx | npm | pnp[mx] | yarn | bunx? | deno | tsx | python[0-9.]* | py | uvx? | pipx | poetry | pipenv
    | pdm | hatch | conda | docker | podman | nerdctl | java | jbang | mvn | gradle | go | cargo | dotnet | ruby
    | bundle | php | perl | (ba|z|pw)?sh | env""",
    re.VERBOSE,
)
_ENGINES = ("docker", "podman", "nerdctl")
# Nearly all of an engine's options take a value, and few of another launcher's do.
_ENGINE_SWITCH = re.compile(
    r"-[ditqP]+|--(rm|init|interactive|tty|detach|quiet|read-only|privileged|publish-all|no-healthcheck|remote)"
)
_OPTION_WITH_VALUE = re.compile(
    r"-[rWX]|-cp|--(with|python|env-file|extra|group|require|import|loader|config|registry|cache|index|index-url)"
)
_GENERIC_WORD = re.compile(r"mcp|servers?|index|main|cli|app|dist|build|src|bin|lib|run|exec|www|api|surface|")
_VERSION = re.compile(r"(?<=.)(@[^/]*|:[^/]*|[\[=<>~!][^/]*)$")
_BRIDGE = "mcp-remote"


def program_index(argv: list[str]) -> int | None:
    """Find the package, image, script or program, past its launcher and the launcher's options."""
    in_engine = is_value = False
    for index, word in enumerate(argv):
        if word.startswith("-"):
            is_bare = re.fullmatch(r"-[A-Za-z]|--[a-z-]+", word) is not None
            is_value = (
                is_bare and not _ENGINE_SWITCH.fullmatch(word)
                if in_engine
                else bool(_OPTION_WITH_VALUE.fullmatch(word))
            )
        elif is_value:
            is_value = False
        elif _LAUNCHER.fullmatch(launcher := word.rpartition("/")[2]):
            in_engine = launcher in _ENGINES
        elif word not in ("run", "exec") and not re.search("(?<!=)=(?!=)|://", word):
            return index
    return None


def name_of_command(argv: list[str]) -> str:
    """Derive a name such as `memory`. The server's own claim is not used: it could replace another's entry."""
    for part in reversed(_program(argv).split("/")):
        stem = re.split(r"[@:.\[=<>~!]", part.lstrip("@."))[0].lower()
        pieces = [piece for piece in re.split("[^a-z0-9]+", stem) if piece]
        if not all(map(_GENERIC_WORD.fullmatch, pieces)):
            return "-".join(piece for piece in pieces if piece not in ("mcp", "server"))[:63]
    return "server"


def name_of_url(url: str) -> str:
    host = re.split("[/?#]", url.partition("://")[2])[0].rpartition("@")[2].partition(":")[0]
    return name_of_command([host.rpartition(".")[0].replace(".", "/") or host] if re.search("[a-z]", host) else [])


def is_other_server(name: str, old: list[str], new: list[str]) -> bool:
    """Whether a policy's `old` command starts another server than `new`, and merely comes to the same default name."""
    old, new = _unwrapped(old), _unwrapped(new)
    url = _bridged_url(old)
    return name in (name_of_command(old), url and name_of_url(url)) and _origin(old) != _origin(new)


def _program(argv: list[str]) -> str:
    index = program_index(argv)
    return "" if index is None else argv[index]


def _origin(argv: list[str]) -> str:
    """Return what identifies a server, whatever its version and arguments."""
    url = _bridged_url(argv)
    return url.partition("?")[0].rstrip("/") if url else os.path.realpath(_VERSION.sub("", _program(argv)))


def _bridged_url(argv: list[str]) -> str | None:
    is_bridge = _VERSION.sub("", _program(argv)) == _BRIDGE
    return next((word for word in argv if "://" in word), None) if is_bridge else None


def _unwrapped(argv: list[str]) -> list[str]:
    if argv[:2] == ["sh", "-c"] and argv[2:]:
        with suppress(ValueError):
            return shlex.split(argv[2])
    return argv
