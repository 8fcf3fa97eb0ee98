"""The scanner's speed and memory: `python -m benchmarks.scanner [peer] [growth] [limits] [many]`.

Every figure is of the real command, with compiled bytecode. Memory is the kernel's high-water mark of resident memory
(VmHWM), read every 10 ms from each process. The first run installs the peer and the memory server into a cache.
"""

import argparse
import compileall
import gzip
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

import tollscan
from benchmarks import surfaces
from benchmarks.measuring import Run, measure, without_network
from tests.support.environments import built_once, python_with
from tests.support.scripted_http import EVENTS, JSON, serve, streamable

PEER = "cisco-ai-mcp-scanner==4.8.7"
MEMORY_SERVER = "@modelcontextprotocol/server-memory"
MEMORY_SERVER_VERSION = "2026.8.31"
TARGET_TIMES_FASTER = 2.5
TOOL_COUNTS = (500, 5_000)
SERVER_COUNT = 40
TARGET_SHARE_OF_TIME = 0.5
# Well inside the default timeout of 30 s, and the 768 MiB that the chart gives a Job's scanner.
TARGET_REFUSAL_SECONDS = 6
TARGET_REFUSAL_MIB = 512

_SCAN = (str(Path(sys.executable).with_name("tollscan")), "scan", "--json")
# Answers initialize, waits for the notification and tools/list, and then sends a file.
_REPLAY = (
    """read a; echo '{"jsonrpc":"2.0","id":1,"result":{"capabilities":{"tools":{}}}}'; read a; read a; cat "$0" """
)


def main(argv: Sequence[str] = ()) -> int:
    parts = {"peer": (beside_the_peer, 9), "growth": (growth, 3), "limits": (refusals, 1), "many": (many_servers, 1)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument(
        "--runs", type=int, help="of each command (default: 9 for peer, 3 for growth, 1 for the others)"
    )
    options = parser.parse_args(argv)
    if set(options.parts) - parts.keys() or (options.runs is not None and options.runs < 1):
        parser.error(f"the parts are {', '.join(parts)}, and --runs must be at least 1")
    compileall.compile_dir(Path(tollscan.__file__).parent, quiet=1)
    held = [run(options.runs or runs) for name, (run, runs) in parts.items() if name in (options.parts or parts)]
    return 0 if all(held) else 1


def beside_the_peer(runs: int) -> bool:
    python = Path(python_with((PEER,)))
    server = _install_memory_server(python.parents[2] / f"server-memory-{MEMORY_SERVER_VERSION}")
    peer = (python.with_name("mcp-scanner"), "--analyzers", "yara", "--format", "raw")
    commands = {
        "tollscan": (*_SCAN, "node", server),
        PEER: (*peer, "stdio", "--stdio-command", "node", "--stdio-arg", server),
    }
    results: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(1 + runs):
        for name, command in commands.items():
            # Without the variable, one of the peer's libraries tries to download a price list as it is imported.
            run = measure((*without_network(), *command), {"LITELLM_LOCAL_MODEL_COST_MAP": "True"})
            _require(run, run.status == 0 and "delete_relations" in run.stdout, f"{name} did not list the tools")
            results[name].append(run)
    ours, theirs = (_medians(measured[1:]) for measured in results.values())

    network = "no network" if without_network() else "network not isolated"
    print(f"\nThe live memory server, {network}: medians of {runs} interleaved runs, after one to warm up")
    _table(zip(commands, (ours, theirs), strict=True))
    print("  own: the scanner's processes added up, without the server. largest: one process, the server included.")
    speed = theirs.seconds / ours.seconds
    return _target(f"{speed:.1f} times as fast, of at least {TARGET_TIMES_FASTER}", speed >= TARGET_TIMES_FASTER)


def growth(runs: int) -> bool:
    results: dict[int, list[Run]] = {count: [] for count in TOOL_COUNTS}
    with tempfile.TemporaryDirectory() as folder:
        files = {count: Path(folder, f"{count}.json") for count in TOOL_COUNTS}
        for count, file in files.items():
            file.write_text(json.dumps({"tools": surfaces.tools(count)}))
        labels = [f"{count:,} tools, {file.stat().st_size / 1e6:.1f} MB" for count, file in files.items()]
        for _ in range(runs):
            for count, file in files.items():
                run = measure((*_SCAN, "--surface", file))
                _require(run, run.status == 0 and len(json.loads(run.stdout)["tools"]) == count, "the scan failed")
                results[count].append(run)
    few, many = map(_medians, results.values())

    print(f"\nGenerated tools in a saved surface: medians of {runs} interleaved runs")
    _table(zip(labels, (few, many), strict=True))
    factor, allowed = many.seconds / few.seconds, TOOL_COUNTS[1] // TOOL_COUNTS[0]
    return _target(f"{factor:.1f} times the time, of at most {allowed}", factor <= allowed)


def many_servers(runs: int) -> bool:
    """Each is the real memory server with a file of its own, so that no two share a scan."""
    server = _install_memory_server(built_once((MEMORY_SERVER, MEMORY_SERVER_VERSION), _install_memory_server))
    together, apart = list[Run](), list[Run]()
    with tempfile.TemporaryDirectory() as folder:
        # It stands in for npx, whose look-ups in the registry would be most of what is measured.
        launcher = Path(folder, "npx")
        launcher.write_text(f"#!/bin/sh\nexec node {shlex.quote(str(server))}\n")
        launcher.chmod(0o755)
        env = {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
        files = [Path(folder, f"memory-{number}.json") for number in range(SERVER_COUNT)]
        for file in files:
            spec = {"npm": MEMORY_SERVER, "env": [{"name": "MEMORY_FILE_PATH", "value": f"{file}l"}]}
            kind = {"apiVersion": "tollscan.dev/v1alpha1", "kind": "McpServer"}
            file.write_text(json.dumps(kind | {"metadata": {"name": file.stem}, "spec": spec}))

        def scan(path: Path | str, count: int) -> Run:
            run = measure((*_SCAN, "-f", path), env)
            _require(run, run.status == 0 and len(json.loads(run.stdout)["servers"]) == count, "the scan failed")
            return run

        scan(files[0], 1)
        for _ in range(runs):
            together.append(scan(folder, SERVER_COUNT))
            each = [scan(file, 1) for file in files]
            total = _combined(each, sum)
            apart.append(replace(_combined(each, max), seconds=total.seconds, cpu_seconds=total.cpu_seconds))
    one, separate = _medians(together), _medians(apart)

    print(f"\n{SERVER_COUNT} distinct live memory servers: medians of {runs} interleaved runs")
    _table([("one run", one), (f"{SERVER_COUNT} runs, one after another", separate)])
    share = one.seconds / separate.seconds
    return _target(f"{share:.2f} of the time, of under {TARGET_SHARE_OF_TIME}", share < TARGET_SHARE_OF_TIME)


def refusals(runs: int) -> bool:
    print("\nInput past a limit: the worst of stdio, HTTP (JSON, events) and a file")
    rows = []
    for excess in surfaces.EXCESSES:
        content = excess.content()
        measured = {route: [_refuse(excess, content, route) for _ in range(runs)] for route in excess.routes}
        routes = {route: _medians(each) for route, each in measured.items()}
        slowest = max(routes, key=lambda route: routes[route].seconds)
        rows.append((f"{excess.limit}: {excess.shape} ({slowest})", _combined(list(routes.values()), max)))
    _table(rows)
    worst = _combined([run for _, run in rows], max)
    return _target(
        f"refused within {worst.seconds:.2f} s and {worst.own_mib:.0f} MiB, "
        f"of at most {TARGET_REFUSAL_SECONDS} s and {TARGET_REFUSAL_MIB} MiB",
        worst.seconds <= TARGET_REFUSAL_SECONDS and worst.own_mib <= TARGET_REFUSAL_MIB,
    )


def _refuse(excess: surfaces.Excess, content: bytes, route: str) -> Run:
    if route in ("stdio", "file"):
        with tempfile.NamedTemporaryFile() as file:
            file.write(content)
            file.flush()
            run = measure((*_SCAN, *(("--surface",) if route == "file" else ("--", "sh", "-c", _REPLAY)), file.name))
    else:
        body = gzip.compress(b"data: %b\n" % content if route == "events" else content, 1)
        answer = (200, (JSON if route == "http" else EVENTS) | {"Content-Encoding": "gzip"}, body)
        usual = streamable({})
        routes = {"POST /": lambda request: answer if request.message.get("method") == "tools/list" else usual(request)}
        with serve(routes) as site:
            run = measure((*_SCAN, site.url))
    is_named = re.search(f"refused at a limit: .*({surfaces.NAMED[excess.limit]})", run.stderr) is not None
    _require(run, run.status == 2 and is_named, f"{excess.limit}: {excess.shape} was not refused as such over {route}")
    return run


def _install_memory_server(folder: Path) -> Path:
    if not (folder / "finished").exists():
        folder.mkdir(exist_ok=True)
        npm = ["npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", str(folder)]
        subprocess.run([*npm, f"{MEMORY_SERVER}@{MEMORY_SERVER_VERSION}"], check=True)
        (folder / "finished").touch()
    return folder / "node_modules" / MEMORY_SERVER / "dist/index.js"


def _require(run: Run, condition: bool, fault: str) -> None:
    if not condition:
        raise SystemExit(f"{fault} (exit status {run.status})\n{run.stdout[-1000:]}\n{run.stderr[-1000:]}")


def _medians(runs: list[Run]) -> Run:
    return _combined(runs, median)


def _combined(runs: list[Run], pick: Callable[[Iterable[float]], float]) -> Run:
    figures = ("seconds", "cpu_seconds", "own_mib", "largest_mib")
    return Run(0, "", "", *(pick([getattr(run, figure) for run in runs]) for figure in figures))


def _table(rows: Iterable[tuple[str, Run]]) -> None:
    print(f"  {'':<56}{'wall s':>8}{'CPU s':>8}{'own MiB':>9}{'largest':>9}")
    for label, run in rows:
        print(f"  {label:<56}{run.seconds:>8.2f}{run.cpu_seconds:>8.2f}{run.own_mib:>9.0f}{run.largest_mib:>9.0f}")


def _target(claim: str, holds: bool) -> bool:
    print(f"  {'holds' if holds else 'MISSED'}: {claim}", flush=True)
    return holds


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
