import asyncio
import re

import pytest

from tests.fakes.model import APIS
from tests.world import ANN, APP


@pytest.mark.real_model
@pytest.mark.timeout(1200, func_only=True)
@pytest.mark.parametrize("api", APIS)
async def test_a_feishu_message_becomes_a_memory_and_the_next_turn_is_cached(llama_url, world, api):
    async def ask(text):
        before = len(world.shown())
        await world.feishu.say(APP, ANN, text)
        await world.feishu.until(lambda: len(world.shown()) > before, 600)
        print(f"\n> {text}\n{world.shown()[-1]}")
        return re.findall(r"model answered.* cached=(\d+) input=(\d+)", await asyncio.to_thread(world.log))

    world.settings |= {"model": "llamacpp/smollm2", "providers": {"llamacpp": {"api": api, "base_url": llama_url}}}
    await world.start()
    first = await ask("请记住：我对花生过敏。")
    print(memory := world.read("memory/bots/assistant/MEMORY.md"))
    assert re.search(r"^- .*花生.* \[source: chat; added: [\d-]+\]$", memory, re.MULTILINE)

    cached, sent = map(int, (await ask("Thank you."))[len(first)])
    print(f"Second turn: {cached} of {sent} prompt tokens were cached.")
    assert cached >= int(first[0][1])
