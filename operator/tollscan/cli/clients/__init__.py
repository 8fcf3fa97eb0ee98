"""The configurations of MCP clients: find them, read them, judge them, and put the gateway into them."""
