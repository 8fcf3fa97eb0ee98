"""Parse the command line of `tollscan scan`, where our options and the server's arguments may be mixed."""

import argparse
import os
import re
from dataclasses import dataclass, field, fields
from typing import Any, NoReturn

from tollscan.api.levels import Risk
from tollscan.api.policy import PolicyFormat
from tollscan.cli.errors import CliError
from tollscan.cli.inputs import STANDARD_STREAM
from tollscan.model.printable import printable
from tollscan.policy.formats import FORMATS

# Starting a server is part waiting and part work, and each has a time limit.
DEFAULT_JOBS = min(2 * (os.cpu_count() or 1), 8)

_DEFAULT_TIMEOUT_MS = 30_000
_MAX_TIMEOUT_MS = 24 * 60 * 60 * 1000
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
# Not `==`, which is how a PyPI package's version is written.
_ASSIGNMENT = re.compile(_VARIABLE.pattern + "=(?!=)")
# After the target, a short option's value is a word of its own, as `-t 5000`; `-t5000` and `-o=FILE` are clear too.
_SERVERS_FLAG = re.compile(r"(?!-[ga]*([oent](=|$)|t[0-9]+$|$))-[gaoent]")
_SEPARATOR_ADVICE = "if it is the server's option, put `--` before the target"
_USAGE = "tollscan scan [options] <package | command | URL> [args...]\n       tollscan scan [options] -f PATH..."
_EPILOG = """\
Options may stand before or after the target; other words after it go to the server. `--` ends the options.

examples:
  tollscan scan @modelcontextprotocol/server-memory -g -o tollgate.yaml
  tollscan scan pypi:mcp-server-time --json
  tollscan scan -e API_KEY=... -- node server.js -t 5
  tollscan scan https://mcp.example.com/mcp --header "Authorization: Bearer ..."
  tollscan scan -f servers/ --baseline approved/ --markdown comment.md --sarif tollscan.sarif

exit status: 0 PASS, 1 FAIL, 2 no scan, 3 DEGRADED"""


@dataclass
class Options:
    argv: list[str] = field(default_factory=list)
    """The target and its arguments."""
    output: str | None = None
    generate_config: bool = False
    append: bool = False
    force: bool = False
    server_name: str | None = None
    policy_format: PolicyFormat | None = None
    timeout_ms: int | None = None
    env: dict[str, str] = field(default_factory=dict)
    json: bool = False
    headers: dict[str, str] = field(default_factory=dict)
    ca_file: str | None = None
    transport: str | None = None
    manifests: list[str] = field(default_factory=list)
    installed: bool = False
    yes: bool = False
    only: list[str] = field(default_factory=list)
    jobs: int = DEFAULT_JOBS
    surfaces: list[str] = field(default_factory=list)
    save_surfaces: list[str] = field(default_factory=list)
    max_risk: str | None = None
    allow_degraded: bool = False
    sign: str | None = None
    attestation: str | None = None
    sigstore_bundles: list[str] = field(default_factory=list)
    subjects: list[str] = field(default_factory=list)
    sarif: str | None = None
    markdown: str | None = None
    html: str | None = None
    csv: str | None = None
    baselines: list[str] = field(default_factory=list)
    update_baseline: bool = False

    @property
    def timeout_seconds(self) -> float:
        return (self.timeout_ms or _DEFAULT_TIMEOUT_MS) / 1000

    @property
    def markdown_file(self) -> str | None:
        return None if self.markdown == STANDARD_STREAM else self.markdown

    @property
    def replaces_policy(self) -> bool:
        """Whether `-o` writes a new file, whatever the present one holds."""
        return self.force and not self.append


def parse(argv: list[str]) -> Options:
    options = options_from(_parse_mixed(argv))
    options.generate_config |= bool(options.output)
    if options.output == STANDARD_STREAM:
        options.output = None
    _check(options)
    return options


def add_target_options(parser: argparse.ArgumentParser, *, for_url: bool = True) -> None:
    """Add the options that say how to reach a target. `options_from` reads them."""
    group = parser.add_argument_group("the server")
    add_start_options(group)
    add = group.add_argument
    add("-n", "--server-name", type=_server_name, metavar="NAME", help="its name in the policy")
    if for_url:
        add("--header", dest="headers", action="append", metavar="'NAME: VALUE'", help="send to a URL")
        add("--ca-file", type=_not_empty, metavar="PEM", help="the certificate authorities to trust for a URL")
        add("--transport", choices=("http", "sse", "a2a"), help="of a URL (default: detected)")


def add_start_options(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("-t", "--timeout", dest="timeout_ms", type=_milliseconds, metavar="MS", help="to scan it (default: 30000)")
    add("-e", "--env", action="append", metavar="KEY=VALUE", help="its variables; KEY alone passes on yours")


def options_from(parsed: argparse.Namespace) -> Options:
    """Take the attributes that `Options` has from a parsed command line, whose target is in `argv`."""
    names = {each.name for each in fields(Options)}
    given = {name: value for name, value in vars(parsed).items() if name in names and value is not None}
    env, headers = dict(map(_variable, given.pop("env", ()))), _headers(given.pop("headers", []))
    options = Options(env=env, headers=headers, **given)
    has_url = bool(options.argv) and is_url(options.argv[0])
    # A gateway's policy or bundle can name a URL, but holds no CA.
    may_name_url = not options.argv and any(getattr(parsed, name, None) for name in ("config", "bundle"))
    if not has_url and (options.headers or options.transport or (options.ca_file and not may_name_url)):
        raise CliError("--header, --ca-file and --transport need a URL as the target")
    if has_url and (options.env or options.argv[1:]):
        raise CliError("a URL starts no process, so it takes no -e and no arguments; send credentials with --header")
    return options


def is_url(word: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", word) is not None


def _parse_mixed(argv: list[str]) -> argparse.Namespace:
    """Parse up to the target, and then pick our options out of the words after it."""
    end = argv.index("--") if "--" in argv else len(argv)
    given, unknown = _parser(target=None).parse_known_args(_one_variable_each(argv[:end]))
    if unknown:
        name = unknown[0].partition("=")[0] if unknown[0].startswith("--") else unknown[0][:2]
        raise CliError(
            f"unknown option {printable(name, 40)}; see `tollscan scan --help`. A server's options follow its name"
        )
    command = getattr(given, "argv", [])
    if command:
        # argparse would read `-noverify` as `-n overify`. No real argument holds a NUL, so one can hide it.
        hidden = [f"\0{word}" if _SERVERS_FLAG.match(word) else word for word in command[1:]]
        given, arguments = _parser(command[0]).parse_known_args(hidden, given)
        command = [command[0], *(word.removeprefix("\0") for word in arguments)]
    given.argv = [*command, *argv[end + 1 :]]
    return given


def _one_variable_each(argv: list[str]) -> list[str]:
    """Rewrite `-e A=1 B=2` as `-e A=1 -e B=2`. argparse could not tell the last variable from the target."""
    result: list[str] = []
    for word in argv:
        is_variable = _ASSIGNMENT.match(word) or (re.fullmatch("[A-Z][A-Z0-9_]*", word) and word in os.environ)
        follows_variable = result[-2:-1] in (["-e"], ["--env"]) or re.match("--env=", result[-1] if result else "")
        result += ["-e", word] if is_variable and follows_variable else [word]
    return result


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CliError(f"{printable(message)}; see `tollscan scan --help`, or {_SEPARATOR_ADVICE}")


def _parser(target: str | None) -> _Parser:
    """Make the parser for the words before the target, or for those after `target`.

    After a target, the options that could not apply to it are the server's, as in `--transport stdio`. So is `-h`:
    taking `-h localhost` for help would exit 0, which means PASS.
    """
    parser = _Parser(
        usage=_USAGE,
        description="List a server's tools without calling any, rate them and recommend a gateway policy.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
        add_help=False,
    )
    add = parser.add_argument
    add(*(["--help"] if target else ["-h", "--help"]), action="help", help="show this help")
    add("--json", action="store_true", help="print the result as JSON")
    add("--force", action="store_true", help="replace output files whatever they hold; with -a, the server's entry")
    add_target_options(parser, for_url=target is None or is_url(target))

    add = parser.add_argument_group("policy").add_argument
    add("-g", "--generate-config", action="store_true", help="generate the recommended policy")
    add("-o", "--output", type=_not_empty, metavar="PATH", help="write it to a file; implies -g")
    add("-a", "--append", action="store_true", help="add the server to that file, keeping the rest")
    add("--format", dest="policy_format", choices=FORMATS, help="default: tollgate")

    if target is None:
        parser.add_argument("argv", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
        add = parser.add_argument_group("manifests").add_argument
        paths: dict[str, Any] = {"action": "extend", "nargs": "+", "type": _not_empty, "metavar": "PATH"}
        add("-f", "--file", dest="manifests", help="scan the servers in these files and folders; - is stdin", **paths)
        add("--installed", action="store_true", help="scan the servers that this machine's MCP clients use")
        add("--yes", action="store_true", help="start a client's servers without asking")
        add("--only", action="append", metavar="NAME", help="of those, scan only this one")
        add("--jobs", type=_jobs, metavar="N", help=f"how many to scan at a time (default: {DEFAULT_JOBS})")

    add = parser.add_argument_group("continuous integration").add_argument
    per_server: dict[str, Any] = {"action": "append", "type": _not_empty, "metavar": "[NAME=]FILE"}
    add("--max-risk", choices=[risk.value for risk in Risk], help="fail if a tool is rated above this")
    add("--allow-degraded", action="store_true", help="generate a usable policy from an incomplete scan")
    add("--surface", dest="surfaces", help="scan a saved surface instead", **per_server)
    add("--save-surface", dest="save_surfaces", help="save the surface", **per_server)
    add("--sign", type=_not_empty, metavar="KEY.pem", help="sign the verdict with this Ed25519 key")
    add("--attestation", type=_not_empty, metavar="FILE", help="where to write the signed verdict")
    add("--sigstore-bundle", dest="sigstore_bundles", help="write it for `cosign --bundle`", **per_server)
    add("--subject", dest="subjects", help="write the document it is about", **per_server)
    add("--sarif", type=_not_empty, metavar="FILE", help="write the findings as SARIF 2.1.0")
    add("--markdown", type=_not_empty, metavar="FILE", help="write a comment for a pull request; - is stdout")
    add("--html", type=_not_empty, metavar="FILE", help="write the report as one self-contained page")
    add("--csv", type=_not_empty, metavar="FILE", help="write a row for each tool")
    folders: dict[str, Any] = {"action": "append", "type": _not_empty, "metavar": "DIR"}
    add("--baseline", dest="baselines", help="show what differs from the surfaces approved there, and fail", **folders)
    add("--update-baseline", action="store_true", help="approve each surface that passes, by writing it there")
    return parser


def _not_empty(text: str) -> str:
    """Refuse what an unset shell variable gives, which would otherwise skip the option without a word."""
    if not text:
        raise argparse.ArgumentTypeError("it is empty")
    if text.startswith("\0"):
        raise argparse.ArgumentTypeError("expected one argument")
    return text


def _server_name(text: str) -> str:
    if not re.fullmatch("[A-Za-z0-9][A-Za-z0-9_.-]{0,252}", text):
        raise argparse.ArgumentTypeError("a server name has letters, digits, '_', '.' and '-', and no sign first")
    return text


def _milliseconds(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text) or not 0 < int(text) <= _MAX_TIMEOUT_MS:
        raise argparse.ArgumentTypeError(f"give a whole number of milliseconds, from 1 to {_MAX_TIMEOUT_MS}")
    return int(text)


def _jobs(text: str) -> int:
    if not re.fullmatch("[1-9][0-9]?", text):
        raise argparse.ArgumentTypeError("give a whole number from 1 to 99")
    return int(text)


def _variable(word: str) -> tuple[str, str]:
    name, equals, value = word.partition("=")
    if not _VARIABLE.fullmatch(name) or not (equals or name in os.environ):
        # The word is not shown: it may be a secret whose name was forgotten.
        raise CliError(f"-e takes KEY=VALUE, or the name of a variable that is set; {_SEPARATOR_ADVICE}")
    return name, value if equals else os.environ[name]


def _headers(lines: list[str]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for line in lines:
        name, colon, value = line.partition(":")
        if not colon or not re.fullmatch("[A-Za-z0-9_.-]+", name):
            raise CliError("--header takes 'Name: value'")
        if name.lower() in map(str.lower, headers):
            raise CliError(f"--header {name} is given twice; join the values with a comma")
        headers[name] = value.strip()
    return headers


def _check(options: Options) -> None:
    has_server = bool(options.argv or options.manifests or options.installed)
    signed_files = bool(options.attestation or options.sigstore_bundles)
    policy_format = FORMATS[options.policy_format or "tollgate"]
    if not (has_server or options.surfaces):
        raise CliError("name a package, a command or a URL to scan, or give -f, --installed or --surface")
    if options.argv and (options.manifests or options.installed):
        raise CliError(f"give a target or {'-f' if options.manifests else '--installed'}, not both")
    if options.only and not (options.manifests or options.installed):
        raise CliError("--only picks from a manifest, so it needs -f")
    if options.update_baseline and not options.baselines:
        raise CliError("--update-baseline needs --baseline, to name the folder")
    if options.baselines[2:]:
        raise CliError("--baseline takes at most two folders: the one to compare with, and the one that approves")
    if options.markdown == STANDARD_STREAM and (options.json or (options.generate_config and not options.output)):
        raise CliError("--markdown - shares stdout with nothing; name a file, or leave out --json and -g")
    if options.append and not options.output:
        raise CliError("--append needs -o, to name the file")
    if options.append and policy_format.name != "tollgate":
        raise CliError("--append works only with the tollgate format")
    if signed_files and not options.sign:
        raise CliError("--attestation and --sigstore-bundle need --sign")
    if options.sign and not (signed_files or options.json):
        raise CliError("--sign needs --sigstore-bundle, --attestation or --json, to have somewhere to put the verdict")
    if options.generate_config and policy_format.starts_server and not has_server:
        raise CliError("-g needs the command that starts the server: name it as the target, beside --surface")
