"""Searching past conversations, and incognito ones."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from tests.fakes.model import Answer, echo
from tests.world import ANN, ANN_WX, BO, MODEL_KEY, until, uses


async def search(world, keywords, who=ANN, **where):
    world.model.script = uses("search_chats", keywords=keywords)
    await world.ask(f"找找{keywords}", who, **where)
    return world.model.calls[-1].messages[-1]["content"]


def on_disk(world):
    return b"".join(path.read_bytes() for path in world.data.rglob("*") if path.is_file())


@pytest.mark.parametrize("keywords", ["合同", "供应商", "acme 合同", "Acme核对", '"合同" *'])
async def test_a_search_finds_what_the_same_person_said_on_another_channel_before_new(world, keywords):
    await world.start_inside()
    await world.ask("周四和供应商Acme核对合同", ANN_WX)
    await world.ask("/new", ANN_WX)
    assert (await search(world, keywords)).startswith("[2027-03-01 09:00 user] 周四和供应商Acme核对合同\n")


async def test_a_search_finds_nothing_of_another_person_or_another_bot(world):
    world.add_bot("b", "cli_b")
    await world.start_inside()
    await world.ask("安的体检报告")
    await world.ask("小波的体检报告", BO)
    assert "安的" not in await search(world, "体检", BO)
    assert "小波" not in await search(world, "体检")
    assert (await search(world, "体检", app="cli_b")).startswith("Nothing found")


async def test_an_incognito_chat_uses_no_memory_survives_a_restart_and_leaves_no_text(world):
    await world.start_inside()
    await world.ask("/remember 喜欢喝茶")
    await world.ask("平常的话")
    await world.ask("/无痕")
    await world.stop()
    await world.start_inside()
    world.model.script = lambda _: Answer("悄悄的回答")
    await world.ask("悄悄的问题")
    request = world.model.calls[-1]
    assert "喝茶" not in request.prompt
    assert "平常的话" not in request.prompt
    assert not {"remember", "forget", "recall", "search_chats"} & set(request.tools)
    await world.ask("/remember 悄悄的秘密")
    assert (await search(world, "悄悄的问题", ANN_WX)).startswith("Nothing found")
    await world.ask("再说一句")
    assert "悄悄的回答".encode() in on_disk(world)

    assert "已清除" in await world.ask("/incognito off")
    assert "悄悄的回答".encode() not in on_disk(world)
    assert "悄悄的秘密".encode() not in on_disk(world)
    world.model.script = echo
    await world.ask("回来了")
    assert "平常的话" in world.model.calls[-1].prompt
    assert "悄悄" not in world.model.calls[-1].prompt


async def test_what_waits_behind_the_start_of_incognito_is_erased_too(world):
    await world.start_inside()
    for text in ("/incognito", "ping-secret", "/incognito off", "ping-open"):
        await world.wechat.say(world.token, ANN_WX, text)
    await world.ask("/help", ANN_WX)
    assert world.shown(ANN_WX)[1::2][:2] == ["pong-secret.", "pong-open."]
    assert b"-secret" not in on_disk(world)


async def test_incognito_text_that_a_backup_kept_in_the_log_goes_when_the_backup_ends(world, monkeypatch):
    monkeypatch.setattr("gateway.store.database._BUSY_SECONDS", 0.1)
    world.timings = replace(world.timings, scrub_interval=0.2)
    await world.start_inside()
    with closing(sqlite3.connect(world.data / "homing.db")) as backup:
        backup.executescript("BEGIN; SELECT * FROM inbox")
        for text in ("/incognito", "ping-secret", "/incognito off"):
            await world.ask(text)
        assert (world.data / "homing.db-wal").read_bytes().count(b"-secret")
    await until(lambda: not (world.data / "homing.db-wal").read_bytes().count(b"-secret"))
    assert b"-secret" not in on_disk(world)


async def test_a_configured_key_reaches_no_model_reply_transcript_or_memory(world):
    """Case M7."""
    world.write("memory/bots/assistant/topics/杂项.md", f"- 手写的 {MODEL_KEY}\n")
    await world.start_inside()
    world.model.script = uses("recall", f"是 {MODEL_KEY}", topic="杂项")
    replies = await world.ask("看看杂项")
    world.model.script = uses("remember", text=f"备用 {MODEL_KEY}")
    replies += await world.ask(f"记住 {MODEL_KEY}") + await world.ask(f"/remember {MODEL_KEY}")
    assert MODEL_KEY not in replies + "".join(call.prompt for call in world.model.calls)
    assert not world.journal()
    assert not world.sql("SELECT 1 FROM messages WHERE instr(text || coalesce(calls, ''), ?)", MODEL_KEY)
