"""Parses the part of the shell's language in which every word is known before anything runs.

Parsers of the whole language miss commands that bash runs, or take too long for each call. Here, whatever is not
plain words, quotes, pipes, lists and redirections is an error.
"""

import re
from dataclasses import dataclass, field

from tollscan.gateway.analyzers.assessment import quoted

MOST_TOKENS = 500

# Atomic groups, since a possessive group can crash or match too much in Python 3.11.
_PART = r"""
      (?P<plain>[\w@%+=:,./~^*?\[\]\#-]+)
    | '(?P<single>[^']*)'
    | "(?P<double>(?>(?:[^"\\$`!]|\\[^\n]|[$!](?=["\ ]))*))"
    | \\(?P<escaped>[^\n])
"""
_PARTS = re.compile(_PART, re.VERBOSE)
_TOKEN = re.compile(
    rf"""
      (?P<blank>[ \t]+ | (?<=[ \t])\\\n | \#[\w \t.,:/-]*(?=\n|\Z) | [12]?>&[12](?=[ \t\n;|&]|\Z))
    | (?P<redirection>(?:[12&]?>>?|<)(?![<>&|(]))
    | (?P<operator>&& | \|\| | [|;\n])
    | (?P<word>(?![0-9]+[<>]|\#)(?>(?:{_PART})+))
    | (?P<other>.)
    """,
    re.VERBOSE | re.DOTALL,
)
# A terminal acts on these before the shell sees them.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


class UnreadableCommandError(Exception):
    """The message completes "The call ..."."""


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    """Without its quotes."""
    is_pattern: bool = False
    """It has a wildcard outside quotes, so the shell may put any number of file names in its place."""


@dataclass(slots=True)
class Command:
    words: list[Word] = field(default_factory=list)
    inputs: list[Word] = field(default_factory=list)
    outputs: list[Word] = field(default_factory=list)
    operator: str = ""
    """What follows it: `&&`, `||`, `|`, `;`, a line break or nothing."""

    @property
    def is_empty(self) -> bool:
        return not (self.words or self.inputs or self.outputs)


def parse(script: str) -> list[Command]:
    if _CONTROL.search(script):
        raise UnreadableCommandError("has a control character in its command")
    commands = [Command()]
    target = commands[-1].words
    for count, token in enumerate(_TOKEN.finditer(script)):
        command, kind, text = commands[-1], token.lastgroup, token[0]
        if count >= 2 * MOST_TOKENS:
            raise UnreadableCommandError(f"has a command of more than {MOST_TOKENS} words, too long to check")
        if kind == "word":
            target.append(_word(text))
            target = command.words
        elif kind == "blank" or (text == "\n" and command.is_empty and target is command.words):
            continue
        elif kind == "other" or target is not command.words or (kind == "operator" and command.is_empty):
            rest = quoted(script[token.start() :][:20])
            raise UnreadableCommandError(f"uses shell syntax whose effect cannot be known beforehand, at {rest}")
        elif kind == "redirection":
            target = command.inputs if text == "<" else command.outputs
        else:
            command.operator = text
            commands.append(Command())
            target = commands[-1].words
    return _finished(commands, awaits_file=target is not commands[-1].words)


def _finished(commands: list[Command], *, awaits_file: bool) -> list[Command]:
    """A shell that stays open would join an unfinished command to the next call's."""
    commands = [command for command in commands if not command.is_empty]
    if awaits_file or not commands or commands[-1].operator in ("&&", "||", "|"):
        raise UnreadableCommandError("has an empty or unfinished command")
    return commands


def _word(source: str) -> Word:
    text, is_pattern = "", False
    for part in _PARTS.finditer(source):
        value = part[str(part.lastgroup)]
        text += re.sub(r'\\([$`"\\])', r"\1", value) if part.lastgroup == "double" else value
        is_pattern |= part.lastgroup == "plain" and re.search(r"[*?\[]", value) is not None
    return Word(text, is_pattern)
