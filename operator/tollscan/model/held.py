"""The prompts or resources that await approval."""

from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import PlainSerializer


@dataclass(frozen=True)
class Held:
    """The prompts (by name) or the resources (by URI) that a gateway should deny."""

    names: Annotated[frozenset[str], PlainSerializer(sorted)] = frozenset()
    everything: bool = False

    def __bool__(self) -> bool:
        return self.everything or bool(self.names)

    def __contains__(self, name: object) -> bool:
        return self.everything or (isinstance(name, str) and name in self.names)

    def __or__(self, other: Self) -> "Held":
        return HOLD_ALL if self.everything or other.everything else Held(self.names | other.names)


HOLD_NONE = Held()
HOLD_ALL = Held(everything=True)
