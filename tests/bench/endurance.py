"""Resident memory over 50,000 turns in 500 chats. A fifth go on throughout; the rest start anew every ten turns."""

from tests.bench._load import all_at_once, crowd, resident_mb, unthrottled_world

CHATS, ROUNDS = crowd(500), 100


async def measure():
    figures = {}
    async with unthrottled_world() as world:
        world.bot["feishu"]["members"] = [who for _, who in CHATS]
        world.bot["context"] = 12_000  # So that a long chat is compacted every 20 turns or so.
        await world.start()
        for number in range(1, ROUNDS + 1):
            await all_at_once(world, CHATS, f"r{number}")
            if number % 10 == 0:
                figures[f"rss_mb_after_{number * len(CHATS)}"] = round(resident_mb(world), 1)
                for app, who in CHATS[100:]:
                    last = await world.feishu.say(app, who, "/new")
                await world.feishu.acked(last, 120)
                await world.idle(120)
            # The fakes would otherwise be what grows.
            world.feishu.messages.clear()
            world.model.calls.clear()
    return figures
