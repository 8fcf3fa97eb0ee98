"""The clients that tollscan knows: where each keeps its servers, and which variables it fills in."""

import json
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Client:
    id: str
    title: str
    variables: frozenset[str] = frozenset()
    """Of `shell` for ${NAME:-default}, `editor` for ${userHome} and its kin, and the prefixes in ${env:NAME}."""
    url_key: str = "url"
    needs_type: bool = False


CLAUDE_DESKTOP = Client("claude-desktop", "Claude Desktop")
CLAUDE_CODE = Client("claude-code", "Claude Code", frozenset({"shell"}), needs_type=True)
CURSOR = Client("cursor", "Cursor", frozenset({"env", "editor"}))
VS_CODE = Client("vscode", "VS Code", frozenset({"env", "editor", "input"}), needs_type=True)
WINDSURF = Client("windsurf", "Windsurf", frozenset({"env", "file"}), url_key="serverUrl")
CODEX = Client("codex", "Codex")
ANY_CLIENT = Client("client", "MCP client", frozenset({"shell", "env", "editor", "input", "file"}), needs_type=True)

MANAGED_FOLDER = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")

_BY_FILE_NAME = {
    "claude_desktop_config.json": CLAUDE_DESKTOP,
    ".claude.json": CLAUDE_CODE,
    ".mcp.json": CLAUDE_CODE,
    "managed-mcp.json": CLAUDE_CODE,
    ".cursor/mcp.json": CURSOR,
    ".vscode/mcp.json": VS_CODE,
    "User/mcp.json": VS_CODE,
    "mcp_config.json": WINDSURF,
    ".codex/config.toml": CODEX,
}
_PROJECT_FILES = (".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", ".codex/config.toml")


def client_at(path: Path) -> Client | None:
    return next((client for name, client in _BY_FILE_NAME.items() if path.match(name)), None)


def project_of(path: Path) -> Path | None:
    """Return the folder that a project's file belongs to, or None for a file that applies in every folder."""
    folder = next((path.parents[name.count("/")] for name in _PROJECT_FILES if path.match(name)), None)
    return None if folder == Path.home() else folder


def installed_files() -> list[str]:
    """Find the user's configurations, and those of the projects that the current folder is in."""
    home, here = Path.home(), Path.cwd()
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    if sys.platform == "darwin":
        settings = home / "Library/Application Support"
    editors = [settings / edition / "User" for edition in ("Code", "Code - Insiders")]
    candidates = [
        settings / "Claude/claude_desktop_config.json",
        _claude_code_file(),
        MANAGED_FOLDER / "managed-mcp.json",
        home / ".cursor/mcp.json",
        *(folder / name for folder in editors for name in ("mcp.json", "settings.json")),
        *(file for folder in editors for file in sorted(folder.glob("profiles/*/mcp.json"))),
        home / ".vscode-server/data/User/mcp.json",
        home / ".codeium/windsurf/mcp_config.json",
        Path(os.environ.get("CODEX_HOME") or home / ".codex") / "config.toml",
        *(folder / name for folder in _project_folders(here, home) for name in _PROJECT_FILES),
    ]
    return [str(path) for path in dict.fromkeys(candidates) if os.path.isfile(path)]  # noqa: PTH113 (never raises)


def _project_folders(here: Path, home: Path) -> list[Path]:
    """Go up only as far as a repository's root, since anyone may write to a folder such as /tmp."""
    folders = [here, *here.parents]
    root = next((index for index, folder in enumerate(folders) if folder == home or (folder / ".git").exists()), 0)
    return folders[: root + 1]


def _claude_code_file() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"


def switched_off_in_claude_code(project: Path) -> set[str]:
    """Name a project's servers that the user rejected or turned off, which Claude Code notes apart from them."""
    settings = [Path.home() / ".claude/settings.json", *(project / ".claude").glob("settings*.json")]
    names: set[str] = set()
    for file in (_claude_code_file(), *settings):
        with suppress(OSError, ValueError, RecursionError, AttributeError, TypeError):
            document = json.loads(file.read_bytes())
            for part in (document, document.get("projects", {}).get(str(project), {})):
                names.update(part.get("disabledMcpjsonServers", ()), part.get("disabledMcpServers", ()))
    return names
