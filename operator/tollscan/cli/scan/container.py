"""Scan an image under docker or podman."""

import json
import os
import shutil
import subprocess
from contextlib import suppress

from tollscan.api.images import ImageReference
from tollscan.api.names import SCAN_POD_PREFIX
from tollscan.api.spec import McpServerSpec
from tollscan.cli.scan.target import Target
from tollscan.discovery.stdio import discover_command
from tollscan.model.surface import Surface
from tollscan.transport.errors import TransportError

_ENGINES = ("docker", "podman")
_ENGINE_TIMEOUT_SECONDS = 20
_DEFAULT_USER = 65532
_SAVED_SURFACE_ADVICE = "give --surface with a file that --save-surface wrote"


async def discover_image(target: Target, spec: McpServerSpec) -> tuple[Surface, str | None]:
    assert spec.image
    if spec.port:
        raise TransportError(
            "Unsupported", f"An image that serves HTTP is not started here. Scan its URL, and {_SAVED_SURFACE_ADVICE}."
        )
    engine = next(filter(shutil.which, _ENGINES), None)
    if engine is None:
        raise TransportError("CommandNotFound", f"An image needs docker or podman. Or {_SAVED_SURFACE_ADVICE}.")
    name = SCAN_POD_PREFIX + os.urandom(8).hex()
    # docker's init passes our SIGTERM on to the server. podman's own timer runs out even if this process is killed.
    backstop = "--init" if engine == "docker" else f"--timeout={int(target.timeout) + 1}"
    argv = [engine, "run", "-i", "--rm", "--name", name, backstop, *_confinement(spec), *target.argv]
    try:
        surface = await discover_command(argv, target.env, timeout=target.timeout, may_restart=False)
    finally:
        _output_of(engine, "rm", "--force", name)
    return surface, _digest(engine, spec.image)


def _confinement(spec: McpServerSpec) -> list[str]:
    pod = spec.scan.pod
    group = _DEFAULT_USER if pod.run_as_group is None else pod.run_as_group
    return [
        *(["--network=none"] if spec.isolated else []),
        f"--user={pod.run_as_user or _DEFAULT_USER}:{group}",
        "--cap-drop=ALL",
        "--security-opt=no-new-privileges",
        "--read-only",
        "--tmpfs=/tmp:exec,mode=1777",
        "--env=HOME=/tmp",
    ]


def _digest(engine: str, image: str) -> str | None:
    """Find the digest of the image that ran. One that was built here and never pushed has none."""
    wanted = ImageReference.parse(image)
    if wanted.digest:
        return wanted.digest
    with suppress(ValueError, TypeError):
        for listed in json.loads(_output_of(engine, "image", "inspect", "--format", "{{json .RepoDigests}}", image)):
            if (reference := ImageReference.parse(listed)).repository == wanted.repository:
                return reference.digest
    return None


def _output_of(*argv: str) -> bytes:
    with suppress(OSError, subprocess.TimeoutExpired):
        # In a session of its own, a second Ctrl-C does not stop the removal.
        return subprocess.run(
            argv,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_ENGINE_TIMEOUT_SECONDS,
            start_new_session=True,
        ).stdout
    return b""
