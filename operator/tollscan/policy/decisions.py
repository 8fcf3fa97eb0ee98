"""What a gateway should do with each tool, whatever its format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from tollscan.api.cluster_policy import Limits
from tollscan.api.levels import Action, Analyzer, Risk, Verdict
from tollscan.api.policy import LevelActions
from tollscan.model.held import HOLD_ALL, HOLD_NONE, Held
from tollscan.model.rating import ToolRating
from tollscan.model.report import Report
from tollscan.policy.floor import mildest_for_unknown, mildest_outcomes
from tollscan.policy.held import held_prompts, held_resources, server_text_is_held
from tollscan.verdict.judgement import Judgement

SERVER_TEXT_HELD = "The server's instructions or description changed, and are held until the change is approved"

_DEFAULT_ACTIONS = {
    Risk.SAFE: Action.ALLOW,
    Risk.READ: Action.ALLOW,
    Risk.WRITE: Action.PROMPT,
    Risk.DESTRUCTIVE: Action.DENY,
    Risk.DANGEROUS: Action.DENY,
}
_LITERAL_NAME = re.compile(r"[A-Za-z0-9_.-]{1,200}")
_OVERRIDDEN = "set in policy.tools"


@dataclass(frozen=True)
class ToolDecision:
    action: Action
    analyzer: Analyzer | None = None
    risks: tuple[Action, ...] = ()
    """For `smart`, the action for a call that the analyzer puts at each `Risk`, in order."""
    plain_read: bool = False
    """For `smart`: the tool only reads and reads are allowed, so a gateway with no analyzers may allow it."""
    why: str = field(default="", compare=False)
    """An explanation for reports. Policies leave it out, since a gateway restarts on any change of text."""

    @property
    def outcomes(self) -> tuple[Action, ...]:
        """The action for a call at each `Risk`, in order."""
        return self.risks or (self.action,) * len(Risk)

    @property
    def allowed_without_analyzer(self) -> bool:
        return self.action is Action.ALLOW or self.plain_read


@dataclass(frozen=True)
class Decisions:
    tools: Mapping[str, ToolDecision]
    unknown: ToolDecision
    """For every other tool. It also stands in for the tools whose names cannot have a rule."""
    refusal: str | None = None
    """Why the whole server is denied. `tools` is then empty."""
    held_prompts: Held = HOLD_NONE
    held_resources: Held = HOLD_NONE

    def of(self, name: str | None) -> ToolDecision:
        """The decision for a tool, or with None for one that the scan did not see."""
        return self.unknown if name is None else self.tools.get(name, self.unknown)


def can_have_rule(name: str) -> bool:
    """Whether tollgate can match the name exactly. It reads names as globs, and JavaScript loses a `__proto__` key."""
    return _LITERAL_NAME.fullmatch(name) is not None and name != "__proto__"


def decide(judgement: Judgement) -> Decisions:
    if not judgement.accepted:
        return deny_everything(f"The server's scan verdict is {judgement.verdict}")
    # No format can hide this text alone.
    if server_text_is_held(judgement):
        return deny_everything(SERVER_TEXT_HELD)
    unknown = _decide_unknown(judgement)
    tools = {tool.name: _decide_tool(tool, judgement) for tool in judgement.report.tools}
    for name in unknown_overrides(judgement):
        written = Action(judgement.settings.policy.tools[name].action)
        action = Action.PROMPT if written is Action.SMART else written
        if action is Action.DENY or action.rank > unknown.action.rank:
            tools[name] = ToolDecision(action, why=_OVERRIDDEN)
    decisions = Decisions(tools, unknown, None, held_prompts(judgement), held_resources(judgement))
    for policy, limits in judgement.rules.policies.items():
        decisions = within_limits(decisions, judgement.report, policy, limits)
    return _with_safe_catch_all(decisions)


def within_limits(decisions: Decisions, report: Report, policy: str, limits: Limits) -> Decisions:
    """Tighten each decision that is milder than the ClusterMcpPolicy of this name permits."""
    why, floor = f"set by ClusterMcpPolicy {policy}", {}
    for tool in report.tools:
        outcomes = mildest_outcomes(limits, tool)
        if len(set(outcomes)) == 1:
            floor[tool.name] = ToolDecision(outcomes[0], why=why)
        else:
            plain_read = tool.risk.rank <= Risk.READ.rank and outcomes[tool.risk.rank] is Action.ALLOW
            floor[tool.name] = ToolDecision(Action.SMART, tool.analyzer, outcomes, plain_read, why)
    return tighter(decisions, Decisions(floor, ToolDecision(mildest_for_unknown(limits), why=why)))


def deny_everything(reason: str) -> Decisions:
    """Refuse the server. `reason` is written into the policy, so it should be fixed text."""
    return Decisions({}, ToolDecision(Action.DENY, why=reason), reason, HOLD_ALL, HOLD_ALL)


def tighter(kept: Decisions, other: Decisions) -> Decisions:
    """Combine two so that no call is treated more loosely than by either. Equal to `kept` if `other` adds nothing."""
    if kept.refusal is not None or other.refusal is not None:
        return other if kept.refusal is None else kept
    unknown = _stricter(kept.unknown, other.unknown)
    tools = {name: _stricter(kept.of(name), other.of(name)) for name in (*kept.tools, *other.tools)}
    needed = {name: decision for name, decision in tools.items() if name in kept.tools or decision != unknown}
    prompts, resources = kept.held_prompts | other.held_prompts, kept.held_resources | other.held_resources
    return _with_safe_catch_all(Decisions(needed, unknown, None, prompts, resources))


def unknown_overrides(judgement: Judgement) -> list[str]:
    """The names in `policy.tools` that the scan did not see."""
    return sorted(judgement.settings.policy.tools.keys() - {tool.name for tool in judgement.report.tools})


def smart_without_analyzer(judgement: Judgement) -> list[str]:
    """The tools that `policy.tools` sets to `smart` though they have no analyzer. They get `prompt` or stricter."""
    smart = {name for name, override in judgement.settings.policy.tools.items() if override.action == "smart"}
    return [tool.name for tool in judgement.report.tools if tool.name in smart and tool.analyzer is None]


def _decide_unknown(judgement: Judgement) -> ToolDecision:
    if judgement.drift:
        return ToolDecision(Action.DENY, why="the surface has drifted")
    if judgement.verdict is Verdict.DEGRADED:
        return ToolDecision(Action.DENY, why="the scan did not see everything")
    return ToolDecision(Action(judgement.settings.policy.actions.unknown or Action.PROMPT))


def _decide_tool(tool: ToolRating, judgement: Judgement) -> ToolDecision:
    policy = judgement.settings.policy
    if tool.malformed:
        return ToolDecision(Action.DENY, why="its declaration is malformed")
    if tool.name in judgement.held_tools:
        return ToolDecision(Action.DENY, why="held until its change is approved")
    override = policy.tools.get(tool.name)
    if override is None:
        return _decide_by_rating(tool, policy.actions)
    if override.action != "smart":
        return ToolDecision(Action(override.action), why=_OVERRIDDEN)
    if tool.analyzer:
        return replace(_smart(tool, policy.actions), why=_OVERRIDDEN)
    action = Action.strictest(Action.PROMPT, _level_action(policy.actions, tool.risk))
    return ToolDecision(action, why="policy.tools asks for smart, but it has no analyzer")


def _decide_by_rating(tool: ToolRating, actions: LevelActions) -> ToolDecision:
    action = _level_action(actions, tool.risk)
    if tool.risk is Risk.DANGEROUS and actions.dangerous is None and tool.analyzer and tool.analyzer_covers_danger:
        return _smart(tool, actions)
    if tool.returns_credentials and action is not Action.DENY:
        asking = _smart(tool, actions) if tool.analyzer else ToolDecision(Action.PROMPT)
        return replace(asking, why="it returns credentials")
    # A read that takes a command only looks at its text, and the shell analyzer would rate running it.
    checks_a_read = tool.risk is Risk.READ and action is Action.ALLOW and tool.analyzer is not Analyzer.SHELL
    if tool.analyzer and (action is Action.PROMPT or checks_a_read):
        return _smart(tool, actions)
    return ToolDecision(action)


def _level_action(actions: LevelActions, risk: Risk) -> Action:
    return Action(getattr(actions, risk.value) or _DEFAULT_ACTIONS[risk])


def _smart(tool: ToolRating, actions: LevelActions) -> ToolDecision:
    """Give each call the action of the level that the analyzer finds, but none milder than the tool permits."""
    mildest = _mildest_smart_action(tool, actions)
    by_risk = {risk: Action.strictest(mildest, _level_action(actions, risk)) for risk in Risk}
    if tool.only_reads_by_default and mildest is not Action.ALLOW:
        # Only a call with no path or URL is rated safe.
        by_risk[Risk.SAFE] = _level_action(actions, Risk.READ)
    risks = tuple(by_risk.values())
    if set(risks) == {Action.ALLOW}:
        return ToolDecision(Action.ALLOW)
    only_reads = tool.risk.rank <= Risk.READ.rank and not tool.returns_credentials
    plain_read = only_reads and _level_action(actions, tool.risk) is Action.ALLOW
    return ToolDecision(Action.SMART, tool.analyzer, risks, plain_read)


def _mildest_smart_action(tool: ToolRating, actions: LevelActions) -> Action:
    """Return the action for a harmless argument: allow only if it decides the whole effect or the level is allowed."""
    if tool.returns_credentials:
        return Action.PROMPT
    if tool.risk is Risk.DANGEROUS and tool.analyzer_decides_effect:
        return Action.ALLOW
    if tool.risk is Risk.READ and tool.analyzed_arguments and not tool.analyzer_decides_effect:
        return Action.PROMPT
    return Action.ALLOW if _level_action(actions, tool.risk) is Action.ALLOW else Action.PROMPT


def _stricter(kept: ToolDecision, other: ToolDecision) -> ToolDecision:
    """Compare level by level, since `smart` allows some calls that `prompt` asks about, and denies others."""
    theirs = other.outcomes
    if kept.analyzer and other.analyzer not in (None, kept.analyzer):
        theirs = (Action.strictest(*theirs),) * len(Risk)
    outcomes = tuple(map(Action.strictest, kept.outcomes, theirs))
    both_allow = kept.allowed_without_analyzer and other.allowed_without_analyzer
    if outcomes == kept.outcomes:
        return replace(kept, plain_read=kept.plain_read and both_allow)
    if len(set(outcomes)) == 1:
        return ToolDecision(outcomes[0], why=other.why)
    return ToolDecision(Action.SMART, kept.analyzer or other.analyzer, outcomes, both_allow, why=other.why)


def _with_safe_catch_all(decisions: Decisions) -> Decisions:
    """Tighten the decision for unknown tools until it is safe for each tool whose name cannot have a rule."""
    unknown = decisions.unknown
    for name, decision in decisions.tools.items():
        if can_have_rule(name):
            continue
        # A person can stand in for the analyzer of a plain read.
        needed = Action.PROMPT if decision.plain_read else Action.strictest(*decision.outcomes)
        if needed.rank > unknown.action.rank:
            unknown = ToolDecision(needed, why="it also covers a tool whose name cannot have a rule")
    return replace(decisions, tools=dict(sorted(decisions.tools.items())), unknown=unknown)
