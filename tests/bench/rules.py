"""What stored rules add to start-up, and whether reminders that fall due together all arrive within Feishu's limits."""

import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.fakes.feishu import Limits
from tests.world import APP, a_world, until

STORED = 10_000
TOGETHER = 200
CHATS = 20
STARTS = 5

_SCHEDULES = ("daily 08:00", "workdays 08:30", "weekly mon,thu 09:00", "every 6h", "cron 0 9 * * 1-5")


async def measure():
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        return await _start_up(Path(first)) | await _burst(Path(second))


async def _start_up(folder):
    async with a_world(folder) as world:
        await world.start()
        for when in _SCHEDULES:
            await world.ask(f"/remind {when} 喝水")
        await world.stop()
        world.sql("UPDATE rules SET next_due = next_due + 24 * 3600 * 1000")  # So that none fires meanwhile.
        few = await _seconds_to_answer(world)
        _copy_rules(world, STORED // len(_SCHEDULES) - 1)
        many = await _seconds_to_answer(world)
        ((stored,),) = world.sql("SELECT count(*) FROM rules")
    return {"stored_rules": stored, "start_with_5_s": round(few, 2), "start_with_all_s": round(many, 2)}


async def _seconds_to_answer(world):
    """From starting the process to the answer to a command: the median."""
    taken = []
    for _ in range(STARTS):
        began = time.monotonic()
        await world.start()
        await world.ask("/help")
        taken.append(time.monotonic() - began)
        await world.stop()
    return statistics.median(taken)


def _copy_rules(world, times):
    columns = "chat, bot, sender, person, title, kind, body, schedule, timezone, next_due, calendar"
    copy = f"INSERT INTO rules (key, {columns}) SELECT key || ?, {columns} FROM rules WHERE id <= {len(_SCHEDULES)}"
    with closing(sqlite3.connect(world.data / "homing.db")) as connection, connection:
        connection.executemany(copy, [(f"-{number}",) for number in range(times)])


async def _burst(folder):
    people = [f"ou_person{number}" for number in range(CHATS)]
    async with a_world(folder) as world:
        world.bot["feishu"]["members"] = people
        await world.start()
        for number in range(TOGETHER):
            await world.ask(f"/remind in 1h 第{number}件", people[number % CHATS])
        await world.stop()
        # From here on both sides keep the documented limits, which the test world lifts.
        del world.bot["feishu"]["chat_sends_per_second"]
        world.feishu.limits.chat_qps = Limits.chat_qps
        await world.start()
        due, refused = time.time() + 3, len(world.feishu.rejections)
        world.sql("UPDATE rules SET next_due = ?", round(due * 1000))

        def arrived():
            return [message.text for message in world.feishu.phone(APP) if message.text.startswith("⏰")]

        await until(lambda: len(arrived()) >= TOGETHER)
        seconds = time.time() - due
        await world.idle()
        return {
            "due_together": TOGETHER,
            "arrived": len(set(arrived())),
            "repeated": len(arrived()) - len(set(arrived())),
            "refused_by_platform": len(world.feishu.rejections) - refused,
            "last_after_s": round(seconds, 1),
        }
