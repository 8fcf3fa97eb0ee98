"""Read a client's configuration file into its servers' entries, as they are written."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, ValidationError

from tollscan.cli.clients import jsonc
from tollscan.cli.clients.known import (
    ANY_CLIENT,
    CLAUDE_CODE,
    CODEX,
    VS_CODE,
    Client,
    client_at,
    project_of,
    switched_off_in_claude_code,
)
from tollscan.cli.inputs import DocumentError, field_of

URL_KEYS = ("url", "serverUrl")
HEADER_KEYS = ("headers", "http_headers")

_JSON_SIGN = re.compile(r'"(mcpServers|servers)"\s*:\s*\{')
_TOML_SIGN = re.compile(r"^[ \t]*(\[[ \t]*mcp_servers\b|mcp_servers[ \t]*[.=])", re.MULTILINE)
_VS_CODE_KEYS = {"servers", "inputs", "sandbox", "$schema", "mcpServers"}
_SECTIONS = (("mcpServers",), ("mcp_servers",), ("servers",), ("mcp", "servers"))

_Text = Annotated[str, BeforeValidator(lambda value: json.dumps(value) if isinstance(value, int | float) else value)]


class Settings(BaseModel, defer_build=True):
    """The keys of an entry that say how to reach its server, in any client's spelling."""

    type: str = ""
    command: str = ""
    args: list[_Text] = []
    env: dict[str, _Text | None] = {}
    env_file: str = Field("", validation_alias="envFile")
    env_vars: list[Annotated[str, BeforeValidator(lambda v: v.get("name") if isinstance(v, dict) else v)]] = []
    cwd: str = ""
    url: str = Field("", validation_alias=AliasChoices(*URL_KEYS))
    headers: dict[str, _Text] = Field({}, validation_alias=AliasChoices(*HEADER_KEYS))
    env_http_headers: dict[str, str] = {}
    bearer_token_env_var: str = ""
    startup_timeout_sec: float = Field(0, ge=0, le=86_400)
    enabled_tools: list[str] | None = None
    disabled_tools: list[str] = Field([], validation_alias=AliasChoices("disabled_tools", "disabledTools"))

    @classmethod
    def read(cls, written: Any) -> "Settings":
        """Validate an entry as it is written. Raises DocumentError, which quotes no value."""
        if not isinstance(written, dict):
            raise DocumentError("the entry is not an object")
        try:
            settings = cls.model_validate({key: value for key, value in written.items() if value is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            raise DocumentError(f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].lower()}") from None
        if bool(settings.command) == bool(settings.url):
            raise DocumentError("the entry needs either a command or a url")
        if settings.url and not re.match(r"(?i)https?://|\$?\{", settings.url):
            raise DocumentError("only a URL with http:// or https:// is supported")
        return settings

    @property
    def argv(self) -> list[str]:
        return [self.command, *self.args] if self.command else []


@dataclass(frozen=True)
class Entry:
    client: Client
    path: str
    line: int
    keys: tuple[str, ...]
    """From the top of the file down to the entry."""
    written: Any = field(repr=False)
    project: Path | None
    """The only folder in which the client uses it."""
    input_defaults: dict[str, str] = field(repr=False)

    @property
    def name(self) -> str:
        return self.keys[-1]

    @property
    def names(self) -> tuple[str, str]:
        """The names that --only knows it by."""
        return self.name, f"{self.client.id}/{self.name}"

    @property
    def identity(self) -> tuple[str, ...]:
        return os.path.realpath(self.path), *self.keys

    @property
    def policy_name(self) -> str:
        return re.sub(r"[^A-Za-z0-9_.-]+", "-", self.name).lstrip("_.-")[:100] or "server"

    @cached_property
    def is_enabled(self) -> bool:
        """Whether the client uses it. That is looked up once, since Claude Code may rewrite its files during a scan."""
        flags = self.written if isinstance(self.written, dict) else {}
        if self.client is CLAUDE_CODE and self.project and self.name in switched_off_in_claude_code(self.project):
            return False
        return flags.get("disabled") is not True and flags.get("enabled") is not False

    @property
    def title(self) -> str:
        scope = f", for {short_path(self.keys[1])}" if self.keys[0] == "projects" else ""
        return f"{self.name} ({self.client.title}, {short_path(self.path)}{scope})"


@dataclass(frozen=True)
class ClientConfig:
    text: str = field(repr=False)
    encoding: str
    is_toml: bool
    entries: list[Entry]


def short_path(path: str) -> str:
    return f"~/{Path(path).relative_to(Path.home())}" if Path(path).is_relative_to(Path.home()) else path


def read_config(path: str, content: bytes) -> ClientConfig | None:
    """Return None for a file of another kind. Raises DocumentError for a configuration that cannot be parsed."""
    file, encoding = Path(os.path.abspath(path)), json.detect_encoding(content)  # noqa: PTH100 (keeps links)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        raise DocumentError("it is not text in UTF-8 or UTF-16") from None
    client = client_at(file)
    is_toml = client is CODEX or _TOML_SIGN.search(text) is not None
    is_json = text.lstrip().startswith(("{", "//", "/*")) and _JSON_SIGN.search(text)
    if not (client or ((is_toml or is_json) and not re.search(r'^apiVersion:|"apiVersion"\s*:', text, re.MULTILINE))):
        return None
    bare = text if is_toml else jsonc.plain(text)
    document = _parse(bare, is_toml)
    if "apiVersion" in document:
        return None
    # Other formats have a top-level `servers` too.
    if not client and "servers" in document and document.keys() - _VS_CODE_KEYS:
        del document["servers"]
    if not (sections := list(_sections(document))) and not client:
        return None
    entries = []
    for keys, servers in sections:
        owner = client or _client_by_shape(keys, document)
        project = Path(keys[1]) if keys[0] == "projects" else project_of(file)
        defaults = _input_defaults(field_of(document, *keys[:-1], "inputs"))
        for name, written in servers.items():
            line = _line_of(bare, (*keys, name), is_toml)
            entries.append(Entry(owner, path, line, (*keys, name), written, project, defaults))
    return ClientConfig(text, encoding, is_toml, entries)


def _parse(bare: str, is_toml: bool) -> dict[str, Any]:
    try:
        document = tomllib.loads(bare) if is_toml else json.loads(bare.rstrip() or "{}")
    except (ValueError, RecursionError) as error:
        hint = ". Remove the Markdown fence" if bare.lstrip().startswith("```") else ""
        raise DocumentError(f"it is not valid {'TOML' if is_toml else 'JSON'}: {error}{hint}") from None
    if not isinstance(document, dict):
        raise DocumentError("it is not a JSON object")
    return document


def _sections(document: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    projects = document["projects"] if isinstance(document.get("projects"), dict) else {}
    for keys in (*_SECTIONS, *(("projects", folder, "mcpServers") for folder in projects)):
        if isinstance(servers := field_of(document, *keys), dict):
            yield keys, servers
        elif servers:
            raise DocumentError(f"{keys[-1]} must map each server's name to its settings")


def _client_by_shape(keys: tuple[str, ...], document: dict[str, Any]) -> Client:
    by_key = {"mcp_servers": CODEX, "servers": VS_CODE}
    return by_key.get(keys[-1], CLAUDE_CODE if "projects" in document else ANY_CLIENT)


def _input_defaults(inputs: Any) -> dict[str, str]:
    listed = inputs if isinstance(inputs, list) else []
    return {str(each.get("id")): str(each["default"]) for each in listed if field_of(each, "default") is not None}


def _line_of(text: str, keys: tuple[str, ...], is_toml: bool) -> int:
    if not is_toml:
        return text.count("\n", 0, jsonc.locate(text, keys).start) + 1
    header = re.search(rf"""(?m)^[ \t]*(\[?[ \t]*mcp_servers\.)?["']?{re.escape(keys[-1])}["']?[ \t]*[].=]""", text)
    return text.count("\n", 0, header.start() if header else 0) + 1
