"""`tollscan sidecar`: the scanner container of a scan Job. Only the operator speaks to it."""

import asyncio

from tollscan.sidecar.scanner import serve


def run(argv: list[str]) -> int:
    return asyncio.run(serve())
