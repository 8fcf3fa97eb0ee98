"""Decisions for gateways that can only allow or deny. They have nobody to ask, so `prompt` and `smart` deny."""

from tollscan.api.levels import Action
from tollscan.policy.decisions import Decisions


def allows_by_default(decisions: Decisions) -> bool:
    return decisions.unknown.action is Action.ALLOW


def exceptions(decisions: Decisions) -> list[str]:
    """The tools that are denied if unknown ones are allowed, and otherwise those that are allowed. Sorted."""
    default = allows_by_default(decisions)
    return sorted(name for name, decision in decisions.tools.items() if (decision.action is Action.ALLOW) != default)
