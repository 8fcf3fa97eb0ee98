import pytest

from tests.support.gateway_process import User


@pytest.fixture
def user(tmp_path):
    with User(tmp_path) as user:
        yield user
