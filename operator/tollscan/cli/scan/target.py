"""One server to scan, and how a command line names it."""

import re
import shlex
import shutil
from dataclasses import dataclass, field
from os.path import lexists
from typing import TYPE_CHECKING

from tollscan.analysis.redaction import Redactor
from tollscan.cli.errors import CliError
from tollscan.cli.scan.files import read_file
from tollscan.cli.scan.naming import LAUNCHER, name_of_command, name_of_url
from tollscan.cli.scan.options import DEFAULT_TIMEOUT_MS, Options, is_url
from tollscan.cli.scan.secrets import credentials_in, looks_secret, secrets_among, url_credentials
from tollscan.model.printable import printable

if TYPE_CHECKING:
    from tollscan.api.spec import McpServerSpec

_NPM_PACKAGE = re.compile(r"(@[a-z0-9][a-z0-9._-]*/)?[A-Za-z0-9][A-Za-z0-9._-]*(@[A-Za-z0-9^~][A-Za-z0-9.+*-]*)?")
_PYPI_PACKAGE = re.compile(r"([A-Za-z0-9][A-Za-z0-9._-]*)(\[[A-Za-z0-9._,-]+\])?(([=~!<>]=|[<>])[A-Za-z0-9.*+!]+,?)*")
_SCRIPT = re.compile(r".*\.(py|[cm]?js|ts|sh|rb|jar|json|ya?ml)")
_ADDRESS = re.compile(
    r"(localhost|[0-9.]{7,15})(:[0-9]+)?(/.*)?|[a-z0-9-]+(\.[a-z0-9-]+)+(:[0-9]+(/.*)?|/(mcp|sse)([/?].*)?)"
)


@dataclass
class Target:
    source: str
    """As the user would write it. Show `label` instead."""
    server_name: str
    timeout: float
    words: list[str] = field(default_factory=list)
    """The command that starts the server. For an image, what follows `docker run`."""
    env: dict[str, str] = field(default_factory=dict)
    url: str | None = None
    transport: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    ca_pem: str | None = None
    secrets: list[str] = field(default_factory=list)
    """Redacted from the surface."""
    private: list[str] = field(default_factory=list)
    """Also redacted from messages, where hiding a harmless value costs nothing."""
    surface_file: str | None = None
    """Read in place of the server."""
    notes: list[str] = field(default_factory=list)

    # These describe a McpServer in a manifest.
    spec: "McpServerSpec | None" = None
    name: str | None = None
    namespace: str | None = None
    location: tuple[str, int] | None = None
    env_from_names: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return printable(Redactor([*self.secrets, *self._inline_credentials]).text(self.source), 300)

    @property
    def _inline_credentials(self) -> list[str]:
        return credentials_in([*self.words, (self.spec and self.spec.url) or ""])

    def safe(self, text: str) -> str:
        """`text` with every value redacted, and each of its lines printable."""
        redacted = Redactor([*self.secrets, *self.private, *self._inline_credentials]).text(text)
        return "\n".join(printable(line.removesuffix("\r"), 1000) for line in redacted.split("\n"))


def from_command_line(options: Options) -> Target:
    timeout = (options.timeout_ms or DEFAULT_TIMEOUT_MS) / 1000
    if not options.words:
        path = options.surfaces[0]
        return Target(path, name_of_command([path]), timeout, secrets=secrets_among(options.env))
    first, *args = options.words
    if not is_url(first):
        words, secrets = [*_command(first), *args], secrets_among(options.env)
        return Target(
            " ".join(options.words),
            name_of_command([word for word in words if not (word in secrets and looks_secret(word))]),
            timeout,
            words=words,
            env=options.env,
            secrets=secrets,
            private=list(options.env.values()),
        )
    return Target(
        re.sub(r"://[^/]*@", "://", first, count=1),
        name_of_url(first),
        timeout,
        url=first,
        transport=options.transport,
        headers=options.headers,
        ca_pem=read_file(options.ca_file).decode(errors="replace") if options.ca_file else None,
        secrets=[*secrets_among(options.headers), *url_credentials(first)],
        private=list(options.headers.values()),
    )


def _command(word: str) -> list[str]:
    registry, _, package = word.partition(":")
    if registry == "npm":
        return _npx(package)
    if registry == "pypi":
        return _uvx(package)
    if shutil.which(word) or LAUNCHER.fullmatch(word):
        return [word]
    if word.startswith("@"):
        return _npx(word)
    if " " in word and not lexists(word):
        try:
            return shlex.split(word)
        except ValueError as error:
            raise CliError(f"the command cannot be split into words: {str(error).lower()}") from None
    if _ADDRESS.fullmatch(word) and not lexists(word):
        raise CliError("the target looks like an address. Put http:// or https:// before it")
    if "/" in word or not word:
        return [word]
    if lexists(word) or _SCRIPT.fullmatch(word):
        name = printable(word, 80)
        raise CliError(
            f"{name} looks like a local file. Put its interpreter or ./ before a program, -f before a manifest, "
            "--surface before a saved surface, or npm: before a package"
        )
    return _uvx(word) if "==" in word else _npx(word)


def _npx(package: str) -> list[str]:
    if not _NPM_PACKAGE.fullmatch(package):
        raise CliError(
            "the target is not an installed command, a URL or an npm package, as name, @scope/name or name@version"
        )
    return ["npx", "-y", package]


def _uvx(package: str) -> list[str]:
    if not (parts := _PYPI_PACKAGE.fullmatch(package)):
        raise CliError("the target is not a PyPI package, as name or name==version")
    return ["uvx", "--from", package, parts[1]]
