"""From a command line or a section of tollgate.yaml to a server that can be scanned and served."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from tollscan.api.digests import digest_json
from tollscan.cli.inputs import read_text
from tollscan.cli.scan.credentials import argument_credentials, credentials_in
from tollscan.cli.scan.options import Options
from tollscan.cli.scan.target import Target, from_command_line, inherited_secrets
from tollscan.gateway.analyzers.context import ServerContext, roots_of_command, system_resolver
from tollscan.gateway.config import ConfigError, ServerConfig, expand
from tollscan.gateway.server import Server
from tollscan.gateway.upstream.http import Endpoint
from tollscan.gateway.upstream.interface import Launch
from tollscan.gateway.upstream.process import Command
from tollscan.model.redaction import Redactor
from tollscan.transport.login import ClientCredentials
from tollscan.transport.process import inherited_environment

# With these, the process that the gateway starts only stands for a server whose files are elsewhere.
_RUNS_ELSEWHERE = re.compile(r"(?:^|[\s/])(?:docker|podman|nerdctl|kubectl|ssh|mcp-remote)(?:[\s@]|$)")
_LOCAL_PATH = re.compile(r"\.\.?(/.*)?|.*\.([cm]?[jt]s|py|sh|rb|php|jar|dll|go)")


@dataclass(frozen=True)
class ServerPlan:
    target: Target
    cwd: str
    roots: tuple[str, ...] = ()

    def server(self, scanned_transport: str | None) -> Server:
        target = self.target
        launch: Launch
        if target.url:
            is_sse = (target.transport or scanned_transport) == "sse"
            launch = Endpoint(target.url, "sse" if is_sse else "http", target.headers, target.ca_pem, target.login)
        else:
            launch = Command(tuple(target.argv), inherited_environment() | target.env, self.cwd)
        secrets = frozenset(target.secrets)
        identity = digest_json(ascii([target.server_name, target.url, target.argv, self.cwd, sorted(secrets)]))
        return Server(launch, identity, self._context(), secrets)

    def _context(self) -> ServerContext:
        if self.target.url or _RUNS_ELSEWHERE.search(" ".join(self.target.argv)):
            return ServerContext(resolve=system_resolver, roots=self.roots)
        roots = self.roots or roots_of_command(self.target.argv, self.cwd)
        return ServerContext(resolve=system_resolver, roots=roots, working_directory=self.cwd, shares_filesystem=True)

    @property
    def key(self) -> str:
        """Names the folder in which its scan is kept. It outlives a new version of the server, or a new secret."""
        redactor = Redactor(self.target.secrets).without_words
        words = [self.target.url] if self.target.url else [_located(word, self.cwd) for word in self.target.argv]
        digest = digest_json(ascii([redactor.text(word) for word in words]))
        return f"{self.target.server_name[:100]}-{digest.removeprefix('sha256:')[:12]}"


def _located(word: str, cwd: str) -> str:
    """Make a script's path absolute, since `node server.js` is another server in each folder.

    The disk is not asked, so that a new file cannot change the key.
    """
    return str(Path(cwd, word)) if _LOCAL_PATH.fullmatch(word) else word


def from_target(options: Options) -> ServerPlan:
    """Plan the server on the command line. It gets the gateway's whole environment, which a client set up for it."""
    target = from_command_line(options)
    if not target.url:
        inherited = [found for pair in os.environ.items() for found in argument_credentials("", "=".join(pair))]
        target = replace(target, env=dict(os.environ) | target.env, secrets=[*target.secrets, *inherited])
    return ServerPlan(target, str(Path.cwd()))


def from_config(name: str, config: ServerConfig, options: Options) -> ServerPlan:
    """Plan the server of a policy's section. It gets the variables in its `env`, and those that a scan passes on."""
    cwd = _absolute(config.cwd or ".", Path.cwd())
    if not Path(cwd).is_dir():
        raise ConfigError(f"servers.{name}.cwd is not a folder")
    roots = tuple(_absolute(root, Path(cwd)) for root in config.roots)
    target = Target(name, name, options.timeout_seconds, secrets=inherited_secrets())
    if config.url:
        return ServerPlan(_remote(target, config.url, config, options.ca_file), cwd, roots)
    if not config.command:
        raise ConfigError(f"servers.{name} needs a command or a url")
    env = {variable: expand(value, os.environ) for variable, value in config.env.items()}
    argv = _expanded([config.command, *config.args], dict(os.environ) | env)
    secrets = [*target.secrets, *env.values(), *credentials_in(argv)]
    return ServerPlan(replace(target, argv=argv, env=env, secrets=secrets), cwd, roots)


def _remote(target: Target, url: str, config: ServerConfig, ca_file: str | None) -> Target:
    headers = {header: expand(value, os.environ) for header, value in config.headers.items()}
    target = target.at_url(expand(url, os.environ), config.transport, headers)
    if config.oauth:
        login = ClientCredentials(config.oauth.client, expand(config.oauth.client_secret, os.environ).strip())
        target = replace(target, login=login, secrets=[*target.secrets, login.secret])
    return replace(target, ca_pem=read_text(ca_file) if ca_file else None)


def _absolute(path: str, base: Path) -> str:
    return str(base / Path(expand(path, os.environ)).expanduser())


def _expanded(argv: list[str], variables: dict[str, str]) -> list[str]:
    """Fill in the variables. mcp-remote fills in its own headers, which keeps their values out of the process list."""
    is_bridge = any("mcp-remote" in word for word in argv)
    pairs = zip(["", *argv], argv, strict=False)
    return [word if is_bridge and option == "--header" else expand(word, variables) for option, word in pairs]
