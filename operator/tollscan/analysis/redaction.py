"""The redactor, which lives in `model` so that the gateway can use it too."""

from tollscan.model.redaction import MIN_SECRET_LENGTH, REDACTED, Redactor

__all__ = ["MIN_SECRET_LENGTH", "REDACTED", "Redactor"]
