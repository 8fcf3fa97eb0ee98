"""Rating a call as the gateway does, with a resolver that knows only a few made-up names."""

import asyncio

from tollscan.api.levels import Analyzer, Risk
from tollscan.gateway.analyzers.calls import CallAnalyzer
from tollscan.gateway.analyzers.context import ServerContext
from tollscan.model.rating import ToolRating

ADDRESSES = {
    "example.com": ["93.184.215.14", "2606:2800:21f:cb07::1"],
    "xn--bcher-kva.example": ["93.184.215.14"],
    "inside.example.com": ["10.0.0.7"],
    "both.example.com": ["93.184.215.14", "fe80::1%eth0"],
}


async def resolve(host):
    if host not in ADDRESSES:
        raise OSError("no such host")
    return ADDRESSES[host]


def assess(analyzer, arguments, *, risk=Risk.READ, recorded=(), schema=None, required=(), name="tool", **context):
    """With None for `risk`, the tool was never scanned."""
    analyzer = Analyzer(analyzer) if analyzer else None
    rating = ToolRating(name=name, risk=risk, analyzer=analyzer, analyzed_arguments=recorded) if risk else None
    tool = {"name": name, "inputSchema": {"type": "object", "properties": schema or {}, "required": list(required)}}
    server = ServerContext(**{"resolve": resolve, **context})
    return asyncio.run(CallAnalyzer(analyzer, tool, rating).assess(arguments, server))
