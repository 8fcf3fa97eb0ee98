"""ToolHive's authorization file, which holds Cedar policies."""

import json
import re

from tollscan.policy.allowlist import allows_by_default, exceptions
from tollscan.policy.decisions import Decisions
from tollscan.policy.launch import Launch

KEY = "authz.json"

_NEEDS_ESCAPE = re.compile(r"[^A-Za-z0-9_./ -]")


def render(decisions: Decisions, launch: Launch, server_name: str) -> str:
    document = {"version": "1.0", "type": "cedarv1", "cedar": {"policies": _policies(decisions), "entities_json": "[]"}}
    return json.dumps(document, indent=2) + "\n"


def _policies(decisions: Decisions) -> list[str]:
    if decisions.refusal is not None:
        return ["forbid(principal, action, resource);"]
    policies = [_permit("get_prompt"), _permit("read_resource")]
    tools = ", ".join(map(_entity, exceptions(decisions)))
    if tools:
        keyword = "unless" if allows_by_default(decisions) else "when"
        policies.append(_permit("call_tool", f" {keyword} {{ [{tools}].contains(resource) }}"))
    elif allows_by_default(decisions):
        policies.append(_permit("call_tool"))
    return policies


def _permit(action: str, condition: str = "") -> str:
    return f'permit(principal, action == Action::"{action}", resource){condition};'


def _entity(name: str) -> str:
    escaped = _NEEDS_ESCAPE.sub(lambda match: f"\\u{{{ord(match[0]):x}}}", name)
    return f'Tool::"{escaped}"'
