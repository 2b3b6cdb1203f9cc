from tests.fakes.model import Answer
from tests.world import ANN_WX, BO, uses


async def test_a_daily_reminder_comes_each_day_to_the_chat_that_asked_until_it_is_deleted(world):
    await world.start_inside()
    assert "2027-03-02 08:00" in await world.ask("/remind 每天 8：00 吃药")
    await world.ask("你好", ANN_WX)
    await world.pass_time(hours=23)
    await world.pass_time(hours=24)
    await world.ask("/rules delete 1")
    await world.pass_time(hours=24)
    assert world.shown().count("⏰ 吃药") == 2
    assert len(world.shown(ANN_WX)) == 1


async def test_a_reminder_missed_while_stopped_comes_once_and_says_that_it_is_late(world):
    await world.start_inside()
    await world.ask("/remind once 2027-03-01 10:00 开会")
    await world.pass_time(days=3)
    await world.pass_time(days=3)
    assert world.shown()[1:] == ["⏰ 开会（补发，原定 03-01 10:00）"]


async def test_a_report_is_written_afresh_with_memory_and_cannot_make_rules(world):
    await world.start_inside()
    await world.ask("/remember 关注芯片行业")
    world.model.script = uses("schedule", when="daily 10:00", prompt="写日报", title="日报")
    await world.ask("闲聊几句，然后每天十点发日报")
    world.model.script = lambda _: Answer("今日无事。")
    await world.pass_time(hours=1)
    run = world.model.calls[-1]
    assert world.shown()[-1] == "**日报**\n\n今日无事。"
    assert "关注芯片行业" in run.system
    assert "闲聊" not in run.prompt
    assert "schedule" not in run.tools


async def test_a_rule_stops_when_its_maker_loses_access(world):
    await world.start_inside()
    await world.ask("/remind in 1m 喝水", BO)
    world.bot["feishu"]["members"] = []
    await world.apply_settings()
    await world.pass_time(minutes=1)
    assert len(world.shown(BO)) == 1
