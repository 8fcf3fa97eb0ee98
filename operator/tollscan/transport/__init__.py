"""Connections to MCP servers, as the message streams of the `mcp` SDK.

`process.open_command`, `stdio.open_stdio`, `http.open_http` and `http.open_sse` each take a `MessageReader`, which
holds the limits, and yield `Streams` for the SDK's dispatcher or a relay. A connection that fails delivers a
`TransportError` as the last item of its read stream.
"""

import logging

# The SDK logs a server's text and URLs with their queries. Its failures reach us as errors, which are redacted.
logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("mcp").propagate = False
# httpx2 logs the whole URL of each request.
logging.getLogger("httpx2").setLevel(logging.WARNING)
