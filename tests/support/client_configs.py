"""One configuration for each client, by its path in a home folder. Each has the same two servers."""

import sys

SETTINGS = "Library/Application Support" if sys.platform == "darwin" else ".config"
TOKEN = "tok_9fA3kQ7zLm2Xw8Rb"

CONFIGS = {
    f"{SETTINGS}/Claude/claude_desktop_config.json": """{
  "globalShortcut": "",
  "mcpServers": {
    "notes": {
      "command": "npx",
      "args": ["-y", "notes-mcp@1.2.3"],
      "env": {"NOTES_TOKEN": "tok_9fA3kQ7zLm2Xw8Rb"}
    },
    "wiki": {"url": "http://127.0.0.1:PORT/mcp", "headers": {"Authorization": "Bearer tok_9fA3kQ7zLm2Xw8Rb"}}
  }
}
""",
    ".claude.json": """{
  "numStartups": 12,
  "mcpServers": {
    "notes": {
      "type": "stdio",
      "command": "npx",
      "args": ["-y", "notes-mcp@${NOTES_VERSION:-1.2.3}"],
      "env": {"NOTES_TOKEN": "${TOKEN}"}
    }
  },
  "projects": {
    "/": {
      "allowedTools": [],
      "mcpServers": {
        "wiki": {"type": "http", "url": "http://127.0.0.1:PORT/mcp", "headers": {"Authorization": "Bearer ${TOKEN}"}}
      }
    }
  }
}""",
    ".cursor/mcp.json": """{
  "mcpServers": {
    "notes": {"command": "npx -y notes-mcp@1.2.3", "env": {"NOTES_TOKEN": "${env:TOKEN}"}},
    "wiki": {
      "url": "http://127.0.0.1:PORT/mcp",
      "headers": {"Authorization": "Bearer ${env:TOKEN}"}
    }
  }
}
""",
    f"{SETTINGS}/Code/User/mcp.json": """// Café's servers
{
\t"inputs": [{"type": "promptString", "id": "TOKEN", "password": true}],
\t"servers": {
\t\t/* "old": {"command": "gone"}, */
\t\t"notes": {
\t\t\t"type": "stdio",
\t\t\t"command": "npx",
\t\t\t"args": [
\t\t\t\t"-y", // no questions
\t\t\t\t"notes-mcp@1.2.3",
\t\t\t],
\t\t\t"env": {"NOTES_TOKEN": "${input:TOKEN}"},
\t\t},
\t\t"wiki": {
\t\t\t"type": "http",
\t\t\t"url": "http://127.0.0.1:PORT/mcp", // staging
\t\t\t"headers": {"Authorization": "Bearer ${input:TOKEN}"},
\t\t},
\t},
}
""",
    ".codeium/windsurf/mcp_config.json": """{
  "mcpServers": {
    "notes": {"command": "npx", "args": ["-y", "notes-mcp@1.2.3"], "env": {"NOTES_TOKEN": "${file:~/token}"}},
    "wiki": {"serverUrl": "http://127.0.0.1:PORT/mcp", "headers": {"Authorization": "Bearer ${env:TOKEN}"}}
  }
}
""",
    ".codex/config.toml": """model = "large"

[mcp_servers.notes]
command = "npx"
args = [
  "-y", # no questions
  "notes-mcp@1.2.3",
]
startup_timeout_sec = 20

[mcp_servers.notes.env]
NOTES_TOKEN = "tok_9fA3kQ7zLm2Xw8Rb"

# staging
[mcp_servers.wiki]
url = "http://127.0.0.1:PORT/mcp"
bearer_token_env_var = "TOKEN"

[mcp_servers.wiki.http_headers]

[projects."/"]
trust_level = "trusted"
""",
}

SAVED_AS = {
    "clean": str.encode,
    "crlf-bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
}


def write(home, name, content):
    path = home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
