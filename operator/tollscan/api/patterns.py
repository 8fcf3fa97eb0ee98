"""The forms of text that the resource accepts, each with the advice for a value that does not fit."""

import base64
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema


@dataclass(frozen=True)
class Pattern:
    """Constrain a string as `Field(pattern=...)` does, but fail with `advice` in place of the regular expression."""

    regex: str
    advice: str

    def __get_pydantic_core_schema__(self, source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        matches = core_schema.str_schema(pattern=self.regex)
        check = core_schema.custom_error_schema(matches, "pattern", custom_error_message=self.advice)
        return core_schema.chain_schema([handler(source), check])

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        return handler(schema) | {"pattern": self.regex}


_PLAIN_NAME = Pattern(r"^[A-Za-z0-9_.-]+$", "use only letters, digits, '_', '.' and '-'")
_SERVER_NAME = Pattern(r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", f"{_PLAIN_NAME.advice}, and start with a letter or digit")
_IMAGE = Pattern(
    r"^[A-Za-z0-9][A-Za-z0-9._:/-]*(@sha256:[a-f0-9]{64})?$",
    "use an image reference, as name, name:tag or name@sha256: and 64 hex digits",
)
_NPM = Pattern(
    r"^(@[a-z0-9][a-z0-9._-]*/)?[A-Za-z0-9][A-Za-z0-9._-]*(@[A-Za-z0-9^~][A-Za-z0-9.+*-]*)?$",
    "use an npm package, as name, @scope/name or either with @version",
)
_PYPI = Pattern(
    r"^[A-Za-z0-9][A-Za-z0-9._-]*(\[[A-Za-z0-9._,-]+\])?(([=~!<>]=|[<>])[A-Za-z0-9.*+!]+,?)*$",
    "use a PyPI package without spaces, as name, name==version or name[extra]>=version",
)
_URL = Pattern(
    r"^https?://[^\s/@?#]+([/?]\S*)?$", "use an http:// or https:// URL without spaces, and put credentials in headers"
)
_DNS_LABEL = Pattern(
    r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$",
    "use only lower-case letters, digits and '-', with a letter or digit at each end",
)
_DNS_SUBDOMAIN = Pattern(
    r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$",
    "use only lower-case letters, digits, '-' and '.', with a letter or digit at each end and beside each '.'",
)
QUANTITY = Pattern(r"^[0-9]+(\.[0-9]+)?([KMGTPE]i|[numkMGTPE]|[eE][0-9]+)?$", "use a quantity such as 500m, 2 or 256Mi")
_DURATION = Pattern(
    r"^([0-9]{1,6}(\.[0-9]{1,3})?(s|m|h)){1,3}$", "use a duration in h, m and s, such as 90s, 1h30m or 168h"
)
_DATE_OR_TIME = Pattern(
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}:[0-9]{2}(Z|[+-][0-9]{2}:[0-9]{2}))?$",
    "use YYYY-MM-DD, or a time such as 2027-06-01T12:00:00Z",
)

Image = Annotated[str, Field(max_length=512), _IMAGE]
NpmPackage = Annotated[str, Field(max_length=300), _NPM]
PypiPackage = Annotated[str, Field(max_length=300), _PYPI]
Url = Annotated[str, Field(max_length=2048), _URL]
Issuer = Annotated[str, Field(max_length=512), Pattern(r"^https://[^\s@?#]+$", "use an https:// URL without a query")]
CaBundle = Annotated[str, Field(min_length=1, max_length=65536)]
Namespace = Annotated[str, Field(max_length=63), _DNS_LABEL]
UrlPath = Annotated[str, Field(max_length=1024), Pattern(r"^/\S*$", "start with '/', and use no spaces")]
AbsolutePath = Annotated[str, Pattern(r"^/", "use a path that starts with '/'")]
HeaderName = Annotated[str, Field(max_length=128), _PLAIN_NAME]
HeaderValue = Annotated[str, Pattern(r"^[ -~]*$", "use only printable ASCII, on one line")]
ServerName = Annotated[str, Field(max_length=253), _SERVER_NAME]
ObjectName = Annotated[str, Field(max_length=253), _DNS_SUBDOMAIN]
VolumeName = Annotated[str, Field(max_length=56), _DNS_LABEL]
DataKey = Annotated[str, Field(max_length=253), _PLAIN_NAME]
Duration = Annotated[str, Field(max_length=33), _DURATION]
DateOrTime = Annotated[str, Field(max_length=25), _DATE_OR_TIME]
Justification = Annotated[str, Field(max_length=512), Pattern(r"\S", "must not be blank")]
Digest = Annotated[str, Pattern(r"^sha256:[a-f0-9]{64}$", "use sha256: and 64 lower-case hex digits")]


def plain_pem(ca_bundle: CaBundle | None) -> str | None:
    """Kubernetes users expect a `caBundle` to be base64, and others plain PEM, so both are taken."""
    if ca_bundle and "-----" not in ca_bundle:
        with suppress(ValueError):
            return base64.b64decode(ca_bundle).decode()
    return ca_bundle
