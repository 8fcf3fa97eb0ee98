"""Show what an entry runs, and ask before anything is started or changed."""

import re
import shlex
import sys
from collections.abc import Iterable
from itertools import pairwise

from tollscan.cli.clients.checks import written_secrets
from tollscan.cli.clients.config import Settings
from tollscan.cli.clients.variables import VARIABLE
from tollscan.cli.errors import CliError
from tollscan.cli.scan.credentials import argument_credentials
from tollscan.cli.scan.sign_in import has_terminal
from tollscan.model.printable import printable
from tollscan.model.redaction import REDACTED, Redactor

# These decide which code a command runs, so whoever approves it must see their values.
_LOADS_CODE = re.compile(
    r"(?i)PATH|BASH_ENV|NODE_(OPTIONS|PATH)|(LD_|DYLD_|PYTHON).*|(NPM|UV|PIP)_.*(REGISTRY|INDEX).*"
)
_HOLDS_SECRET = re.compile(r"(?i)pass|token|key|secret|auth|cred")
_RUNS_CODE = re.compile(r"\$\(|`")
_TOKEN = re.compile(r"(?=.*[0-9])[\w.=+-]{8,}")


def launch_line(settings: Settings, given: Iterable[str] = ()) -> str:
    """Spell out the whole command or URL, with variables as written and without credentials or `given` values."""
    secrets = [each for each in (*written_secrets(settings), *given) if not _RUNS_CODE.search(each)]
    # An entry could blank a word of its own command by calling that word a secret elsewhere.
    tokens = [each for each in secrets if _TOKEN.fullmatch(each)]

    def word(previous: str, text: str) -> str:
        own = (each for each in secrets if any(each in found for found in argument_credentials(previous, text)))
        return Redactor([*tokens, *own]).text(text)

    def shown(name: str, value: str) -> str:
        if _LOADS_CODE.fullmatch(name) and not _HOLDS_SECRET.search(name):
            return word("", value)
        return " ".join(_references(value)) or "..."

    argv = list(map(word, ["", *settings.argv], settings.argv))
    words = [f"{name}={shown(name, value or '')}" for name, value in settings.env.items()]
    words += [f"{name}=${name}" for name in settings.env_vars]
    words.append(Redactor(secrets).text(settings.url) or shlex.join(argv))
    if any(option == "-c" and REDACTED in script for option, script in pairwise(argv)):
        words.append("[part of this script is hidden, so read it in the file]")
    words += [f"[{name}: {shown('', value)}]" for name, value in settings.headers.items()]
    words += [f"[{name}: ${variable}]" for name, variable in settings.env_http_headers.items()]
    extras = {"bearer token from": settings.bearer_token_env_var, "with": settings.env_file, "in": settings.cwd}
    return printable(" ".join([*words, *(f"[{label} {value}]" for label, value in extras.items() if value)]))


def _references(value: str) -> list[str]:
    return [f"${{{name.partition(':-')[0]}}}" for name in VARIABLE.findall(value)]


def confirm(question: str, otherwise: str) -> None:
    """Raise CliError with `otherwise` unless a person says yes."""
    if not has_terminal():
        raise CliError(f"{otherwise}, since there is no terminal to ask in. Give --yes to go ahead")
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise CliError(otherwise)
