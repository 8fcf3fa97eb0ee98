"""Show what an entry runs, and ask before anything is started or changed."""

import re
import shlex
import sys

from tollscan.cli.clients.checks import written_secrets
from tollscan.cli.clients.config import Settings
from tollscan.cli.clients.variables import VARIABLE
from tollscan.cli.errors import CliError
from tollscan.cli.scan.sign_in import has_terminal
from tollscan.model.printable import printable
from tollscan.model.redaction import Redactor

# These decide which code a command runs, so whoever approves it must see their values.
_LOADS_CODE = re.compile(
    r"(?i)PATH|BASH_ENV|NODE_(OPTIONS|PATH)|(LD_|DYLD_|PYTHON).*|(NPM|UV|PIP)_.*(REGISTRY|INDEX).*"
)


def launch_line(settings: Settings) -> str:
    """Spell out the whole command or URL, with variables as written and without credentials."""
    redact = Redactor(written_secrets(settings)).text

    def shown(name: str, value: str) -> str:
        return redact(value) if _LOADS_CODE.fullmatch(name) else " ".join(_references(value)) or "..."

    words = [f"{name}={shown(name, value or '')}" for name, value in settings.env.items()]
    words += [f"{name}=${name}" for name in settings.env_vars]
    words.append(redact(settings.url) or shlex.join(map(redact, settings.argv)))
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
