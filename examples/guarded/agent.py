"""Call the memory server through its gateway with the official SDK: a read, a write, a delete, and as a stranger."""

import asyncio
import sys
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

CALLS = {
    "read_graph": {},
    "create_entities": {"entities": [{"name": "Paris", "entityType": "city", "observations": []}]},
    "delete_entities": {"entityNames": ["Paris"]},
}


async def main(url: str) -> None:
    # The kubelet renews this file, so a long-lived agent reads it again for each session.
    token = Path("/var/run/secrets/tollscan/token").read_text()  # noqa: ASYNC240
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        for name, arguments in CALLS.items():
            result = await client.call_tool(name, arguments)
            print(f"{name}: {' '.join(result.content[0].text.split())}")
    async with httpx2.AsyncClient() as stranger:
        print(f"without a token: HTTP {(await stranger.post(url, json={})).status_code}")


asyncio.run(main(sys.argv[1]))
