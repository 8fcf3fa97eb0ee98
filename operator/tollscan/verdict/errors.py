"""The error that every failed verification raises."""


class VerificationError(Exception):
    """`reason` is one CamelCase word for programs; the message names the cause for people."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
