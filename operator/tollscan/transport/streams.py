"""The streams that every transport yields, and the tasks that feed them."""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage

Incoming = SessionMessage | Exception
Streams = tuple[MemoryObjectReceiveStream[Incoming], MemoryObjectSendStream[SessionMessage]]


@asynccontextmanager
async def in_background(*jobs: Callable[[], Coroutine[Any, Any, None]]) -> AsyncIterator[None]:
    """Run the jobs until the block ends."""
    with ungrouped_errors():
        async with anyio.create_task_group() as tasks:
            for job in jobs:
                tasks.start_soon(job)
            yield
            tasks.cancel_scope.cancel()


@contextmanager
def ungrouped_errors() -> Iterator[None]:
    """Let an error leave a task group as itself, so that callers can catch it by its type."""
    try:
        yield
    except ExceptionGroup as group:
        raise _first(group) from None


def _first(error: Exception) -> Exception:
    return _first(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error
