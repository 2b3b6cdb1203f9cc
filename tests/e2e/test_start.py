"""What the gateway loads before its first answer, and when."""

import asyncio
import re
import threading

from gateway.runtime import dispatcher
from tests.world import ANN_WX, APP, PATIENCE

NEEDED_ONLY_LATER = {"cryptography", "lark_oapi", "lxml", "markdown_it", "openpyxl", "PIL", "pygments", "rich"}


async def test_a_plain_answer_on_feishu_and_wechat_loads_no_heavy_library(world):
    world.env["PYTHONPROFILEIMPORTTIME"] = "1"
    await world.start()
    assert "pong-1." in await world.ask("ping-1")
    assert "pong-2." in await world.ask("ping-2", ANN_WX)
    # A package that could not be imported is listed too, but none of its modules are.
    loaded = set(re.findall(r"^import time:.*\| +(\w+)\.", world.log(), re.MULTILINE))
    assert "aiohttp" in loaded
    assert not loaded & NEEDED_ONLY_LATER


async def test_a_message_that_comes_while_the_agent_loads_is_stored_at_once_and_answered_after(world, monkeypatch):
    may_load, load = threading.Event(), dispatcher._import_handlers
    monkeypatch.setattr(dispatcher, "_import_handlers", lambda: may_load.wait(PATIENCE) and load())

    async def write_early():
        await world.feishu.connected(APP, PATIENCE)
        await world.say("ping-1")
        assert world.sql("SELECT state, turn FROM inbox") == [("waiting", None)]
        may_load.set()

    writing = asyncio.create_task(write_early())
    await world.start_inside()
    await writing
    await world.idle()
    assert world.shown() == ["pong-1."]
