"""Environments for SDKs and servers that cannot share the project's, built on first use and then reused."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

# With newer versions of these, the old SDK fails to import or its HTTP server dies after one session.
_OLD_MCP_PINS = ("pydantic<2.12", "pydantic-settings<2.11", "anyio==4.9.0", "starlette<0.48", "sse-starlette<2.4")

MCP_1_9_0 = ("mcp==1.9.0", *_OLD_MCP_PINS)
MCP_1_9_4 = ("mcp==1.9.4", *_OLD_MCP_PINS)
A2A_SDK = ("a2a-sdk[http-server]==1.4.1", "uvicorn")
SQLITE_SERVER = ("mcp-server-sqlite==2025.4.25", "mcp<2")

NODE_PACKAGES = (
    "@modelcontextprotocol/conformance@0.2.0-alpha.12",
    "@modelcontextprotocol/sdk@1.32.3",
    "@modelcontextprotocol/server-filesystem@2026.8.31",
    "@modelcontextprotocol/server-memory@2026.8.31",
)


def built_once(inputs, build):
    """The folder that `build(folder)` has filled. Test processes share it, and take turns to build it."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tollscan-tests"
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache / hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "finished").exists():
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            (folder / "finished").touch()
    return folder


def python_with(requirements):
    """The path of an interpreter that has these requirements."""

    def build(folder):
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
        subprocess.run([*uv, "pip", "install", "--compile-bytecode", "--python", folder, *requirements], check=True)

    return str(built_once((requirements, sys.version, sys.base_prefix), build) / "bin" / "python")


def node_project():
    """A folder with `bin/node` and the `node_modules` of NODE_PACKAGES. The conformance suite needs Node.js 22."""
    if not shutil.which("micromamba") and not os.environ.get("CI"):
        pytest.skip("this test installs Node.js with micromamba, which is not on PATH")

    def build(folder):
        create = ["micromamba", "create", "-qy", "--override-channels", "-c", "conda-forge"]
        subprocess.run([*create, "-p", folder, "nodejs=22"], check=True)
        install = ["npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--no-fund", f"--prefix={folder}"]
        path = {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        subprocess.run([*install, *NODE_PACKAGES], env=os.environ | path, check=True)

    return built_once(NODE_PACKAGES, build)


def node_program(name):
    project = node_project()
    return [str(project / "bin" / "node"), str(project / "node_modules" / ".bin" / name)]
