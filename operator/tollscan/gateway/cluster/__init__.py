"""The gateway that the operator runs for a McpServer with `spec.gateway`."""
