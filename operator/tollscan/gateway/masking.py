"""Mask the secrets in a call's arguments: the server's own, and those that a key's name or a value's shape betrays."""

import re
from typing import Any

from tollscan.model.redaction import REDACTED, Redactor

_SECRET_NAME = r"pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private)[_-]?key|authorization|cookie"
_SECRET_KEY = re.compile(rf"(?:{_SECRET_NAME}|credential)s?$", re.IGNORECASE)
# A person approves what is left, so these match no character with which a command or a query could hide in a secret.
_TOKEN = r"[\w.~+/=-]"
_SECRET_TEXT = re.compile(
    rf"""(?P<label>
        (?i:\b(?:bearer|basic))\ (?={_TOKEN}{{12}})
      | (?i:{_SECRET_NAME})["']?\ ?[=:]\ ?["']?(?!(?i:bearer|basic)\ )
      | (?i:password|identified\ by)\ '
      | \b(?=gh[pousr]_\w{{20}}|github_pat_|glpat-|[sr]k[-_][\w-]{{20}}|xox[a-z]-|A[KS]IA[0-9A-Z]{{16}}|AIza[\w-]{{30}})
      | \b(?=eyJ[\w-]{{8,400}}\.eyJ)
    )[\w.~+/=!@%^-]+
    | (?P<user>://[^\s/:@]{{0,100}}:)[\w.~+=!%^*-]{{1,200}}(?=@)
    | (?P<header>PRIVATE\ KEY-----)(?:\s+[A-Za-z0-9+/=]+(?=\r?\n|\Z))+""",
    re.VERBOSE,
)
# Nearly all text has none of these, and looking for them is many times faster than the expression.
_HINTS = (
    *("bearer", "basic", "pass", "secret", "token", "key", "authorization", "cookie", "identified", "://", "eyj"),
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "k-", "k_", "xox", "akia", "asia", "aiza"),
)
_LONGEST_SECRET = 10_000


def mask(value: Any, redactor: Redactor, limit: int | None = None) -> Any:
    """A copy of a JSON value that is fit for a log. With `limit`, each string is cut to that many characters."""
    return _mask(redactor.json(value), limit)


def _mask(value: Any, limit: int | None) -> Any:
    if isinstance(value, str):
        return _mask_text(value, limit)
    if isinstance(value, list):
        return [_mask(item, limit) for item in value]
    if isinstance(value, dict):
        return {key: REDACTED if _is_secret(key, item) else _mask(item, limit) for key, item in value.items()}
    return value


def _is_secret(key: str, value: Any) -> bool:
    is_count = isinstance(value, int) and key.lower().endswith("s")
    return _SECRET_KEY.search(key) is not None and not (is_count or isinstance(value, bool | None))


def _mask_text(text: str, limit: int | None) -> str:
    # Cutting comes last, since half a secret would no longer be recognised.
    masked = text if limit is None else text[: limit + _LONGEST_SECRET]
    if any(map(masked.lower().__contains__, _HINTS)):
        masked = _SECRET_TEXT.sub(rf"\g<label>\g<user>\g<header>{REDACTED}", masked)
    return masked if limit is None or len(text) <= limit else f"{masked[:limit]}… ({len(text):,} characters in all)"
