"""ToolHive's authorization file, which holds Cedar policies."""

import json
import re
from collections.abc import Iterable

from tollscan.policy.decisions import Decisions
from tollscan.policy.formats.allowlist import AllowlistFormat, allows_by_default, exceptions
from tollscan.policy.formats.interface import Upstream

_NEEDS_ESCAPE = re.compile(r"[^A-Za-z0-9_./: -]")


class Cedar(AllowlistFormat):
    name = "cedar"
    key = "authz.json"
    starts_server = False

    def render(self, decisions: Decisions, upstream: Upstream) -> str:
        cedar = {"policies": _policies(decisions), "entities_json": "[]"}
        return json.dumps({"version": "1.0", "type": "cedarv1", "cedar": cedar}, indent=2) + "\n"


def _policies(decisions: Decisions) -> list[str]:
    """Write the Cedar policies: at least one, since ToolHive refuses a file with none."""
    policies = []
    if not decisions.held_prompts.everything:
        policies.append(_permit("get_prompt", "unless", "Prompt", decisions.held_prompts.names))
    if not decisions.held_resources.everything:
        policies.append(_permit("read_resource", "unless", "Resource", decisions.held_resources.names))
    tools = exceptions(decisions)
    if allows_by_default(decisions):
        policies.append(_permit("call_tool", "unless", "Tool", tools))
    elif tools:
        policies.append(_permit("call_tool", "when", "Tool", tools))
    return policies or ["forbid(principal, action, resource);"]


def _permit(action: str, keyword: str, entity_type: str, names: Iterable[str]) -> str:
    """Permit the action `when` or `unless` its resource is one of `names`. With no names, always."""
    entities = ", ".join(_entity(entity_type, name) for name in sorted(names))
    condition = f" {keyword} {{ [{entities}].contains(resource) }}" if entities else ""
    return f'permit(principal, action == Action::"{action}", resource){condition};'


def _entity(entity_type: str, name: str) -> str:
    escaped = _NEEDS_ESCAPE.sub(lambda match: f"\\u{{{ord(match[0]):x}}}", name)
    return f'{entity_type}::"{escaped}"'
