"""Get a person's yes for a call: from an earlier grant, through `tollscan approvals`, or by asking in the client."""

import asyncio
import hashlib
import json
import secrets
import time
from dataclasses import dataclass, replace
from typing import Any

from tollscan.api.times import format_time, utc_now
from tollscan.gateway.approvals import ANSWER_SECONDS, MAX_PENDING, NotRecordedError, Question
from tollscan.gateway.audit import Attempt
from tollscan.gateway.client import Client, Request
from tollscan.gateway.core import Gateway
from tollscan.gateway.enforce import Decision, LiveDeclaration, Outcome
from tollscan.gateway.grants import Grants
from tollscan.gateway.masking import FOR_APPROVERS
from tollscan.gateway.messages import Message, is_stateless, object_at
from tollscan.gateway.policy import Rule
from tollscan.model.printable import printable

INPUT_KEY = "tollscan-approval"
# Some clients accept a form without fields on their own.
_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Run this call"}},
    "required": ["approve"],
}
_GRANT_SCOPES = {"arguments": "this same call", "tool": "this tool", "server": "this server's other tools"}


@dataclass(frozen=True)
class AskedCall:
    attempt: Attempt
    decision: Decision
    rule: Rule
    call: str
    """A digest of the tool as it is declared, and the exact arguments."""

    @classmethod
    def about(cls, attempt: Attempt, decision: Decision, rule: Rule, tool: LiveDeclaration) -> "AskedCall":
        return cls(attempt, decision, rule, _digest(attempt.name, min(tool.pins), attempt.arguments))

    def answered(self, outcome: Outcome, reason: str) -> Decision:
        return replace(self.decision, outcome=outcome, reason=reason)


@dataclass(frozen=True)
class InputRequired:
    """In revision 2026-07-28 the question is the call's result, and the client calls again with the answer."""

    result: dict[str, Any]


@dataclass(frozen=True)
class Round:
    """What the gateway remembers between two rounds of a stateless call."""

    question: AskedCall
    is_approved: bool
    expires: float


class Consent:
    """One session's approvals."""

    def __init__(self, gateway: Gateway, client: Client) -> None:
        self.grants = Grants()
        self._gateway = gateway
        self._client = client
        self._rounds: dict[str, Round] = {}
        self._state_prefix = f"tollscan-{secrets.token_hex(4)}"

    async def obtain(self, question: AskedCall, request: Request, earlier: Round | None) -> Decision | InputRequired:
        """The outcome `allow` is a yes and `deny` a no. With `prompt`, the call waits in `tollscan approvals`."""
        attempt = question.attempt
        asks_in_client = question.rule.approval == "client" and self._gateway.settings.asks_in_client
        if earlier is not None and (earlier.question.call, earlier.question.decision) == (
            question.call,
            question.decision,
        ):
            attempt.id, attempt.approval = earlier.question.attempt.id, earlier.question.attempt.approval
            if earlier.is_approved and time.monotonic() < earlier.expires:
                return question.answered(Outcome.ALLOW, "It continues a call that was approved")
            if not earlier.is_approved and asks_in_client:
                answer = object_at(request.params, "inputResponses", INPUT_KEY)
                return await self._judge(question, answer if time.monotonic() < earlier.expires else {})
        if asks_in_client and self.grants.cover(attempt.name, question.call, question.decision.risk):
            attempt.approval = "grant"
            return question.answered(Outcome.ALLOW, "An earlier approval covers it")
        if answered := await self._take_answer(question):
            return answered
        if not (asks_in_client and self._client.can_show_forms(request)):
            return await self._leave_pending(question, "It needs a person's approval")
        attempt.approval = "client"
        return await self._ask_in_client(question, request)

    async def _ask_in_client(self, question: AskedCall, request: Request) -> Decision | InputRequired:
        seconds = self._gateway.policy.approval_seconds
        form = {
            "method": "elicitation/create",
            "params": {"message": self._wording(question), "requestedSchema": _FORM},
        }
        if is_stateless(request.message):
            state = self._open_round(Round(question, False, time.monotonic() + seconds), None)
            return InputRequired(
                {"resultType": "input_required", "inputRequests": {INPUT_KEY: form}, "requestState": state}
            )
        try:
            async with asyncio.timeout(seconds):
                reply = await self._client.ask({"jsonrpc": "2.0", **form}, request.channel)
        except TimeoutError:
            reply = {}
        if not request.channel.is_open:
            return question.answered(Outcome.DENY, "The client left before it was answered")
        return await self._judge(question, object_at(reply, "result"))

    async def _judge(self, question: AskedCall, answer: dict[str, Any]) -> Decision:
        if answer.get("action") == "accept" and object_at(answer, "content").get("approve") is True:
            return self._approved(question)
        if answer.get("action") in ("accept", "decline"):
            return question.answered(Outcome.DENY, "The person who was asked said no")
        # A client can declare elicitation and never show a form, or dismiss each one.
        seconds = self._gateway.policy.approval_seconds
        return await self._leave_pending(
            question, f"It needs approval, and the client gave no answer within {seconds:g} s"
        )

    def _approved(self, question: AskedCall) -> Decision:
        if question.rule.grant:
            self.grants.add(question.rule.grant, question.attempt.name, question.call, question.decision.risk)
        return question.answered(Outcome.ALLOW, "A person approved it")

    async def _take_answer(self, question: AskedCall) -> Decision | None:
        answered = await self._gateway.approvals.take_answer(self._owner(), question.call)
        if answered is None:
            return None
        answer, question.attempt.id = answered
        question.attempt.approval = "command"
        if answer == "denied":
            return question.answered(Outcome.DENY, "The person who was asked said no")
        return self._approved(question)

    async def _leave_pending(self, question: AskedCall, cause: str) -> Decision:
        attempt = question.attempt
        attempt.approval = "command"
        try:
            attempt.id = await self._gateway.approvals.ask(self._owner(), question.call, self._facts(question))
        except NotRecordedError as error:
            return question.answered(Outcome.DENY, f"{cause}, which cannot be recorded: {error}")
        command = f"tollscan approvals allow {attempt.id}{self._gateway.approvals.command_options}"
        return question.answered(
            Outcome.PROMPT,
            f"{cause}. Ask the user to run `{command}` in their own terminal, "
            f"and then make the same call again within {ANSWER_SECONDS // 60} minutes",
        )

    def _owner(self) -> str:
        return _digest(self._gateway.server.identity, self._client.caller)

    def _facts(self, question: AskedCall) -> Question:
        """The arguments are whole, since a cut could hide what matters."""
        redactor, grant = self._gateway.server.redactor, question.rule.grant
        return {
            "id": question.attempt.id,
            "time": format_time(utc_now()),
            "server": self._gateway.policy.server,
            "caller": self._client.caller,
            "tool": redactor.name(question.attempt.name),
            "arguments": FOR_APPROVERS.mask(question.attempt.arguments, redactor),
            "risk": question.decision.risk,
            "reason": FOR_APPROVERS.mask(question.decision.reason, redactor),
            "message": question.rule.message,
            "grants": f"{_GRANT_SCOPES[grant.scope]} for {grant.seconds:g} s" if grant else None,
        }

    def _wording(self, question: AskedCall) -> str:
        return "\n".join(describe(self._facts(question)))

    def carry_over(self, question: AskedCall, result: dict[str, Any]) -> None:
        """If the server asks for input, let the approval last into the call's next round."""
        if result.get("resultType") == "input_required":
            approved = Round(question, True, time.monotonic() + ANSWER_SECONDS)
            result["requestState"] = self._open_round(approved, result.get("requestState"))

    def _open_round(self, next_round: Round, server_state: Any) -> str:
        if len(self._rounds) >= MAX_PENDING:
            del self._rounds[next(iter(self._rounds))]
        token = secrets.token_hex(16)
        attempt = replace(next_round.question.attempt, arguments=None)
        self._rounds[token] = replace(next_round, question=replace(next_round.question, attempt=attempt))
        return f"{self._state_prefix}:{token}" + (f":{server_state}" if isinstance(server_state, str) else "")

    def unwrap(self, call: Message) -> tuple[Message, Round | None]:
        """Take the gateway's own state and answer out of a call, and spend the round that they belong to."""
        state = call["params"].get("requestState")
        if not (isinstance(state, str) and state.startswith(f"{self._state_prefix}:")):
            return call, None
        _, token, *server_state = state.split(":", 2)
        params = {key: value for key, value in call["params"].items() if key != "requestState"}
        if server_state:
            params["requestState"] = server_state[0]
        if INPUT_KEY in object_at(params, "inputResponses"):
            del params["inputResponses"]
        return call | {"params": params}, self._rounds.pop(token, None)


def describe(facts: Question) -> list[str]:
    """A question as lines for a person. No text from a model or a server can start a line of its own, or hide."""
    lines = [f"Run {facts['tool']} on {facts['server']}?"]
    if facts["message"]:
        lines.append(facts["message"])
    if facts["reason"] or facts["risk"]:
        lines.append(f"{facts['reason']}." if facts["reason"] else f"The tool is rated {facts['risk']}.")
    if facts["grants"]:
        lines.append(f"A yes also covers {facts['grants']}.")
    lines += ["Arguments:", *json.dumps(facts["arguments"], indent=2, ensure_ascii=False).split("\n")]
    return [printable(line) for line in lines]


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]
