import pytest

from memory.edits import Add, Remove, Replace
from tests.memory.home import BOT, BRACKET, refused


def test_an_entry_holds_300_code_points(home):
    home.apply(Add(BOT, " " + "😀" * 300 + "\n"))
    with refused("too_long"):
        home.apply(Add(BOT, "字" * 301))
    with refused("empty"):
        home.apply(Add(BOT, " \n\u3000"))
    assert home.texts() == ["😀" * 300]


@pytest.mark.parametrize(("topic", "limit", "reason"), [("", 4000, "full"), ("装修", 16000, "topic_full")])
def test_a_file_fills_exactly_to_its_limit(home, topic, limit, reason):
    home.write("字" * (limit - len(f"\n\n- 甲 {BRACKET}\n")) + "\n\n", topic)
    before = home.files()
    with refused(reason):
        home.apply(Add(BOT, "甲乙", topic))
    assert home.files() == before
    home.apply(Add(BOT, "甲", topic))
    assert len(home.read(topic)) == limit
    with refused(reason):
        home.apply(Replace(home.find("甲"), "甲乙"))
    home.apply(Add(BOT, "乙", topic), Remove(home.find("甲")))
    assert home.texts() == ["乙"]


def test_an_oversized_file_opens_and_takes_all_but_more_wording(home):
    home.write("".join(f"- 第{number}条 {BRACKET}\n" for number in range(200)))
    assert home.apply(Add(BOT, "第7条")).added == ()
    home.apply(Remove(home.find("第0条")))
    home.apply(Replace(home.find("第1条"), "短"))
    home.apply(Replace(home.find("第2条"), "第2条", disabled=True))
    home.apply(Add(BOT, "甲", "装修"))
    with refused("full"):
        home.apply(Add(BOT, "乙"))
    assert len(home.texts()) == 200


def test_a_scope_holds_40_topics(home):
    home.apply(*(Add(BOT, f"第{number}条", f"t{number}") for number in range(40)))
    with refused("too_many_topics"):
        home.apply(Add(BOT, "甲", "new"))
    home.apply(Add(BOT, "甲", "t1"))
    home.apply(Add(BOT, "乙", "new"), Remove(home.find("第0条")))
    assert len(home.files()) == 41


@pytest.mark.parametrize("topic", ["../x", "a/b", "a.b", "😀", "字" * 41, "a\0"])
def test_a_topic_name_is_letters_and_digits(home, topic):
    with refused("bad_topic"):
        home.apply(Add(BOT, "甲", topic))


@pytest.mark.parametrize("topic", ["Index", "nul"])
def test_reserved_topic_names_are_refused(home, topic):
    with refused("reserved_topic"):
        home.apply(Add(BOT, "甲", topic))


def test_the_topic_memory_is_the_main_file(home):
    assert home.apply(Add(BOT, "甲", "MEMORY")).added[0].topic == ""
