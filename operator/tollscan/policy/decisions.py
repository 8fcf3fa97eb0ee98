"""What a gateway should do with each tool, whatever its format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from tollscan.api.levels import Action, Analyzer, Risk, Verdict
from tollscan.api.policy import LevelActions
from tollscan.model.rating import ToolRating
from tollscan.verdict.judgement import Judgement

_DEFAULT_ACTIONS = {
    Risk.SAFE: Action.ALLOW,
    Risk.READ: Action.ALLOW,
    Risk.WRITE: Action.PROMPT,
    Risk.DESTRUCTIVE: Action.DENY,
    Risk.DANGEROUS: Action.DENY,
}
_LITERAL_NAME = re.compile(r"[A-Za-z0-9_.-]{1,200}")


@dataclass(frozen=True)
class Decision:
    action: Action
    analyzer: Analyzer | None = None
    risks: tuple[Action, ...] = ()
    """For `smart`, the action for a call that the analyzer puts at each `Risk`, in order."""
    why: str = field(default="", compare=False)
    """For people. No policy holds it, since a gateway restarts on any change of text."""

    @property
    def outcomes(self) -> tuple[Action, ...]:
        return self.risks or (self.action,) * len(Risk)


@dataclass(frozen=True)
class Decisions:
    tools: Mapping[str, Decision]
    unknown: Decision
    """For every other tool. It is never looser than the decision for a name that cannot have a rule."""
    refusal: str | None = None
    """Why the whole server is shut out. `tools` is then empty."""

    def of(self, name: str) -> Decision:
        return self.tools.get(name, self.unknown)


def can_have_rule(name: str) -> bool:
    """tollgate reads names as globs with no documented escape, into a JavaScript object, where `__proto__` is lost."""
    return _LITERAL_NAME.fullmatch(name) is not None and name != "__proto__"


def decide(judgement: Judgement) -> Decisions:
    if not judgement.accepted:
        return deny_everything(f"The server's scan verdict is {judgement.verdict}")
    unknown = _decide_unknown(judgement)
    tools = {tool.name: _decide_tool(tool, judgement) for tool in judgement.report.tools}
    for name in unknown_overrides(judgement):
        action = Action(judgement.settings.policy.tools[name].action)
        if action is Action.DENY or action.rank > unknown.action.rank:
            tools[name] = Decision(action, why="set in policy.tools")
    return _with_safe_catch_all(tools, unknown)


def deny_everything(reason: str) -> Decisions:
    """`reason` is written into the policy, so it should be fixed text."""
    return Decisions({}, Decision(Action.DENY, why=reason), refusal=reason)


def tighter(kept: Decisions, other: Decisions) -> Decisions:
    """No call is treated more loosely than by either. Equal to `kept` when `other` is nowhere stricter."""
    if kept.refusal is not None or other.refusal is not None:
        return other if kept.refusal is None else kept
    unknown = _stricter(kept.unknown, other.unknown)
    tools = {name: _stricter(kept.of(name), other.of(name)) for name in (*kept.tools, *other.tools)}
    needed = {name: decision for name, decision in tools.items() if name in kept.tools or decision != unknown}
    return _with_safe_catch_all(needed, unknown)


def unknown_overrides(judgement: Judgement) -> list[str]:
    """The names in `policy.tools` that the scan did not see."""
    return sorted(judgement.settings.policy.tools.keys() - {tool.name for tool in judgement.report.tools})


def _decide_unknown(judgement: Judgement) -> Decision:
    if judgement.drift:
        return Decision(Action.DENY, why="the surface has drifted")
    if judgement.verdict is Verdict.DEGRADED:
        return Decision(Action.DENY, why="the scan did not see everything")
    return Decision(Action(judgement.settings.policy.actions.unknown or Action.PROMPT))


def _decide_tool(tool: ToolRating, judgement: Judgement) -> Decision:
    policy = judgement.settings.policy
    if tool.malformed:
        return Decision(Action.DENY, why="its declaration is malformed")
    if tool.name in judgement.held_tools:
        return Decision(Action.DENY, why="held until its change is approved")
    if override := policy.tools.get(tool.name):
        return Decision(Action(override.action), why="set in policy.tools")
    action = _level_action(policy.actions, tool.risk)
    if tool.risk is Risk.DANGEROUS and policy.actions.dangerous is None and tool.analyzer_covers_danger:
        action = Action.PROMPT if tool.analyzer else Action.DENY
    if action is Action.PROMPT and tool.analyzer:
        return Decision(Action.SMART, tool.analyzer, _smart_risks(tool, policy.actions))
    return Decision(action)


def _level_action(actions: LevelActions, risk: Risk) -> Action:
    return Action(getattr(actions, risk.value) or _DEFAULT_ACTIONS[risk])


def _smart_risks(tool: ToolRating, actions: LevelActions) -> tuple[Action, ...]:
    # An analyzer reads one argument. Where the harm lies elsewhere, a harmless argument must not skip the prompt.
    sees_the_harm = tool.risk.rank <= Risk.WRITE.rank or tool.analyzer_covers_danger
    mildest = Action.ALLOW if sees_the_harm and tool.analyzer is not Analyzer.SHELL else Action.PROMPT
    return tuple(_strictest(mildest, _level_action(actions, risk)) for risk in Risk)


def _strictest(*actions: Action) -> Action:
    return max(actions, key=lambda action: action.rank)


def _stricter(kept: Decision, other: Decision) -> Decision:
    """`smart` is neither above nor below `prompt`: it allows some calls and denies others. So compare call by call."""
    theirs = other.outcomes
    if kept.analyzer and other.analyzer not in (None, kept.analyzer):
        theirs = (_strictest(*theirs),) * len(Risk)
    outcomes = tuple(map(_strictest, kept.outcomes, theirs))
    if outcomes == kept.outcomes:
        return kept
    if len(set(outcomes)) == 1:
        return Decision(outcomes[0], why=other.why)
    return Decision(Action.SMART, kept.analyzer or other.analyzer, outcomes, why=other.why)


def _with_safe_catch_all(tools: dict[str, Decision], unknown: Decision) -> Decisions:
    for name, decision in tools.items():
        if not can_have_rule(name):
            floor = Action.PROMPT if decision.action is Action.SMART else decision.action
            needed = _strictest(floor, *decision.outcomes)
            if needed.rank > unknown.action.rank:
                unknown = Decision(needed, why="it also covers a tool whose name cannot have a rule")
    return Decisions(dict(sorted(tools.items())), unknown)
