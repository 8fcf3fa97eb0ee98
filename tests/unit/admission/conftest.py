import pytest

from tests.unit.admission.world import World


@pytest.fixture
def world():
    return World()
