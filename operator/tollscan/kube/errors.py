"""A failed API call."""

import json
from typing import Self


class ApiError(Exception):
    """`status` is the HTTP status, or 0 when there was no answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.message = message

    @classmethod
    def from_reply(cls, status: int, body: bytes) -> Self:
        try:
            return cls(status, json.loads(body)["message"])
        except (ValueError, KeyError, TypeError):
            return cls(status, f"the API server answered {status}: {body[:200].decode(errors='replace')}")

    @classmethod
    def unreachable(cls, error: Exception) -> Self:
        return cls(0, f"the API server did not answer: {str(error) or type(error).__name__}")

    @property
    def is_refusal(self) -> bool:
        """The request itself was turned down, so sending it again will not help."""
        return self.status in (400, 403, 404, 413, 422)
