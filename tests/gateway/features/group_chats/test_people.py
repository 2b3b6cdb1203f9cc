"""Who is in a group chat: what the model is told, who is mentioned, and who may ask about it in private."""

from datetime import UTC, datetime

import pytest

from gateway.core.outbox.mentions import names_in
from tests.fakes.model import Answer
from tests.fakes.telegram import FakeTelegram
from tests.gateway.features.group_chats.support import chat, mention, start
from tests.gateway.features.people.office import GROUP_CHAT, Colleague
from tests.gateway.test_chat_apps import ask
from tests.world import ANN, ANN_WX, APP, BO, uses


def describe(world, group, name, *people):
    world.feishu.groups[group] = (name, {who: f"on_{who}" for who in people})


async def paired(world, key, name):
    colleague = Colleague(world, key)
    await world.ask(f"/pair {await colleague.code()} {name}")
    return colleague.open_id()


async def searched(world, who, **arguments):
    world.model.script = uses("search_chats", **arguments)
    await world.ask("查一下", who)
    return world.model.calls[-1].messages[-1]["content"]


async def test_the_model_is_told_the_admitted_people_of_this_chat_and_of_no_other(world):
    await start(world, GROUP_CHAT, "oc_client")
    li, client = await paired(world, "li", "小李"), await paired(world, "wang", "王总")
    describe(world, GROUP_CHAT, "研发群", *(f"ou_{number}" for number in range(150)), ANN, li)
    await mention(world, "ping-1")
    await mention(world, "ping-2", li)
    first, second = world.model.calls
    assert 'named "研发群"' in first.system
    assert "The admitted people in it: owner, 小李." in first.system
    assert "only the messages that mention you" in first.system
    assert (second.system, world.feishu.calls["chat"]) == (first.system, 1)

    await mention(world, "ping-3", client, group="oc_client")  # Feishu does not list this one.
    assert "known to be in it: 王总. There may be others" in world.model.calls[-1].system
    await world.ask("ping-4", li)
    assert "The user's name is 小李." in world.model.calls[-1].system
    assert '`chat`: "研发群".' in world.model.calls[-1].system

    assert ["Only to read a group chat" in call.prompt for call in world.model.calls[-2:]] == [False, True]

    await world.ask("/pair revoke 小李")
    await mention(world, "ping-5")
    assert "The admitted people in it: owner." in world.model.calls[-1].system


async def test_a_person_reads_a_group_chat_in_private_only_while_they_are_in_it(world):
    await start(world, GROUP_CHAT, "oc_client")
    describe(world, GROUP_CHAT, "研发群", ANN, BO)
    describe(world, "oc_client", "客户群", ANN)
    for group, words in ((GROUP_CHAT, "周五上线"), ("oc_client", "合同周五签")):
        await mention(world, "/listen on", group=group)
        await chat(world, words, group=group)

    found = await searched(world, BO, keywords="周五", chat="研发")
    assert "owner] 周五上线" in found
    assert "合同" not in found
    for name in ("客户群", "oc_client"):
        assert (
            await searched(world, BO, keywords="周五", chat=name)
            == f"Error: 请指明是哪一个群聊：研发群 ({GROUP_CHAT})。"
        )
    assert "合同周五签" in await searched(world, ANN_WX, keywords="周五", chat="客户群")
    world.model.script = uses("search_chats", keywords="周五", chat="研发群")
    await mention(world, "查一下", group="oc_client")
    assert "上线" not in world.model.calls[-1].prompt

    world.feishu.apps[APP].scopes.remove("im:chat:readonly")
    assert "没能确认" in await searched(world, BO, keywords="周五", chat="研发群")
    assert "周五上线" in await searched(world, ANN, keywords="周五", chat="研发群")
    world.feishu.apps[APP].scopes.add("im:chat:readonly")
    describe(world, GROUP_CHAT, "研发群", ANN)
    assert "已经不在" in await searched(world, BO, keywords="周五", chat="研发群")


async def test_a_rule_mentions_the_people_whom_it_names_and_its_report_mentions_nobody_else(world):
    await start(world)
    li, zhao = await paired(world, "li", "小李"), await paired(world, "zhao", "小赵")
    await mention(world, "/remind in 1h 小李交周报，路人甲也是")
    await mention(world, "/rules add daily 11:00 汇总进展，给小赵看")
    await world.ask("/remind in 1h 给小李买礼物")
    chart = (
        "📊 Done\n| Who | Sum |\n|-|-|\n| a | 1 |\n| b | 2 |"  # Its picture, which is sent last, can mention nobody.
    )
    world.model.script = lambda _: Answer(f"@小李 <at id={li}></at> 没交\n\n{chart}")
    await world.pass_time(hours=1)
    await world.pass_time(hours=1)
    assert [message.pinged for message in world.feishu.phone() if message.pinged] == [{li}, {zhao}]


async def test_a_reminder_names_the_people_whom_it_has_no_room_to_mention(world, monkeypatch):
    monkeypatch.setattr("gateway.core.outbox.parts.MAX_MENTIONS", 1)
    await start(world)
    li, _ = await paired(world, "li", "小李"), await paired(world, "zhao", "小赵")
    await mention(world, "/remind in 1h 小李和小赵交周报")
    await world.pass_time(hours=1)
    reminder = world.feishu.phone(APP, GROUP_CHAT)[-1]
    assert reminder.pinged == {li}
    assert "没有通知到：小赵。" in reminder.text


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("提醒小李子和ANN交表", {"小李子", "Ann"}),
        ("annual review with Joanna", set()),
        ("明天开会", set()),
        ("＠明 和小李开会", {"明", "小李"}),
    ],
)
def test_a_name_counts_only_as_a_whole(text, named):
    assert names_in(text, ["小李", "小李子", "Ann", "明"]) == named


async def test_a_scope_is_shared_and_closed_again_from_a_chat(world):
    world.bot["groups"] = ["家"]
    await start(world)
    await world.ask("/remember --team 周五放假")
    assert "只有管理员" in await world.ask("/memory share team", BO)
    assert "机器人组:名称" in await world.ask("/memory share person")
    assert "- team（1 条）\n- group:家（0 条）" in await world.ask("/记忆 共享 团队、机器人组：家")
    await mention(world, "ping-1", BO)
    assert "没有向成员和群聊共享" in await world.ask("/memory unshare team group:家")
    await mention(world, "ping-2", BO)
    assert ["周五放假" in call.prompt for call in world.model.calls] == [True, False]


async def test_telegram_listens_mentions_and_checks_who_is_there(world):
    world.now, group = datetime.now(UTC), "-100"
    async with FakeTelegram() as app:
        world.bot[app.name] = app.settings | {"owners": ["1001"], "members": ["1002"], "group_chats": [group]}
        app.group_members = {"1001": "creator", "1002": "member"}
        await world.start_inside()
        await ask(world, app, "1002", "/help")
        world.sql("UPDATE people SET name = '小波' WHERE id = 'telegram:1002'")
        await ask(world, app, "1001", "/listen on", group=group)
        await app.say("1002", "周六去爬山", group=group, mention=False)
        await ask(world, app, "1001", "/remind in 1h 小波带水", group=group)
        await world.pass_time(hours=1, minutes=1)
        assert app.shown[-1].request["entities"][-1]["url"] == "tg://user?id=1002"

        for status, expected in (("member", "小波] 周六去爬山"), ("left", "已经不在")):
            app.group_members["1002"], world.model.script = status, uses("search_chats", keywords="爬山", chat="家")
            await ask(world, app, "1002", "查一下")
            assert expected in world.model.calls[-1].messages[-1]["content"]
        await world.stop()
