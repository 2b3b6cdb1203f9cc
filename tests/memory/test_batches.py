"""Many entries in one change."""

from datetime import date

import pytest

from memory.document import Document
from memory.edits import Add, Clear, Remove, Replace
from tests.memory.home import ANN, BOT, Home

TOPICS = ("装修", "旅行")


@pytest.fixture
def parses(monkeypatch):
    """Grows by one whenever a file is parsed, which is what a change's time goes on."""
    seen, parse = [], Document._parse
    monkeypatch.setattr(Document, "_parse", lambda document: (seen.append(document), parse(document)))
    return seen


def edit_by_hand(home):
    for topic in TOPICS:
        home.write(home.read(topic) + "\n手写\n", topic)


def test_adding_undoing_restoring_and_removing_parse_as_often_for_many_entries_as_for_few(tmp_path, parses):
    def parses_for(count):
        home, before = Home(tmp_path / str(count)), len(parses)
        home.apply(*(Add(BOT, f"第{number}条", TOPICS[number % 2]) for number in range(count)))
        added = home.view().entries
        edit_by_hand(home)
        undone = home.undo()
        edit_by_hand(home)
        restored = home.store.restore("again", ANN, bool, undone.number)
        assert len(added) == len(undone.removed) == len(restored.added) == count
        assert Home(home.root).view().entries == added
        assert len(home.apply(*map(Remove, added)).removed) == count
        return len(parses) - before

    assert parses_for(200) == parses_for(4)


def test_a_batch_writes_what_its_edits_would_one_by_one(tmp_path):
    together, apart = Home(tmp_path / "together"), Home(tmp_path / "apart")
    for home in (together, apart):
        home.write("前言\r\n\r\n- 甲\r\n- 乙 [expires: 2020-01-01; 备注]\r\n- 丙\r\n")
        home.apply(Replace(home.find("丙"), "丙", disabled=True))
    edits = [Add(BOT, text, topic) for text in ("丁", "甲", "乙", "Tea", "丙", " tea") for topic in ("", "装修")]
    edits.append(Add(BOT, "丙", expires=date(2030, 1, 1)))
    together.apply(*edits)
    for edit in edits:
        apart.apply(edit)
    assert together.files() == apart.files()


def test_a_deleted_scope_comes_back_in_order_into_a_file_that_was_begun_anew(home):
    home.apply(Add(BOT, "甲"), Add(BOT, "乙"), Add(BOT, "丙"))
    deleted = home.apply(Clear(BOT))
    home.apply(Add(BOT, "丁"))
    home.store.restore("back", ANN, bool, deleted.number)
    assert home.texts() == ["甲", "乙", "丙", "丁"]


@pytest.mark.parametrize("heading", ["", "# 记忆\n\n"])
def test_removed_entries_come_back_in_order_after_a_hand_edit_and_twins_all_do(home, heading):
    home.write(f"{heading}- 甲 [status: disabled]\n- 乙\n- 甲\n- 丙 [status: disabled]\n- 丙\n")
    entries = home.view().entries
    home.apply(*map(Remove, entries))
    home.write(f"{heading}手写\n")
    home.undo()
    assert home.view().entries == entries
