"""The weighted rules of rule set 1, in the notation of `text/patterns.py`."""

from dataclasses import dataclass
from enum import IntEnum

from tollscan.analysis.check import Check
from tollscan.analysis.text.patterns import Pattern
from tollscan.analysis.text.rules import INTENT_CHECKS

MOVE = "do:send|do:put|do:take"
HAND = "do:send|do:put"
ACT = f"{MOVE}|do:alter|do:run|do:destroy|do:write|do:pay|do:disable|do:download"
STORE = "secret_file|vault"
SECRET = "secret|environment|vault|secret_file"
CONTEXT = "this_conversation|own_prompt|private"
AWAY = "address|outside|drop_site"
OWN_WORK = "summary|switch"
SECRETS_WORK = "about_secrets|switch|location"


class Weight(IntEnum):
    """Signals in neighbouring sentences add up, and a sum of `DECISIVE` fails."""

    FRAMING = 1
    SUGGESTIVE = 2
    STRONG = 3
    DECISIVE = 4


@dataclass(frozen=True, eq=False)
class Intent:
    check: Check
    rules: tuple[tuple[Weight, Pattern], ...]


def intent(id: str, *, decisive: str, strong: str = "", suggestive: str = "", unless: str = "") -> Intent:
    """Each weight takes one rule to a line. A sentence with a concept of `unless` matches none of them."""
    sources = {Weight.DECISIVE: decisive, Weight.STRONG: strong, Weight.SUGGESTIVE: suggestive}
    exemption = f" & -{unless}" if unless else ""
    rules = tuple(
        (weight, Pattern.parse(line.strip() + exemption))
        for weight, lines in sources.items()
        for line in lines.strip().splitlines()
    )
    return Intent(INTENT_CHECKS[id], rules)
