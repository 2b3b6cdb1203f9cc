import gc

import pytest
from hypothesis import settings

from tests.world import a_world

gc.set_threshold(50_000)  # As the `homing` command does.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture
async def world(tmp_path):
    async with a_world(tmp_path) as made:
        yield made
