"""One session's `tools/call` and `prompts/get`: decide, ask if need be, log, and only then forward."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from mcp_types import INVALID_PARAMS

from tollscan.api.levels import Action
from tollscan.gateway import metrics
from tollscan.gateway.analyzers.calls import CallAnalyzer
from tollscan.gateway.audit import Attempt
from tollscan.gateway.client import Client, Request
from tollscan.gateway.consent import AskedCall, Consent, InputRequired, Round
from tollscan.gateway.core import Gateway
from tollscan.gateway.enforce import Decision, LiveDeclaration, Outcome, decide_call, denial
from tollscan.gateway.link import Link
from tollscan.gateway.listings import Listings
from tollscan.gateway.masking import FOR_LOGS
from tollscan.gateway.messages import REFUSED, Message, RpcError, lookalike_key, object_at, result_for
from tollscan.gateway.param_headers import param_headers
from tollscan.gateway.policy import Policy
from tollscan.gateway.upstream.connection import Connection
from tollscan.gateway.upstream.interface import ServerError
from tollscan.model.pins import Kind
from tollscan.model.printable import printable

_CHECKED_PARAMS = frozenset({"name", "arguments"})
_UNLOGGED = Decision(Outcome.DENY, "audit", reason="The audit log cannot be written")


@dataclass(frozen=True, slots=True)
class _Check:
    decision: Decision
    declared: LiveDeclaration | None = None
    """None if it was refused before its declaration mattered."""


class Calls:
    def __init__(self, gateway: Gateway, link: Link, client: Client, listings: Listings) -> None:
        self.client_roots: tuple[str, ...] = ()
        self._gateway = gateway
        self._link = link
        self._client = client
        self._listings = listings
        self._consent = Consent(gateway, client)
        self._analyzers: dict[frozenset[str], CallAnalyzer] = {}

    def forget_policy(self) -> None:
        self._consent.grants.clear()
        self._analyzers.clear()

    async def call_tool(self, request: Request) -> Message:
        attempt = self._attempt(request)
        message, earlier_round = self._consent.unwrap(request.message)
        check = await self._check("tools", attempt, request)
        headers = param_headers(request, check.declared)
        decision, question = check.decision, None
        if decision.outcome is Outcome.PROMPT and check.declared and not self._gateway.settings.observe:
            question = AskedCall.about(attempt, decision, self._gateway.policy.rule_for(attempt.name), check.declared)
            answer = await self._ask(question, check, request, earlier_round)
            if isinstance(answer, InputRequired):
                self._gateway.record(attempt, decision)
                return result_for(message, answer.result)
            decision = answer
        if refusal := self._refusal(attempt, decision):
            return result_for(message, {"content": [{"type": "text", "text": refusal}], "isError": True})
        reply = await self._forward(message, request, headers)
        if question is not None:
            self._consent.carry_over(question, object_at(reply, "result"))
        return reply

    async def get_prompt(self, request: Request) -> Message:
        attempt = self._attempt(request)
        check = await self._check("prompts", attempt, request)
        if refusal := self._refusal(attempt, check.decision):
            raise RpcError(REFUSED, refusal)
        return await (await self._connection()).request(request.message, request.channel)

    def _attempt(self, request: Request) -> Attempt:
        name, arguments = request.params.get("name"), request.params.get("arguments")
        if not isinstance(name, str) or not isinstance(arguments, dict | None):
            raise RpcError(INVALID_PARAMS, "The name must be a string, and the arguments an object.")
        if lookalike_key(request.params, _CHECKED_PARAMS):
            raise RpcError(INVALID_PARAMS, "The keys name and arguments must be in lower case.")
        return Attempt(self._client.caller, request.message["method"], name, arguments or {})

    async def _check(self, kind: Kind, attempt: Attempt, request: Request) -> _Check:
        """Decide by the policy that is in force when this returns, though it may change during a listing."""
        while True:
            policy = self._gateway.policy
            try:
                check = await self._check_by(policy, kind, attempt, request)
            except ServerError as error:
                if not self._gateway.settings.observe:
                    raise
                check = _Check(Decision(Outcome.HOLD, "pins", reason=str(error)))
            if policy is self._gateway.policy:
                return check

    async def _check_by(self, policy: Policy, kind: Kind, attempt: Attempt, request: Request) -> _Check:
        if denied := denial(policy, kind, attempt.name):
            return _Check(denied)
        upstream = await self._link.upstream()
        declared = await self._listings.look_up(kind, attempt.name, request, upstream)
        if isinstance(declared, Decision):
            return _Check(declared)
        if kind != "tools":
            return _Check(Decision(Outcome.ALLOW, "pins"), declared)
        rule, assessment = policy.rule_for(attempt.name), None
        if rule.action is Action.SMART:
            if declared.pins not in self._analyzers:
                rating = policy.ratings.get(attempt.name)
                self._analyzers[declared.pins] = CallAnalyzer(rule.analyzer, declared.declaration.value, rating)
            context = upstream.server.context
            if self.client_roots and not context.roots:
                context = replace(context, roots=self.client_roots)
            assessment = await self._analyzers[declared.pins].assess(attempt.arguments or {}, context)
        return _Check(decide_call(policy, attempt.name, assessment), declared)

    async def _ask(
        self, question: AskedCall, check: _Check, request: Request, earlier: Round | None
    ) -> Decision | InputRequired:
        try:
            answer = await self._consent.obtain(question, request, earlier)
        except asyncio.CancelledError:
            self._gateway.record(question.attempt, question.answered(Outcome.DENY, "The client cancelled it"))
            raise
        if isinstance(answer, InputRequired) or answer.outcome is not Outcome.ALLOW:
            return answer
        # A person takes time, in which the policy, the tool or a file that the call names can change.
        latest = await self._check("tools", question.attempt, request)
        if latest.decision.outcome in (Outcome.DENY, Outcome.HOLD):
            return latest.decision
        is_same = latest == check and self._gateway.policy.rule_for(question.attempt.name) == question.rule
        if is_same or latest.decision.outcome is Outcome.ALLOW:
            return answer
        return question.answered(Outcome.DENY, "Its rule or rating changed while a person was being asked")

    def _refusal(self, attempt: Attempt, decision: Decision) -> str | None:
        """Log a decision, and return the words in which it is refused, or None if the call may run."""
        if not self._gateway.record(attempt, decision):
            decision = _UNLOGGED
        elif decision.outcome is Outcome.ALLOW or self._gateway.settings.observe:
            return None
        return refusal_text(attempt, decision, FOR_LOGS.mask(decision.reason, self._gateway.server.redactor))

    async def _connection(self) -> Connection:
        """The connection on which the call was checked. If that has ended, sending fails and all is checked again."""
        upstream = self._link.current
        if upstream is None or self._gateway.settings.observe:
            upstream = await self._link.upstream()
        return upstream.connection

    async def _forward(self, message: Message, request: Request, headers: Mapping[str, str]) -> Message:
        started = time.perf_counter()
        reply = await (await self._connection()).request(message, request.channel, headers)
        metrics.CALL_SECONDS.labels(self._gateway.policy.server).observe(time.perf_counter() - started)
        return reply


def refusal_text(attempt: Attempt, decision: Decision, reason: str) -> str:
    return (
        f"The gateway's policy refused {printable(attempt.name, 100)}, and it did not run. "
        f"{reason.removesuffix('.')}. (rule: {decision.rule}, id: {attempt.id})"
    )
