"""Keep the credentials in URLs out of error messages."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, unquote_plus

_MASK = "[REDACTED]"
_MIN_SECRET_LENGTH = 4
_USERINFO = re.compile(r"(?<=//)[^/\s]+(?=@)")
_URL = re.compile(r"""://[^\s"'<>]+""")
_QUERY_VALUE = re.compile(r"([?&][^=&#?]*=)([^&#]+)")


def url_credentials(text: str) -> list[str]:
    """Of each URL in the text: the password, or a user name that stands alone as tokens do, and every query value."""
    found = [user.partition(":")[2] or user for user in _USERINFO.findall(text)]
    found += [value for url in _URL.findall(text) for _, value in _QUERY_VALUE.findall(url)]
    return list(dict.fromkeys([*found, *map(unquote, found), *map(unquote_plus, found)]))


def mask(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _MIN_SECRET_LENGTH:
            text = text.replace(secret, _MASK)
    return text


def mask_urls(text: str) -> str:
    """Mask the credentials and query values of any URL. Redact known secrets first: this may cut one in two."""
    return _URL.sub(lambda url: _QUERY_VALUE.sub(rf"\1{_MASK}", url[0]), _USERINFO.sub(_MASK, text))
