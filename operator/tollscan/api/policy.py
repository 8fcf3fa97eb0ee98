"""The part of a spec that says which policy to publish."""

from typing import Literal

from pydantic import Field

from tollscan.api import patterns
from tollscan.api.model import ApiModel
from tollscan.api.patterns import ObjectName

Choice = Literal["allow", "prompt", "deny"]
PolicyFormat = Literal["tollgate", "agentgateway", "agentgateway-policy", "cedar"]


class LevelActions(ApiModel):
    """The action for each risk level. A `deny` that is set here exempts tools from maxRisk; a default one does not."""

    safe: Choice | None = Field(None, description="Default: allow.")
    read: Choice | None = Field(
        None, description="Default: allow. An analyzer still checks a URL or path, and a read of credentials prompts."
    )
    write: Choice | None = Field(None, description="Default: prompt.")
    destructive: Choice | None = Field(None, description="Default: deny.")
    dangerous: Choice | None = Field(
        None, description="Default: smart if an SQL or shell argument is the only danger, and deny otherwise."
    )
    unknown: Choice | None = Field(None, description="For tools that the scan did not see. Default: prompt.")


class ToolOverride(ApiModel):
    action: Literal[Choice, "smart"] = Field(
        description="Used as written, unless the tool is held or malformed. smart needs a tool with an analyzer."
    )


class PolicySettings(ApiModel):
    config_map_name: ObjectName | None = Field(None, description="Where to publish. Default: <name>-tollgate.")
    server_name: patterns.ServerName | None = Field(
        None,
        description="The server's key in tollgate.yaml, and its target in agentgateway. Default: the McpServer's name.",
    )
    command: list[str] = Field([], description="How the gateway starts the server. Default: what was scanned, pinned.")
    actions: LevelActions = Field(default_factory=LevelActions, description="The action for each risk level.")
    tools: dict[str, ToolOverride] = Field({}, description="Actions for single tools, by exact name.")
    formats: list[PolicyFormat] = Field(
        ["tollgate"], min_length=1, max_length=4, description="The gateways to write for. Default: [tollgate]."
    )
    shared_backend: ObjectName | None = Field(
        None,
        description="For agentgateway-policy: the AgentgatewayBackend in which serverName is one target of several. "
        "Default: the policy covers the whole backend that is named serverName.",
    )
