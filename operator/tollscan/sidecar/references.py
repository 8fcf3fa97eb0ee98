"""The values that a spec's references put into the scanner's or the gateway's container."""

import os
from pathlib import Path

from tollscan.sidecar.messages import SECRET_FILES, SECRET_PREFIX, Instructions


def secret_values() -> list[str]:
    variables = [value for name, value in os.environ.items() if name.startswith(SECRET_PREFIX)]
    files = [path.read_text(errors="replace") for path in Path(SECRET_FILES).glob("*/*") if path.is_file()]
    return [*variables, *files]


def header_values(instructions: Instructions) -> dict[str, str]:
    # A Secret made from a file usually ends in a newline, which no header may hold.
    return instructions.headers | {
        header: os.environ[name].strip() for header, name in instructions.header_variables.items() if name in os.environ
    }
