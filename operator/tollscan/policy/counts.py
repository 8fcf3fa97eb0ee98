"""What a policy does with a server's tools, in numbers."""

from collections import Counter
from dataclasses import replace

from tollscan.api.levels import Action
from tollscan.api.policy import PolicyFormat, PolicySettings
from tollscan.api.status import Counts
from tollscan.policy.decisions import Decisions, ToolDecision, decide
from tollscan.policy.formats import FORMATS
from tollscan.verdict.judgement import Judgement


def count(judgement: Judgement, decisions: Decisions, policy_format: PolicyFormat) -> Counts:
    """Count the actions that a gateway of this format takes."""
    names = [tool.name for tool in judgement.report.tools]
    actions = Counter(FORMATS[policy_format].decision_for(decisions, name).action for name in names)
    defaults = decide(replace(judgement, settings=judgement.settings.model_copy(update={"policy": PolicySettings()})))
    return Counts(
        allowed=actions[Action.ALLOW],
        smart=actions[Action.SMART],
        prompted=actions[Action.PROMPT],
        denied=actions[Action.DENY],
        held=len(judgement.held_tools),
        waived=sum(judged.waiver is not None for judged in judgement.findings),
        loosened=sum(_is_milder(decisions.of(name), defaults.of(name)) for name in names),
    )


def _is_milder(decision: ToolDecision, default: ToolDecision) -> bool:
    return any(ours.rank < theirs.rank for ours, theirs in zip(decision.outcomes, default.outcomes, strict=True))
