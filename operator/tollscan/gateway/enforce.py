"""Decide what a client may see and call. Listings and calls share these functions, and none of them does I/O."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from tollscan.api.levels import Action, Risk
from tollscan.gateway.analyzers.assessment import Assessment
from tollscan.gateway.policy import Policy
from tollscan.model.pins import Declaration, Kind


class Outcome(StrEnum):
    ALLOW = "allow"
    PROMPT = "prompt"
    DENY = "deny"
    HOLD = "hold"
    """It is not what was scanned."""


@dataclass(frozen=True, slots=True)
class Decision:
    outcome: Outcome
    rule: str
    """The pattern of the rule that decided, or one of `defaults`, `pins` and `policy`."""
    risk: Risk | None = None
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class LiveDeclaration:
    """What the server declares now."""

    declaration: Declaration
    pins: frozenset[str]
    """With and without the secrets masked, since the scan may have known fewer of them."""


UNAPPROVED = Decision(Outcome.HOLD, "policy", reason="It is new or changed, and awaits approval")


def denial(policy: Policy, kind: Kind, name: str) -> Decision | None:
    """Refuse what needs no look at the server: a refused policy, a rule that denies, and a hold that it signs."""
    if policy.refusal is not None:
        return Decision(Outcome.DENY, "policy", reason=policy.refusal)
    if kind == "prompts" and name in policy.held_prompts:
        return UNAPPROVED
    if kind == "resourceTemplates" and policy.held_resources.everything:
        return UNAPPROVED
    if kind != "tools":
        return None
    rule = policy.rule_for(name)
    if rule.action is not Action.DENY:
        return None
    return Decision(Outcome.DENY, rule.pattern, _scanned_risk(policy, name), rule.reason or "The tool is denied")


def hold(policy: Policy, namesakes: Sequence[LiveDeclaration]) -> Decision | None:
    """Refuse the declarations of one name unless each is as it was scanned. There must be at least one."""
    for live in namesakes:
        kind, name, _ = live.declaration
        accepted = policy.pins.get(kind, {}).get(name)
        if accepted is None:
            return Decision(Outcome.HOLD, "pins", reason="It is new since the server was scanned")
        if live.pins.isdisjoint(accepted):
            return Decision(Outcome.HOLD, "pins", reason="It has changed since the server was scanned")
    return None


def decide_call(policy: Policy, tool: str, assessment: Assessment | None) -> Decision:
    """Apply a tool's rule. A `smart` rule needs the analyzer's `assessment`, and any other takes None."""
    rule = policy.rule_for(tool)
    if assessment is None:
        return Decision(Outcome(rule.action), rule.pattern, _scanned_risk(policy, tool))
    outcome = Outcome(rule.risks[assessment.risk])
    reason = f"The call is rated {assessment.risk}: {assessment.reason}"
    if outcome is Outcome.DENY and rule.reason:
        reason = f"{rule.reason.removesuffix('.')}. {reason}"
    return Decision(outcome, rule.pattern, assessment.risk, reason)


def _scanned_risk(policy: Policy, tool: str) -> Risk | None:
    rating = policy.ratings.get(tool)
    return rating.risk if rating else None
