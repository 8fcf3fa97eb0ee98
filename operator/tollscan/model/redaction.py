"""Takes secret values out of what a server said, in every form that a program would echo them."""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any
from urllib.parse import quote, quote_plus, unquote

REDACTED = "[REDACTED]"
MIN_SECRET_LENGTH = 4
# A shorter slice of base64 turns up in ordinary words by chance.
_MIN_BASE64_SLICE = 7

SECRET_NAME = re.compile(r"passw|pwd|secret|api.?key|credential|(?:access|auth|bearer).?token|^token$", re.IGNORECASE)
"""Found in the name of an argument or setting that plainly holds a secret."""

_URL_PASSWORD = re.compile(r"://([^/\s:@]*):([^/\s]+)@")
_SCHEME_AND_TOKEN = re.compile(r"(?i)(?:[\w-]+: *)?(bearer|basic|token|bot|api-?key) +(\S+)")
# A setting inside a secret is redacted if its name so much as hints at one. A host or a user must stay readable.
_CREDENTIAL_SETTING = re.compile(
    rf"(?i)(?:{SECRET_NAME.pattern}|pass|token|key|auth|sig)"
    r"""[\w.-]{0,40}+["']?[ \t]{0,8}[=:][ \t]{0,8}"""
    r"""(?:"([^"]++)"|'([^']++)'|(?:(?:bearer|basic) )?([^\s&;,"']++))"""
)
_MIN_SETTING_LENGTH = 6
_BASE64_END = re.compile(r"[A-Za-z0-9+/_-]={0,2}")
# Such as `postgres`, `read-only`, `listIssues` or `8080`. Generated passwords and tokens have another shape.
_WORD = r"(?:[A-Za-z][a-z]{0,13}(?:[A-Z][a-z]{2,13}){0,4}|[A-Z]{1,14})"
_ORDINARY_WORDS = re.compile(rf"[_.-]?{_WORD}(?:[_.-]{{1,2}}{_WORD}){{0,5}}[_.-]?|[0-9]{{1,5}}")
_NAMING_KEYWORDS = frozenset({"type", "required", "$ref"})
# Those in between stand for the bytes of an environment variable that is not UTF-8.
_UNPAIRED_SURROGATE = re.compile("[\ud800-\udc7f\udd00-\udfff]")
_URL_SAFE = str.maketrans("+/", "-_")


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._values = frozenset(
            value for secret in secrets for value in _values_in(secret) if len(value) >= MIN_SECRET_LENGTH
        )
        self._forms = {form: (0, False) for value in self._values for form in _spellings(value)}
        for value in self._values:
            self._forms.update((middle, (before, after)) for middle, before, after in _base64_slices(value))

    def __bool__(self) -> bool:
        return bool(self._values)

    def including(self, respell: Callable[[str], str]) -> "Redactor":
        """A redactor that also knows each secret as `respell` writes it, such as in lower case."""
        return Redactor([*self._values, *map(respell, self._values)])

    def text(self, text: str) -> str:
        # Spans are merged, since replacing one secret after another would leave the rest of one that overlaps.
        spans = sorted(span for form in self._forms if form in text for span in self._spans(text, form))
        if not spans:
            return text
        pieces, done = [], 0
        for start, end in spans:
            if start >= done:
                pieces += [text[done:start], REDACTED]
            done = max(done, end)
        return "".join(pieces) + text[done:]

    def name(self, name: str) -> str:
        """Redact a tool's or an argument's name, unless the only values in it are ordinary words.

        A policy rule must name its tool exactly, and `read_file` does not tell anyone that a variable holds `read`.
        """
        redacted = self.text(name)
        return name if redacted == name or self.without_words.text(name) == name else redacted

    def declaration(self, tool: Any) -> Any:
        """Redact a tool like `json`, but its name, keys and schema types like `name`, so that it stays a valid tool."""
        if not isinstance(tool, dict):
            return self.json(tool)
        names = {key: self.name(tool[key]) for key in ("id", "name") if isinstance(tool.get(key), str)}
        return self._schema(tool, is_name=False) | names

    def _schema(self, value: Any, *, is_name: bool) -> Any:
        if isinstance(value, dict):
            return _object(
                [(self.name(key), self._schema(item, is_name=key in _NAMING_KEYWORDS)) for key, item in value.items()]
            )
        if isinstance(value, list):
            return [self._schema(item, is_name=is_name) for item in value]
        return self.name(value) if is_name and isinstance(value, str) else self.json(value)

    @cached_property
    def without_words(self) -> "Redactor":
        """A redactor that leaves alone the values that are ordinary words, such as `true` or `read-only`."""
        return Redactor(value for value in self._values if not _ORDINARY_WORDS.fullmatch(value.strip()))

    def json(self, value: Any) -> Any:
        """The value with its keys, strings and numbers redacted. The argument is not changed."""
        return self._json(value, {}) if self else value

    def _spans(self, text: str, form: str) -> Iterator[tuple[int, int]]:
        before, after = self._forms[form]
        start = text.find(form)
        while start >= 0:
            end = start + len(form)
            edge = _BASE64_END.match(text, end) if after else None
            yield max(start - before, 0), edge.end() if edge else end
            start = text.find(form, end)

    def _json(self, value: Any, seen: dict[str, str]) -> Any:
        if isinstance(value, str):
            if value not in seen:
                seen[value] = self.text(value)
            return seen[value]
        if isinstance(value, list):
            return [self._json(item, seen) for item in value]
        if isinstance(value, dict):
            return _object([(self._json(key, seen), self._json(item, seen)) for key, item in value.items()])
        if isinstance(value, int | float) and not isinstance(value, bool) and str(value) in self._values:
            return REDACTED
        return value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Numbers the keys that redaction made equal, so that no value drops out of the digests."""
    result = dict(pairs)
    if len(result) == len(pairs):
        return result
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    for key, values in sorted(groups.items()):
        result[key], *others = sorted(values, key=lambda value: json.dumps(value, sort_keys=True))
        number = 2
        for value in others:
            while f"{key}#{number}" in result:
                number += 1
            result[f"{key}#{number}"] = value
    return result


def _values_in(secret: str) -> Iterator[str]:
    """The secret, and each part of it that is a secret by itself."""
    for whole in (secret, *_json_strings(secret)):
        yield whole
        for part in {whole.strip(), *map(str.strip, whole.splitlines())}:
            yield part
            if credentials := _SCHEME_AND_TOKEN.fullmatch(part):
                yield credentials[2]
                if credentials[1].lower() == "basic":
                    yield from _basic_password(credentials[2])
            for _, password in _URL_PASSWORD.findall(part):
                yield from (password, unquote(password))
            for value in map("".join, _CREDENTIAL_SETTING.findall(part)):
                if len(value) >= _MIN_SETTING_LENGTH:
                    yield from (value, unquote(value))


def _basic_password(token: str) -> tuple[str, ...]:
    try:
        pair = base64.b64decode(token, validate=True).decode()
    except ValueError:
        return ()
    return pair, pair.partition(":")[2]


def _json_strings(secret: str) -> Iterator[str]:
    try:
        pending = [json.loads(secret)]
    except (ValueError, RecursionError):
        return
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            pending.extend(value.values() if isinstance(value, dict) else value)


def _bytes(value: str) -> bytes:
    """The bytes that a process is given for this value."""
    return _UNPAIRED_SURROGATE.sub("\ufffd", value).encode(errors="surrogateescape")


def _spellings(value: str) -> set[str]:
    raw = _bytes(value)
    in_urls = {quote(raw), quote(raw, safe=""), quote(raw, safe="!*'()"), quote_plus(raw)}
    in_urls |= {re.sub("%..", lambda escape: escape[0].lower(), form) for form in in_urls}
    escaped = json.dumps(value)[1:-1]
    in_code = {escaped, escaped.replace("/", "\\/"), json.dumps(value, ensure_ascii=False)[1:-1], repr(value)[1:-1]}
    padded = base64.b64encode(raw).decode()
    in_base64 = {form for text in (padded, padded.rstrip("=")) for form in (text, text.translate(_URL_SAFE))}
    return {value, raw.hex(), raw.hex().upper(), *in_urls, *in_code, *in_base64}


def _base64_slices(value: str) -> Iterator[tuple[str, int, bool]]:
    """How the value reads inside longer base64, at each alignment, and whether it shares a character at each end."""
    raw = _bytes(value)
    for offset in range(3):
        length = offset + len(raw)
        middle = base64.b64encode(bytes(offset) + raw).decode()[(offset * 4 + 2) // 3 : length * 4 // 3]
        if len(middle) >= _MIN_BASE64_SLICE:
            for form in (middle, middle.translate(_URL_SAFE)):
                yield form, int(offset > 0), length % 3 > 0
