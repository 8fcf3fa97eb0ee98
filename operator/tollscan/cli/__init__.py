"""The `tollscan` command."""
