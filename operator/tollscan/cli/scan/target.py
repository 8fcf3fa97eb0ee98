"""One server to scan, and how a command line names it."""

import re
import shlex
import shutil
from dataclasses import dataclass, field, replace
from os.path import isfile, lexists
from pathlib import Path

from pydantic import ValidationError

from tollscan.api.cluster_policy import ClusterMcpPolicy
from tollscan.api.cluster_rules import ClusterRules
from tollscan.api.spec import McpServerSpec
from tollscan.cli.errors import CliError
from tollscan.cli.inputs import read_text
from tollscan.cli.render.view import Origin
from tollscan.cli.scan.credentials import ORDINARY_WORD, credentials_in, url_credentials
from tollscan.cli.scan.naming import name_of_command, name_of_url
from tollscan.cli.scan.options import Options, is_url
from tollscan.cli.scan.sign_in import saved_sign_in
from tollscan.model.printable import printable
from tollscan.model.redaction import Redactor
from tollscan.policy.launch import package_argv
from tollscan.transport.login import Login
from tollscan.transport.process import inherited_credentials, inherited_environment

_PACKAGE_FORMS = {
    "npm": "an npm package, as name, @scope/name or name@version",
    "pypi": "a PyPI package, as name or name==version",
}
_SCRIPT = re.compile(r".*\.(py|[cm]?js|ts|sh|rb|jar|json|ya?ml)")
_ADDRESS = re.compile(
    r"(localhost|[0-9.]{7,15})(:[0-9]+)?(/.*)?|[a-z0-9-]+(\.[a-z0-9-]+)+(:[0-9]+(/.*)?|/(mcp|sse)([/?].*)?)"
)


@dataclass(frozen=True)
class Target:
    source: str
    """The target as the user wrote it. It may hold a secret, so show `label` instead."""
    server_name: str
    timeout: float
    argv: list[str] = field(default_factory=list)
    """The command that starts the server. For an image, what follows `docker run`."""
    env: dict[str, str] = field(default_factory=dict)
    cwd: str | None = None
    url: str | None = None
    transport: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    ca_pem: str | None = None
    login: Login | None = None
    used_oauth: bool = False
    """Known only after the scan, since a server need not ask for a sign-in."""
    secrets: list[str] = field(default_factory=list)
    """Values that are redacted before the surface is analysed."""
    private: list[str] = field(default_factory=list)
    """Values that are redacted only from output, because a cluster fingerprints the surface with them in it."""
    surface_file: str | None = None
    """A saved surface to read in place of the server."""
    notes: list[str] = field(default_factory=list)
    fault: str | None = None
    """Why a client's entry cannot be scanned."""

    # These describe a McpServer in a manifest.
    spec: McpServerSpec | None = None
    name: str | None = None
    namespace: str | None = None
    location: tuple[str, int] | None = None
    env_from_names: tuple[str, ...] = ()
    cluster_policies: tuple[ClusterMcpPolicy, ...] = ()

    @property
    def rules(self) -> ClusterRules:
        return ClusterRules.enforced(self.cluster_policies)

    @property
    def label(self) -> str:
        # A client's entry is called by its name and file, which hold no secret.
        secrets = [] if self.name and not self.spec else self.secrets
        return printable(Redactor([*secrets, *url_credentials(self.source)]).text(self.source), 300)

    @property
    def origin(self) -> Origin:
        files = (word for word in (self.surface_file, *self.argv) if word and isfile(word))  # noqa: PTH113 (never raises)
        in_project = ((file, 1) for file in files if Path(file).resolve().is_relative_to(Path.cwd()))
        location = self.location or next(in_project, None)
        return Origin(self.label, self.name or self.server_name, self.namespace, self.spec is not None, location)

    @property
    def redactor(self) -> Redactor:
        """Removes every value that must stay out of the output."""
        return Redactor([*self.secrets, *self.private])

    def at_url(self, url: str, transport: str | None, headers: dict[str, str]) -> "Target":
        """Point the target at a URL, with the user's saved sign-in. Its headers and credentials become secrets."""
        secrets = [*self.secrets, *headers.values(), *url_credentials(url)]
        login = saved_sign_in(url, headers)
        return replace(self, url=url, transport=transport, headers=headers, login=login, secrets=secrets)

    def safe(self, text: str) -> str:
        """Redact every value from `text`, and make each of its lines printable."""
        redacted = self.redactor.text(text)
        return "\n".join(printable(line.removesuffix("\r"), 1000) for line in redacted.split("\n"))


def inherited_secrets() -> list[str]:
    """Find the credentials in the proxy and registry settings that a server inherits."""
    return [*inherited_credentials(), *url_credentials(" ".join(inherited_environment().values()))]


def from_command_line(options: Options) -> Target:
    """Resolve the package, command or URL that a command line names."""
    timeout = options.timeout_seconds
    secrets = [*options.env.values(), *inherited_secrets()]
    if not options.argv:
        path = options.surfaces[0]
        return Target(path, options.server_name or name_of_command([path]), timeout, secrets=secrets)
    first, *args = options.argv
    if is_url(first):
        source, name = re.sub(r"://[^/]*@", "://", first, count=1), options.server_name or name_of_url(first)
        ca_pem = read_text(options.ca_file) if options.ca_file else None
        target = Target(source, name, timeout, ca_pem=ca_pem, secrets=secrets)
        return target.at_url(first, options.transport, options.headers)
    argv = [*_command(first), *args]
    credentials = credentials_in(argv)
    unnameable = {*credentials, *(value for value in secrets if not ORDINARY_WORD.fullmatch(value))}
    return Target(
        " ".join(options.argv),
        options.server_name or name_of_command([word for word in argv if word not in unnameable]),
        timeout,
        argv=argv,
        env=options.env,
        secrets=[*secrets, *credentials],
    )


def _command(word: str) -> list[str]:
    """Resolve a target's first word. Only a form that no program's name has is fetched from a registry."""
    registry, _, package = word.partition(":")
    if registry in _PACKAGE_FORMS:
        return _package_command(registry, package)
    if shutil.which(word):
        return [word]
    if " " in word.strip() and not lexists(word):
        try:
            return shlex.split(word)
        except ValueError as error:
            raise CliError(f"the command cannot be split into words: {str(error).lower()}") from None
    if _ADDRESS.fullmatch(word) and not lexists(word):
        raise CliError("the target looks like an address. Put http:// or https:// before it")
    if word.startswith("@"):
        return _package_command("npm", word)
    if "/" in word or not word:
        return [word]
    name = printable(word, 80)
    if lexists(word) or _SCRIPT.fullmatch(word):
        raise CliError(
            f"{name} looks like a local file. Put its interpreter or ./ before a program, -f before a manifest, "
            "--surface before a saved surface, or npm: before a package"
        )
    if "==" in word or "@" in word:
        return _package_command("pypi" if "==" in word else "npm", word)
    raise CliError(f"the command {name} was not found. Install it. If it is a package, put npm: or pypi: before it")


def _package_command(registry: str, package: str) -> list[str]:
    try:
        return package_argv(McpServerSpec.model_validate({registry: package}), None)
    except ValidationError:
        raise CliError(f"the target is not an installed command, a URL or {_PACKAGE_FORMS[registry]}") from None
