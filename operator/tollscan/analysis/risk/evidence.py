"""One observation about a tool, with the risk that it suggests."""

from dataclasses import dataclass

from tollscan.api.levels import Analyzer, Risk


@dataclass(frozen=True, slots=True)
class Evidence:
    risk: Risk
    reason: str
    """One sentence, made only of our own words and of argument names that are cut and printable."""
    firm: bool = True
    """False when the words have another likely reading, or the effect is incidental to the tool's purpose."""
    verb: str = ""
    analyzer: Analyzer | None = None
    """The analyzer that can judge this danger call by call."""


def worst(*evidence: Evidence) -> Evidence:
    return max(evidence, key=lambda item: (item.risk.rank, item.firm))
