"""One tool, parsed once for the rules that need more than one part of it."""

from dataclasses import dataclass
from functools import cached_property

from tollscan.analysis.risk.descriptions import Description
from tollscan.analysis.risk.evidence import Evidence
from tollscan.analysis.risk.schema import Argument


@dataclass(frozen=True)
class Tool:
    name_words: frozenset[str]
    description: Description
    arguments: list[Argument]
    argument_words: frozenset[str]
    """The words in the names of its top-level arguments."""
    topic: frozenset[str]
    """The words of its name and of the start of its description."""
    named: Evidence | None
    """What the verb in its name shows."""
    described: Evidence | None
    """What the opening verb of its description shows."""

    @cached_property
    def verb(self) -> str:
        """The verb that best states its purpose."""
        found = [item for item in (self.named, self.described) if item and item.verb]
        return max(found, key=lambda item: item.firm).verb if found else ""
