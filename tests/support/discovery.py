"""Short ways to run a discovery in a test."""

import asyncio
import json

import pytest

from tests.support.scripted_server import Script, parse_options
from tollscan.discovery.errors import DiscoveryError
from tollscan.discovery.process import discover_command
from tollscan.discovery.stdio import discover_channel


def tool(name, **fields):
    return {"name": name, "description": f"The {name} tool.", "inputSchema": {"type": "object"}} | fields


NOTES = {
    "instructions": "Keeps notes \N{MEMO}.",
    "x-vendor": {"tier": 2},
    "tools": [tool("read_note", annotations={"readOnlyHint": "yes", "x": 1}), tool("add_note"), tool("wipe_notes")],
    "prompts": [{"name": "summarise"}],
    "resources": [{"name": "index", "uri": "notes://index"}],
    "resourceTemplates": [{"name": "note", "uriTemplate": "notes://{title}"}],
}


def scan_command(argv, env=None, timeout=30):
    return asyncio.run(discover_command(argv, env or {}, timeout=timeout))


def scan_url(url, **options):
    from tollscan.discovery.remote import discover_url

    return asyncio.run(discover_url(url, **{"transport": None, "headers": {}, "ca_pem": None, "timeout": 30} | options))


def refusal(scan, *arguments, **options):
    with pytest.raises(DiscoveryError) as raised:
        scan(*arguments, **options)
    return raised.value


def codes(surface):
    return {deviation.code for deviation in surface.deviations}


class RawChannel:
    """A ByteChannel whose answers to tools/list are given as bytes, in which `@ID` stands for the request's id."""

    def __init__(self, pages, chunk_size):
        self._script = Script({}, parse_options(["-"]))
        self._pages = iter(pages)
        self._chunk_size = chunk_size
        self._output = bytearray()

    async def write(self, data):
        request = json.loads(data)
        if request.get("method") == "tools/list":
            self._output += next(self._pages, b"").replace(b"@ID", b"%d" % request["id"])
        elif "id" in request and "method" in request:
            self._output += json.dumps(self._script.reply(request)).encode() + b"\n"

    async def read(self):
        chunk = bytes(self._output[: self._chunk_size])
        del self._output[: self._chunk_size]
        return chunk


def scan_pages(pages, chunk_size=65_536, timeout=60):
    return asyncio.run(discover_channel(RawChannel(pages, chunk_size), timeout=timeout))


def page(entries, more=b""):
    return b'{"jsonrpc":"2.0","id":@ID,"result":{"tools":[%b]%b}}\n' % (entries, more)
