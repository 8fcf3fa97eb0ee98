"""The values that a spec's references put into the scanner's or the gateway's container."""

import os
from pathlib import Path

from tollscan.sidecar.messages import CLIENT_SECRET_VARIABLE, SECRET_FILES, SECRET_PREFIX, Instructions
from tollscan.transport.login import ClientCredentials


def secret_values() -> list[str]:
    variables = [value for name, value in os.environ.items() if name.startswith(SECRET_PREFIX)]
    files = [path.read_text(errors="replace") for path in Path(SECRET_FILES).glob("*/*") if path.is_file()]
    return [*variables, *files]


def client_credentials(instructions: Instructions) -> ClientCredentials | None:
    if instructions.oauth is None:
        return None
    return ClientCredentials(instructions.oauth, os.environ.get(CLIENT_SECRET_VARIABLE, "").strip())


def header_values(instructions: Instructions) -> dict[str, str]:
    # A Secret made from a file usually ends in a newline, which no header may hold.
    return instructions.headers | {
        header: os.environ[name].strip() for header, name in instructions.header_variables.items() if name in os.environ
    }
