"""Scan MCP servers, sign the verdict and publish a gateway policy."""

__version__ = "0.1.0"
