import asyncio

import pytest

from tests.support.analyzers import assess
from tollscan.api.levels import Risk
from tollscan.gateway.analyzers import http

URL = "https://example.com/"


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com",
        " HTTP://EXAMPLE.COM.:8080/a b?q=@x&next=https://example.com#top",
        "https://Bücher.example/",
        "http://93.184.215.14/",
        "http://[2606:2800:21f:cb07::1]:80/",
        "http://[64:ff9b::5db8:d70e]/",
    ],
)
def test_a_public_url_is_a_read(url):
    assert assess("http", {"url": url}).risk is Risk.READ


PRIVATE_HOSTS = r"""
    localhost LOCALHOST. app.localhost intranet db.prod.svc printer.local metadata.google.internal
    127.0.0.1 127.0.0.1. 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16 192.0.0.192
    0.0.0.0 0 224.0.0.1 2130706433 0x7f000001 0x7f.1 0177.0.0.1 127.1 010.0.0.1 %31%32%37.0.0.1 ①②⑦.0.0.1 127。0。0。1
    ｌocalhost faß.example [::1] [::] [::ffff:127.0.0.1] [::ffff:a9fe:a9fe] [::7f00:1] [fd00:ec2::254] [fe80::1%25eth0]
    [64:ff9b::7f00:1] [2002:7f00:1::] [fec0::1] example.com@127.0.0.1 127.0.0.1\@example.com example.com\.evil
    127.0.0.1#@example.com example.com:80@localhost /127.0.0.1 inside.example.com both.example.com
"""  # noqa: RUF001


@pytest.mark.parametrize("host", PRIVATE_HOSTS.split())
def test_a_private_address_is_dangerous_in_any_spelling(host):
    assert assess("http", {"url": f"http://{host}/"}).risk is Risk.DANGEROUS


@pytest.mark.parametrize(
    "url",
    [
        "file:///etc/passwd",
        "gopher://example.com",
        "example.com",
        "",
        "http://exam\tple.com",
        "http://example.com/\r\nHost: x",
        "http://example.com/ http://localhost/",
        "http://example.com/?_method=DELETE",
        "http://\ud800.com/",
    ],
)
def test_anything_but_one_plain_url_is_dangerous(url):
    assert assess("http", {"url": url}).risk is Risk.DANGEROUS


@pytest.mark.parametrize(
    ("arguments", "risk"),
    [
        ({"method": "get", "headers": {"Accept": "text/html"}, "body": ""}, Risk.READ),
        ({"method": "POST"}, Risk.WRITE),
        ({"method": "GET", "body": "x"}, Risk.WRITE),
        ({"options": {"method": "DELETE"}}, Risk.DESTRUCTIVE),
        ({"method": "GET", "Method": "DELETE"}, Risk.DESTRUCTIVE),
        ({"method": "PURGE"}, Risk.DANGEROUS),
        ({"headers": {"Host": "localhost"}}, Risk.DANGEROUS),
        ({"headers": ["X-HTTP-Method-Override: DELETE"]}, Risk.DANGEROUS),
        ({"proxy": "localhost:8080"}, Risk.DANGEROUS),
    ],
)
def test_the_method_body_and_headers_count(arguments, risk):
    assert assess("http", {"url": URL, **arguments}).risk is risk


def test_without_a_method_the_call_does_what_the_tool_does():
    assert assess("http", {"url": URL}, risk=Risk.WRITE).risk is Risk.WRITE
    assert assess("http", {"url": URL}, schema={"method": {"default": "DELETE"}}).risk is Risk.DESTRUCTIVE


def test_the_reason_names_the_private_address():
    reason = assess("http", {"url": "https://inside.example.com/"}).reason
    assert reason == "reaches 'inside.example.com', which resolves to the private address 10.0.0.7"


def test_a_name_that_does_not_resolve_in_time_is_no_read(monkeypatch):
    async def never(host):
        await asyncio.Event().wait()

    assert assess("http", {"url": "https://unknown.example.com/"}).risk is Risk.WRITE
    monkeypatch.setattr(http, "RESOLVE_SECONDS", 0)
    assert assess("http", {"url": URL}, resolve=never).risk is Risk.WRITE
