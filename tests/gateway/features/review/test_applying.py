"""Picked rows change exactly what they showed."""

import asyncio
import re
from dataclasses import replace

import pytest

from gateway import commands
from gateway.base.errors import UserError
from gateway.core.caller import owner_caller
from gateway.features.review import apply, run, saved
from tests.gateway.features.review.sample import (
    BOT,
    FILES,
    MEMORY,
    REMEMBERED,
    entry,
    files,
    finding,
    plant,
    report,
    row,
)
from tests.world import ANN_WX


@pytest.fixture
async def sample(world):
    plant(world)
    await world.start_inside()
    await world.ask("复盘一下")
    return world


def ticked(world):
    return [int(number) for number in re.findall(r"^- \[x\] #(\d+)", report(world), re.MULTILINE)]


def superseded(text, title):
    return re.sub(rf"(## {title}\n.*)active", r"\1superseded", text)


async def test_the_request_in_a_chat_says_how_to_pick_rows(sample):
    assert "回复 `应用 1 3`" in await sample.ask("/ok")


async def test_chosen_rows_change_exactly_those_from_any_chat_and_are_one_undo(sample):
    before = files(sample)
    numbers = sorted(row(sample, words) for words in ("这周出差", "停车证", "旧工位", "invoice"))
    assert "已应用" in await sample.ask(f"应用 {'、'.join(map(str, numbers))}", ANN_WX)
    assert files(sample) == before | {
        MEMORY: re.sub("- 这周出差.*\n", "", REMEMBERED).encode(),
        "memory/facts.md": superseded(superseded(FILES["memory/facts.md"], "停车证"), "旧工位").encode(),
        "BOT.md": re.sub(r"\| invoice.*\n", "", FILES["BOT.md"]).encode(),
    }
    assert ticked(sample) == numbers
    assert "已经应用过" in await sample.ask(f"/apply {numbers[0]}")

    await sample.ask("/undo")
    assert files(sample) == before
    assert "已应用" in await sample.ask(f"/apply {numbers[0]}")
    assert ticked(sample) == numbers[:1]


async def apply_rows(installation, caller, number, rows):
    return await apply.apply(installation, caller, await saved.numbered(installation, caller, number), rows)


async def test_rows_applied_one_by_one_in_any_order_come_to_the_same_and_leave_nothing_to_mend(sample):
    await sample.ask("apply 1-16")
    together = files(sample)
    await sample.ask("/undo")
    caller = owner_caller(sample.gateway.installation.settings, None, "console")
    for number in reversed(range(1, 17)):
        result = await apply_rows(sample.gateway.installation, replace(caller, key=f"row {number}"), 1, [number])
        assert {row.reason for row in result.skipped.values()} <= {"no_fix"}
    assert files(sample) == together
    assert sample.sql("SELECT state FROM requests") == [("approved",)]
    assert {row.kind for row in (await run.review(sample.gateway.installation, caller)).findings.rows} == {
        "scope",
        "conflict",
    }


async def test_a_row_whose_file_has_changed_is_refused_by_name_and_the_others_apply(sample):
    sample.write(f"{BOT}/memory/facts.md", FILES["memory/facts.md"] + "手写的一句。\n")
    await sample.ask("/forget 不加糖")
    before, numbers = files(sample), [row(sample, words) for words in ("停车证", "近似重复", "链接失效")]
    reply = await sample.ask(f"/ok 1 {' '.join(map(str, numbers))}")
    assert f"#{numbers[0]} 未应用：memory/facts.md" in reply
    assert re.search(f"#{numbers[1]} 未应用：.喜欢喝不加糖的咖啡", reply)
    assert files(sample) == before | {"notes/plan.md": "# 计划\n\n见[租约](../evidence/refs.md)。\n".encode()}
    assert ticked(sample) == numbers[2:]


async def test_a_change_to_other_entries_of_memory_bars_no_row(sample):
    await sample.ask("/remember 新的一条")
    await sample.ask("/forget 不加糖")
    assert "已应用" in await sample.ask(f"/apply {row(sample, '这周出差')}")
    assert re.findall(r"- (\w+)", sample.read(MEMORY)) == ["喜欢喝咖啡", "新的一条"]


async def test_a_row_that_memory_refuses_is_named_and_the_others_apply(world):
    plant(world)
    world.write(f"{BOT}/memory/library.md", FILES["memory/library.md"] + entry("路由器", "密码是 abc12345"))
    await world.start_inside()
    await world.ask("/review")
    reply, split = await world.ask("apply all"), row(world, "文件过长")
    assert re.search(f"#{split} 未应用。.*密码", reply)
    assert split not in ticked(world)
    assert row(world, "停车证") in ticked(world)


async def test_a_duplicate_that_is_dropped_from_two_places_at_once_leaves_a_copy(world):
    twin = "- 爱喝茶 [source: chat; added: 2027-02-01]\n"
    world.write(MEMORY, twin * 2)
    await world.start_inside()
    await world.ask("/review")
    tries = (
        apply_rows(
            world.gateway.installation, owner_caller(world.gateway.installation.settings, None, "console"), 1, [1]
        )
        for _ in range(2)
    )
    await asyncio.gather(*tries, return_exceptions=True)
    assert world.read(MEMORY) == twin


async def test_numbers_mean_the_review_last_shown_even_if_it_has_no_change_to_make(sample):
    sample.settings["bots"]["帮手"] = {}
    sample.write("bots/帮手/a.md", "见[这里](none.md)。\n")
    await sample.apply_settings()
    before = files(sample)
    assert "#1 **链接失效**" in await sample.ask("@帮手 复盘一下")
    assert "#1 没有可应用的改动" in await sample.ask("应用 1")
    assert files(sample) == before


async def test_a_bare_yes_applies_only_the_rows_shown_and_all_leaves_those_for_the_user(sample):
    assert re.findall(r"#(\d+) ", sample.shown()[-1]) == list("12345678")
    assert "没有第 99 条" in await sample.ask("/ok 1 1 99")
    await sample.ask("/ok 1")
    assert ticked(sample) == [*range(1, 9)]
    await sample.ask("/ok 1 全部")
    assert ticked(sample) == [*range(1, 10)]
    assert "牙医" in await sample.ask("/apply")
    assert "confirmed: 2027-03-01" in await sample.ask(f"/apply show {row(sample, '牙医')}")
    await sample.ask("/no 1")
    assert "没有等待应用的复盘" in await sample.ask(f"/apply {row(sample, '牙医')}")


async def test_a_split_keeps_every_entry_and_has_the_index_read_first(sample):
    await sample.ask(f"/apply {row(sample, '文件过长')}")
    now = {name: content.decode() for name, content in files(sample).items()}
    for number in range(45):
        subject = "小说" if number % 2 else "历史"
        assert entry(f"{subject}{number}", f"放在第 {number} 格。借过。").strip() in now[f"memory/library-{subject}.md"]
        assert f"- {subject}{number} — 放在第 {number} 格 — library-{subject}.md\n" in now["memory/INDEX.md"]
    assert now["memory/library.md"] == "# 藏书\n\n"
    assert re.search(r"library.md`。\n- .*先读 `memory/INDEX.md`.*\n- 别的按需", now["BOT.md"])


async def test_a_repeated_command_acts_once_and_a_new_review_closes_the_old(world):
    world.write(MEMORY, "- 手写的一条\n- 旧的一条 [source: chat; added: 2025-01-01; tag: 家]\n## 别的\n")
    world.model.script = finding()
    await world.start_inside()
    caller = owner_caller(world.gateway.installation.settings, None, "console")
    first, again = (
        await run.review(world.gateway.installation, caller),
        await run.review(world.gateway.installation, caller),
    )
    assert (first.approval.id, len(world.model.calls)) == (again.approval.id, 1)
    assert (await apply_rows(world.gateway.installation, caller, 1, [2])).change == (
        await apply_rows(world.gateway.installation, caller, 1, [2])
    ).change
    assert world.read(MEMORY) == "- 手写的一条\n- 旧的一条 [source: console; added: 2027-03-01; tag: 家]\n## 别的\n"

    await run.review(world.gateway.installation, replace(caller, key="another"))
    reviews = [await saved.numbered(world.gateway.installation, caller, number) for number in (2, 1)]
    now = world.gateway.installation.now()
    assert [(review.is_open(now), review.applied) for review in reviews] == [(True, set()), (False, {2})]
    with pytest.raises(UserError, match=r"review\.closed"):
        await apply_rows(world.gateway.installation, caller, 1, [1])


async def test_a_summoned_bots_rows_are_applied_from_the_hosts_chat(world):
    world.settings["bots"]["帮手"] = {}
    path = world.write("bots/帮手/facts.md", entry("停车证", "可用。", more=" · expires: 2027-01-31"))
    await world.start_inside()
    await world.ask("@帮手 复盘一下")
    assert "@帮手 /undo" in await world.ask("apply all")
    assert "superseded" in path.read_text(encoding="utf-8")
    await world.ask("@帮手 /undo")
    assert "superseded" not in path.read_text(encoding="utf-8")


@pytest.mark.parametrize("text", ["1 3", "１，３", "第1、3条。", "#1 #3", "rows 3 and 1", "1和3"])
def test_rows_are_read_as_people_type_them(text):
    assert apply.parse_picks(text) == [1, 3]


@pytest.mark.parametrize("text", ["", "3-1", "all but 2", "除了 2", "12345"])
def test_what_is_not_a_plain_choice_is_refused(text):
    with pytest.raises(UserError):
        apply.parse_picks(text)


@pytest.mark.parametrize("text", ["复盘一下这个项目", "review this essay", "apply 3 coats", "应用 3 怎么装", "应用"])
def test_ordinary_sentences_are_no_commands(text):
    assert commands.parse(text) is None
