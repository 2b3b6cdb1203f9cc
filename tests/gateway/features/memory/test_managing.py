"""Listing, changing, moving and restoring entries from a chat."""

import re

import pytest

from tests.gateway.features.memory.chat import HOME, OWN, TEAM, files, model_calls, number_of, tool_result
from tests.memory.test_hand_edits import LEFT
from tests.world import BO

TEA = "爱喝茶 [source: cli; added: 2026-01-02; mood: ok]"
HELPER = "memory/bots/帮手/MEMORY.md"


@pytest.fixture
async def world(world):
    world.bot["groups"] = ["家"]
    world.settings["bots"] |= {
        "帮手": {},
        "休息": {"memory": {"enabled": False}},
        "全局": {"memory": {"scopes": ["team"]}},
    }
    world.write(OWN, f"前言\n\n- {TEA}\n- 住在三楼\n")
    world.write("memory/bots/assistant/topics/装修.md", "- 周四和供应商核对合同\n")
    await world.start_inside()
    return world


async def seen_by_model(world):
    await world.ask("/new")
    await world.ask("你好")
    return world.model.calls[-1].system


async def last_change(world):
    return re.search(r"#(\d+)", await world.ask("/memory changes"))[1]


async def test_the_list_is_numbered_by_scope_with_the_room_left(world):
    listing = await world.ask("/记忆")
    assert f"（还可写 {4000 - len(world.read(OWN))} 字）" in listing
    assert all(part in listing for part in ("团队", "机器人组 家", "#1 爱喝茶", "#2 住在三楼", "主题：装修 (1)"))
    assert "#3 周四和供应商核对合同" in await world.ask("/记忆 --主题 装修")
    for word in ("合同", "供应商", "search 合同"):
        assert "#3 周四和供应商核对合同" in await world.ask(f"/memory {word}")
        await model_calls(world, "recall", query=word)
        assert tool_result(world) == "- [bot:assistant · 装修] 周四和供应商核对合同"


async def test_a_number_never_comes_to_mean_another_entry(world):
    await world.ask("/memory")
    world.write(OWN, "- 新来的\n- 住在八楼\n- 爱喝茶\n")
    assert "#3 新来的" in await world.ask("/memory")
    for command in ("delete 2", "edit 2 别的", "move 2 team", "delete 1 2", "delete 99"):
        assert "现在没有" in await world.ask(f"/memory {command}")
    await world.ask("/记忆删除＃１")
    assert world.read(OWN) == "- 新来的\n- 住在八楼\n"


async def test_an_entry_is_edited_disabled_enabled_and_expires(world):
    await world.ask("/memory")
    assert "住在三楼 → 8 楼" in await world.ask("/memory edit 2 8 楼")
    await world.ask("/记忆 停用 1")
    assert "#1 爱喝茶（已停用）" in await world.ask("/memory")
    assert "爱喝茶" not in await seen_by_model(world)
    await world.ask("/memory enable 1")
    await world.ask("/记忆 到期 1 2027年3月2日")
    await world.ask("/remember --expires 2027/3/1 今天限行")
    await world.pass_time(days=1)
    assert re.findall("爱喝茶|限行|8 楼", await seen_by_model(world)) == ["爱喝茶", "8 楼"]
    await world.pass_time(days=1)
    assert "爱喝茶" not in await seen_by_model(world)
    await world.ask("/memory expire 1 never")
    assert TEA in world.read(OWN)


async def test_a_command_that_is_unclear_changes_nothing_and_says_how(world):
    await world.ask("/memory")
    await world.ask("/remember 最新的")
    before = files(world)
    for typed, mend in {
        "/memory delete": "只写",
        "/memory delete 1-2": "只写",
        "/memory delete 1 楼": "只写",
        "/memory edit 12": "新内容",
        "/memory expire 1": "日期",
        "/memory expire 1 03/04/2027": "2027-03-31",
        "/memory expire 1 2020-01-01": "已经过去",
        "/memory move 1": "去处",
        "/memory move 1 ../x": "可选",
        "/memory move 1 bot:休息": "没有开启",
        "/memory move 1 bot:全局": "没有开启",
        "/memory restore 99": "没有这次改动",
        "/memory restore 1.9": "没有这次改动",
        "/memory off duty": "搜索",
        "/memory mode loud": "自动",
        "/memory purge 茶": "homing memory purge",
        "/undo 2": "没有撤销",
        "/撤销键在哪": "没有撤销",
    }.items():
        assert mend in await world.ask(typed), typed
    assert files(world) == before


async def test_an_entry_moves_up_and_down_as_it_is_spelt(world):
    await world.ask("/memory")
    assert "已移动（本机器人 → 团队）：爱喝茶" in await world.ask("/记忆 移动 1 到 团队")
    number = await number_of(world, "爱喝茶")
    await world.ask(f"/memory copy {number} group")
    await world.ask(f"/memory move {number} 帮手")
    assert [TEA.replace("mood", "by: owner; mood") in world.read(file) for file in (OWN, TEAM, HOME, HELPER)] == [
        False,
        False,
        True,
        True,
    ]
    await world.ask("/memory move 2 --topic 装修")
    assert "住在三楼" in world.read("memory/bots/assistant/topics/装修.md")


async def test_all_of_a_bots_entries_move_and_come_back_singly_or_together(world):
    world.write(HELPER, "- 住在三楼\n")
    before = files(world)
    assert "原本就有" in await world.ask("/memory move all bot:帮手")
    assert world.read(OWN).strip() == "前言"
    assert "核对合同" in world.read("memory/bots/帮手/topics/装修.md")
    change, item = re.search(r"#(\d+)\.(\d+) .*爱喝茶", await world.ask("/memory changes")).groups()
    await world.ask(f"/memory restore {change}.{item}")
    assert (TEA in world.read(OWN), "三楼" in world.read(OWN), TEA in world.read(HELPER)) == (True, False, False)
    await world.ask("/undo")
    await world.ask(f"/记忆 恢复 {change}")
    assert files(world) == before


async def test_a_restore_goes_over_the_entry_if_it_is_still_there_and_else_anew(world):
    await model_calls(world, "remember", text="住在五楼", replaces="三楼")
    first = await last_change(world)
    await model_calls(world, "remember", text="住在八楼", replaces="五楼")
    assert "住在八楼 → 住在三楼" in await world.ask(f"/memory restore {first}")
    assert "已经是" in await world.ask(f"/memory restore {first}")
    assert "住在三楼 → 住在八楼" in await world.ask("/undo")
    await world.ask("/forget 八楼")
    await world.ask(f"/memory restore {first}")
    assert re.findall("住在.楼", world.read(OWN)) == ["住在三楼"]
    await world.pass_time(days=31)
    assert "没有这次改动" in await world.ask(f"/memory restore {first}")


async def test_the_master_switch_pauses_everything_and_deletes_nothing(world):
    await world.ask("/remember 最新的")
    await world.ask("/memory")
    before = files(world)
    await world.ask("/记忆 关闭")
    for typed in ("/memory", "/remember --team 甲", "/forget 茶", "/memory delete 1", "/memory move all team"):
        assert "已暂停" in await world.ask(typed), typed
    assert "已暂停" in await world.ask("/undo", BO)  # The owner's would take back the pause itself.
    assert "爱喝茶" not in await seen_by_model(world)
    assert not {"remember", "forget", "recall"} & set(world.model.calls[-1].tools)
    assert "只有管理员" in await world.ask("/memory on", BO)
    await world.ask("/memory on")
    assert "爱喝茶" in await seen_by_model(world)
    assert files(world) == before


async def test_scopes_choose_what_is_used_and_a_change_acts_where_the_entry_lives(world):
    before = world.read(OWN)
    await world.ask("/memory scopes team")
    await model_calls(world, "remember", text="公司在上海")
    assert "## team\n- 公司在上海" in (system := await seen_by_model(world))
    assert "爱喝茶" not in system
    await world.ask("/记忆 范围 团队、机器人")
    await model_calls(world, "remember", text="公司在杭州", replaces="上海", scope="bot", topic="工作")
    assert re.findall("公司在..", world.read(TEAM)) == ["公司在杭州"]
    assert world.read(OWN) == before


async def test_files_as_people_leave_them_list_alike_and_are_restored_to_the_byte(world):
    for text in LEFT.values():
        path = world.write(OWN, text)
        assert re.findall(r"#\d+ .*", await world.ask("/memory")) == ["#1 周报用表格", "#2 手写的 一条"]
        await world.ask("/memory delete 1 2")
        await world.ask("/undo")
        assert path.read_bytes() == text.encode()


async def test_a_file_that_is_not_utf8_is_named_but_its_place_only_to_the_owner(world):
    garbled = "- café au lait".encode("latin-1")
    paths = [world.write(file, garbled) for file in (OWN, f"memory/people/{BO}/MEMORY.md")]
    for typed in ("/memory", "/memory 茶", "/remember 甲", "/forget 茶"):
        assert f"{paths[0]} 不是 UTF-8" in await world.ask(typed)
        assert f"memory/people/{BO}/MEMORY.md 不是 UTF-8" in await world.ask(typed, BO)
    assert "UTF-8" in await world.ask("/memory move all team")
    assert await model_calls(world, "recall", BO) == "好的。"
    assert "UTF-8" in tool_result(world)
    assert str(world.data) not in "".join(world.shown(BO)) + world.model.calls[-1].prompt
    assert [path.read_bytes() for path in paths] == [garbled] * 2


async def test_restoring_an_addition_never_deletes_a_later_wording(world):
    await world.ask("/remember 车停在二层")
    reworded = await last_change(world)
    await world.ask("/remember 喜欢猫")
    untouched = await last_change(world)
    await world.ask(f"/memory edit {await number_of(world, '车停在二层')} 车停在五层")
    assert "后来改成了“车停在五层”" in await world.ask(f"/memory restore {reworded}")
    assert "已撤回那次新增" in await world.ask(f"/memory restore {untouched}")
    assert re.findall("车停在.层|喜欢猫", world.read(OWN)) == ["车停在五层"]
