"""What changes between two surfaces of a server: the verdict, each tool's rating and action, and the findings."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from tollscan.analysis.analyse import analyse
from tollscan.analysis.parts import ENTRY_LISTS
from tollscan.api.levels import Action, Risk
from tollscan.cli.render.folding import FoldedFinding, fold
from tollscan.discovery.document import card_surface, mcp_surface
from tollscan.model.printable import printable
from tollscan.model.report import Entry, Layer, Report
from tollscan.policy.decisions import decide
from tollscan.policy.formats.interface import GatewayFormat
from tollscan.verdict.drift import Baseline, Drift, compare
from tollscan.verdict.judgement import Judgement, judge

TOOL_HEADER = ("Tool", "Change", "Rating", "Action", "Why")
_MOST_NAMES_IN_A_ROW = 3


class Standing(NamedTuple):
    risk: Risk
    action: Action
    why: str


class ToolChange(NamedTuple):
    name: str
    change: str
    """`added`, `removed`, `changed`, or `unchanged` if only its action moved."""
    before: Standing | None
    after: Standing | None

    @property
    def is_notable(self) -> bool:
        """Whether it is more than a change of text."""
        return not (self.before and self.after) or self.before[:2] != self.after[:2]


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Each side is judged as if it were approved, since that is what the reviewer decides."""

    labels: tuple[str, str]
    """Printable names for the old and the new surface."""
    before: Judgement | None
    """None if there is no old surface, or too little of it was stored to rate it."""
    after: Judgement
    old_entries: tuple[Entry, ...]
    drift: Drift | None
    gateway: GatewayFormat
    notices: tuple[str, ...] = ()

    @classmethod
    def between(
        cls, labels: tuple[str, str], before: Judgement | None, after: Judgement, gateway: GatewayFormat
    ) -> "Comparison":
        entries = before.report.entries if before else ()
        drift = compare(entries, after.report)
        is_same = before is not None and not (drift.added or drift.changed or drift.removed)
        return cls(
            labels=labels,
            before=before,
            after=after,
            old_entries=entries,
            drift=None if is_same else drift,
            gateway=gateway,
        )

    @classmethod
    def with_stored(
        cls, baseline: Baseline, judgement: Judgement, gateway: GatewayFormat, now: datetime
    ) -> "Comparison":
        """Compare with a cluster's baseline. It stores no ratings, so its text is rated again."""
        drift, report, notices = judgement.drift, judgement.report, []
        old = _report_of(baseline, report) if drift else report
        if drift and drift.no_baseline:
            notices.append(f"There is nothing to compare with: {drift.no_baseline}. This is the whole surface.")
            old, drift = None, replace(drift, added=report.entries)
        elif old is None:
            notices.append("The approved surface was cut to fit a ConfigMap, so its ratings are not known.")
        if drift:
            held = f"{len(judgement.held_tools):,} tool(s) are held"
            notices.append(f"Until this is approved, the verdict is {judgement.verdict} and {held}.")
        return cls(
            labels=("approved", "current"),
            before=judge(old, judgement.settings, now, rules=judgement.rules) if old else None,
            after=judge(report, judgement.settings, now, rules=judgement.rules),
            old_entries=baseline.entries or (),
            drift=drift,
            gateway=gateway,
            notices=tuple(notices),
        )

    @property
    def warnings(self) -> list[str]:
        sides = (("old", self.before), ("current", self.after))
        causes = (
            f"The {name} scan is incomplete: {printable(cause)}"
            for name, side in sides
            if side
            for cause in side.not_runnable.values()
        )
        return [*self.notices, *dict.fromkeys(causes)]

    @property
    def counts(self) -> str:
        drift = self.drift or Drift("")
        return f"{len(drift.changed):,} changed, {len(drift.added):,} added, {len(drift.removed):,} removed"

    @property
    def verdicts(self) -> str:
        return transition(self.before.verdict if self.before else None, self.after.verdict)

    @property
    def overall_risks(self) -> str:
        return transition(self.before.report.overall_risk if self.before else None, self.after.report.overall_risk)

    @cached_property
    def tools(self) -> list[ToolChange]:
        """The tools that differ in any way, the riskiest first and the removed last."""
        drift = self.drift or Drift("")
        groups = {"added": drift.added, "changed": drift.changed, "removed": drift.removed}
        verbs = {each.shown_name: verb for verb, entries in groups.items() for each in entries if each.kind == "tool"}
        old, new = self._standings(self.before), self._standings(self.after)
        changes = [
            ToolChange(name, verbs.get(name, "unchanged"), old.get(name), new.get(name))
            for name in sorted({*verbs, *(new if self.before else ())})
        ]
        differing = (each for each in changes if each.change != "unchanged" or each.is_notable)
        return sorted(differing, key=lambda each: -each.after.risk.rank if each.after else 1)

    @property
    def tool_rows(self) -> list[tuple[str, ...]]:
        """The cells under `TOOL_HEADER`. Many untouched tools that move alike, as when a server fails, get one row."""
        rows = [_row(each) for each in self.tools if each.is_notable]
        alike = Counter(row[1:4] for row in rows if row[1] == "unchanged")
        many = {cells: count for cells, count in alike.items() if count > _MOST_NAMES_IN_A_ROW}
        why = {row[1:4]: row[4] for row in rows}
        return [
            *(row for row in rows if row[1:4] not in many),
            *((f"{count:,} tools", *cells, why[cells]) for cells, count in many.items()),
        ]

    @property
    def reworded(self) -> list[str]:
        """The tools that changed and kept their rating and action."""
        return [each.name for each in self.tools if not each.is_notable]

    @property
    def findings(self) -> dict[str, list[FoldedFinding]]:
        """By their heading: `new`, `still failing` and `gone`."""
        old, new = (
            {each.finding.id: each for each in (side.findings if side else ()) if each.finding.layer is not Layer.DRIFT}
            for side in (self.before, self.after)
        )
        return {
            "new": fold(each for id, each in new.items() if id not in old),
            "still failing": fold(each for id, each in new.items() if id in old and each.fails),
            "gone": fold(each for id, each in old.items() if id not in new),
        }

    def _standings(self, side: Judgement | None) -> dict[str, Standing]:
        if side is None:
            return {}
        decisions, standings = decide(side), {}
        for tool in side.report.tools:
            decision = self.gateway.decision_for(decisions, tool.name)
            standings[tool.name] = Standing(tool.risk, decision.action, decision.why or next(iter(tool.reasons), ""))
        return standings


def transition(before: str | None, after: str | None) -> str:
    """Return `a -> b`, or one word if the other is the same or missing."""
    return " -> ".join(dict.fromkeys(filter(None, (before, after)))) or "-"


def _row(tool: ToolChange) -> tuple[str, ...]:
    before, after = tool.before, tool.after
    risks = transition(before.risk if before else None, after.risk if after else None)
    actions = transition(before.action if before else None, after.action if after else None)
    return printable(tool.name, 80), tool.change, risks, actions, printable(after.why if after else "")


def _report_of(baseline: Baseline, current: Report) -> Report | None:
    """Analyse a baseline's text. What was cut from it is taken from `current`, if it is the same there."""
    texts = {(entry.key, entry.hash): entry.text for entry in current.entries}
    keys = {kind: key for key, kind in ENTRY_LISTS[current.protocol].items()}
    lists: dict[str, list[Any]] = {key: [] for key in keys.values()}
    opening: dict[str, Any] = {}
    for entry in baseline.entries or ():
        if (text := entry.text or texts.get((entry.key, entry.hash))) is None:
            return None
        value = json.loads(text)
        if entry.kind in keys:
            lists[keys[entry.kind]] += value if isinstance(value, list) else [value]
        else:
            opening[entry.name] = value
    if current.protocol == "a2a":
        return analyse(card_surface(lists | opening, ()))
    return analyse(mcp_surface(opening, lists, (), ()))
