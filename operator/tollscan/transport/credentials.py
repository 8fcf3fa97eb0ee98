"""Keep the credentials in URLs out of error messages."""

import re
from urllib.parse import unquote, unquote_plus

from tollscan.model.redaction import REDACTED

_USERINFO = re.compile(r"(?<=//)[^/\s]+(?=@)")
_URL = re.compile(r"""://[^\s"'<>]+""")
_QUERY_VALUE = re.compile(r"([?&][^=&#?]*=)([^&#]+)")


def url_credentials(text: str) -> list[str]:
    """Of each URL in the text: the password, or a user name that stands alone as tokens do, and every query value."""
    found = [user.partition(":")[2] or user for user in _USERINFO.findall(text)]
    found += [value for url in _URL.findall(text) for _, value in _QUERY_VALUE.findall(url)]
    return list(dict.fromkeys([*found, *map(unquote, found), *map(unquote_plus, found)]))


def mask_urls(text: str) -> str:
    """Mask the credentials and query values of any URL. Redact known secrets first: this may cut one in two."""
    return _URL.sub(lambda url: _QUERY_VALUE.sub(rf"\1{REDACTED}", url[0]), _USERINFO.sub(REDACTED, text))
