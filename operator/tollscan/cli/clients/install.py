"""`tollscan gateway install` and `uninstall`: put the gateway in front of each server in a client's configuration."""

import argparse
import hashlib
import os
import sys
from pathlib import Path
from typing import Any

import tomlkit

from tollscan.cli.clients import jsonc
from tollscan.cli.clients.config import ClientConfig, Entry, Settings, read_config
from tollscan.cli.clients.consent import confirm, launch_line
from tollscan.cli.clients.wrapping import is_guarded, is_installed, is_launcher, unwrapped, wrapped
from tollscan.cli.errors import CliError
from tollscan.cli.files import check_writable, is_stream, locked, write_file
from tollscan.cli.inputs import STANDARD_STREAM, DocumentError, name_of, read_bytes
from tollscan.cli.terminal import show
from tollscan.gateway.state import state_folder, write_private
from tollscan.model.printable import printable

_Changes = list[tuple[Entry, dict[str, Any]]]


def run(action: str, argv: list[str]) -> int:
    given = _parser(action).parse_args(argv)
    if given.file == STANDARD_STREAM or is_stream(given.file):
        raise CliError(f"{action} changes a file, and {name_of(given.file)} is not one")
    if action == "install" and given.command and not is_launcher([given.command]):
        raise CliError("--command takes tollscan, or its full path, by which `uninstall` and a scan know the line")
    try:
        if action == "install":
            _install(given.file, [given.command] if given.command else _own_command(), given.yes)
        else:
            _uninstall(given.file, given.yes)
    except DocumentError as error:
        raise CliError(f"{name_of(given.file)}: {printable(str(error))}. The file is unchanged") from None
    return 0


def _parser(action: str) -> argparse.ArgumentParser:
    purpose = "Put the gateway in front of" if action == "install" else "Take the gateway away from"
    parser = argparse.ArgumentParser(
        prog=f"tollscan gateway {action}", description=f"{purpose} each server in a client's configuration."
    )
    parser.add_argument("file", metavar="FILE", help="such as ~/.cursor/mcp.json")
    parser.add_argument("--yes", action="store_true", help="make the change without asking")
    if action == "install":
        parser.add_argument("--command", metavar="PROGRAM", help="how to start tollscan (default: its full path)")
    return parser


def _own_command() -> list[str]:
    """Return the command that starts this tollscan, by its full path, since a desktop client lacks the shell's PATH.

    `-P` keeps a project's files from standing in for modules.
    """
    script = Path(sys.argv[0]).absolute()
    return [str(script)] if script.name == "tollscan" else [sys.executable, "-P", "-m", "tollscan"]


def _install(path: str, launcher: list[str], is_confirmed: bool) -> None:
    before, changes = read_bytes(path), _Changes()
    config = _config(path, before)
    for entry in config.entries:
        try:
            if not is_guarded(Settings.read(entry.written)):
                changes.append((entry, wrapped(entry, launcher)))
        except DocumentError as error:
            show([printable(f"{entry.name} stays without the gateway: {error}.")])
    if not changes:
        show(["There is nothing to change."])
        return
    after = _edited(path, config, changes)
    _ask(path, changes, is_confirmed)
    write_private(_backup(path, after), before)
    _write(path, before, after)
    show([f"The gateway is in front of {len(changes)} server(s). Restart the client."])
    if any(Settings.read(entry.written).url for entry, _ in changes):
        show(["A client's sign-in does not carry over. If a URL needs one, run `tollscan scan URL` once."])


def _uninstall(path: str, is_confirmed: bool) -> None:
    """Start from the saved bytes only if the file is still as `install` left it, so that no later edit is lost."""
    before = read_bytes(path)
    if not (changes := _removals(_config(path, before))):
        show(["There is nothing to change."])
        return
    backup = _backup(path, before)
    config = _config(path, start := backup.read_bytes() if backup.exists() else before)
    after = _edited(path, config, remaining) if (remaining := _removals(config)) else start
    _ask(path, changes, is_confirmed)
    _write(path, before, after)
    for saved in backup.parent.glob("*"):
        saved.unlink()
    show([f"The gateway is gone from {len(changes)} server(s). Restart the client."])


def _config(path: str, content: bytes) -> ClientConfig:
    if (config := read_config(path, content)) is None:
        raise DocumentError("it is not a client's configuration: it has no mcpServers, servers or mcp_servers")
    return config


def _removals(config: ClientConfig) -> _Changes:
    changes = []
    for entry in config.entries:
        try:
            if is_installed(Settings.read(entry.written)):
                changes.append((entry, unwrapped(entry)))
        except DocumentError as error:
            show([printable(f"{entry.name} stays as it is: {error}.")])
    return changes


def _backup(path: str, installed: bytes) -> Path:
    """Name where the earlier bytes are kept. They may hold tokens, so not beside the file, where Git would see them."""
    folder, name = (hashlib.sha256(each).hexdigest()[:24] for each in (os.fsencode(os.path.realpath(path)), installed))
    return state_folder() / "installs" / folder / name


def _edited(path: str, config: ClientConfig, changes: _Changes) -> bytes:
    text = config.text
    for entry, after in changes:
        text = (_edited_toml if config.is_toml else jsonc.edited)(text, entry.keys, entry.written, after)
    content = text.encode(config.encoding, errors="backslashreplace")
    expected = {entry.keys: entry.written for entry in config.entries} | {entry.keys: new for entry, new in changes}
    if {entry.keys: entry.written for entry in _config(path, content).entries} != expected:
        raise DocumentError("it cannot be edited safely as it is written. Does a key appear twice?")
    return content


def _edited_toml(text: str, keys: tuple[str, ...], before: dict[str, Any], after: dict[str, Any]) -> str:
    document: Any = tomlkit.parse(text)
    section, name = keys
    for key in before.keys() - after.keys():
        del document[section][name][key]
    for key, value in after.items():
        old = before.get(key)
        if key == "args" and old and value != old and (value[-len(old) :] == old or old[-len(value) :] == value):
            # In place, so that the comments among the server's own arguments stay.
            for word in reversed(value[: -len(old)]):
                document[section][name][key].insert(0, word)
            for _ in old[: -len(value)]:
                del document[section][name][key][0]
        elif isinstance(value, dict) and value != old:
            table = tomlkit.inline_table()
            table.update(value)
            document[section][name][key] = table
        elif value != old:
            document[section][name][key] = value
    edited: str = document.as_string()
    return edited.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in text else edited


def _ask(path: str, changes: _Changes, is_confirmed: bool) -> None:
    check_writable(path)
    for entry, after in changes:
        old, new = (launch_line(Settings.read(each)) for each in (entry.written, after))
        show([printable(entry.title), f"  - {old}", f"  + {new}"])
    sys.stdout.flush()
    if not is_confirmed:
        confirm(f"Change {name_of(path)}?", "the file is unchanged")


def _write(path: str, before: bytes, after: bytes) -> None:
    with locked(path):
        if read_bytes(path) != before:
            raise CliError(f"{name_of(path)} changed in the meantime, so it was left alone. Run the command again")
        write_file(path, after)
