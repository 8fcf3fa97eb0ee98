"""The smallest stdio MCP server: one tool, which returns its argument. It needs only the standard library."""

import json
import sys

SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "echo", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "echo", "description": "Returns the text.", "inputSchema": SCHEMA}]},
}

if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if request["method"] == "tools/call":
            reply = {"result": {"content": [{"type": "text", "text": request["params"]["arguments"]["text"]}]}}
        elif request["method"] in RESULTS:
            reply = {"result": RESULTS[request["method"]]}
        else:
            reply = {"error": {"code": -32601, "message": "Method not found"}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
