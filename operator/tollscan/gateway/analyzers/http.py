"""Rates an HTTP request by its method and by where its URL leads."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from typing import Any

from tollscan.api.levels import Risk
from tollscan.gateway.analyzers.addresses import first_private, is_private_name, is_public, parse_host
from tollscan.gateway.analyzers.arguments import Argument, spelling
from tollscan.gateway.analyzers.assessment import Assessment, dangerous, doubtful, quoted, worst
from tollscan.gateway.analyzers.context import Resolver

MOST_HOSTS = 32
RESOLVE_SECONDS = 2

# Narrower than any URL parser: they disagree on backslashes, blanks and `@` before the path.
_URL = re.compile(
    r"https?://(?P<host>\[[0-9a-f:.]+\]|[^\x00-\x20/?#@:\\\[\]]+)(?::[0-9]{0,5})?(?:[/?#][^\x00-\x1f\x7f]*)?",
    re.IGNORECASE | re.ASCII,
)
_SECOND_URL = re.compile(r"[\s,;]https?://", re.IGNORECASE)
_METHODS = {
    **dict.fromkeys(("GET", "HEAD", "OPTIONS"), Risk.READ),
    **dict.fromkeys(("POST", "PUT", "PATCH"), Risk.WRITE),
    "DELETE": Risk.DESTRUCTIVE,
}
_METHOD_NAMES = frozenset({"method", "httpmethod", "requestmethod", "verb", "httpverb"})
_BODY_NAMES = frozenset({"body", "requestbody", "data", "postdata", "json", "form", "formdata", "payload", "files"})
_ROUTING_NAMES = frozenset({"host", "proxy", "proxies", "proxyurl", "unixsocket", "socketpath"})
_ROUTING_HEADER = re.compile(r"""(?:^|[\n"'])\s*host["']?\s*:|method-override|x-http-method""", re.IGNORECASE)
_METHOD_IN_QUERY = re.compile(r"[?&](?:_|%5f)method=", re.IGNORECASE)


async def assess_urls(urls: Sequence[str], resolve: Resolver) -> Assessment:
    """Rate where the URLs lead. Each is a read if its host is public."""
    destinations = list(dict.fromkeys(destination_of(url.strip(" ")) for url in urls))
    found = [destination for destination in destinations if isinstance(destination, Assessment)]
    names = [destination for destination in destinations if isinstance(destination, str)]
    if len(names) > MOST_HOSTS:
        return dangerous(f"names more than {MOST_HOSTS} hosts, too many to check")
    # A look-up tells the name's owner about the call, so a call that is already dangerous makes none.
    if not any(assessment.risk is Risk.DANGEROUS for assessment in found):
        found += await asyncio.gather(*(_assess_name(name, resolve) for name in names))
    return worst(found)


def assess_request(arguments: Sequence[Argument], tool_effect: Assessment) -> Assessment:
    """Rate the method, body and headers. With no method, the call does what the tool does."""
    methods = [argument.value for argument in arguments if spelling(argument.name) in _METHOD_NAMES]
    stated = [_assess_method(method) for method in methods if method is not None]
    return worst([*(stated or [tool_effect]), *_assess_options(arguments)])


def destination_of(url: str) -> Assessment | str:
    """The assessment of a URL, or the host name that must be resolved to make one."""
    match = _URL.fullmatch(url)
    if match is None or _SECOND_URL.search(url):
        return dangerous("has a URL that is not one plain http:// or https:// address without a user name")
    if _METHOD_IN_QUERY.search(url):
        return dangerous("overrides the HTTP method in its URL")
    try:
        host = parse_host(match["host"])
    except ValueError:
        return dangerous(f"spells the host {quoted(match['host'])} in a way that clients read differently")
    if isinstance(host, str):
        return dangerous(f"reaches {quoted(host)}, a name on a private network") if is_private_name(host) else host
    if is_public(host):
        return Assessment(Risk.READ, f"reaches the public address {host}")
    return dangerous(f"reaches the private address {host}")


async def _assess_name(name: str, resolve: Resolver) -> Assessment:
    try:
        async with asyncio.timeout(RESOLVE_SECONDS):
            addresses = await resolve(name)
    except OSError:
        addresses = ()
    if not addresses:
        return doubtful(f"reaches {quoted(name)}, which the gateway cannot resolve and may be private")
    if private := first_private(addresses):
        return dangerous(f"reaches {quoted(name)}, which resolves to the private address {private}")
    return Assessment(Risk.READ, f"reaches the public host {quoted(name)}")


def _assess_method(method: Any) -> Assessment:
    if not isinstance(method, str) or method.upper() not in _METHODS:
        return dangerous("uses an unknown HTTP method")
    return Assessment(_METHODS[method.upper()], f"sends a {method.upper()} request")


def _assess_options(arguments: Sequence[Argument]) -> Iterator[Assessment]:
    for argument in arguments:
        name = spelling(argument.name)
        if not argument.value or isinstance(argument.value, bool):
            continue
        if name in _BODY_NAMES:
            yield Assessment(Risk.WRITE, f"sends data in {quoted(argument.name)}")
        elif name in _ROUTING_NAMES:
            yield dangerous(f"sets {quoted(argument.name)}, so the URL does not say where the request goes")
        elif name.endswith(("header", "headers")) and _ROUTING_HEADER.search(str(argument.value)):
            yield dangerous("overrides the host or the method in a header")
