"""Run one scan in a pod whose containers have started, and return its result or explain why there is none."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress

from pydantic import ValidationError

from tollscan.api.names import SERVER_CONTAINER
from tollscan.controller.reasons import Cause, Reason, ScanError
from tollscan.controller.scans import pod_state
from tollscan.controller.scans.job import SCANNER
from tollscan.controller.scans.pod_watch import TIMEOUT_REMEDY, PodWatch
from tollscan.controller.scans.relay import ScannerGoneError, ScannerLink
from tollscan.kube.attach import Stdio, attach
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import PODS
from tollscan.sidecar.frames import Frame
from tollscan.sidecar.messages import Instructions, NotScanned, Result, Scanned

_LOG_BYTES = 64 * 1024
_TAIL_CHARACTERS = 800
# The kubelet reports an exit a second or two after the container's output ends.
_EXIT_REPORT_SECONDS = 10


class ScanSession:
    def __init__(
        self,
        kube: Kube,
        watch: PodWatch,
        pod: Object,
        instructions: Instructions,
        on_wait: Callable[[Cause | None], None],
    ) -> None:
        self._kube = kube
        self._watch = watch
        self._pod = pod
        self._instructions = instructions
        self._on_wait = on_wait
        self._stage = "attaching to the scan pod"
        self._closed_port = ""
        """The scanner's last word on why the server's port does not answer."""

    async def run(self, timeout: float) -> Scanned:
        try:
            return await asyncio.wait_for(self._run(), timeout)
        except TimeoutError:
            raise ScanError(Reason.TIMEOUT, f"time ran out while {self._stage}. {TIMEOUT_REMEDY}") from None

    def _on_progress(self, kind: Frame, text: str) -> None:
        if kind is Frame.STAGE:
            self._stage = text
        elif kind is Frame.PORT:
            self._closed_port = text
            self._on_wait(Cause(Reason.SCANNING, text) if text else None)

    async def _run(self) -> Scanned:
        async with AsyncExitStack() as stack:
            scanner, server = await self._attach(stack)
            link = ScannerLink(scanner, self._on_progress)
            try:
                outcome = await self._scan(link, server)
                if isinstance(outcome, NotScanned):
                    raise ScanError(*await self._explain(link, outcome))
            except ScannerGoneError:
                ended = await self._how_it_ended(SCANNER)
                cut_short = Cause(Reason.INTERRUPTED, "the connection to the scanner ended before its result did")
                raise ScanError(*(pod_state.scanner_failure(ended) if ended else cut_short)) from None
            await link.send(Frame.ACK)
            return outcome

    async def _attach(self, stack: AsyncExitStack) -> tuple[Stdio, Stdio | None]:
        scanner = await stack.enter_async_context(attach(self._kube, self._pod, SCANNER))
        if self._instructions.url or pod_state.termination(self._pod, SERVER_CONTAINER):
            return scanner, None
        try:
            return scanner, await stack.enter_async_context(attach(self._kube, self._pod, SERVER_CONTAINER))
        except ApiError:
            if await self._how_it_ended(SERVER_CONTAINER):
                return scanner, None
            raise

    async def _scan(self, link: ScannerLink, server: Stdio | None) -> Scanned | NotScanned:
        self._stage = "starting the scanner"
        await link.send(Frame.START, self._instructions.model_dump_json().encode())
        answer = asyncio.create_task(link.next_message(server))
        following = asyncio.create_task(self._follow_server(link, server))
        try:
            await asyncio.wait([answer, following], return_when=asyncio.FIRST_COMPLETED)
            if not answer.done():
                following.result()
            return Result.model_validate_json(await answer).outcome
        except ValidationError:
            message = "the scanner's result is unreadable; is its image the same version as the operator's?"
            raise ScanError(Reason.SCANNER_FAILED, message) from None
        finally:
            answer.cancel()
            following.cancel()
            await asyncio.gather(answer, following, return_exceptions=True)

    async def _follow_server(self, link: ScannerLink, server: Stdio | None) -> None:
        if not self._instructions.server_in_pod:
            return
        await (link.forward(server) if server else self._watch.ended(SERVER_CONTAINER))
        await link.send(Frame.GONE)

    async def _how_it_ended(self, container: str) -> Object | None:
        with suppress(TimeoutError):
            return await asyncio.wait_for(self._watch.ended(container), _EXIT_REPORT_SECONDS)
        return None

    async def _explain(self, link: ScannerLink, failure: NotScanned) -> Cause:
        cause = Cause(failure.reason, failure.message)
        if self._closed_port and failure.reason != Reason.SERVER_EXITED:
            cause = Cause(failure.reason, self._closed_port)
        elif failure.reason == Reason.TIMEOUT:
            cause = Cause(failure.reason, f"{failure.message.rstrip('.')}. {TIMEOUT_REMEDY}")
        if not self._instructions.server_in_pod:
            return cause
        ended = await self._how_it_ended(SERVER_CONTAINER) if failure.reason == Reason.SERVER_EXITED else None
        if ended:
            cause = pod_state.server_failure(ended)
        output = (
            ended.get("message", "").encode() if ended and ended.get("reason") == "StartError" else await self._log()
        )
        # Cut only after redacting: half a secret would not be recognised.
        await link.send(Frame.REDACT, output)
        tail = (await link.next_message()).decode().strip()[-_TAIL_CHARACTERS:]
        return Cause(cause.reason, f"{cause.message.rstrip('.')}. Its last output: {tail}") if tail else cause

    async def _log(self) -> bytes:
        path = PODS.path(self._pod["metadata"]["namespace"], self._pod["metadata"]["name"], "log")
        try:
            log = await self._kube.read(
                path, {"container": SERVER_CONTAINER, "tailLines": "20", "limitBytes": str(_LOG_BYTES)}
            )
        except ApiError:
            return b""
        return log if len(log) < _LOG_BYTES else log.rpartition(b"\n")[0]
