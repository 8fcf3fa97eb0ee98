"""Find the credentials in URLs and command lines. Values of `-e` and `--header` need no finding: all are secret."""

import re
from collections.abc import Iterator
from os.path import lexists
from urllib.parse import unquote_plus

ORDINARY_WORD = re.compile(r"[a-z]{1,10}|[A-Z]{1,10}|True|False|[0-9]{1,5}")

# A generated password can hold a slash, which people do not escape.
_LOGIN = r"[^/\s]+|[\w.-]+:(?![0-9]*/)[^\s@]+"
_URL = re.compile(rf"(?<![a-z])([a-z]+)://(?:({_LOGIN})@)?([^\s?#]*)(?:\?([^\s#]*))?", re.IGNORECASE)
_SECRET_SHAPES = (
    re.compile(r"(?i)\bbearer +(\S+)"),
    # A Go program's MySQL address.
    re.compile(r"(?:^|=)[\w.-]+:(\S+)@(?:tcp|unix)\("),
    # Tokens whose issuers mark them with a prefix, and JWTs.
    re.compile(
        r"(?<![\w-])((?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|eyJ)(?=[\w.-]*[A-Z])[\w.-]{20,})"
    ),
)
_PATH_TOKEN = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])[\w=-]{24,}")
# `--name value`, `name=value` or `"name": "value"`. It consumes nothing, since one can be the value of another.
_SETTING = re.compile(
    r"""(?<![\w.-])(?=(-[\w.-]+ +(?!-)|[\w.-]+=(?!=)|[\w.-]+" *: *)(?:"([^"]+)|'([^']+)|([^\s;&,"']+)))"""
)
_SECRET_NAME = re.compile(
    r"key|token|secret|pass|pwd|auth|bearer|cred|cookie|session|private|signature|dsn|\b(pw|pat|pin|sig)\b"
)
_PASSWORD_NAME = re.compile(r"(pass(word|wd|phrase)?|pwd|secret|token|key|\b(pw|pat|pin))$")
_HARMLESS_NAME = re.compile(r"^no |(file|path|dir)$")
_REFERENCE = re.compile(r"(\w+ )?\$([({]\w+[)}]|[A-Z_][A-Z0-9_]*)")


def url_credentials(text: str) -> list[str]:
    """Find each URL's password or lone user name, the values of its query, and any token in an HTTP path."""
    found = []
    for scheme, user, path, query in _URL.findall(text):
        found += [user.partition(":")[2] or user]
        found += [pair.partition("=")[2] if "=" in pair else pair for pair in query.split("&")]
        found += filter(_PATH_TOKEN.fullmatch, path.split("/")[1:] if scheme.lower() in ("http", "https") else ())
    return [spelling for value in found if value for spelling in (value, unquote_plus(value))]


def credentials_in(argv: list[str]) -> list[str]:
    found = [each for pair in zip(["", *argv], argv, strict=False) for each in argument_credentials(*pair)]
    # mcp-proxy takes a header as `--headers NAME VALUE`.
    return found + [value for option, value in zip(argv, argv[2:], strict=False) if option == "--headers"]


def argument_credentials(previous: str, argument: str) -> list[str]:
    """Find the credentials in one argument. The argument before it may be the option that it belongs to."""
    found = [*url_credentials(argument), *_option_value(previous, argument), *_inner_settings(argument)]
    found += [value for shape in _SECRET_SHAPES for value in shape.findall(argument)]
    if argument.startswith("-") and "=" in argument:
        found += _option_value(*argument.split("=", 1))
    return [value for value in found if value and not _REFERENCE.fullmatch(value)]


def _option_value(option: str, value: str) -> Iterator[str]:
    if not re.fullmatch(r"-[\w.-]+", option) or value.startswith("-"):
        return
    header, _, content = value.partition(":")
    if option == "--header" or (option == "-H" and _is_credential(header, content)):
        yield content.strip()
    elif option in ("-e", "--env"):
        yield value.partition("=")[2]
    elif "://" not in value and _is_credential(option, value):
        yield value


def _inner_settings(argument: str) -> Iterator[str]:
    """Find the credentials in a connection string, a JSON object or a shell's command."""
    for name, *spellings in _SETTING.findall(argument):
        if "://" not in (value := "".join(spellings)) and _is_credential(name, value):
            yield value


def _is_credential(name: str, value: str) -> bool:
    """True for `--password swordfish` and `--auth tok_123`, but not for `--auth none` or `--key ./key.pem`."""
    words = " ".join(re.findall("[a-z0-9]+", name.lower()))
    if _HARMLESS_NAME.search(words) or (("." in value or "/" in value) and lexists(value)):
        return False
    return bool((_PASSWORD_NAME if ORDINARY_WORD.fullmatch(value) else _SECRET_NAME).search(words))
