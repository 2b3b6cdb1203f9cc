import asyncio
import re

import pytest

from tests.fakes.model import APIS

PATIENCE = 1200  # A small CPU reads only a few tokens a second.


@pytest.mark.real_model
@pytest.mark.timeout(2 * PATIENCE, func_only=True)
@pytest.mark.parametrize("api", APIS)
async def test_a_feishu_message_becomes_a_memory_and_the_next_turn_is_cached(llama_url, world, api):
    async def ask(text):
        """Returns the cached and the input tokens of every call so far."""
        await world.say(text)
        while world.sql("SELECT 1 FROM inbox WHERE state = 'waiting'"):  # noqa: ASYNC110
            await asyncio.sleep(1)
        await world.idle()
        print(f"\n[{api}] > {text}\n{world.shown()[-1]}")
        return re.findall(r"model answered.* cached=(\d+) input=(\d+)", world.log())

    provider = {"api": api, "base_url": llama_url, "timeout": PATIENCE}
    world.settings |= {"model": "llamacpp/smollm2", "providers": {"llamacpp": provider}}
    await world.start()
    first = await ask("请记住：我对花生过敏。")
    print(memory := world.read("memory/bots/assistant/MEMORY.md"))
    assert re.search(r"^- .*花生.* \[source: chat; added: [\d-]+\]$", memory, re.MULTILINE)
    assert len(first) >= 2  # It went on after the tool's result.

    cached, sent = map(int, (await ask("Thank you."))[len(first)])
    print(f"Second turn: {cached} of {sent} prompt tokens were cached.")
    assert cached >= int(first[0][1])
    assert "model call failed" not in world.log()
