import pytest

from tests.support.scanning import Shell


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)
