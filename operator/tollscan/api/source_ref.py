"""The part of a spec that names another operator's resource as the server's description."""

from typing import Literal

from pydantic import Field

from tollscan.api.model import ApiModel, Rule
from tollscan.api.patterns import ObjectName


def _only_in(group: str, kind: str) -> Rule:
    return Rule(
        f"{kind} is a kind of {group}",
        f"self.kind != '{kind}' || self.apiGroup == '{group}'",
        lambda reference: reference.kind != kind or reference.api_group == group,
    )


class SourceRef(ApiModel):
    rules = (_only_in("toolhive.stacklok.dev", "MCPRemoteProxy"), _only_in("kagent.dev", "RemoteMCPServer"))

    api_group: Literal["toolhive.stacklok.dev", "kagent.dev", "mcp.x-k8s.io"] = Field(description="Its API group.")
    kind: Literal["MCPServer", "MCPRemoteProxy", "RemoteMCPServer"] = Field(description="Its kind.")
    name: ObjectName = Field(description="Its name, in the McpServer's namespace.")

    def __str__(self) -> str:
        return f"the {self.kind} {self.name} of {self.api_group}"
