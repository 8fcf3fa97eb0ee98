"""The policy in each gateway's format."""

from collections.abc import Collection

from tollscan.api.policy import PolicyFormat
from tollscan.policy import agentgateway, cedar, tollgate
from tollscan.policy.decisions import Decisions
from tollscan.policy.launch import Launch

_FORMATS = {
    "tollgate": (tollgate.KEY, tollgate.render),
    "agentgateway": (agentgateway.KEY, agentgateway.render),
    "cedar": (cedar.KEY, cedar.render),
}


def render_policy(
    decisions: Decisions, launch: Launch, server_name: str, formats: Collection[PolicyFormat]
) -> dict[str, str]:
    """A ConfigMap's data. Equal arguments give equal text, whatever the order of `formats`."""
    return {key: render(decisions, launch, server_name) for name, (key, render) in _FORMATS.items() if name in formats}
