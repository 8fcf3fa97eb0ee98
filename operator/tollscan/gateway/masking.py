"""Mask the secrets in a call's arguments: the server's own, and those that a key's name or a value's shape betrays."""

import re
from dataclasses import dataclass
from typing import Any

from tollscan.model.redaction import REDACTED, Redactor

_SURE_NAME = r"pass(?:word|wd|phrase)|(?:api|access|secret|private)[_-]?key|authorization|cookie"
_LIKELY_NAME = rf"{_SURE_NAME}|secret|token"
_SURE_LABELS = rf"""(?i:{_LIKELY_NAME})=
    | \b(?=gh[pousr]_\w{{20}}|github_pat_|glpat-|[sr]k[-_][\w-]{{20}}|xox[a-z]-|A[KS]IA[0-9A-Z]{{16}}|AIza[\w-]{{30}})
    | \b(?=eyJ[\w-]{{8,400}}\.eyJ)"""
_LIKELY_LABELS = rf"""{_SURE_LABELS}
    | (?i:\b(?:bearer|basic))\ (?=[\w.~+/=-]{{12}})
    | (?i:{_LIKELY_NAME})["']?\ ?[=:]\ ?["']?(?!(?i:bearer|basic)\ )
    | (?i:password|identified\ by)\ ['] """
# Nearly all text has none of these, and looking for them is many times faster than the expression.
_HINTS = (
    *("bearer", "basic", "pass", "secret", "token", "key", "authorization", "cookie", "identified", "://", "eyj"),
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "k-", "k_", "xox", "akia", "asia", "aiza"),
)
_LONGEST_SECRET = 10_000


def _secrets_after(labels: str) -> re.Pattern[str]:
    """No match is a path, or has a character with which a command or a query could hide in it."""
    return re.compile(
        rf"""(?P<label>{labels})(?![./~])[\w.~+/=!@%^-]+
        | (?P<user>://[^\s/:@]{{0,100}}:)[\w.~+=!%^*-]{{1,200}}(?=@)
        | (?P<header>PRIVATE\ KEY-----)(?:\s+[A-Za-z0-9+/=]+(?=\r?\n|\Z))+""",
        re.VERBOSE,
    )


@dataclass(frozen=True)
class Masking:
    keys: re.Pattern[str]
    """Finds the keys whose whole value is a secret."""
    texts: re.Pattern[str]

    def mask(self, value: Any, redactor: Redactor, limit: int | None = None) -> Any:
        """A masked copy of a JSON value. With `limit`, each string is cut to that many characters."""
        return self._mask(redactor.json(value), limit)

    def _mask(self, value: Any, limit: int | None) -> Any:
        if isinstance(value, str):
            return self._mask_text(value, limit)
        if isinstance(value, list):
            return [self._mask(item, limit) for item in value]
        if isinstance(value, dict):
            return {
                key: REDACTED if self._is_secret(key, item) else self._mask(item, limit) for key, item in value.items()
            }
        return value

    def _is_secret(self, key: str, value: Any) -> bool:
        is_count = isinstance(value, int) and key.lower().endswith("s")
        return self.keys.search(key) is not None and not (is_count or isinstance(value, bool | None))

    def _mask_text(self, text: str, limit: int | None) -> str:
        # Cutting comes last, since half a secret would no longer be recognised.
        masked = text if limit is None else text[: limit + _LONGEST_SECRET]
        if any(map(masked.lower().__contains__, _HINTS)):
            masked = self.texts.sub(rf"\g<label>\g<user>\g<header>{REDACTED}", masked)
        return masked if limit is None or len(text) <= limit else f"{masked[:limit]}… ({len(text):,} characters in all)"


FOR_LOGS = Masking(re.compile(rf"(?i)(?:{_LIKELY_NAME}|credential)s?$"), _secrets_after(_LIKELY_LABELS))
"""Masks what may be a secret."""
FOR_APPROVERS = Masking(
    re.compile(rf"(?i)(?:{_SURE_NAME}|(?:client|access|auth|api|refresh|bearer)[_-]?(?:secret|token))$"),
    _secrets_after(_SURE_LABELS),
)
"""Masks only what is nothing but a secret, since a person must see all that a call acts on."""
