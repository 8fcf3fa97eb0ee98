"""Short ways to run a discovery in a test."""

import asyncio
import json

import pytest

from tests.support.scripted_server import Script, parse_options
from tollscan.discovery.remote import discover_url
from tollscan.discovery.stdio import discover_channel, discover_command
from tollscan.transport.errors import TransportError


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
    return asyncio.run(discover_url(url, **{"transport": None, "headers": {}, "ca_pem": None, "timeout": 30} | options))


def refusal(scan, *arguments, **options):
    with pytest.raises(TransportError) as raised:
        scan(*arguments, **options)
    return raised.value


def codes(surface):
    return {deviation.code for deviation in surface.deviations}


class Channel:
    """A ByteChannel to a server that is a function from each message to its output, or to None if it then exits."""

    def __init__(self, react, chunk_size=65_536):
        self._react = react
        self._chunk_size = chunk_size
        self._chunks = asyncio.Queue()

    async def write(self, data):
        output = self._react(json.loads(data))
        for start in range(0, len(output or b""), self._chunk_size):
            self._chunks.put_nowait(output[start : start + self._chunk_size])
        if output is None:
            self._chunks.put_nowait(b"")

    async def read(self):
        return await self._chunks.get()


def lines(*messages):
    return b"".join(json.dumps(message).encode() + b"\n" for message in messages)


def serving(surface, *options):
    """The reaction of scripted_server with these options. A list in `surface` may be changed while it serves."""
    script = Script(surface, parse_options(["-", *options]))
    chosen = script.options

    def react(message):
        method = message.get("method")
        if "id" not in message or method in (None, *chosen.ignore):
            return b""
        if script.exits_on(method):
            return None
        banner = f"{chosen.banner}\n" if method == "initialize" else ""
        return f"{banner}{script.line(message)}\n".encode()

    return react


def scan_channel(react, chunk_size=65_536, timeout=20):
    return asyncio.run(discover_channel(Channel(react, chunk_size), timeout=timeout))


def scan_pages(pages, chunk_size=65_536, timeout=20):
    """Scan a server whose answers to tools/list are these bytes, in which `@ID` stands for the request's id."""
    pages, usual = iter(pages), serving({})

    def react(message):
        if message.get("method") != "tools/list":
            return usual(message)
        output = next(pages, None)
        return output and output.replace(b"@ID", b"%d" % message["id"])

    return scan_channel(react, chunk_size, timeout)


def page(entries, more=b""):
    return b'{"jsonrpc":"2.0","id":@ID,"result":{"tools":[%b]%b}}\n' % (entries, more)
