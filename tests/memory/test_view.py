import os
from datetime import date, timedelta

import pytest

from memory.edits import Add, Remove
from memory.entry import Fact
from tests.memory.home import BOT, GROUP, TEAM, refused, wording


def test_empty_memory_shows_nothing_and_reading_it_makes_no_file(home):
    view = home.view()
    assert (view.snapshot(), view.entries, view.headlines, view.search("甲"), view.problems) == ("", (), (), [], ())
    assert not home.root.exists()


def test_the_snapshot_has_live_entries_and_topic_names(home):
    home.apply(Add(GROUP, "丙", "装修"), Add(GROUP, "丁", "trip"), Add(TEAM, "甲"))
    home.write("- 停用 [status: disabled]\n- 过期 [expires: 2026-12-24]\n")
    home.write("- 也停用 [status: disabled]\n", "old")
    view = home.view()
    assert view.snapshot() == "## team\n- 甲\n\n## group:家\nTopics: trip, 装修"
    assert view.headlines == (Fact(TEAM, "", "甲"), Fact(GROUP, "trip", ""), Fact(GROUP, "装修", ""))
    assert [entry.text for entry in view.entries] == ["甲", "停用", "过期", "也停用", "丁", "丙"]
    assert [view.holds(entry.fact) for entry in view.entries] == [True, False, False, False, True, True]
    assert [entry.text for entry in view.search()] == ["甲", "丁", "丙"]
    assert view.search("停用") == []


def test_a_view_holds_nothing_of_other_scopes(home):
    (entry,) = home.apply(Add(BOT, "甲")).added
    view = home.store.view([TEAM])
    assert (view.holds(entry.fact), view.search("甲"), view.entries) == (False, [], ())


def test_a_topics_name_holds_until_its_last_entry_goes(home):
    first, second = home.apply(Add(BOT, "甲", "装修"), Add(BOT, "乙", "装修")).added
    home.apply(Remove(first))
    assert home.view().holds(Fact(BOT, "装修", ""))
    home.apply(Remove(second))
    assert not home.view().holds(Fact(BOT, "装修", ""))


def test_an_entry_holds_through_its_last_day(home):
    (entry,) = home.apply(Add(BOT, "甲", expires=date(2026, 12, 25))).added
    os.utime(home.path(), (0, 0))
    assert home.view().holds(entry.fact)
    home.now += timedelta(days=1)
    assert not home.view().holds(entry.fact)


def test_a_settled_file_is_parsed_once_and_a_hand_edit_is_seen_at_once(home):
    home.write("- 三楼\n")
    os.utime(home.path(), (0, 0))
    assert home.view().entries[0] is home.view().entries[0]
    for floor in "四五六七八":
        home.write(f"- {floor}楼\n")
        assert home.texts() == [f"{floor}楼"]


def test_find_takes_the_whole_match_or_the_only_one(home):
    home.write("- Green tea\n- Green tea at 9\n- 咖啡\n- 咖啡\n")
    home.write("- green tea\n", "food")
    assert home.find("TEA at").text == "Green tea at 9"
    assert home.find("greentea", "").text == "Green tea"
    assert home.find("green tea", "Food").topic == "food"
    assert home.find("咖").text == "咖啡"
    with refused("ambiguous") as caught:
        home.find("tea")
    assert "- [bot:assistant · food] green tea" in wording(caught.value)
    assert caught.value.details["count"] == 3
    with refused("no_match"):
        home.find("咖啡", "food")
    with refused("empty"):
        home.find(" ")


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("合同", "周四和供应商核对合同"),
        ("供应商", "周四和供应商核对合同"),
        ("我什么时候要跟供应商对合同？", "周四和供应商核对合同"),
        ("周四 合同", "周四和供应商核对合同"),
        ("我的猫叫什么", "养了一只猫，名叫团子"),
        ("ｉｐｈｏｎｅ型号", "手机是iPhone 15"),
        ("What is my favourite editor?", "Favourite editor: Helix"),
        ("目的", "出差的目的是验厂"),
        ("装修", "瓷砖选灰色"),
    ],
)
def test_search_puts_the_best_entry_first(home, query, best):
    home.write("- 周四健身\n- 项目在上海\n- What a day it is\n- 养了一只猫，名叫团子\n- 手机是iPhone 15\n", scope=TEAM)
    home.write("- 周四和供应商核对合同\n- Favourite editor: Helix\n- 出差的目的是验厂\n", "work")
    home.write("- 瓷砖选灰色\n", "装修")
    assert home.view().search(query)[0].text == best


def test_search_is_bounded_but_lists_a_whole_topic(home):
    for topic in "ab":
        home.write("".join(f"- 合同{number:03}{'字' * 95}\n" for number in range(150)), topic)
    view = home.view()
    assert len(view.search("合同")) == 30
    assert view.search("合同 149", "b")[0] == view.entries[-1]
    assert len(view.search(topic="b")) == 150
    assert len(view.search()) == 160
    assert view.search("同事") == view.search("合同", "c") == []


def test_the_best_entry_is_found_behind_any_number_of_partial_matches(home):
    for topic, word in zip("abc", ("合同", "供应商", "周四"), strict=True):
        home.write("".join(f"- {word}{number}\n" for number in range(500)), topic)
    home.write("- 周四和供应商核对合同\n- 发票和合同\n- 发票\n", "z")
    view = home.view()
    assert view.search("周四 合同")[0].text == view.search("供应商合同")[0].text == "周四和供应商核对合同"
    assert [entry.text for entry in view.search("合同 发票")[:3]] == ["发票和合同", "发票", "合同0"]
    assert view.search("春夏秋冬东南西北金木水火日月星辰发票")[0].text == "发票和合同"
