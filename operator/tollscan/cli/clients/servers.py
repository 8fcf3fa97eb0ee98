"""Turn the entries of clients' configurations into targets, and ask before they are scanned."""

import os
import re
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tollscan.cli.clients.checks import LITERAL_TOKEN, entry_findings, written_secrets
from tollscan.cli.clients.config import Entry, Settings, read_config, short_path
from tollscan.cli.clients.consent import confirm, launch_line
from tollscan.cli.clients.known import installed_files
from tollscan.cli.clients.variables import Variables
from tollscan.cli.clients.wrapping import is_guarded, is_installed, unwrapped
from tollscan.cli.errors import CliError
from tollscan.cli.inputs import STANDARD_STREAM, DocumentError, read_bytes
from tollscan.cli.scan.credentials import credentials_in
from tollscan.cli.scan.options import Options
from tollscan.cli.scan.target import Target, from_command_line, inherited_secrets
from tollscan.cli.terminal import show
from tollscan.model.printable import printable
from tollscan.model.redaction import Redactor
from tollscan.model.report import Finding


@dataclass(frozen=True)
class ClientServer:
    target: Target
    entry: Entry | None = None
    """None for a file that cannot be read, whose target only says so."""
    settings: Settings | None = None
    """Of the server itself, also where the gateway stands in front of it. None if the entry is invalid."""
    is_guarded: bool = False
    findings: Sequence[Finding] = ()
    """About the entry itself."""
    shown_line: str = ""
    """What the client runs, with any gateway."""

    @property
    def is_enabled(self) -> bool:
        return self.entry is None or self.entry.is_enabled


def read_installed() -> tuple[list[Entry], list[ClientServer]]:
    """Return the entries on this machine, and a server that fails for each file that cannot be read."""
    entries, unreadable = [], []
    for path in installed_files():
        try:
            if config := read_config(path, read_bytes(path)):
                entries += config.entries
        except (CliError, DocumentError) as error:
            target = Target(short_path(path), Path(path).name, 0, location=(path, 1), fault=str(error))
            unreadable.append(ClientServer(replace(target, name=target.source)))
    return entries, unreadable


def client_servers(entries: Sequence[Entry], options: Options) -> list[ClientServer]:
    """Resolve each entry. A faulty one becomes a target that fails, so that it hides no other."""
    if entries and options.generate_config:
        raise CliError("a client's configuration gives no policy. `tollscan gateway install FILE` guards its servers")
    namesakes = Counter(entry.names for entry in entries)
    return [_server(entry, options, is_namesake=namesakes[entry.names] > 1) for entry in entries]


def ask_to_start(servers: Sequence[ClientServer], is_confirmed: bool) -> None:
    """List each entry with its own findings, which a person who says no should still see."""
    if servers:
        show([line for server in servers for line in _lines(server)], sys.stderr)
    if (count := sum(each.is_enabled and not each.target.fault for each in servers)) and not is_confirmed:
        confirm(f"Start or connect to {count} server(s), with your rights?", "no server was started")


def _lines(server: ClientServer) -> Iterator[str]:
    target = server.target
    yield target.label + ("" if server.is_enabled else ": switched off, so not scanned")
    if server.shown_line:
        yield f"  {server.shown_line}"
    if target.fault and server.is_enabled:
        yield f"  It cannot be scanned: {target.safe(target.fault)}"
    yield from (f"  {each.severity}, {each.place}: {each.message}" for each in server.findings)


def _server(entry: Entry, options: Options, *, is_namesake: bool) -> ClientServer:
    scope = f":{printable(short_path(str(entry.project)), 200)}" if is_namesake and entry.project else ""
    target = Target(
        entry.title,
        entry.policy_name,
        options.timeout_seconds,
        name=printable(entry.name, 200),
        namespace=entry.client.id + scope,
        location=None if entry.path == STANDARD_STREAM else (entry.path, entry.line),
    )
    try:
        settings = Settings.read(unwrapped(entry))
    except DocumentError as error:
        return ClientServer(replace(target, fault=f"line {entry.line}: {error}"), entry)
    if not options.timeout_ms:
        target = replace(target, timeout=max(target.timeout, settings.startup_timeout_sec))
    variables, outer = Variables(entry, options.env), Settings.read(entry.written)
    try:
        target = _remote(target, settings, variables) if settings.url else _local(target, settings, variables)
        if is_guarded(outer) and re.match(r"@|npm:|pypi:|[^/ ]+(@|==)", settings.command):
            # The gateway also takes a package in place of a command.
            target = replace(target, argv=from_command_line(Options(argv=target.argv)).argv)
    except (CliError, DocumentError) as error:
        target = replace(target, fault=str(error))
    target = replace(
        target,
        secrets=[*target.secrets, *written_secrets(settings), *inherited_secrets(), *variables.secrets],
        notes=[f"{name} is not set. Give it with -e {name}=VALUE." for name in dict.fromkeys(variables.unset)],
    )
    redact, found = Redactor(written_secrets(settings)).text, entry_findings(settings)
    if not any(each.check_id == LITERAL_TOKEN.id for each in found) and not is_installed(outer):
        found += [each for each in entry_findings(outer) if each.check_id == LITERAL_TOKEN.id]
    findings = [each.model_copy(update={"message": redact(each.message)}) for each in found]
    is_enforced = is_guarded(outer) and "--observe" not in outer.args
    return ClientServer(target, entry, settings, is_enforced, findings, launch_line(outer, options.env.values()))


def _remote(target: Target, settings: Settings, variables: Variables) -> Target:
    url = variables.expand(settings.url)
    if not re.match("(?i)https?://", url):
        raise DocumentError("with its variables filled in, the URL does not begin with http:// or https://")
    headers = {name: variables.expand(value).strip() for name, value in settings.headers.items()}
    headers |= {name: value for name, key in settings.env_http_headers.items() if (value := variables.lookup(key))}
    if settings.bearer_token_env_var and (token := variables.lookup(settings.bearer_token_env_var)):
        headers["Authorization"] = f"Bearer {token}"
    return target.at_url(url, "sse" if settings.type == "sse" else None, headers)


def _local(target: Target, settings: Settings, variables: Variables) -> Target:
    env = variables.env_file(settings.env_file) if settings.env_file else {}
    env |= {name: value for name in settings.env_vars if (value := variables.lookup(name)) is not None}
    env |= {name: variables.expand(value) for name, value in settings.env.items() if value is not None}
    cwd = variables.path(settings.cwd)
    if not os.path.isdir(cwd):  # noqa: PTH112 (never raises)
        raise DocumentError(f"its folder {cwd} does not exist")
    command, *args = map(variables.expand, settings.argv)
    argv = [*_words(command, cwd), *args]
    # An ordinary word is a setting, unless its variable's name says otherwise.
    secrets = [value for value in env.values() if Redactor([value]).without_words]
    secrets += credentials_in([*argv, *(f"{name}={value}" for name, value in env.items())])
    return replace(target, argv=argv, env=env, cwd=str(cwd), secrets=secrets)


def _words(command: str, cwd: Path) -> list[str]:
    """Split a whole command line in `command`, which Cursor allows. The gateway does the same."""
    if " " not in command or os.path.lexists(cwd / command) or shutil.which(command):
        return [command]
    try:
        return shlex.split(command)
    except ValueError as error:
        raise DocumentError(f"the command cannot be split into words: {str(error).lower()}") from None
