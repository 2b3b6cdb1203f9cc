"""What a turn costs with more chats, more bots and a longer history, and what idling and --help cost."""

import asyncio
import statistics
import time

from tests.bench._load import all_at_once, cpu_seconds, crowd, lift_limits, unthrottled_world
from tests.world import ANN, APP


async def measure():
    figures = {
        "cpu_ms_per_turn_100_chats": await _burst(1, 100),
        "cpu_ms_per_turn_1000_chats": await _burst(1, 1000),
        "cpu_ms_per_turn_1000_chats_on_50_bots": await _burst(50, 20),
        "cpu_ms_per_turn_1000_stored": await _with_history(1000),
        "cpu_ms_per_turn_1000000_stored": await _with_history(1_000_000),
        **await _at_rest(),
    }
    return {key: round(value, 2) for key, value in figures.items()}


async def _burst(bots, chats_each):
    async with unthrottled_world() as world:
        apps = [APP, *(f"cli_{number}" for number in range(1, bots))]
        for app in apps[1:]:
            lift_limits(world.add_bot(app, app))
        for bot in world.settings["bots"].values():
            bot["feishu"]["members"] = [who for _, who in crowd(chats_each)]
        await world.start()
        await all_at_once(world, [(APP, ANN)], "warm")
        return await all_at_once(world, [chat for app in apps for chat in crowd(chats_each, app)], "crowd")


async def _with_history(stored):
    """Spread over the very chats that then write, behind a /new, with the other rows that each message leaves."""
    chats = crowd(100)
    async with unthrottled_world() as world:
        world.bot["feishu"]["members"] = [who for _, who in chats]
        await world.start()
        await all_at_once(world, chats, "warm")
        await world.stop()
        numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)"
        world.sql(
            f"""{numbers} INSERT INTO messages (conversation, turn, at, role, text, call_id, note, receipt, outside)
            SELECT i % 100 + 1, 0, 0, 'user', '很久以前说过的一句话 ' || i, '', '', '', 0 FROM n""",
            stored,
        )
        world.sql(
            f"""{numbers} INSERT INTO inbox
                (account, key, lane, chat, sender, person, kind, text, at, rule, alone, state)
            SELECT 'feishu:assistant', hex(randomblob(16)), 'chat:' || (i % 100 + 1), i % 100 + 1, '', '', 'message',
                '', 1 << 50, 0, 0, 'done' FROM n""",
            stored // 2,
        )
        world.sql(
            f"""{numbers} INSERT INTO outbox (key, chat, kind, text, written_at, state)
            SELECT hex(randomblob(16)), i % 100 + 1, 'reply', '', 1 << 50, 'delivered' FROM n""",
            stored // 2,
        )
        world.sql("INSERT OR IGNORE INTO sent_parts SELECT chat, key, key, 0 FROM outbox")
        world.sql(
            f"""{numbers} INSERT INTO model_calls
                (at, day, bot, person, rule, model, conversation, turn, input, cached, output, cache_written)
            SELECT 1 << 50, date(), 'assistant', '', 0, 'fake/one', i % 100 + 1, -i, 1000, 0, 100, 0 FROM n""",
            stored // 2,
        )
        world.sql("UPDATE segments SET (history_after, frozen_after) = (SELECT max(id), max(id) FROM messages)")
        await world.start()
        return statistics.median([await all_at_once(world, chats, f"r{number}") for number in range(5)])


async def _at_rest(seconds=60):
    async with unthrottled_world() as world:
        await world.start()
        await world.ask("ping-warm")
        await asyncio.sleep(2)
        before = cpu_seconds(world)
        await asyncio.sleep(seconds)
        idle, helps = (cpu_seconds(world) - before) / seconds * 100, []
        for _ in range(9):
            began = time.monotonic()
            await world.cli("--help")
            helps.append(time.monotonic() - began)
        return {"idle_cpu_percent": idle, "help_s": statistics.median(helps)}
