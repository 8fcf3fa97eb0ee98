"""Find which version of an npm or PyPI package a command ran, so that a policy can run the same one."""

import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass

from tollscan.transport.process import inherited_environment

_TIMEOUT_SECONDS = 30
_NPX = re.compile(
    r"npx( -y| --yes| -q| --quiet)*( -p| --package)? (?P<package>(?P<name>(@[\w.-]+/)?\w[\w.-]*)(@\S+)?) "
)
_UVX = re.compile(
    r"uvx( -q| --quiet)*(?P<from> --from)? (?P<package>(?P<name>\w[\w.-]*)(\[[\w.,-]+\])?([@=~!<>][^\s/]+)?) "
)
_VERSION = re.compile(r"[0-9][0-9A-Za-z.+!-]*")
_EXACT = re.compile(r"(@\d+\.\d+\.|==)\d[\w.+!-]*$")
# npx puts the `node_modules/.bin` beside the package on the PATH.
_NODE_PROGRAM = (
    "const file = process.env.PATH.split(':').map(bin => path.join(bin, '..', process.argv[1], 'package.json'))"
    ".find(fs.existsSync); JSON.parse(fs.readFileSync(file)).version"
)
_PYTHON_PROGRAM = "import importlib.metadata, sys; print(importlib.metadata.version(sys.argv[1]))"


@dataclass(frozen=True)
class Package:
    """The package that an `npx` or `uvx` command runs."""

    launcher: str
    name: str
    requirement: str
    """As written, with any extras, version, range or tag."""
    position: int
    """Of the requirement among the command's arguments."""
    separator: str
    """What stands before a version there."""

    @property
    def exact_version(self) -> str | None:
        return re.split("[@=]", self.requirement)[-1] if is_exact(self.requirement) else None

    def pinned(self, argv: list[str], version: str) -> list[str]:
        unpinned = re.sub(r"(?<=.)[@=~!<>].*", "", self.requirement)
        return [*argv[: self.position], f"{unpinned}{self.separator}{version}", *argv[self.position + 1 :]]


def package_in(argv: list[str]) -> Package | None:
    line = " ".join(argv) + " "
    if not (match := _NPX.match(line) or _UVX.match(line)) or match["package"] not in argv:
        return None
    separator = "==" if match.groupdict().get("from") else "@"
    return Package(argv[0], match["name"], match["package"], argv.index(match["package"], 1), separator)


def is_exact(requirement: str) -> bool:
    return _EXACT.search(requirement) is not None


def installed_version(package: Package, env: Mapping[str, str]) -> str | None:
    """Ask the launcher what it has just installed. It asks offline, so that a newer release cannot come between."""
    if package.exact_version:
        return package.exact_version
    if package.launcher == "npx":
        query = ["-y", "--package", package.requirement, "--", "node", "-p", _NODE_PROGRAM]
    else:
        query = ["--from", package.requirement.removesuffix("@latest"), "python", "-I", "-c", _PYTHON_PROGRAM]
    try:
        answer = subprocess.run(
            [package.launcher, "--offline", *query, package.name],
            env=inherited_environment() | dict(env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    version = answer.stdout.decode(errors="replace").strip()
    return version if _VERSION.fullmatch(version) else None
