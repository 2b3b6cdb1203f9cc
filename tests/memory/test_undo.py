from datetime import timedelta
from uuid import uuid4

from hypothesis import given, settings
from hypothesis import strategies as st

from memory.edits import Add, Clear, Move, Remove, Replace
from tests.memory.home import ANN, BO, BOT, BRACKET, TEAM, Home, refused
from tests.memory.test_hand_edits import LEFT


def test_repeated_undos_walk_backwards_whatever_the_clock_did(home):
    for text in ("甲", "乙", "乙"):
        home.apply(Add(BOT, text))
        home.now -= timedelta(hours=1)
    assert [home.undo().removed[0].text for _ in range(2)] == ["乙", "甲"]
    with refused("nothing_to_undo"):
        home.undo()
    assert [line["op"] for line in home.journal()] == ["add", "add", "remove", "remove"]


def test_a_repeated_undo_id_undoes_once(home):
    home.apply(Add(BOT, "甲"))
    home.apply(Add(BOT, "乙"))
    assert home.store.undo("u", ANN, bool) == home.store.undo("u", ANN, bool) == home.store.recorded("u")
    assert home.texts() == ["甲"]


def test_undo_reaches_only_the_persons_changes_within_the_scopes(home):
    home.apply(Add(BOT, "甲"))
    home.apply(Add(BOT, "乙"), Add(TEAM, "丙"))
    home.apply(Add(BOT, "丁"), author=BO)
    home.undo(scopes=[BOT])
    assert home.texts() == ["丙", "乙", "丁"]


def test_hand_edits_survive_and_entries_go_back_to_their_places(home):
    home.write("## 工作\n\n- 甲 [source: x]\n- 乙\n\n## 生活\n\n- 丙\n- 丁\n")
    home.apply(Remove(home.find("乙")), Remove(home.find("丙")), Replace(home.find("甲"), "戊"), Add(BOT, "己"))
    home.write("前言\r\n\r\n" + home.read().replace("\n", "\r\n") + "- 手写\r\n")
    home.undo()
    expected = "前言\n\n## 工作\n\n- 甲 [source: x]\n- 乙\n\n## 生活\n\n- 丙\n- 丁\n- 手写\n"
    assert home.read() == expected.replace("\n", "\r\n")


def test_a_new_topic_stays_for_what_was_added_by_hand(home):
    home.apply(Add(BOT, "甲", "装修"))
    home.write(home.read("装修") + "- 手写\n", "装修")
    home.undo()
    assert home.read("装修") == "# 装修\n\n- 手写\n"
    assert "- [[装修]] — 1 条" in home.read()


def test_an_entry_reworded_by_hand_is_left_and_no_earlier_change_is_taken_instead(home):
    home.apply(Add(BOT, "甲"))
    home.apply(Add(BOT, "乙"))
    home.write(home.read().replace("乙", "丙"))
    assert home.undo().removed == ()
    assert home.texts() == ["甲", "丙"]
    home.undo()
    assert home.read() == f"# 机器人记忆\n\n- 丙 {BRACKET}\n"


def test_records_are_kept_30_days(home):
    home.store.apply("old", [Add(BOT, "甲")], ANN)
    home.now += timedelta(days=1)
    home.apply(Add(BOT, "乙"))
    home.now += timedelta(days=30)
    home.undo()
    with refused("nothing_to_undo"):
        home.undo()
    assert home.store.recorded("old") is None
    assert home.texts() == ["甲"]


PLACES = st.tuples(st.sampled_from([TEAM, BOT]), st.sampled_from(["", "装修", "trip"]))
KINDS = ["add", "remove", "replace", "disable", "move", "copy"]
STARTS = st.dictionaries(PLACES, st.sampled_from(["", "# 装修\n", *LEFT.values()]), max_size=3)


def moves_of(kinds):
    return st.tuples(st.sampled_from(kinds), PLACES, st.sampled_from("甲乙丙丁"), st.integers(0, 9))


def make(home, move):
    kind, (scope, topic), text, number = move
    entries = home.view().entries
    entries = [entry for entry in entries if not entry.text.startswith("后加")]
    if kind == "restore" and (changes := home.store.changes(bool)):
        change = changes[number % len(changes)]
        only = change.differences[0].number if change.differences and topic else None
        return home.store.restore(uuid4().hex, ANN, bool, change.number, only)
    if kind in ("add", "restore") or not entries:
        return home.apply(Add(scope, text, topic))
    entry = entries[number % len(entries)]
    edits = {
        "remove": [Remove(entry)],
        "replace": [Replace(entry, text)],
        "disable": [Replace(entry, entry.text, disabled=not entry.disabled)],
        "move": [Move(entry, scope, topic)],
        "copy": [Move(entry, scope, copy=True)],
        "clear": [Clear(scope)],
    }
    return home.apply(*edits[kind])


def start(folder, files):
    home = Home(folder)
    for (scope, topic), text in files.items():
        home.write(text, topic, scope)
    return home


@settings(max_examples=50)
@given(files=STARTS, moves=st.lists(moves_of([*KINDS, "clear", "restore"]), min_size=1, max_size=8))
def test_any_changes_undone_in_reverse_restore_the_bytes(tmp_path_factory, files, moves):
    home, states = start(tmp_path_factory.mktemp("undo"), files), []
    for move in moves:
        before = home.files()
        make(home, move)
        if home.files() != before:
            states.append(before)
    for before in reversed(states):
        home.undo()
        assert home.files() == before


@settings(max_examples=50)
@given(files=STARTS, moves=st.lists(st.tuples(moves_of(KINDS), PLACES), min_size=1, max_size=6))
def test_with_hand_edits_between_them_what_is_left_is_the_start_and_the_hand_edits(tmp_path_factory, files, moves):
    home, changes = start(tmp_path_factory.mktemp("undo"), files), 0
    expected = set(home.view().entries)
    for number, (move, (scope, topic)) in enumerate(moves):
        before = home.files()
        make(home, move)
        changes += home.files() != before
        text = home.read(topic, scope) if home.path(topic, scope).exists() else ""
        home.write(f"{text}\n- 后加{number}\n", topic, scope)
        expected.add(home.find(f"后加{number}"))
    for _ in range(changes):
        home.undo()
    assert sorted(home.view().entries, key=repr) == sorted(expected, key=repr)
