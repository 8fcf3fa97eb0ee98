"""Finds the values that an analyzer must read among a call's arguments."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from tollscan.api.levels import Analyzer

MOST_VALUES = 10_000
DEEPEST_NESTING = 32

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LAST_WORDS = {
    Analyzer.SQL: "sql query queries statement statements stmt ddl dml",
    Analyzer.SHELL: "command commands cmd cmds cmdline commandline script",
    Analyzer.HTTP: "url urls uri uris href link links endpoint",
    Analyzer.FILESYSTEM: "path paths file files filename filenames filepath filepaths dir dirs directory directories "
    "folder folders source src destination dest dst root cwd workdir",
}
_ANALYZER_OF_WORD = {word: analyzer for analyzer, words in _LAST_WORDS.items() for word in words.split()}


class TooManyValuesError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Argument:
    name: str
    value: Any


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def spelling(name: str) -> str:
    """What is left of a name for a server that ignores case and separators, as Go's JSON decoders can."""
    return name.casefold().replace("_", "").replace("-", "")


def analyzer_for(name: str) -> Analyzer | None:
    """The analyzer that an argument's name asks for: `output_path` is a path, and `path_style` is not."""
    parts = words(name)
    if parts[-1:] in (["name"], ["names"], ["line"], ["text"], ["string"]):
        parts.pop()
    return _ANALYZER_OF_WORD.get(parts[-1]) if parts else None


def properties(schema: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    declared = schema.get("properties")
    if not isinstance(declared, Mapping):
        return {}
    return {name: value if isinstance(value, Mapping) else {} for name, value in declared.items()}


def flatten(arguments: Mapping[str, Any]) -> Iterator[Argument]:
    """Every entry of the arguments and of the objects nested in them, the outermost first."""
    pending: list[tuple[Any, int]] = [(arguments, 0)]
    count = 0
    for container, depth in pending:
        count += len(container)
        if count > MOST_VALUES or depth > DEEPEST_NESTING:
            raise TooManyValuesError
        if isinstance(container, Mapping):
            yield from (Argument(name, value) for name, value in container.items())
            container = container.values()
        pending.extend((value, depth + 1) for value in container if isinstance(value, (dict, list)))
