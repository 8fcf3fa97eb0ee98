"""The policy and the signed verdict that a record calls for. Pure."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import get_args

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tollscan.api.digests import digest_json
from tollscan.api.policy import PolicyFormat
from tollscan.api.spec import McpServerSpec
from tollscan.controller.ownership import Owner
from tollscan.kube.client import Object
from tollscan.policy.decisions import Decisions, decide, deny_everything, tighter
from tollscan.policy.documents import render_policy
from tollscan.policy.launch import Launch, launch_for
from tollscan.verdict.judgement import Judgement
from tollscan.verdict.predicate import Binding
from tollscan.verdict.record import Record
from tollscan.verdict.statement import build_statement, sign_statement

MAX_POLICY_BYTES = 1024 * 1024


@dataclass(frozen=True)
class Policy:
    name: str
    data: dict[str, str]
    too_large: bool = False
    """The real policy did not fit in a ConfigMap, so this one denies everything."""

    @property
    def digest(self) -> str:
        return digest_json(self.data)


def policy_from(record: Record, judgement: Judgement, pending_spec: McpServerSpec | None, now: datetime) -> Policy:
    """`pending_spec` awaits its own scan. Until then its policy settings can tighten this policy, never loosen it."""
    decisions = decide(judgement)
    if now >= record.valid_until:
        decisions = deny_everything("The verdict has expired")
    elif pending_spec:
        settings = record.spec.model_copy(update={"policy": pending_spec.policy})
        decisions = tighter(decisions, decide(replace(judgement, settings=settings)))
    launch = launch_for(record.spec, record.scan)
    policy = _render(decisions, launch, record.name, record.spec)
    if sum(len(key) + len(text.encode()) for key, text in policy.data.items()) > MAX_POLICY_BYTES:
        closed = _render(deny_everything("The policy is too large"), Launch("false"), record.name, record.spec)
        return replace(closed, too_large=True)
    return policy


def closed_policy(reason: str, name: str, owner: Owner, spec: McpServerSpec | None) -> Policy:
    """Denies everything. Without a spec, it does so in every format."""
    if spec:
        return replace(_render(deny_everything(reason), launch_for(spec, None), owner.name, spec), name=name)
    return Policy(name, render_policy(deny_everything(reason), Launch("false"), owner.name, get_args(PolicyFormat)))


def _render(decisions: Decisions, launch: Launch, name: str, spec: McpServerSpec) -> Policy:
    data = render_policy(decisions, launch, spec.policy.server_name or name, spec.policy.formats)
    return Policy(spec.policy_name(name), data)


def expiry(record: Record, judgement: Judgement) -> datetime:
    return min(record.valid_until, judgement.first_waiver_expiry or record.valid_until)


def attest(record: Record, judgement: Judgement, policy: Policy, key: Ed25519PrivateKey, predicate_type: str) -> Object:
    binding = Binding(
        namespace=record.namespace,
        name=record.name,
        uid=record.uid,
        source=record.spec.source,
        scan_inputs_digest=record.spec.scan_inputs_digest,
        settings_digest=record.spec.settings_digest,
        policy_config_map=policy.name,
        policy_digest=policy.digest,
    )
    return sign_statement(
        build_statement(record.scan, judgement, expiry(record, judgement), binding, predicate_type), key
    )
