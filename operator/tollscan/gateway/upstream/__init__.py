"""The gateway's connection to its server.

These transports sit below the `mcp` SDK's, which cost several times as much for each call, drop unknown fields, and
cannot be told to send one request's headers.
"""
