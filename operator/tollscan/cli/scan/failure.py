"""Explain why a target gave no surface."""

import re

from tollscan.cli.render.view import MissingReport
from tollscan.cli.scan.target import Target
from tollscan.transport.errors import TransportError

_STDERR_LINES = 20
_ENGINE_IS_DOWN = re.compile(
    r"(cannot|failed to|while trying to) connect to (the docker (daemon|api)|podman)|is the docker daemon running",
    re.IGNORECASE,
)


class ScanFailure(MissingReport):
    @classmethod
    def of(cls, target: Target, error: TransportError) -> "ScanFailure":
        if _ENGINE_IS_DOWN.search(error.stderr) and error.reason == "ServerExited":
            advice = "The container engine cannot be reached. Start Docker or Podman, and check that you may use it."
            error = TransportError("EngineUnavailable", advice, error.stderr)
        lines = [line for line in target.safe(error.stderr).split("\n") if line.strip()]
        return cls(target.origin, error.reason, target.safe(error.message).replace("\n", " "), lines[-_STDERR_LINES:])

    def __str__(self) -> str:
        # The bar keeps a CI runner from taking a server's line for one of its own commands.
        tail = ["The end of the server's stderr:", *(f"  | {line}" for line in self.stderr)] if self.stderr else []
        return "\n".join([f"cannot scan {self.origin.label}: {self.message}", *tail])
