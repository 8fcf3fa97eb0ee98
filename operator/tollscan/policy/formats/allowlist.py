"""The base of the formats that can only allow or deny. They have no analyzers, and nobody to ask."""

from tollscan.api.levels import Action
from tollscan.policy.decisions import Decisions, ToolDecision
from tollscan.policy.formats.interface import GatewayFormat
from tollscan.policy.launch import Launch
from tollscan.verdict.drift import name_a_few


class AllowlistFormat(GatewayFormat):
    def decision_for(self, decisions: Decisions, tool: str | None) -> ToolDecision:
        decision = decisions.of(tool)
        if decision.action in (Action.ALLOW, Action.DENY):
            return decision
        if decision.plain_read:
            return ToolDecision(Action.ALLOW, why=f"{self.name} cannot check its arguments")
        return ToolDecision(Action.DENY, why=f"{self.name} cannot ask for approval")

    def unchecked(self, decisions: Decisions) -> list[str]:
        if decisions.refusal is not None and not self.starts_server:
            return [f"{self.name} cannot hide the instructions of a refused server. Stop the server as well."]
        if reads := [name for name, decision in decisions.tools.items() if decision.plain_read]:
            return [f"{self.name} has no analyzers, so these reads take any URL or path: {name_a_few(reads)}."]
        return []

    def unsupported(self, protocol: str, launch: Launch) -> str | None:
        if protocol == "mcp":
            return None
        return f"the {self.name} format has rules only for MCP, so it would enforce nothing on an A2A agent"


def allows_by_default(decisions: Decisions) -> bool:
    return decisions.unknown.action is Action.ALLOW


def exceptions(decisions: Decisions) -> list[str]:
    """The tools that are denied if unknown ones are allowed, and otherwise those that are allowed. Sorted."""
    default = allows_by_default(decisions)
    return sorted(name for name, decision in decisions.tools.items() if decision.allowed_without_analyzer != default)
