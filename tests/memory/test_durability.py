import json
import multiprocessing
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from memory.edits import Add
from tests.memory import child
from tests.memory.home import ANN, BOT, BRACKET, TEAM, Home, refused

# A fork server imports once for all the children.
PROCESSES = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
PROCESSES.set_forkserver_preload([child.__name__])


def prepared(root):
    home = Home(root)
    home.apply(Add(BOT, "三楼"), Add(BOT, "搬走", "old"))
    return home


@pytest.fixture(scope="module")
def crashes(tmp_path_factory):
    """The folder as a process left it, for each point at which it can die."""
    roots = []
    while True:
        root = prepared(tmp_path_factory.mktemp("crash")).root
        process = PROCESSES.Process(target=child.crash, args=(root, len(roots)))
        process.start()
        process.join()
        if process.exitcode != child.DIED:
            assert process.exitcode == 0
            assert len(roots) > 10
            return roots
        roots.append(root)


@pytest.fixture
def crashed(crashes, tmp_path):
    """Copies of those in which the set had been recorded; only the first crash comes before that."""
    return [Home(shutil.copytree(root, tmp_path / root.name)) for root in crashes[1:]]


def test_a_crash_before_the_record_changes_nothing(crashes, tmp_path):
    home, untouched = Home(crashes[0]), prepared(tmp_path)
    assert home.store.recorded("cut") is None
    assert (home.files(), home.journal()) == (untouched.files(), untouched.journal())


def test_a_crash_at_any_later_point_is_finished_once_and_can_be_undone(crashed, tmp_path):
    whole = prepared(tmp_path / "whole")
    before, changes = whole.files(), child.change(whole)
    for home in crashed:
        assert "搬走" in home.texts()
        home.store.recover()
        assert (home.files(), home.journal()) == (whole.files(), whole.journal())
        assert not list(home.root.rglob("*.tmp"))
        assert home.store.apply("cut", [], ANN) == changes
        home.undo()
        assert home.files() == before


def test_the_next_writer_finishes_it_and_keeps_hand_edits(crashed):
    for home in crashed:
        home.write(home.read() + "- 手写\n")
        home.apply(Add(TEAM, "之后"))
        assert home.texts() == ["搬走", "之后", "八楼", "手写", "瓷砖"]
        assert "[[old]]" not in home.read()
        assert len(home.journal()) == 8


@pytest.mark.parametrize("lost", [1, 18, 150])
def test_a_journal_cut_in_mid_write_is_completed(crashed, lost):
    home = next(home for home in crashed if len(home.journal()) > 2)
    path = home.root / "journal.jsonl"
    whole = path.read_bytes()
    path.write_bytes(whole[:-lost])
    home.store.recover()
    assert path.read_bytes() == whole


def test_a_journal_with_no_final_newline_gets_whole_lines(home):
    home.root.mkdir()
    (home.root / "journal.jsonl").write_bytes(b'{"text":"old"}')
    home.apply(Add(BOT, "甲"))
    assert [line["text"] for line in home.journal()] == ["old", "甲"]


def test_two_processes_writing_200_entries_each_lose_none(home):
    together = PROCESSES.Barrier(2)
    writers = [PROCESSES.Process(target=child.write, args=(home.root, name, together)) for name in "甲乙"]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    expected = sorted(f"{name}{number}" for name in "甲乙" for number in range(200))
    assert sorted(home.texts()) == sorted(line["text"] for line in home.journal()) == expected
    assert home.read().count("100 条") == 4


def test_threads_sharing_a_store_lose_none(home):
    def write_then_read(number):
        (entry,) = home.apply(Add(BOT, f"第{number}条")).added
        return home.view().holds(entry.fact)

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(write_then_read, range(40)))
    assert len(home.texts()) == 40


def test_a_lock_that_is_never_freed_is_reported(home, monkeypatch):
    monkeypatch.setattr("memory.lock._WAIT_SECONDS", 0.02)
    home.store.recover()
    with FileLock(home.root / ".changes" / "lock"), refused("busy"):
        home.apply(Add(BOT, "甲"))


def block_writes(home, scope):
    obstacle = home.path(scope=scope).with_name(".MEMORY.md.tmp")
    obstacle.mkdir(parents=True)
    return obstacle


def test_a_change_that_could_not_begin_does_not_happen_later(home):
    obstacle = block_writes(home, BOT)
    with refused("unwritable"):
        home.apply(Add(BOT, "甲"))
    obstacle.rmdir()
    home.apply(Add(BOT, "乙"))
    assert home.texts() == ["乙"]


def test_a_change_that_failed_half_way_is_finished_later(home):
    obstacle = block_writes(home, BOT)
    with refused("unfinished"):
        home.apply(Add(TEAM, "甲"), Add(BOT, "乙"))
    obstacle.rmdir()
    home.store.recover()
    assert home.texts() == ["甲", "乙"]


VERSION_1 = {
    "version": 1,
    "id": "first",
    "number": 1,
    "at": 1798153200000,
    "person": "ann",
    "by": "chat",
    "undoes": None,
    "journal_size": 0,
    "files": [
        {
            "scope": "bot:assistant",
            "topic": "",
            "before": None,
            "after": "4760a8cc184b7f09492c54949b5d7655",
            "splices": [{"at": 0, "old": "", "new": f"# 笔记\n\n- 甲 {BRACKET}\n"}],
            "steps": [{"old": None, "new": f"甲 {BRACKET}", "below": None}],
        }
    ],
}


def leave_pending(home, record):
    path = home.root / ".changes" / "pending.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record), encoding="utf-8")
    return path


def test_a_record_of_version_1_still_opens(home):
    leave_pending(home, VERSION_1)
    assert home.store.recorded("first").added == home.view().entries
    assert home.read() == f"# 笔记\n\n- 甲 {BRACKET}\n"
    assert (home.root / ".changes" / "a7937b64b8caa58f03721bb6bacf5c78.json").exists()
    home.undo()
    assert home.files() == {}


def test_an_unfinished_set_from_a_newer_version_is_not_guessed_at(home):
    path = leave_pending(home, {**VERSION_1, "version": 2})
    with refused("bad_record"):
        home.apply(Add(BOT, "乙"))
    assert path.exists()
    assert home.files() == {}


def test_damaged_history_stops_neither_writing_nor_undoing(home):
    home.apply(Add(BOT, "甲"))
    (home.root / ".changes" / "0.json").write_bytes(b"{")
    (home.root / ".changes" / "last").unlink()
    home.apply(Add(BOT, "乙"))
    assert home.undo().removed[0].text == "乙"
