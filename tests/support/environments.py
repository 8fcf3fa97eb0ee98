"""Virtual environments for SDKs that cannot share the project's, built on first use and then reused."""

import fcntl
import hashlib
import os
import subprocess
import sys
from pathlib import Path

# With newer versions of these, the old SDK fails to import or its HTTP server dies after one session.
_OLD_MCP_PINS = ("pydantic<2.12", "pydantic-settings<2.11", "anyio==4.9.0", "starlette<0.48", "sse-starlette<2.4")

MCP_1_9_0 = ("mcp==1.9.0", *_OLD_MCP_PINS)
MCP_1_9_4 = ("mcp==1.9.4", *_OLD_MCP_PINS)
A2A_SDK = ("a2a-sdk[http-server]==1.4.1", "uvicorn")


def python_with(requirements):
    """The path of an interpreter that has these requirements."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tollscan-tests"
    cache.mkdir(parents=True, exist_ok=True)
    name = hashlib.sha256(repr((requirements, sys.version, sys.base_prefix)).encode()).hexdigest()[:16]
    python, finished = cache / name / "bin" / "python", cache / name / "finished"
    with (cache / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (finished.exists() and python.exists()):
            uv = [sys.executable, "-m", "uv", "--quiet"]
            subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, cache / name], check=True)
            subprocess.run([*uv, "pip", "install", "--compile-bytecode", "--python", python, *requirements], check=True)
            finished.touch()
    return str(python)
