"""Editors and other programs that save, empty or damage a file while memory is in use."""

import os
import sys
from threading import Timer

import pytest

from memory.directory.reader import Directory
from memory.edits import Add, Remove, WriteFile
from memory.purge import PurgeTarget
from tests.memory.sandbox import ANN, BOT, Sandbox, refused

FACTS = [f"第 {number} 件事" for number in range(50)]
TEXT = "# 我的记忆\n\n一段说明。\n\n" + "".join(f"- {fact}\n" for fact in FACTS)


def everything(_):
    return True


@pytest.fixture
def filled(sandbox):
    sandbox.write(TEXT)
    assert sandbox.texts() == FACTS
    return sandbox


def save_slowly(path, text):
    """Empty the file now, and fill it a moment later, as an editor that saves in place does."""
    file = path.open("w", encoding="utf-8")
    saving = Timer(0.1, lambda: (file.write(text), file.close()))
    saving.start()
    return saving


def test_a_write_during_a_save_in_place_waits_and_both_are_kept(filled):
    saving = save_slowly(filled.path(), TEXT + "- 手写的\n")
    filled.apply(Add(BOT, "花生过敏"))
    saving.join()
    assert filled.texts() == [*FACTS, "手写的", "花生过敏"]


def test_an_undo_during_a_save_in_place_takes_effect(filled):
    filled.apply(Add(BOT, "花生过敏"))
    saving = save_slowly(filled.path(), filled.read())
    filled.undo()
    saving.join()
    assert filled.read() == TEXT


def test_a_directory_file_that_is_being_saved_is_not_replaced(sandbox):
    root = sandbox.directory_of("assistant").root
    root.mkdir(parents=True)
    saving = save_slowly(root / "notes.md", TEXT)
    with refused("file_changed"):
        sandbox.apply(WriteFile("assistant", "notes.md", "一行\n", Directory(root).read("notes.md").version))
    saving.join()
    assert (root / "notes.md").read_text() == TEXT


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells whether a file is open for writing.")
def test_a_save_that_does_not_end_refuses_the_write(filled):
    with filled.path().open("w", encoding="utf-8") as file:
        assert [problem.reason for problem in filled.view().problems] == ["being_saved"]
        with refused("being_saved"):
            filled.apply(Add(BOT, "花生过敏"))
        file.write(TEXT)
    assert filled.texts() == FACTS
    assert not filled.store.changes(everything)


def test_an_edit_that_lands_while_our_copy_is_synced_is_kept(filled, monkeypatch):
    def edit_once(_):
        if filled.path().with_name(".MEMORY.md.tmp").exists() and "手写的" not in filled.read():
            filled.write(TEXT + "- 手写的\n")

    monkeypatch.setattr(os, "fsync", edit_once)
    filled.apply(Add(BOT, "花生过敏"))
    assert filled.texts() == [*FACTS, "手写的", "花生过敏"]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells whether a file is open for writing.")
def test_a_save_that_begins_between_our_last_check_and_the_rename_is_kept(filled, monkeypatch):
    saves, rename = [], os.replace

    def save_then_rename(source, target, **folders):
        if target == filled.path() and not saves:
            saves.append(save_slowly(target, TEXT + "- 手写的\n"))
        rename(source, target, **folders)

    monkeypatch.setattr(os, "replace", save_then_rename)
    filled.apply(Add(BOT, "花生过敏"))
    saves[0].join()
    assert filled.texts() == [*FACTS, "手写的", "花生过敏"]


@pytest.mark.parametrize("damage", ["", TEXT[:40], "\0" * 500, TEXT.encode() + b"\xff", None], ids=lambda _: "")
def test_a_damaged_file_is_reported_and_undo_restores_it_after_a_restart(filled, damage):
    filled.path().unlink() if damage is None else filled.write(damage)
    restarted = Sandbox(filled.root)
    assert restarted.view().problems[-1].reason == "damaged"
    restarted.undo()
    assert restarted.read() == TEXT
    assert not restarted.view().problems
    if isinstance(damage, bytes):
        assert [path.read_bytes() for path in filled.root.rglob("*.damaged")] == [damage]


def test_entries_that_were_lost_before_a_write_are_restored_beside_it(filled):
    filled.write("")
    filled.apply(Add(BOT, "花生过敏"))
    damage = filled.store.changes(everything)[1]
    filled.store.restore("again", ANN, everything, damage.number)
    assert filled.texts() == ["花生过敏", *FACTS]


def test_a_small_hand_edit_can_be_restored_but_is_not_undone_or_reported(filled):
    filled.write(TEXT.replace(f"- {FACTS[3]}\n", ""))
    assert not filled.view().problems
    with refused("nothing_to_undo"):
        filled.undo()
    [edit] = filled.store.changes(everything)
    filled.store.restore("again", ANN, everything, edit.number)
    assert filled.read() == TEXT


def test_damage_that_was_repaired_by_hand_does_not_take_the_next_undo(filled):
    filled.apply(Add(BOT, "花生过敏"))
    whole = filled.read()
    for text in ("", whole):
        filled.write(text)
        filled.view()
    filled.undo()
    assert filled.read() == TEXT


def test_our_own_removal_is_not_taken_for_a_hand_edit(filled):
    filled.apply(Remove(filled.find(FACTS[0])))
    assert [change.author for change in filled.store.changes(everything)] == [ANN]


def test_a_purge_reaches_what_was_removed_by_hand(filled):
    filled.write("- 别的\n")
    filled.store.purge("purge", PurgeTarget(FACTS[7]), ANN)
    assert not list(PurgeTarget(FACTS[7]).files_under(filled.root))
