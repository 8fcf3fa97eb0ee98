"""The mildest actions that a cluster's limits permit."""

from fnmatch import fnmatchcase

from tollscan.api.cluster_policy import Limits
from tollscan.api.levels import Action, Analyzer, Risk
from tollscan.model.rating import ToolRating


def is_denied_by_name(limits: Limits, name: str) -> bool:
    return any(fnmatchcase(name.casefold(), glob.casefold()) for glob in limits.deny_tools)


def mildest_outcomes(limits: Limits, tool: ToolRating) -> tuple[Action, ...]:
    """The mildest action for a call at each `Risk`, in order. They differ only for a tool with an analyzer."""
    if is_denied_by_name(limits, tool.name):
        return (Action.DENY,) * len(Risk)
    level = _mildest_action(limits, tool.risk)
    # A read that takes a command only looks at its text, and the shell analyzer would rate running it.
    if tool.analyzer is None or (tool.analyzer is Analyzer.SHELL and tool.risk.rank <= Risk.READ.rank):
        return (level,) * len(Risk)
    if tool.risk is Risk.DANGEROUS and tool.analyzer_covers_danger:
        harmless = _mildest_action(limits, Risk.SAFE if tool.analyzer_decides_effect else Risk.WRITE)
        level = Action.strictest(harmless, Action(limits.actions.dangerous or Action.ALLOW))
    return tuple(Action.strictest(level, _mildest_action(limits, risk)) for risk in Risk)


def mildest_for_unknown(limits: Limits) -> Action:
    """The mildest action for a tool that the scan did not see, which may have any name and any level."""
    if limits.deny_tools or limits.max_risk not in (None, Risk.DANGEROUS):
        return Action.DENY
    return Action.strictest(_mildest_action(limits, Risk.DANGEROUS), Action(limits.actions.unknown or Action.ALLOW))


def _mildest_action(limits: Limits, risk: Risk) -> Action:
    """The strictest limit at this level or below, since a tool that can delete can also write."""
    levels = list(Risk)[: risk.rank + 1]
    return Action.strictest(*(Action(getattr(limits.actions, level.value) or Action.ALLOW) for level in levels))
