"""The gateways' formats. A new one is a file here that defines a `GatewayFormat`, and an entry in `FORMATS`."""

from collections.abc import Collection, Mapping

from tollscan.api.policy import PolicyFormat
from tollscan.policy.decisions import Decisions
from tollscan.policy.formats.agentgateway import Agentgateway
from tollscan.policy.formats.agentgateway_policy import AgentgatewayPolicy
from tollscan.policy.formats.cedar import Cedar
from tollscan.policy.formats.interface import GatewayFormat, Upstream
from tollscan.policy.formats.tollgate import Tollgate
from tollscan.policy.launch import Launch

FORMATS: dict[PolicyFormat, GatewayFormat] = {
    each.name: each for each in (Tollgate(), Agentgateway(), AgentgatewayPolicy(), Cedar())
}


def reported_format(formats: Collection[PolicyFormat]) -> GatewayFormat:
    """Choose the one of a McpServer's formats whose actions a report shows: tollgate, if that is among them."""
    return next(each for name, each in FORMATS.items() if name in formats)


def render_policy(
    decisions: Decisions,
    launch: Launch,
    server_name: str,
    formats: Collection[PolicyFormat],
    shared_backend: str | None = None,
) -> dict[str, str]:
    """A ConfigMap's data. Equal arguments give equal text, whatever the order of `formats`."""
    upstream = Upstream(server_name, launch, shared_backend)
    return {each.key: each.render(decisions, upstream) for name, each in FORMATS.items() if name in formats}


def denies_everything(data: Mapping[str, str]) -> bool:
    """Whether a ConfigMap's data holds deny-all policies that start no server, and nothing else."""
    by_key = {each.key: each for each in FORMATS.values()}
    return bool(data) and all(key in by_key and by_key[key].is_refusal(text) for key, text in data.items())
