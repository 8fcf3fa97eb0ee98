"""What each known program does with its arguments. Any other program, and any option not listed, is dangerous."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from tollscan.api.levels import Risk
from tollscan.gateway.analyzers.assessment import Assessment, dangerous, doubtful, quoted
from tollscan.gateway.analyzers.http import destination_of
from tollscan.gateway.analyzers.sensitive import is_source_or_prose
from tollscan.gateway.analyzers.shell.options import Invocation, option_table, split_arguments


class Access(Enum):
    NAMES = auto()
    CONTENTS = auto()
    TREE = auto()
    """The contents of every file under a folder."""
    WRITE = auto()
    REMOVE = auto()


@dataclass(frozen=True, slots=True)
class PathUse:
    path: str
    access: Access


Effects = Iterator[Assessment | PathUse]
Program = Callable[[Sequence[str]], Effects]

_TEXT_FILES = (".txt", ".json", ".yaml", ".yml", ".toml", ".csv", ".log")
_DIGITS = "-0123456789"
_FIND_TESTS = re.compile(
    r"-(?:i?name|i?path|i?wholename|i?regex|regextype|type|size|[acm](?:time|min)|(?:max|min)depth|perm|user|group"
    r"|newermt|printf)"
)
_FIND_FLAGS = re.compile(r"[!()]|-(?:a|o|and|or|not|print0?|ls|empty|prune|depth|xdev|quit|readable|executable)")
_SED_ADDRESS = r"(?:[0-9]+|\$|/[^/\\\[\n]*/)"
_SED_SCRIPT = re.compile(rf"(?:{_SED_ADDRESS}(?:,{_SED_ADDRESS})?)?(?:[pdq]|s(?:/(?:[^/\\\[\n]|\\[^\n])*){{2}}/[gip]*)")
_PRINTF_FORMAT = re.compile(r"(?!-)(?:[^%]|%[-0-9.]*[sdf%])*")


def _with_options(listed: str, effects: Callable[[Invocation], Effects]) -> Program:
    table = option_table(listed)
    return lambda arguments: effects(split_arguments(arguments, table))


def _uses(access: Access, paths: Sequence[str]) -> Effects:
    return (PathUse(path, access) for path in paths if path != "-")


def _prints(_: object) -> Effects:
    yield Assessment(Risk.SAFE, "only prints text")


def _takes_no_operand(call: Invocation) -> Effects:
    """`date 0101` and `hostname x` set what they otherwise print."""
    if any(not operand.startswith("+") for operand in call.operands):
        yield dangerous("may change a setting of the system")


def _hostname(call: Invocation) -> Effects:
    if call.operands:
        yield dangerous("renames the host")


def _printf(arguments: Sequence[str]) -> Effects:
    if not arguments or not _PRINTF_FORMAT.fullmatch(arguments[0]):
        yield dangerous("gives printf a format that may set a variable")


def _lists(call: Invocation) -> Effects:
    return _uses(Access.NAMES, call.operands or ["."])


def _reads(call: Invocation) -> Effects:
    yield Assessment(Risk.READ, "reads files")
    yield from _uses(Access.CONTENTS, call.operands)


def _writes(call: Invocation) -> Effects:
    return _uses(Access.WRITE, call.operands)


def _searches(call: Invocation, *, recursive: bool = False) -> Effects:
    paths = call.operands if call.has("-e", "--regexp", "--files") else call.operands[1:]
    kinds = call.values("--include", "-g", "--glob")
    # grep searches every file that matches no pattern if an --exclude comes first.
    only_source = bool(kinds) and not call.has("--exclude") and all(map(_only_source, kinds))
    if not (recursive or call.has("-r", "--recursive")):
        return _uses(Access.CONTENTS, paths)
    return _uses(Access.CONTENTS if only_source or call.has("--files") else Access.TREE, paths or ["."])


def _only_source(pattern: str) -> bool:
    return is_source_or_prose(pattern) and not pattern.startswith("!")


def _compares(call: Invocation) -> Effects:
    """Given folders, diff prints the files in them and follows links, so only plain files are a read."""
    yield from _reads(call)
    if not all(is_source_or_prose(operand) or operand.endswith(_TEXT_FILES) for operand in call.operands):
        yield doubtful("may compare whole folders, in which some files may hold credentials")


def _uniq(call: Invocation) -> Effects:
    yield from _uses(Access.CONTENTS, call.operands[:1])
    yield from _uses(Access.WRITE, call.operands[1:])
    if any(re.search(r"[*?\[]", operand) for operand in call.operands):
        yield Assessment(Risk.WRITE, "gives uniq a wildcard, and uniq overwrites its second file")


def _sort(call: Invocation) -> Effects:
    yield from _reads(call)
    yield from (PathUse(path, Access.WRITE) for path in call.values("-o", "--output"))


def _sed(call: Invocation) -> Effects:
    if not call.operands or not _SED_SCRIPT.fullmatch(call.operands[0]):
        yield dangerous("runs a sed script that may write files or run programs")
    yield from _uses(Access.WRITE if call.has("--in-place") else Access.CONTENTS, call.operands[1:])


def _sed_in_place(arguments: Sequence[str]) -> Effects:
    """Letters after -i are a suffix for backups, so it is known only when it stands alone."""
    spelled_out = ["--in-place" if argument == "-i" else argument for argument in arguments]
    return _sed(split_arguments(spelled_out, option_table("-nEr --quiet --in-place")))


def _jq(call: Invocation) -> Effects:
    if call.operands and re.search(r"(?<![\w.])(?:env|import|include|modulemeta)\b|\bENV\b", call.operands[0]):
        yield dangerous("runs a jq filter that reads the environment or other files")
    yield from _uses(Access.CONTENTS, call.operands[1:])


def _find(arguments: Sequence[str]) -> Effects:
    start = next((index for index, word in enumerate(arguments) if word.startswith(("-", "(", "!"))), len(arguments))
    folders = arguments[:start] or ["."]
    yield from _uses(Access.NAMES, folders)
    expression = iter(arguments[start:])
    for word in expression:
        if _FIND_TESTS.fullmatch(word):
            next(expression, None)
        elif word == "-delete":
            yield dangerous(f"deletes the files that it finds under {quoted(folders[0])}")
        elif not _FIND_FLAGS.fullmatch(word):
            yield dangerous(f"gives find {quoted(word)}, which may write files or run programs")


def _copies(call: Invocation) -> Effects:
    yield from _uses(Access.TREE if call.has("-r", "-R", "-a") else Access.CONTENTS, call.operands[:-1])
    yield from _uses(Access.WRITE, call.operands[-1:])
    for source in call.operands[:-1]:
        yield PathUse(f"{call.operands[-1]}/{source.rstrip('/').rpartition('/')[2]}", Access.WRITE)


def _moves(call: Invocation) -> Effects:
    yield from _writes(call)
    yield from _copies(call)


def _removes(call: Invocation) -> Effects:
    if call.has("-r", "-R", "--recursive"):
        yield dangerous(f"removes {quoted(' '.join(call.operands))} and everything under it")
    yield from _uses(Access.REMOVE, call.operands)


def _curl(call: Invocation) -> Effects:
    yield doubtful("makes a network request")
    yield from (found for url in call.operands if isinstance(found := destination_of(url), Assessment))


def _git_lists(call: Invocation) -> Effects:
    yield from _uses(Access.NAMES, [".", *call.operands])


def _git_shows(call: Invocation) -> Effects:
    yield from _git_lists(call)
    yield from _uses(Access.NAMES, [operand.partition(":")[2] for operand in call.operands if ":" in operand])
    yield doubtful("prints files from a repository, and some may hold credentials")


def _git_diff(call: Invocation) -> Effects:
    summary = call.has("--stat", "--shortstat", "--numstat", "--name-only", "--name-status")
    return _git_lists(call) if summary and not call.has("-p") else _git_shows(call)


def _git_log(call: Invocation) -> Effects:
    return _git_shows(call) if call.has("-p") else _git_lists(call)


def _git_refs(call: Invocation) -> Effects:
    yield PathUse(".", Access.NAMES)
    if call.has("-d", "-D"):
        yield Assessment(Risk.DESTRUCTIVE, "deletes a branch or a tag")
    elif call.operands:
        yield Assessment(Risk.WRITE, "creates a branch or a tag")


def _git_changes(risk: Risk, reason: str) -> Callable[[Invocation], Effects]:
    def effects(call: Invocation) -> Effects:
        yield Assessment(risk, reason)
        yield from _git_lists(call)

    return effects


_GREP = _with_options(
    f"{_DIGITS} -EFGPHhIabcilLnoqrsvwxz -ABCem= --regexp= --include= --exclude= --exclude-dir= --color --recursive "
    "--ignore-case --line-number --count --files-with-matches --invert-match --extended-regexp --max-count= --context=",
    _searches,
)
_HEAD = _with_options(f"{_DIGITS} -qv -nc= --lines= --bytes=", _reads)
_GIT_FORMATS = "-p --stat --shortstat --numstat --name-only --name-status --oneline --pretty --format --no-color"
_GIT_WRITES = _git_changes(Risk.WRITE, "changes a git repository")
_GIT_DISCARDS = _git_changes(Risk.DESTRUCTIVE, "may discard work in a git repository")

PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(("echo", "pwd", "true", "false", "whoami", "id", "uname", "nproc", "uptime"), _prints),
    **dict.fromkeys(("basename", "dirname", "which", "tr", "free"), _prints),
    **dict.fromkeys(("grep", "egrep", "fgrep"), _GREP),
    **dict.fromkeys(("md5sum", "sha1sum", "sha256sum", "tac", "nl"), _with_options("", _reads)),
    "head": _HEAD,
    "tail": _HEAD,
    "printf": _printf,
    "date": _with_options("-uR --utc --iso-8601 --date=", _takes_no_operand),
    "hostname": _with_options("-fs", _hostname),
    "ls": _with_options("-1AFGRSUXacdghilnprstu --all --color --human-readable --group-directories-first", _lists),
    "tree": _with_options("-adfhis -ILP= --dirsfirst", _lists),
    "du": _with_options("-achkmsx -d= --max-depth= --exclude=", _lists),
    "df": _with_options("-hHikTP", _lists),
    "stat": _with_options("-c= --format=", _lists),
    "file": _with_options("-bi --mime-type", _lists),
    "realpath": _with_options("", _lists),
    "readlink": _with_options("-f", _lists),
    "find": _find,
    "cat": _with_options("-AbnsETv", _reads),
    "wc": _with_options("-clmwL --lines", _reads),
    "cut": _with_options("-s -bcdf=", _reads),
    "cmp": _with_options("-sl", _reads),
    "diff": _with_options("-bBciqruwy -U= --brief --color", _compares),
    "sort": _with_options("-bfghnruV -kto= --output= --reverse --unique", _sort),
    "uniq": _with_options("-cdiu", _uniq),
    "rg": _with_options(
        "-FHINScilnosvwx -ABCegm= --regexp= --glob= --files --hidden --no-heading --line-number",
        partial(_searches, recursive=True),
    ),
    "sed": _sed_in_place,
    "jq": _with_options("-CMScejnrs --raw-output", _jq),
    "mkdir": _with_options("-pv --parents", _writes),
    "touch": _with_options("-acm", _writes),
    "tee": _with_options("-a --append", _writes),
    "cp": _with_options("-Rafinprv", _copies),
    "mv": _with_options("-finv", _moves),
    "rm": _with_options("-Rfirv --force --recursive", _removes),
    "rmdir": _with_options("-v", _removes),
    "curl": _with_options("-ILSfisv --silent --head --location --fail", _curl),
    "git status": _with_options("-bs --short --branch --porcelain", _git_lists),
    "git ls-files": _with_options("-cmo --others --exclude-standard", _git_lists),
    "git rev-parse": _with_options("--abbrev-ref --short --show-toplevel --verify", _git_lists),
    "git log": _with_options(
        f"{_GIT_FORMATS} {_DIGITS} -n= --max-count= --all --graph --decorate --reverse --follow --no-merges --date= "
        "--since= --until= --author= --grep=",
        _git_log,
    ),
    "git diff": _with_options(f"{_GIT_FORMATS} -w --cached --staged", _git_diff),
    "git show": _with_options(_GIT_FORMATS, _git_shows),
    "git branch": _with_options("-adDrv --all --list --show-current", _git_refs),
    "git tag": _with_options("-dl --list", _git_refs),
    "git add": _with_options("-Au --all", _GIT_WRITES),
    "git commit": _with_options("-aqs -m= --all --message=", _GIT_WRITES),
    "git switch": _with_options("-c=", _GIT_WRITES),
    "git fetch": _with_options("--all --tags", _GIT_WRITES),
    "git pull": _with_options("--ff-only --rebase", _GIT_WRITES),
    "git checkout": _with_options("-b=", _GIT_DISCARDS),
    "git restore": _with_options("--staged", _GIT_DISCARDS),
    "git reset": _with_options("--soft --hard", _GIT_DISCARDS),
}

HARMLESS_WITH_ANY_OPTION = frozenset(
    {"echo", "ls", "cat", "head", "tail", "wc", "du", "stat", "grep", "egrep", "fgrep"}
)
"""`*` can match a file named `-o`, which other programs would take for an option that writes."""
