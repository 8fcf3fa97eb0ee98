"""Decide whether a pod may run, given the facts. Pure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from tollscan.admission.facts import Facts, Server, Signed, Unverified
from tollscan.admission.images import image_refusals, pinned_image
from tollscan.admission.pods import Container, Pod
from tollscan.admission.refusals import Refusal, describe_command, rescan_command
from tollscan.api.images import ImageReference
from tollscan.api.names import PUBLIC_KEYS_CONFIG_MAP, SERVER_LABEL
from tollscan.api.times import format_time
from tollscan.verdict.verify import VerificationError, verify_policy

_OPERATOR_REPAIRS = "The operator repairs this within moments: try again, and if it lasts, check that it is running"
_PACKAGE_RUNNER = re.compile(r"\b(npx|npm|pnpm|yarn|bunx|uvx|uv|pipx|pip3?)\b")


@dataclass(frozen=True)
class AdmissionDecision:
    refusals: tuple[Refusal, ...] = ()
    notes: tuple[str, ...] = ()
    pins: dict[str, str] = field(default_factory=dict)
    """Images by digest, keyed by the JSON pointer of the tag that each replaces."""


def decide(pod: Pod, facts: Facts, now: datetime, *, as_if_pinned: bool = False) -> AdmissionDecision:
    """Judge a pod. `as_if_pinned` accepts a scanned tag, for a pod that the mutating hook has yet to see."""
    servers = [
        server
        for name, server in sorted(facts.servers.items())
        if name == pod.server_label or server.policy_names & pod.config_maps
    ]
    refusals = list(_missing_servers(pod, servers, facts))
    notes = []
    for server in servers:
        refusal = _server_refusal(pod, server, facts, now)
        if refusal and _only_denies(pod, server, facts):
            notes.append(f"This pod's policy denies everything. {refusal}")
        elif refusal:
            refusals.append(refusal)
        elif server.signed and not server.signed.inputs_are_current:
            notes.append(
                f"McpServer {server.name} was edited and is not scanned yet; its previous verdict and policy apply."
            )
    refusals += image_refusals(pod, servers, as_if_pinned=as_if_pinned)
    pins = {container.path: image for container in pod.containers if (image := pinned_image(container, servers))}
    return AdmissionDecision(tuple(refusals), tuple(notes), pins)


def _only_denies(pod: Pod, server: Server, facts: Facts) -> bool:
    """Whether the pod uses a deny-all policy of this server, and does not run the server itself.

    Refusing such a pod would stall a gateway's rollout, and leave the old pod serving the old policy for good. The
    policy's content is checked instead of its signed digest, because the one that follows an expiry is not signed.
    """
    if server.signed is None or server.signed.key_id not in facts.trusted_key_ids:
        return False
    policies = [facts.policies.get(name) for name in server.policy_names & pod.config_maps]
    if not policies or not all(policy and policy.denies_everything for policy in policies):
        return False
    return not any(_runs(server, container) for container in pod.containers)


def _runs(server: Server, container: Container) -> bool:
    if ImageReference.parse(container.image).repository in server.repositories:
        return True
    runner = _PACKAGE_RUNNER.search(container.command_line)
    return bool(runner and server.spec_package and server.spec_package in container.command_line[runner.end() :])


def _missing_servers(pod: Pod, servers: list[Server], facts: Facts) -> Iterator[Refusal]:
    if pod.server_label is not None and pod.server_label not in facts.servers:
        yield Refusal(
            "NoSuchServer",
            f"the label {SERVER_LABEL} names McpServer '{pod.server_label}', which is not in namespace "
            f"{pod.namespace}. Create it there, or correct the label.",
            pod.server_label,
        )
    claimed = {name for server in servers for name in server.policy_names}
    for name in sorted(pod.config_maps - claimed):
        if (policy := facts.policies.get(name)) and policy.labelled:
            yield Refusal(
                "OrphanedPolicy",
                f"ConfigMap {name} is a tollscan policy, but no McpServer names it any more. Create its McpServer "
                "again, or use the ConfigMap that the McpServer's status.policy names.",
                policy.owner,
                name,
            )


def _server_refusal(pod: Pod, server: Server, facts: Facts, now: datetime) -> Refusal | None:
    if isinstance(server.verdict, Unverified):
        fault: tuple[str, str] | None = _unverified(pod.namespace, server.name, server.verdict)
    else:
        fault = _verdict_fault(pod.namespace, server, server.verdict, facts, now) or _policy_fault(
            pod, server, server.verdict, facts
        )
    return Refusal(fault[0], f"McpServer {server.name} {fault[1]}.", server.name) if fault else None


def _unverified(namespace: str, name: str, fault: Unverified) -> tuple[str, str]:
    if fault.reason == "NoVerdict":
        return fault.reason, f"has no signed verdict yet. Wait for its scan: {describe_command(namespace, name)}"
    advice = f"Only the operator may write its status. {_OPERATOR_REPAIRS}"
    if fault.reason == "UnknownKey":
        advice += f" and that its key is in ConfigMap {PUBLIC_KEYS_CONFIG_MAP}"
    return fault.reason, f"has a verdict that does not verify: {fault.message}. {advice}"


def _verdict_fault(
    namespace: str, server: Server, signed: Signed, facts: Facts, now: datetime
) -> tuple[str, str] | None:
    if signed.key_id not in facts.trusted_key_ids:
        return _unverified(namespace, server.name, Unverified("UnknownKey", "its key is no longer trusted"))
    newest = server.newest
    if newest and newest.scanned_at > signed.scanned_at and newest.key_id in facts.trusted_key_ids:
        return "Superseded", (
            f"holds the verdict of {format_time(signed.scanned_at)}, but was scanned again at "
            f"{format_time(newest.scanned_at)}. Get a new one: {rescan_command(namespace, server.name)}"
        )
    if now >= signed.expires_at:
        return "Expired", (
            f"has a verdict that expired at {format_time(signed.expires_at)}. "
            f"See why it was not renewed: {describe_command(namespace, server.name)}"
        )
    # While scan inputs await their scan, the operator keeps the old settings too.
    if signed.inputs_are_current and not signed.for_current_spec:
        return "SettingsChanged", f"has a verdict for other waivers or settings than its spec's. {_OPERATOR_REPAIRS}"
    if signed.rules_digest != facts.rules_for(server).digest:
        return "RulesChanged", f"has a verdict under other ClusterMcpPolicies than apply to it now. {_OPERATOR_REPAIRS}"
    if not signed.accepted:
        remedy = "Fix or waive its findings" if signed.verdict == "FAIL" else "Fix the cause or set allowDegraded"
        return "NotAccepted", (
            f"has the signed verdict {signed.verdict}. {remedy}: {describe_command(namespace, server.name)}"
        )
    return None


def _policy_fault(pod: Pod, server: Server, signed: Signed, facts: Facts) -> tuple[str, str] | None:
    if server.spec_policy_name != signed.policy_name and server.spec_policy_name in pod.config_maps:
        return "PolicyNotSigned", (
            f"has a verdict for ConfigMap {signed.policy_name}, not for {server.spec_policy_name}. "
            f"Use that one, or wait for the next verdict: {describe_command(pod.namespace, server.name)}"
        )
    # Checked even when it is not mounted: a later FAIL rewrote it, which gives away a replayed PASS.
    policy = facts.policies.get(signed.policy_name)
    try:
        verify_policy(signed.binding, policy.digest if policy else None)
    except VerificationError as error:
        advice = f"Edit spec.policy, never the ConfigMap. {_OPERATOR_REPAIRS}"
        return error.reason, f"has a verdict, but {error.message}. {advice}"
    return None
