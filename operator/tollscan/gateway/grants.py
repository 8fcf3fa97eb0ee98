"""What earlier approvals still cover in one session, for rules that set `session`."""

import time

from tollscan.api.levels import Risk
from tollscan.gateway.policy import GrantTerms

MAX_GRANTS = 1_000


class Grants:
    """A grant covers no call that is rated worse than the one that was approved. A call without a rating is worst."""

    def __init__(self) -> None:
        self._expiries: dict[tuple[str, str, int], float] = {}

    def add(self, terms: GrantTerms, tool: str, call: str, risk: Risk | None) -> None:
        if len(self._expiries) >= MAX_GRANTS:
            del self._expiries[next(iter(self._expiries))]
        subject = _subjects(tool, call)[terms.scope]
        self._expiries[terms.scope, subject, (risk or Risk.DANGEROUS).rank] = time.monotonic() + terms.seconds

    def cover(self, tool: str, call: str, risk: Risk | None) -> bool:
        now = time.monotonic()
        return any(
            now < self._expiries.get((scope, subject, rank), now)
            for scope, subject in _subjects(tool, call).items()
            for rank in range((risk or Risk.DANGEROUS).rank, len(Risk))
        )

    def clear(self) -> None:
        self._expiries.clear()


def _subjects(tool: str, call: str) -> dict[str, str]:
    return {"arguments": call, "tool": tool, "server": ""}
