"""Real, public MCP servers whose tools are labelled, and their recorded surfaces.

The repository may not hold the servers' text, so it pins their packages and records each surface on first use.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from benchmarks.measuring import without_network
from tests.support.environments import built_once, python_with

_MANIFESTS = Path(__file__).parent / "servers"
# A pin fixes only the server's own version. The date fixes those of its dependencies.
_NPM_INSTALL = ("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--before=2026-12-30")
_STATUSES_WITH_A_SURFACE = (0, 1, 3)


@dataclass(frozen=True)
class Server:
    """An entry of a manifest. It has either `npm` or `pypi`."""

    name: str
    program: str
    licence: str
    labels: dict[str, list[str]]
    """Each tool's label, or two where either is defensible."""
    npm: str | None = None
    pypi: tuple[str, ...] = ()
    """The package, then the requirements under `with`."""
    args: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    """Dummy values. They are long and unusual, because the scanner redacts them from the surface."""


def load(set_name: str) -> list[Server]:
    """The servers of the set "development" or "held-out"."""
    return [
        Server(
            name=entry["name"],
            program=entry["program"],
            licence=entry["licence"],
            labels={tool: [label] if isinstance(label, str) else label for tool, label in entry["labels"].items()},
            npm=entry.get("npm"),
            pypi=(entry["pypi"], *entry.get("with", ())) if "pypi" in entry else (),
            args=tuple(entry.get("args", ())),
            env=entry.get("env", {}),
        )
        for entry in yaml.safe_load((_MANIFESTS / f"{set_name}.yaml").read_text())
    ]


def recorded_surface(server: Server) -> Path:
    """The file of the server's surface, recorded once. Raises unless its tools are exactly the labelled ones.

    Tools can change with an unpinned dependency, and a score over other tools would not be comparable.
    """
    surface = _recorded_once(server)
    recorded = {tool["name"] for tool in json.loads(surface.read_text())["document"]["tools"]}
    if recorded != server.labels.keys():
        raise ValueError(
            f"{server.name}: the tools in {surface} differ from the labels. "
            f"Not labelled: {sorted(recorded - server.labels.keys())}. "
            f"Not recorded: {sorted(server.labels.keys() - recorded)}."
        )
    return surface


def _recorded_once(server: Server) -> Path:
    inputs = ("surface", server.npm, server.pypi, server.program, server.args, sorted(server.env.items()))
    return built_once(inputs, lambda folder: _record(server, folder / "surface.json")) / "surface.json"


def _record(server: Server, surface: Path) -> None:
    """Scans the server with no network and an empty home, because it is a stranger's code."""
    isolation = without_network()
    if not isolation:
        raise RuntimeError(f"refusing to run {server.name}: `unshare --net` cannot take the network away here")
    program = _installed_programs(server) / server.program
    surface.parent.mkdir()
    variables = [word for name, value in server.env.items() for word in ("-e", f"{name}={value}")]
    scan = [sys.executable, "-m", "tollscan", "scan", "--save-surface", str(surface), "-t", "60000", *variables]
    with tempfile.TemporaryDirectory() as home:
        result = subprocess.run(
            [*isolation, *scan, "--", str(program), *server.args],
            cwd=home,
            env={"HOME": home, "PATH": os.environ["PATH"]},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
    if result.returncode not in _STATUSES_WITH_A_SURFACE or not surface.exists():
        raise RuntimeError(f"{server.name}: the scan gave no surface (status {result.returncode}):\n{result.stderr}")


def _installed_programs(server: Server) -> Path:
    """The folder of the package's executables, installed once."""
    if not (package := server.npm):
        return Path(python_with(server.pypi)).parent

    def install(folder: Path) -> None:
        folder.mkdir()
        subprocess.run(
            [*_NPM_INSTALL, "--loglevel=error", f"--prefix={folder}", package], stdout=sys.stderr, check=True
        )

    return built_once((_NPM_INSTALL, package), install) / "node_modules" / ".bin"
