"""The command line of `tollscan scan`, where our options and the server's arguments may be mixed."""

import argparse
import os
import re
import shutil
from collections import deque
from dataclasses import dataclass, field
from typing import NoReturn

from tollscan.api.levels import Risk
from tollscan.cli.errors import CliError
from tollscan.model.printable import printable

DEFAULT_TIMEOUT_MS = 30_000
STANDARD_STREAM = "-"

_MAX_TIMEOUT_MS = 24 * 60 * 60 * 1000
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
# Not `==`, which is how a PyPI package's version is written.
_ASSIGNMENT = re.compile(_VARIABLE.pattern + "=(?!=)")
_URL_OPTIONS = ("--header", "--ca-file", "--transport")
# Servers have options of these names too, and after a target ours would mean nothing.
_MANIFEST_OPTIONS = ("-f", "--file", "--only")
_USAGE = "tollscan scan [options] <package | command | URL> [args...]\n       tollscan scan [options] -f MANIFEST"
_EPILOG = """\
Options may stand before or after the target; other words after it go to the server. `--` ends the options.

examples:
  tollscan scan @modelcontextprotocol/server-memory -g -o tollgate.yaml
  tollscan scan pypi:mcp-server-time --json
  tollscan scan -e API_KEY=... -- node server.js -t 5
  tollscan scan https://mcp.example.com/mcp --header "Authorization: Bearer ..."
  tollscan scan -f mcpservers.yaml --sarif tollscan.sarif

exit status: 0 PASS, 1 FAIL, 2 no scan, 3 DEGRADED"""


@dataclass
class Options:
    words: list[str] = field(default_factory=list)
    """The target and its arguments."""
    output: str | None = None
    generate_config: bool = False
    append: bool = False
    server_name: str | None = None
    policy_format: str = "tollgate"
    timeout_ms: int | None = None
    env: dict[str, str] = field(default_factory=dict)
    json: bool = False
    headers: dict[str, str] = field(default_factory=dict)
    ca_file: str | None = None
    transport: str | None = None
    manifests: list[str] = field(default_factory=list)
    only: list[str] = field(default_factory=list)
    surfaces: list[str] = field(default_factory=list)
    save_surfaces: list[str] = field(default_factory=list)
    max_risk: str | None = None
    allow_degraded: bool = False
    sign: str | None = None
    attestation: str | None = None
    subjects: list[str] = field(default_factory=list)
    sarif: str | None = None


def parse(argv: list[str]) -> Options:
    parser = _parser()
    ours, words = _separate(argv, parser.takes_value)
    given = vars(parser.parse_args(ours))
    env, headers = dict(map(_variable, given.pop("env", ()))), _headers(given.pop("headers", []))
    options = Options(words=words, env=env, headers=headers, **given)
    options.generate_config |= bool(options.output)
    if options.output == STANDARD_STREAM:
        options.output = None
    _check(options)
    return options


def is_url(word: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", word) is not None


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CliError(f"{printable(message)}; see `tollscan scan --help`")

    @property
    def takes_value(self) -> dict[str, bool]:
        return {name: action.nargs != 0 for action in self._actions for name in action.option_strings}


def _parser() -> _Parser:
    parser = _Parser(
        usage=_USAGE,
        description="List a server's tools without calling any, rate them and recommend a gateway policy.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("-t", "--timeout", dest="timeout_ms", type=_milliseconds, metavar="MS", help="time limit (default: 30000)")
    add("-e", "--env", action="append", metavar="KEY=VALUE", help="the server's variables; KEY alone passes on yours")
    add("--json", action="store_true", help="print the result as JSON")

    add = parser.add_argument_group("policy").add_argument
    add("-g", "--generate-config", action="store_true", help="generate the recommended policy")
    add("-o", "--output", metavar="PATH", help="write it to a file; implies -g")
    add("-a", "--append", action="store_true", help="add the server to that file, keeping the rest")
    add("-n", "--server-name", metavar="NAME", help="the server's name in the policy")
    add("--format", dest="policy_format", choices=("tollgate", "agentgateway", "cedar"), help="default: tollgate")

    add = parser.add_argument_group("a URL").add_argument
    add("--header", dest="headers", action="append", metavar="'NAME: VALUE'", help="send with each request")
    add("--ca-file", metavar="PEM", help="the certificate authorities to trust")
    add("--transport", choices=("http", "sse", "a2a"), help="default: detected")

    add = parser.add_argument_group("continuous integration").add_argument
    add("-f", "--file", dest="manifests", action="append", metavar="MANIFEST", help="scan its McpServers; - is stdin")
    add("--only", action="append", metavar="NAME", help="of those, scan only this one")
    add("--max-risk", choices=[risk.value for risk in Risk], help="fail if a tool is rated above this")
    add("--allow-degraded", action="store_true", help="generate a usable policy from an incomplete scan")
    add("--surface", dest="surfaces", action="append", metavar="[NAME=]FILE", help="scan a saved surface instead")
    add("--save-surface", dest="save_surfaces", action="append", metavar="[NAME=]FILE", help="save the surface")
    add("--sign", metavar="KEY.pem", help="sign the verdict with this Ed25519 key")
    add("--attestation", metavar="FILE", help="where to write the signed verdict")
    add("--subject", dest="subjects", action="append", metavar="[NAME=]FILE", help="write the document it is about")
    add("--sarif", metavar="FILE", help="write the findings as SARIF 2.1.0")
    return parser


def _separate(argv: list[str], takes_value: dict[str, bool]) -> tuple[list[str], list[str]]:
    """Our options, each as `-x` or `-x=value`, and the target with its arguments."""
    ours: list[str] = []
    words: list[str] = []
    pending = deque(argv)
    while pending and (word := pending.popleft()) != "--":
        names, value = _read_option(word, takes_value, lenient=not words)
        if not names and not words and word.startswith("-"):
            name = printable(word.partition("=")[0] if word.startswith("--") else word[:2], 40)
            raise CliError(f"unknown option {name}; see `tollscan scan --help`. A server's options follow its name")
        if not names or (words and _belongs_to_server(names[-1], words[0], pending)):
            words.append(word)
            continue
        *flags, name = names
        ours += flags
        if takes_value[name]:
            values = [_take_value(name, value, pending, takes_value)]
            if name in ("-e", "--env"):
                values += _take_variables(pending, before_target=not words)
            ours += [f"{name}={each}" for each in values]
        else:
            ours.append(name if value is None else f"{name}={value}")
    return ours, [*words, *pending]


def _read_option(word: str, takes_value: dict[str, bool], lenient: bool) -> tuple[list[str], str | None]:
    """The options in `--name=value`, `-ga` or `-t5000`, and the value attached to the last. None if it is not ours."""
    name, equals, value = word.partition("=")
    if name in takes_value:
        return [name], value if equals else None
    if not re.match("-[a-z]", word):
        return [], None
    names = []
    for position, letter in enumerate(word[1:], start=2):
        names.append(f"-{letter}")
        if names[-1] not in takes_value:
            return [], None
        if takes_value[names[-1]] and (rest := word[position:]):
            # After the target, a word such as `-noverify` is far more likely the server's than our `-n overify`.
            return (names, rest) if lenient or (letter == "t" and rest.isdigit()) else ([], None)
    return names, None


def _belongs_to_server(name: str, target: str, pending: deque[str]) -> bool:
    if name == "-h":
        # Taking `-h localhost` for help would exit 0, which means PASS, with nothing scanned.
        return bool(pending) and not pending[0].startswith("-")
    return name in _MANIFEST_OPTIONS or (name in _URL_OPTIONS and not is_url(target))


def _take_value(name: str, attached: str | None, pending: deque[str], options: dict[str, bool]) -> str:
    if attached is None and pending and pending[0] != "--" and pending[0] not in options:
        attached = pending.popleft()
    if not attached:
        raise CliError(f"{name} needs a value; if it is the server's option, put `--` before the target")
    return attached


def _take_variables(pending: deque[str], before_target: bool) -> list[str]:
    """A second bare KEY would otherwise be the target, and npm would be asked to run a package of that name."""
    variables = []
    while pending and (_ASSIGNMENT.match(pending[0]) or (before_target and _is_bare_key(pending[0]))):
        variables.append(pending.popleft())
    return variables


def _is_bare_key(word: str) -> bool:
    return re.fullmatch("[A-Z][A-Z0-9_]*", word) is not None and not shutil.which(word)


def _milliseconds(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text) or not 0 < int(text) <= _MAX_TIMEOUT_MS:
        raise argparse.ArgumentTypeError(f"give a whole number of milliseconds, from 1 to {_MAX_TIMEOUT_MS}")
    return int(text)


def _variable(word: str) -> tuple[str, str]:
    name, equals, value = word.partition("=")
    if not _VARIABLE.fullmatch(name) or not (equals or name in os.environ):
        # The word is not shown: it may be a secret whose name was forgotten.
        raise CliError(
            "-e takes KEY=VALUE, or the name of a variable that is set; "
            "if it is the server's option, put `--` before the target"
        )
    return name, value if equals else os.environ[name]


def _headers(words: list[str]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for word in words:
        name, colon, value = word.partition(":")
        if not colon or not re.fullmatch("[A-Za-z0-9_.-]+", name):
            raise CliError("--header takes 'Name: value'")
        if name.lower() in map(str.lower, headers):
            raise CliError(f"--header {name} is given twice; join the values with a comma")
        headers[name] = value.strip()
    return headers


def _check(options: Options) -> None:
    has_url = bool(options.words) and is_url(options.words[0])
    faults = {
        "name a package, a command or a URL to scan, or give -f or --surface": not (
            options.words or options.manifests or options.surfaces
        ),
        "give a target or -f, not both; several manifests need one -f each": options.words and options.manifests,
        "--only picks from a manifest, so it needs -f": options.only and not options.manifests,
        "--append needs -o, to name the file": options.append and not options.output,
        "--append works only with the tollgate format": options.append and options.policy_format != "tollgate",
        "--header, --ca-file and --transport need a URL as the target": not has_url
        and (options.headers or options.ca_file or options.transport),
        "a URL starts no process, so it takes no -e and no arguments; send credentials with --header": has_url
        and (options.env or options.words[1:]),
        "--attestation needs --sign": options.attestation and not options.sign,
        "--sign needs --attestation or --json, to have somewhere to put the verdict": options.sign
        and not (options.attestation or options.json),
        "-g needs the command that starts the server: name it as the target, beside --surface": options.generate_config
        and options.policy_format == "tollgate"
        and not (options.words or options.manifests),
        "a server name has letters, digits, '_', '.' and '-', and starts with a letter or digit": options.server_name
        and not re.fullmatch("[A-Za-z0-9][A-Za-z0-9_.-]{0,252}", options.server_name),
    }
    for message, holds in faults.items():
        if holds:
            raise CliError(message)
