import pytest

from tests.gateway.console.support import logged_in


@pytest.fixture
async def console(world):
    """A running gateway that speaks English, and a client that is logged in to it."""
    world.settings["language"] = "en"
    await world.start_inside()
    async with logged_in(world) as client:
        yield client
