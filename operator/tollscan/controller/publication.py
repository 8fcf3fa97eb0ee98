"""The policy and the signed verdict that a record calls for. Pure."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tollscan.api.digests import digest_json
from tollscan.api.settings import DecisionSettings
from tollscan.api.spec import McpServerSpec
from tollscan.api.status import Counts
from tollscan.controller.reasons import Cause, Reason
from tollscan.kube.client import Object
from tollscan.policy.counts import count
from tollscan.policy.decisions import Decisions, decide, deny_everything, tighter
from tollscan.policy.formats import FORMATS, render_policy
from tollscan.policy.launch import NO_LAUNCH, Launch, Registries, launch_for
from tollscan.verdict.expiry import expires_at
from tollscan.verdict.judgement import Judgement
from tollscan.verdict.predicate import Binding
from tollscan.verdict.record import Record
from tollscan.verdict.statement import build_statement, sign_statement

MAX_POLICY_BYTES = 1024 * 1024
_TOO_LARGE = Cause(
    Reason.POLICY_TOO_LARGE,
    "the policy does not fit in a ConfigMap, so everything is denied; list fewer spec.policy.formats",
)


@dataclass(frozen=True)
class RenderedPolicy:
    """The name and data of a policy's ConfigMap."""

    name: str
    data: dict[str, str]

    @property
    def digest(self) -> str:
        return digest_json(self.data)


@dataclass(frozen=True)
class Publication:
    """A record's verdict and policy at one moment."""

    record: Record
    judgement: Judgement
    decisions: Decisions
    policy: RenderedPolicy
    expires_at: datetime
    fault: Cause | None = None
    """Why the policy, or one of its formats, denies everything although the verdict does not."""

    @cached_property
    def counts(self) -> Counts:
        """The counts for the first of the formats, which is tollgate if that is among them."""
        formats = self.record.spec.policy.formats
        return count(self.judgement, self.decisions, next(name for name in FORMATS if name in formats))

    def closed(self, policy: RenderedPolicy) -> "Publication":
        """The same verdict, published with a policy that denies everything."""
        return replace(self, decisions=deny_everything("The policy is closed"), policy=policy)


def publish(record: Record, spec: McpServerSpec | None, now: datetime, registries: Registries) -> Publication:
    """Decide a record under its own settings and those of `spec`, taking the stricter outcome.

    The two differ while edited scan inputs await their scan. A `spec` of None could not be read, and denies everything.
    """
    judgement = record.judge(now)
    decisions = decide(judgement)
    expiry = expires_at(record.scan.scanned_at, record.effective_spec.scan.valid_for, judgement)
    if now >= record.valid_until:
        decisions = deny_everything("The verdict has expired")
    elif spec is None:
        decisions = deny_everything("The spec cannot be read")
    elif spec.settings_digest != record.spec.settings_digest:
        pending = _with_settings_of(spec, record).judge(now)
        decisions = tighter(decisions, decide(pending))
        expiry = min(expiry, pending.first_waiver_expiry or expiry)
        if judgement.accepted and not pending.accepted:
            judgement = pending
    policy, fault = _render(decisions, launch_for(record.effective_spec, record.scan, registries), record)
    publication = Publication(record, judgement, decisions, policy, expiry, fault)
    if sum(len(key) + len(text.encode()) for key, text in policy.data.items()) > MAX_POLICY_BYTES:
        closed = closed_policy("The policy is too large", policy.name, record.name, record.spec)
        return replace(publication.closed(closed), fault=_TOO_LARGE)
    return publication


def _render(decisions: Decisions, launch: Launch, record: Record) -> tuple[RenderedPolicy, Cause | None]:
    """The policy in each format. One that could not enforce it denies everything, and the cause says so."""
    settings = record.spec.policy
    data: dict[str, str] = {}
    fault = None
    for name in sorted(settings.formats):
        unsupported = None if decisions.refusal else FORMATS[name].unsupported(record.scan.report.protocol, launch)
        if unsupported:
            fault = Cause(Reason.FORMAT_UNSUPPORTED, f"the {name} policy denies everything: {unsupported}")
        enforced = deny_everything("This format cannot guard the server") if unsupported else decisions
        data |= render_policy(enforced, launch, settings.server_name or record.name, [name], settings.shared_backend)
    return RenderedPolicy(record.spec.policy_name(record.name), data), fault


def _with_settings_of(spec: McpServerSpec, record: Record) -> Record:
    """The record under the decision settings of `spec`, but for its approval, which is of a surface yet to be seen."""
    settings = {name: getattr(spec, name) for name in DecisionSettings.model_fields if name != "approved_fingerprint"}
    return record.model_copy(update={"spec": record.spec.model_copy(update=settings)})


def closed_policy(reason: str, name: str, server_name: str, spec: McpServerSpec | None) -> RenderedPolicy:
    """A policy that denies everything. Without a spec, it does so in every format."""
    decisions = deny_everything(reason)
    if spec is None:
        return RenderedPolicy(name, render_policy(decisions, NO_LAUNCH, server_name, FORMATS))
    settings = spec.policy
    server_name = settings.server_name or server_name
    data = render_policy(decisions, NO_LAUNCH, server_name, settings.formats, settings.shared_backend)
    return RenderedPolicy(name, data)


def attest(publication: Publication, key: Ed25519PrivateKey, predicate_type: str) -> Object:
    """Sign the verdict, bound to its McpServer and policy."""
    record = publication.record
    binding = Binding(
        namespace=record.namespace,
        name=record.name,
        uid=record.uid,
        source=record.spec.source,
        scan_inputs_digest=record.written_inputs_digest,
        settings_digest=record.spec.settings_digest,
        policy_config_map=publication.policy.name,
        policy_digest=publication.policy.digest,
    )
    statement = build_statement(
        record.scan, publication.judgement, publication.expires_at, binding, predicate_type, publication.counts
    )
    return sign_statement(statement, key)
