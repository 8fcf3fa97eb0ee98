"""Rewrite one entry so that the gateway stands in front of its server, and back."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from tollscan.cli.clients.config import HEADER_KEYS, URL_KEYS, Entry, Settings
from tollscan.cli.clients.known import CODEX
from tollscan.cli.inputs import DocumentError
from tollscan.cli.scan.credentials import url_credentials
from tollscan.policy.launch import header_variables

MARK = "--installed"
"""Tells a line that `install` wrote. With it, the gateway reads each PLACEHOLDER from its environment."""
PLACEHOLDER = re.compile(r"\{(\w+)\}")

_LAUNCHER = re.compile(r"(python[0-9.]* (-P )?-m |uvx |uv (tool )?run |pipx run )?tollscan")
_REMOTE_KEYS = (*URL_KEYS, *HEADER_KEYS, "env_http_headers", "bearer_token_env_var")
_CLIENTS_OWN_KEYS = ("oauth", "auth", "scopes", "oauth_resource", "headersHelper", "http_headers_helper")


def is_installed(settings: Settings) -> bool:
    return is_guarded(settings) and "--" in settings.args and MARK in settings.args[: settings.args.index("--")]


def is_guarded(settings: Settings) -> bool:
    """Whether the entry runs the gateway, by `install` or by hand. Another program could only pretend to."""
    return "gateway" in settings.args and is_launcher(settings.argv[: settings.args.index("gateway") + 1])


def is_launcher(words: Sequence[str]) -> bool:
    """Whether a command starts tollscan, from the PATH or by a full path."""
    program = Path(words[0])
    is_plain = program.is_absolute() or program.name == words[0]
    return is_plain and _LAUNCHER.fullmatch(" ".join([program.name, *words[1:]])) is not None


def wrapped(entry: Entry, launcher: Sequence[str]) -> dict[str, Any]:
    """Return the entry behind the gateway, with its variables as written. Raises DocumentError if it would break."""
    settings, written = Settings.read(entry.written), dict(entry.written)
    start = [*launcher[1:], "gateway", MARK, "-n", entry.policy_name]
    if settings.command:
        return written | {"command": launcher[0], "args": [*start, "--", settings.command, *settings.args]}
    if own := next((key for key in _CLIENTS_OWN_KEYS if key in written), None):
        raise DocumentError(f"only the client can use its {own}")
    # Any user of the machine can read a command line, so what may be secret goes in the environment.
    env, headers, url = {}, {}, settings.url
    for (name, value), variable in zip(settings.headers.items(), header_variables(settings.headers), strict=True):
        env[variable], headers[name] = value, f"{{{variable}}}"
    headers |= {name: f"{{{variable}}}" for name, variable in settings.env_http_headers.items()}
    if settings.bearer_token_env_var:
        headers["Authorization"] = f"Bearer {{{settings.bearer_token_env_var}}}"
    if url_credentials(url) or "{" in url:
        env["MCP_URL"], url = url, "{MCP_URL}"
    start += ["--transport", "sse"] if settings.type == "sse" else []
    start += [word for name, value in headers.items() for word in ("--header", f"{name}: {value}")]
    added = {
        "type": "stdio" if settings.type else None,
        "command": launcher[0],
        "args": [*start, "--", url],
        "env": (settings.env | env),
        "env_vars": list(filter(None, [*settings.env_http_headers.values(), settings.bearer_token_env_var])),
    }
    kept = {key: value for key, value in written.items() if key not in _REMOTE_KEYS}
    return kept | {key: value for key, value in added.items() if value}


def unwrapped(entry: Entry) -> dict[str, Any]:
    """Return the entry of the server behind the gateway. One that names no server after `--` stays as it is."""
    settings, written = Settings.read(entry.written), dict(entry.written)
    if not is_guarded(settings) or "--" not in settings.args[:-1]:
        return written
    split = settings.args.index("--")
    options, (target, *args) = settings.args[:split], settings.args[split + 1 :]
    if not re.match(r"(?i)https?://|\{MCP_URL\}", target):
        kept = {key: value for key, value in written.items() if key != "args" or args}
        return kept | {"command": target} | ({"args": args} if args else {})
    return _remote(entry, settings, target, list(pairwise(options)))


def _remote(entry: Entry, settings: Settings, url: str, options: list[tuple[str, str]]) -> dict[str, Any]:
    env, headers, from_env, bearer = dict(settings.env), {}, {}, None
    for line in (value for option, value in options if option == "--header"):
        name, _, value = map(str.strip, line.partition(":"))
        placeholder = PLACEHOLDER.search(value)
        if not placeholder or placeholder[1] not in (*env, *settings.env_vars) or not is_installed(settings):
            headers[name] = value
        elif placeholder[1] in env:
            headers[name] = value.replace(placeholder[0], env.pop(placeholder[1]) or "")
        elif value.startswith("Bearer "):
            bearer = placeholder[1]
        else:
            from_env[name] = placeholder[1]
    kind = "sse" if ("--transport", "sse") in options else "http"
    restored = {
        "type": kind if settings.type or entry.client.needs_type else None,
        entry.client.url_key: env.pop("MCP_URL", url) if url == "{MCP_URL}" else url,
        "http_headers" if entry.client is CODEX else "headers": headers,
        "env_http_headers": from_env,
        "bearer_token_env_var": bearer,
        "env": env,
    }
    kept = {key: value for key, value in entry.written.items() if key not in ("command", "args", "env", "env_vars")}
    return kept | {key: value for key, value in restored.items() if value}
