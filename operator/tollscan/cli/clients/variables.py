"""Fill in the variables of an entry as its client would."""

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path

from dotenv import dotenv_values

from tollscan.cli.clients.config import Entry
from tollscan.cli.inputs import DocumentError, read_text

VARIABLE = re.compile(r"\$\{([^{}]+)\}")


class Variables:
    def __init__(self, entry: Entry, given: Mapping[str, str]) -> None:
        """`given` holds the values of `-e`, which come before the environment's."""
        self._entry, self._given = entry, given
        self.workspace = entry.project or Path.cwd()
        self.secrets: list[str] = []
        self.unset: list[str] = []

    def expand(self, text: str) -> str:
        """Fill in each `${...}`. Raises DocumentError for a value that only the client or its user has."""
        return VARIABLE.sub(self._value, text)

    def lookup(self, name: str) -> str | None:
        value = self._given.get(name, os.environ.get(name))
        if value is None:
            self.unset.append(name)
        return value and self._secret(value)

    def path(self, text: str) -> Path:
        return self.workspace / os.path.expanduser(self.expand(text))  # noqa: PTH111 (never raises)

    def env_file(self, text: str) -> dict[str, str]:
        values = dotenv_values(stream=io.StringIO(self._read(self.path(text)), newline=None), interpolate=False)
        return {name: value for name, value in values.items() if value is not None}

    def _value(self, match: re.Match[str]) -> str:
        kinds, folder = self._entry.client.variables, self.workspace
        places = {"userHome": Path.home(), "workspaceFolder": folder, "workspaceFolderBasename": folder.name}
        places |= {"workspaceRoot": folder, "cwd": folder, "pathSeparator": os.sep, "/": os.sep}
        prefix, colon, rest = match[1].partition(":")
        if "editor" in kinds and match[1] in places:
            return str(places[match[1]])
        if "shell" in kinds and prefix.isidentifier() and (not colon or rest.startswith("-")):
            if colon and prefix not in self._given and prefix not in os.environ:
                return rest[1:]
            return match[0] if (value := self.lookup(prefix)) is None else value
        if colon and prefix in kinds & {"env", "file", "input"}:
            return self._prefixed(prefix, rest)
        if "input" in kinds and prefix in ("command", "config", "workspaceFolder"):
            raise DocumentError(f"only the editor knows the value of {match[0]}")
        return match[0]

    def _prefixed(self, prefix: str, name: str) -> str:
        if prefix == "env":
            return self.lookup(name) or ""
        if prefix == "file":
            return self._secret(self._read(self.path(name)).strip())
        if (value := self._given.get(name, self._entry.input_defaults.get(name))) is None:
            raise DocumentError(f"the editor asks for the input {name}. Give it with -e {name}=VALUE")
        return self._secret(value)

    def _secret(self, value: str) -> str:
        self.secrets.append(value)
        return value

    @staticmethod
    def _read(path: Path) -> str:
        if not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113 (never raises)
            raise DocumentError(f"{path} is missing, or is not a file that you may read")
        return read_text(str(path))
