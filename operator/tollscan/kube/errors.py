"""The error of a failed API call."""

import json
from collections.abc import Mapping
from typing import Self

_LONGEST_WAIT_SECONDS = 60


class ApiError(Exception):
    """`status` is the HTTP status, or 0 when there was no answer."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self._asked_wait = (headers or {}).get("Retry-After", "")

    @classmethod
    def from_reply(cls, status: int, body: bytes, headers: Mapping[str, str]) -> Self:
        try:
            return cls(status, json.loads(body)["message"], headers)
        except (ValueError, KeyError, TypeError):
            return cls(status, f"the API server answered {status}: {body[:200].decode(errors='replace')}", headers)

    @classmethod
    def unreachable(cls, error: Exception) -> Self:
        return cls(0, f"the API server did not answer: {str(error) or type(error).__name__}")

    @property
    def retry_after(self) -> int | None:
        """Seconds to wait before resending a call that an overloaded API server did not carry out; otherwise None."""
        if self.status in (429, 503) and self._asked_wait.isdecimal():
            return min(int(self._asked_wait), _LONGEST_WAIT_SECONDS)
        return 1 if self.status == 429 else None

    @property
    def is_refusal(self) -> bool:
        """Whether the request itself was turned down, so sending it again will not help."""
        return self.status in (400, 403, 404, 413, 422)
