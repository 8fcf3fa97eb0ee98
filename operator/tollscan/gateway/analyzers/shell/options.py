"""Splits a program's arguments into options and operands, accepting only the options that are listed for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tollscan.gateway.analyzers.assessment import quoted
from tollscan.gateway.analyzers.shell.grammar import UnreadableCommandError


@dataclass(slots=True)
class Invocation:
    options: dict[str, list[str]] = field(default_factory=dict)
    """Each option that was given, with its values."""
    operands: list[str] = field(default_factory=list)

    def has(self, *options: str) -> bool:
        return any(option in self.options for option in options)

    def values(self, *options: str) -> list[str]:
        return [value for option in options for value in self.options.get(option, ())]


def option_table(listed: str) -> dict[str, bool]:
    """Read a list such as `-al -n= --all --lines=`, in which `=` marks options that take a value."""
    table = {}
    for entry in listed.split():
        name = entry.removesuffix("=")
        names = [name] if name.startswith("--") else [f"-{letter}" for letter in name[1:]]
        table.update(dict.fromkeys(names, entry.endswith("=")))
    return table


def split_arguments(arguments: Sequence[str], table: dict[str, bool]) -> Invocation:
    """`getopt` accepts abbreviations, so it would take an unlisted `--file` for a listed `--files-with-matches`."""
    invocation = Invocation()
    remaining = iter(arguments)
    for argument in remaining:
        if argument == "--":
            invocation.operands.extend(remaining)
        elif argument == "-" or not argument.startswith("-"):
            invocation.operands.append(argument)
        else:
            for option, value in _options_in(argument, table):
                if value is None:
                    value = next(remaining, "")
                    # On BSD and macOS, all that follows the first operand is an operand.
                    invocation.operands += [value] if invocation.operands else []
                invocation.options.setdefault(option, []).append(value)
    return invocation


def _options_in(argument: str, table: dict[str, bool]) -> Iterator[tuple[str, str | None]]:
    """Each option in one argument, with its value, or with None if the next argument is its value."""
    if argument.startswith("--"):
        option, equals, value = argument.partition("=")
        yield option, None if _takes_value(option, table) and not equals else value
        return
    for index, letter in enumerate(argument[1:], start=2):
        if _takes_value(f"-{letter}", table):
            yield f"-{letter}", argument[index:] if argument[index:] else None
            return
        yield f"-{letter}", ""


def _takes_value(option: str, table: dict[str, bool]) -> bool:
    if option not in table:
        raise UnreadableCommandError(f"uses the option {quoted(option)}, which is not known to be harmless")
    return table[option]
