"""Commands as they come from a phone: dictated, capitalised, and in Chinese without spaces."""

import pytest

from tests.gateway.features.memory.chat import OWN, files


@pytest.fixture
async def world(world):
    world.settings["bots"] |= {"厨师": {}, "pm": {}, "和平": {}}
    world.bot["groups"] = ["家"]
    world.write(OWN, "- 对花生过敏\n- I like tea\n- 移动硬盘在2号柜\n")
    await world.start_inside()
    await world.ask("/memory")
    return world


async def test_a_change_is_the_one_that_was_meant(world):
    before = files(world)
    for typed, receipt in {
        "/忘记 花生。": "已删除（本机器人）：对花生过敏",
        "/忘记“花生”。": "已删除（本机器人）：对花生过敏",
        "/forget Like tea.": "已删除（本机器人）：I like tea",
        "/忘记 ＃２。": "已删除（本机器人）：I like tea",
        "/忘记第2条": "已删除（本机器人）：I like tea",
        "/记忆删除第1条和第2条。": "对花生过敏\n已删除（本机器人）：I like tea",
        "/memory delete 1 and 2!": "对花生过敏\n已删除（本机器人）：I like tea",
        "/记忆 修改1为对核桃过敏": "→ 对核桃过敏",
        "/记忆 修改第1条为：对核桃过敏": "→ 对核桃过敏",
        "/记忆 修改 1 改成 对核桃过敏": "→ 对核桃过敏",
        "/记忆 修改第1条8点起床": "→ 8点起床",
        "/记忆 修改1为了健康不吃花生": "→ 为了健康不吃花生",
        "/记忆 修改 1 为人随和": "→ 为人随和",
        "/memory expire 1 2030-01-02.": "有效至 2030-01-02",
        "/记忆移动全部到厨师。": "→ bot:厨师",
        "/记忆 移动 2 和平": "→ bot:和平",
        "/记忆 添加 ！紧急": "：！紧急",
        "/memory move 2 to Pm.": "→ bot:pm",
        "/记住 口号是加油 “--团队”": "已记住（本机器人）：口号是加油",
    }.items():
        assert receipt in await world.ask(typed), typed
        await world.ask("/撤销。")
        assert files(world) == before


async def test_a_switch_is_not_taken_for_a_search_nor_a_search_for_a_subcommand(world):
    for typed, reply in {
        "/记忆 移动硬盘": "#3 移动硬盘",
        "/记忆 添加剂": "没有找到",
        "/memory log.txt": "没有找到",
        "/memory list.": "#2 I like tea",
        "/Memory Help!": "列出条目",
        "/记忆模式确认": "写入模式：确认（confirm）",
        "/记忆 范围团队和机器人。": "范围：team, bot\n",
        "/memory Off.": "已暂停",
    }.items():
        assert reply in await world.ask(typed), typed


async def test_what_could_be_read_two_ways_changes_nothing(world):
    before = files(world)
    for typed, mend in {
        "/记住 住在杭州 --团队": "写在内容前面",
        "/remember Tiles are grey —topic house.": "写在内容前面",
        "/忘记 2。": "`/forget #2`",
        "/记忆 修改 1 改成": "新内容",
    }.items():
        assert mend in await world.ask(typed), typed
    assert files(world) == before


async def test_a_full_stop_counts_where_an_entry_has_it(world):
    world.write(OWN, "- 喝茶\n- 喝茶。\n")
    await world.ask("/忘记 喝茶。")
    assert world.read(OWN) == "- 喝茶\n"


@pytest.mark.parametrize("bot_group", ["机器人组", "群组"])
async def test_a_bot_group_is_understood_by_either_chinese_name(world, bot_group):
    assert "范围：group\n" in await world.ask(f"/记忆 范围 {bot_group}")
    assert "已记住（机器人组 家）：周六聚餐" in await world.ask(f"/记住 --{bot_group} 周六聚餐")
