from contextlib import AsyncExitStack

import pytest

from tests.support.relay import LEGACY, STATELESS, Rig


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def rig(tmp_path, caplog):
    async with AsyncExitStack() as stack:
        yield Rig(tmp_path, stack)
    assert not [record.getMessage() for record in caplog.get_records("call") if "Internal error" in record.getMessage()]


@pytest.fixture(params=[LEGACY, STATELESS])
def revision(request):
    return request.param


@pytest.fixture(params=["stdio", "http", "sse"])
def over(request):
    return request.param
