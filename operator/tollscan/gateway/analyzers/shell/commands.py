"""Rates a command line by the programs that it runs and the paths that they use."""

import re
import shlex
from collections.abc import Iterator, Sequence

from tollscan.api.levels import Risk
from tollscan.gateway.analyzers.arguments import Argument, spelling
from tollscan.gateway.analyzers.assessment import Assessment, dangerous, quoted, worst
from tollscan.gateway.analyzers.context import ServerContext
from tollscan.gateway.analyzers.paths import PathAnalyzer, portable
from tollscan.gateway.analyzers.shell.grammar import Command, UnreadableCommandError, Word, parse
from tollscan.gateway.analyzers.shell.programs import HARMLESS_WITH_ANY_OPTION, PROGRAMS, Access, Effects, PathUse

MOST_FOLDERS = 16

_RISKS = {Access.WRITE: Risk.WRITE, Access.REMOVE: Risk.DESTRUCTIVE}
_ARGUMENT_NAMES = frozenset({"args", "argv", "arguments", "params", "parameters", "flags", "commandargs"})
_FOLDER_NAME = re.compile(r".*(?:cwd|dir|directory|folder|path)")
_UNSEEN_NAME = re.compile(r"envs?|environ(?:ment)?|env(?:ironment)?var(?:iable)?s|sudo|executable|interpreter")
_SYSTEM_FOLDER = re.compile(r"^(?:/usr)?/bin/")


def assess_commands(scripts: Sequence[str], arguments: Sequence[Argument], context: ServerContext) -> Assessment:
    """Rate the scripts of one call, which may run one after another, with the other arguments that shape them."""
    paths = PathAnalyzer(context)
    start = [context.working_directory] if context.working_directory else context.roots
    folders = list(map(portable, start))
    found = []
    for argument in arguments:
        name, value = spelling(argument.name), argument.value
        if not value:
            continue
        if _UNSEEN_NAME.fullmatch(name) or (name == "shell" and not _is_posix_shell(value)):
            return dangerous(f"sets {quoted(argument.name)}, which can change what any command does")
        if name in _ARGUMENT_NAMES:
            scripts = [f"{script} {line}" for script in scripts for line in command_lines(value)]
        elif _FOLDER_NAME.fullmatch(name) and isinstance(value, str):
            found.append(paths.assess(value, Risk.READ, folders, contents=False))
            folders = paths.join(value, folders)
        if len(folders) > MOST_FOLDERS or len(scripts) > MOST_FOLDERS:
            return dangerous("has too many folders or argument lists to check")
    try:
        commands = [command for script in scripts for command in parse(script)]
        return worst([*_assess_script(commands, folders, paths), *found])
    except UnreadableCommandError as error:
        return dangerous(str(error))


def command_lines(words: object) -> list[str]:
    """The lines that a server may make of a list of words: it may quote each one, or only join them."""
    if not isinstance(words, list):
        return [str(words)]
    texts = list(map(str, words))
    return list(dict.fromkeys([shlex.join(texts), " ".join(texts)]))


def _is_posix_shell(value: object) -> bool:
    return value is True or _SYSTEM_FOLDER.sub("", str(value)) in ("sh", "bash", "dash", "zsh")


def _assess_script(commands: Sequence[Command], folders: list[str], paths: PathAnalyzer) -> Iterator[Assessment]:
    stops_on_failure = all(command.operator in ("&&", "|") for command in commands[:-1])
    before = ""
    for command in commands:
        for effect in _effects(command):
            yield effect if isinstance(effect, Assessment) else _assess_use(effect, folders, paths)
        if command.words and command.words[0].text == "cd":
            entered = paths.join(command.words[-1].text if command.words[1:] else "~", folders)
            # A cd that fails, is skipped or is part of a pipe leaves the shell where it was.
            certain = stops_on_failure and "|" not in (before, command.operator)
            folders = entered if certain else list(dict.fromkeys([*(folders or [""]), *entered]))
            if len(folders) > MOST_FOLDERS:
                raise UnreadableCommandError("changes folder too often to follow")
        before = command.operator


def _assess_use(use: PathUse, folders: Sequence[str], paths: PathAnalyzer) -> Assessment:
    if use.path == "/dev/null" and use.access is not Access.REMOVE:
        return Assessment(Risk.SAFE, "only prints text")
    risk = _RISKS.get(use.access, Risk.READ)
    assessment = paths.assess(use.path, risk, folders, contents=use.access is not Access.NAMES)
    if use.access is Access.TREE and assessment.risk is Risk.READ:
        return paths.assess_tree(use.path, folders)
    return assessment


def _effects(command: Command) -> Effects:
    yield from (PathUse(word.text, Access.CONTENTS) for word in command.inputs)
    yield from (PathUse(word.text, Access.WRITE) for word in command.outputs)
    if command.words:
        yield from _program_effects(command.words[0].text, command.words[1:])
    yield Assessment(Risk.SAFE, "only prints text")


def _program_effects(program: str, words: Sequence[Word]) -> Effects:
    if program == "cd":
        yield from _change_folder(words)
        return
    program = _SYSTEM_FOLDER.sub("", program)
    if program == "git" and words:
        subcommand = 1 if words[0].text == "--no-pager" and words[1:] else 0
        program, words = f"git {words[subcommand].text}", words[subcommand + 1 :]
    if program not in PROGRAMS:
        yield dangerous(f"runs {quoted(program)}, which is not known to be harmless")
        return
    effects = list(PROGRAMS[program]([word.text for word in words]))
    yield from effects
    used = {effect.path for effect in effects if isinstance(effect, PathUse)}
    yield from (effect for word in words if word.is_pattern for effect in _wildcard_effects(program, word.text, used))


def _wildcard_effects(program: str, pattern: str, used_as_paths: set[str]) -> Effects:
    if program not in HARMLESS_WITH_ANY_OPTION and (
        pattern.startswith(("*", "?", "[")) or pattern not in used_as_paths
    ):
        yield dangerous(f"lets the shell expand {quoted(pattern)}, which may become an option; quote it, or add ./")
    elif pattern not in used_as_paths and not pattern.startswith("--"):
        # Where one value was expected, the second match becomes a file to read.
        yield PathUse(pattern, Access.NAMES if program == "echo" else Access.TREE)


def _change_folder(words: Sequence[Word]) -> Effects:
    if words[1:] or any(word.is_pattern or word.text.startswith("-") for word in words):
        yield dangerous("changes to a folder that cannot be known beforehand")
    else:
        yield PathUse(words[0].text if words else "~", Access.NAMES)
