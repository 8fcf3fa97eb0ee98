"""From other projects' descriptions of a server to the fields of a McpServer. Pure."""
