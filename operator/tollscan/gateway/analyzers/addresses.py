"""Tells the public internet from loopback, private networks and cloud metadata services."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import idna

_PRIVATE_SUFFIXES = (".localhost", ".local", ".localdomain", ".internal", ".svc", ".lan", ".home", ".corp", ".arpa")
_HOST_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
_NUMBER = re.compile(r"[0-9]+|0x[0-9a-f]*")
_LONGEST_HOST = 253
_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Some Python versions call these global: protocol assignments, 6to4 and Azure's host agent.
_ALSO_PRIVATE = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "168.63.129.16/32")))


def parse_host(host: str) -> IPv4Address | IPv6Address | str:
    """An address, or a name in ASCII. Raises `ValueError` for a spelling that clients read in different ways."""
    if len(host) > _LONGEST_HOST + 1 or "%" in host:
        raise ValueError(host)
    if host.startswith("["):
        return IPv6Address(host[1:-1])
    if not host.isascii():
        host = _to_ascii(host)
    host = host.lower().removesuffix(".")
    if not _HOST_NAME.fullmatch(host):
        raise ValueError(host)
    # Clients read 2130706433, 0x7f.1 and 0177.0.0.1 as addresses. IPv4Address accepts only the plain form.
    return IPv4Address(host) if _NUMBER.fullmatch(host.rpartition(".")[2]) else host


def is_private_name(name: str) -> bool:
    return "." not in name or name.endswith(_PRIVATE_SUFFIXES)


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if address in _NAT64:
        return is_public(IPv4Address(address.packed[-4:]))
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in other for other in _ALSO_PRIVATE)


def first_private(addresses: Iterable[str]) -> str | None:
    return next((address for address in addresses if not is_public(ip_address(address))), None)


def _to_ascii(host: str) -> str:
    """Encode by both editions of IDNA, since they send a name such as `faß.example` to different hosts."""
    encoded = idna.encode(host, uts46=True)
    if encoded != host.encode("idna").lower():
        raise ValueError(host)
    return encoded.decode()
