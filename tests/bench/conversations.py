"""The processor time of a turn with every cap on, beside a short stored history and a very long one."""

import statistics
import tempfile
import time
from pathlib import Path

from tests.world import a_world

TURNS = 30
STORED = 200_000
_NUMBERS = f"WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {STORED})"


async def measure():
    with tempfile.TemporaryDirectory() as folder:
        async with a_world(Path(folder)) as world:
            world.bot["caps"] = {"daily_tokens": 10**12, "monthly_cost": 10**9}
            world.settings["models"] = {"fake/one": {"input_price": 1, "output_price": 2}}
            await world.start_inside()
            short = await _turn_ms(world)
            _store_years(world)
            return {"turn_ms": short, f"turn_ms_after_{STORED}_messages_and_calls": await _turn_ms(world)}


async def _turn_ms(world):
    await world.ask("/new")
    times = []
    for _ in range(TURNS):
        start = time.process_time()
        await world.ask("你好")
        times.append(time.process_time() - start)
    return round(statistics.median(times) * 1000, 1)


def _store_years(world):
    day = "date('2027-03-01', -(n % 1000) || ' days')"
    world.sql(f"""
        {_NUMBERS} INSERT INTO messages (conversation, turn, at, role, text, call_id, note, receipt, outside)
        SELECT 1, -n, 0, 'user', '很久以前说过的话', '', '', '', 0 FROM numbers
    """)
    world.sql(f"""
        {_NUMBERS} INSERT INTO model_calls
            (at, day, bot, person, rule, model, conversation, turn, input, cached, output, cache_written, cost)
        SELECT 0, {day}, 'assistant', 'owner', 0, 'fake/one', 1, -n, 10, 0, 1, 0, 0 FROM numbers
    """)
    world.sql("""
        REPLACE INTO usage_days SELECT day, bot, person, rule, model, count(*), sum(input), sum(cached), sum(output),
            total(cost), sum(cost IS NULL) FROM model_calls GROUP BY day, bot, person, rule, model
    """)
