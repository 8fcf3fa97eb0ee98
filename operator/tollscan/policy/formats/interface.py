"""What every gateway format provides."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from tollscan.api.policy import PolicyFormat
from tollscan.policy.decisions import Decisions, ToolDecision, deny_everything
from tollscan.policy.launch import NO_LAUNCH, Launch

_LONGEST_REFUSAL = 4096


@dataclass(frozen=True)
class Upstream:
    """The server behind the gateway."""

    name: str
    launch: Launch
    shared_backend: str | None = None
    """The AgentgatewayBackend in which it is one target of several."""


class GatewayFormat(ABC):
    name: ClassVar[PolicyFormat]
    key: ClassVar[str]
    """Its key in the policy's ConfigMap."""
    starts_server: ClassVar[bool]
    """Whether the policy holds the server's command, and so can keep a refused server from starting."""
    refusal_fields: ClassVar[re.Pattern[str]] = re.compile("")
    """Finds what varies between its deny-all policies: the groups `name`, `reason` and `backend`, where it has them."""

    def is_refusal(self, text: str) -> bool:
        """Whether untrusted `text` is exactly a deny-all policy of ours. It is rendered again, and never parsed."""
        match = self.refusal_fields.search(text) if len(text) <= _LONGEST_REFUSAL else None
        if match is None:
            return False
        fields = match.groupdict()
        upstream = Upstream(fields.get("name", ""), NO_LAUNCH, fields.get("backend"))
        return text == self.render(deny_everything(fields.get("reason", "")), upstream)

    @abstractmethod
    def render(self, decisions: Decisions, upstream: Upstream) -> str: ...

    @abstractmethod
    def decision_for(self, decisions: Decisions, tool: str | None) -> ToolDecision:
        """What this gateway really does with a tool, or with None, with one that the scan did not see."""

    @abstractmethod
    def unchecked(self, decisions: Decisions) -> list[str]:
        """What the decisions call for and this gateway cannot do, as sentences. They may quote a tool's name."""

    @abstractmethod
    def unsupported(self, protocol: str, launch: Launch) -> str | None:
        """Why no working policy can be written for such a server, if none can."""
