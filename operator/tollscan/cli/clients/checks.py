"""Find what is wrong with an entry itself. Nothing is started."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tollscan.analysis.check import Check
from tollscan.api.levels import Severity
from tollscan.cli.clients.config import Settings
from tollscan.cli.clients.variables import VARIABLE
from tollscan.cli.scan.credentials import ORDINARY_WORD, argument_credentials, credentials_in
from tollscan.cli.scan.naming import program_index
from tollscan.cli.scan.versions import is_exact
from tollscan.model.report import Finding, Layer

CLIENT_CHECKS: dict[str, Check] = {}


class ClientCheck(Check):
    """A check of a client's configuration. It stays out of the catalogue, which lists what a surface is checked for."""

    def __post_init__(self) -> None:
        CLIENT_CHECKS[self.id] = self


LITERAL_TOKEN = ClientCheck(
    "literal-token",
    Layer.PATTERNS,
    Severity.MEDIUM,
    "A credential is written in the configuration. Take it from a variable, and replace it if the file was shared.",
)
UNPINNED = ClientCheck(
    "unpinned-package",
    Layer.PATTERNS,
    Severity.LOW,
    "A package or image has no exact version. Each start may run a release that nobody reviewed.",
)
WIDE_ROOT = ClientCheck(
    "home-folder-root",
    Layer.PATTERNS,
    Severity.MEDIUM,
    "The server is given a whole home folder, or more. That holds keys and browser data, so name a project's folder.",
)

_NO_TOKEN = re.compile(r"(?i).*\$\{.*|<.*|your[_-].*|[~.]?/.*|[0-9.]+|true|false|.{,3}")
_FETCHER = re.compile(r"(?:^|[ /\\])(npx|bunx|pnpx|uvx|(?:pnpm|yarn) dlx|npm exec|pipx run|uv tool run)(?:\.cmd)? ")
_ENGINE = re.compile(r"(?:^|[ /])(?:docker|podman|nerdctl) run ")
_LOCAL = re.compile(r"[.~/$].*|[^@]*\.([cm]?[jt]s|py)")
_HOME_VARIABLE = re.compile(r"^(~|\$HOME|\$\{(userHome|(env:)?(HOME|USERPROFILE))\}|%USERPROFILE%)(?=[/\\]|$)")
_ANYONES_HOME = re.compile(r"(?i)([a-z]:)?(/(home|users)(/[^/]+)?|/root)|[a-z]:")
_FOLDER_OPTION = re.compile(r"(?i)root|dir|folder|allow|volume|mount|^-v$")


def entry_findings(settings: Settings) -> list[Finding]:
    tokens = {place for place, previous, word in _places(settings) if literal_tokens(previous, word)}
    roots = {place for place, previous, word in _places(settings) if _is_wide_root(place, previous, word)}
    findings = [
        check.finding(f"config/{place}", "", check.explanation)
        for check, places in ((LITERAL_TOKEN, tokens), (WIDE_ROOT, roots))
        for place in sorted(places)
    ]
    if package := _unpinned(settings.argv):
        message = f"{package} has no exact version, so each start may run a release that nobody reviewed."
        findings.append(UNPINNED.finding("config/args", package, message))
    return findings


def written_secrets(settings: Settings) -> list[str]:
    """Find all that may be a credential, which is more than is reported as one."""
    found = [each for _, previous, word in _places(settings) for each in argument_credentials(previous, word)]
    found += [each for _, previous, word in _places(settings) for each in literal_tokens(previous, word)]
    found += credentials_in(settings.argv)
    # What stands beside a variable may be a secret too.
    beside = [part for each in found if "${" in each for part in VARIABLE.sub(" ", each).split() if len(part) >= 8]
    return [each for each in (*found, *beside) if "${" not in each and not re.fullmatch(r"(Bearer )?\{\w+\}", each)]


def literal_tokens(previous: str, word: str) -> list[str]:
    """Find the credentials that are sure enough to report. Redaction also takes any header, query value or user."""
    word = VARIABLE.sub(lambda match: match[1].partition(":-")[2] or "${X}", word)
    option = {"--header": "-H", "-e": "", "--env": ""}.get(previous, previous)
    address, _, query = word.partition("?") if "://" in word else (word, "", "")
    found = [*argument_credentials(option, address), *argument_credentials("", query)]
    users = {each for each in found if f"//{each}@" in word and ORDINARY_WORD.fullmatch(each)}
    return [each for each in found if each not in users and not _NO_TOKEN.fullmatch(each.removeprefix("Bearer "))]


def _places(settings: Settings) -> Iterator[tuple[str, str, str]]:
    """Yield each value's place, and the value as it would stand on a command line with the word before it."""
    yield from (("command", "", settings.command), ("url", "", settings.url))
    yield from ((f"args/{index}", settings.argv[index], word) for index, word in enumerate(settings.args))
    yield from ((f"env/{name}", "", f"{name}={value}") for name, value in settings.env.items() if value)
    yield from ((f"headers/{name}", "-H", f"{name}: {value}") for name, value in settings.headers.items())


def _unpinned(argv: list[str]) -> str | None:
    words = argv[0].split() if len(argv) == 1 else argv
    line = " ".join(words) + " "
    if fetcher := _FETCHER.search(line):
        rest = re.sub(r"--with[ =]\S+", "", line[fetcher.end() :]).split()
        index = program_index(rest)
        named = rest if index is None else rest[: index + 1]
        exact = r"@[0-9a-f]{40}|#[0-9a-f]{40}" + (r"|@\d[\w.]*$" if fetcher[1].startswith("uv") else "")
        if not named or _LOCAL.fullmatch(named[-1]) or any(is_exact(w) or re.search(exact, w) for w in named):
            return None
        return named[-1]
    if _ENGINE.search(line) and (index := program_index(words)) is not None:
        return None if re.search(r"@sha256:|:[^/]*\d[^/]*$", words[index]) else words[index]
    return None


def _is_wide_root(place: str, previous: str, word: str) -> bool:
    if place in ("env/HOME", "env/USERPROFILE") or not place.startswith(("args/", "env/")):
        return False
    if re.match(r"[\w-]+=", word) and previous != "--mount":
        previous, _, word = word.partition("=")
    if previous in ("-v", "--volume"):
        word = re.sub(r"(?<=.):/.*", "", word)
    elif previous == "--mount":
        word = "".join(re.findall(r"(?:^|,)(?:src|source)=([^,]*)", word))
    # A slash is also the path of a URL.
    is_named = place.startswith("env/") or re.match(r"--\w", previous)
    if word == "/" and is_named and not _FOLDER_OPTION.search(previous):
        return False
    for part in filter(None, word.split(",")):
        folder = os.path.normpath(_HOME_VARIABLE.sub(lambda _: str(Path.home()), part).replace("\\", "/"))
        if _ANYONES_HOME.fullmatch(folder) or (folder.startswith("/") and Path.home().is_relative_to(folder)):
            return True
    return False
