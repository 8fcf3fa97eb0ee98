"""The McpServer resource, and the names and vocabulary that every other layer shares."""
