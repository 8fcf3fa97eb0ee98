"""Loads the classifier on first use."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tollscan.analysis.classifier.model import Model


class UnavailableError(Exception):
    """The weights or a compiled library are missing or damaged."""


@cache
def model() -> "Model":
    """numpy and sentencepiece are imported only here, so that the rules still run where those cannot be loaded."""
    try:
        from tollscan.analysis.classifier.model import WEIGHTS, Model
    except ImportError as error:
        raise UnavailableError(f"{error.name or 'a library'} cannot be imported") from error
    return Model(WEIGHTS)
