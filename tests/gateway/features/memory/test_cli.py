"""`homing memory`, run on a thread of this process, beside a running gateway."""

import re
import shlex

import pytest

from tests.gateway.features.memory.chat import OWN, TEAM, files, model_calls
from tests.shell import homing
from tests.world import BO


@pytest.fixture
def memory(world):
    async def run(line):
        _, printed = await homing(world, "memory", *shlex.split(line))
        return printed

    return run


async def test_text_may_begin_with_a_hyphen_and_loses_a_pasted_bullet(world, memory):
    for text in ("'- 爱喝茶' --topic 饮食", "- 养猫", "'-5度要穿羽绒服'", "'--force 要慎用'", "'-v shows more'"):
        await memory(f"add {text}")
    saved = ["爱喝茶", "养猫", "-5度要穿羽绒服", "--force 要慎用", "-v shows more"]
    assert [line["text"] for line in world.journal()] == saved
    assert "#1 --force 要慎用" in await memory("search '--force 要'")
    assert "→ 慎用强制" in await memory("edit 1 '- 慎用强制'")
    assert "+ 养猫" in await memory("log '- 养猫'")
    assert "已抹除 1 条" in await memory("purge '- 养猫'")
    await world.start_inside()
    assert "：爱喝茶" in await world.ask("/forget - 爱喝茶")
    assert "）：早起" in await world.ask("/remember * 早起")
    await homing(world, "bot", "set", "assistant", "wechat.token", "-made_up")
    assert 'token = "-made_up"' in world.read("homing.toml")


async def test_a_mistyped_option_is_not_taken_for_text(world, memory):
    await memory("add 养猫")
    await memory("list")
    among_words = ("add 早起 --scpoe team", "add --topci=作息 早起", "purge 养猫 --dryrun", "search 猫 -t 宠物")
    alone = ("add --team", "edit 1 --expires=2030-01-01", "purge --dryrun", "log --sinse")
    for line in (*among_words, *alone, "add 早起 --团队", "add 早起 —scope team"):
        assert "这个选项" in await memory(line), line
    assert [line["text"] for line in world.journal()] == ["养猫"]


async def test_entries_are_managed_in_any_scope_and_restored(world, memory):
    world.settings["bots"]["帮手"] = {}
    world.write(theirs := f"memory/people/{BO}/MEMORY.md", "- 不吃香菜\n")
    await memory("add 爱喝 绿茶 --expires 2099-01-01")
    await memory("add 预算二十万 --scope team --topic 装修")
    listing = await memory("")
    assert all(part in listing for part in ("#1 预算二十万", "#2 爱喝 绿茶（有效至 2099-01-01）", f"person:{BO}"))
    assert "#3 不吃香菜" in await memory(f"search 香菜 --scope person:{BO}")
    assert "可选" in await memory("list --scope person:nobody")
    before = files(world)
    for line in (
        "disable 3",
        "enable 3",
        "expire 2 never",
        "edit 3 不吃葱",
        "copy 2 team",
        "move bot 帮手",
        "delete 1",
    ):
        assert "homing memory undo" in await memory(line), line
    assert "不吃葱 [source: cli" in world.read(theirs)
    assert ["绿茶" in world.read(file) for file in (OWN, TEAM, "memory/bots/帮手/MEMORY.md")] == [False, True, True]
    await memory("restore " + re.match(r"#\d+", await memory("changes"))[0])
    assert "预算二十万" in await memory("list --topic 装修")
    for _ in range(8):
        await memory("undo")
    assert files(world) == before


async def test_the_switches_are_set_and_a_paused_bot_takes_nothing(world, memory):
    shown = await memory("set --paused --write confirm --read live --scopes team bot")
    assert shown.split("\n")[1:4] == ["范围：team, bot", "写入模式：确认（confirm）", "读取模式：实时（live）"]
    assert "已暂停" in await memory("add 甲")
    assert "没有开启" in await memory("add 甲 --scope bot")
    await memory("set --enabled")
    assert "已记住（bot:assistant）：甲" in await memory("add 甲")


async def test_the_log_is_filtered_by_scope_topic_date_and_text(world, memory):
    await world.start_inside()
    for typed in ("/remember 甲 Tea", "/remember --team 乙", "/remember --topic 装修 丙", "/forget 甲"):
        await world.ask(typed)
        await world.pass_time(days=1)
    for options, expected in {
        "": "+甲+乙+丙-甲",
        "--scope team": "+乙",
        "--scope 机器人：assistant --topic MEMORY": "+甲-甲",
        "--topic 装修": "+丙",
        "--since 2027-03-02 --until 2027/3/3": "+乙+丙",
        "甲tea --limit 1": "-甲",
        "--scope bot:gone": "",
    }.items():
        assert "".join(map("".join, re.findall(r" ([+-]) (.)", await memory(f"log {options}")))) == expected
    assert "2027-03-31" in await memory("log --since 3/4/27")


async def test_a_purge_names_what_still_has_the_text_and_can_erase_that_too(world, memory):
    await world.start_inside()
    await world.ask("/remember 在看心理医生")
    await world.ask("/remember 爱喝茶")
    await world.ask("我说过心理医生的事吗")
    await model_calls(world, "recall", query="医生")
    backup = world.write(f"{OWN}~", world.read(OWN))
    assert "在看心理医生" in await memory("purge 心理医生 --dry-run")
    assert "心理医生" in world.read(OWN)

    printed = await memory("purge 心理医生")
    assert all(
        part in printed for part in ("已抹除 1 条", str(backup), "feishu:assistant", "3 条消息", "--conversations")
    )
    await world.ask("你好")
    assert world.model.calls[-1].prompt.count("心理医生") == 1
    backup.unlink()
    assert "1 个对话" in await memory("purge 心理医生 --conversations")
    assert [path for path in world.data.rglob("*") if path.is_file() and "心理医生".encode() in path.read_bytes()] == []
    assert "爱喝茶" in await world.ask("/memory")
