import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from channels.markdown import count_tables
from channels.split import split_markdown

HEADER = "| a | b |\n|---|---|\n"
PARSER = MarkdownIt("commonmark").enable("table")


def at_most(characters):
    return lambda part: len(part) <= characters


def code_of(text):
    return "".join(token.content for token in PARSER.parse(text) if token.type == "fence")


def test_a_text_that_fits_is_left_as_it_is():
    assert split_markdown("  你好\n", at_most(10)) == ["  你好\n"]


@pytest.mark.parametrize("text", ["", " \n", "\n" * 100, " " * 100])
def test_blank_text_has_no_parts(text):
    assert split_markdown(text, at_most(10)) == []


@pytest.mark.parametrize(
    ("text", "limit", "parts"),
    [
        ("一\n\n二\n\n三三三\n四四四", 9, ["一\n\n二", "三三三\n四四四"]),
        ("一一。一\n二二。二\n三三。三", 12, ["一一。一\n二二。二", "三三。三"]),
        ("他说：“好。”然后，走了。", 10, ["他说：“好。”", "然后，走了。"]),
        ("Pi is 3.14. It is not 3.", 18, ["Pi is 3.14.", "It is not 3."]),
        ("see https://a.example/b now", 20, ["see", "https://a.example/b", "now"]),
        ("一二三四五六七", 3, ["一二三", "四五六", "七"]),
        ("前言前言\n\n# 标题\n\n正文正文", 12, ["前言前言", "# 标题\n\n正文正文"]),
        ("- 一\n  - 甲\n- 二\n  - 乙", 14, ["- 一\n  - 甲", "- 二\n  - 乙"]),
        ("引\n\n一一。二二。三三。四四。", 9, ["引\n\n一一。二二。", "三三。四四。"]),
    ],
)
def test_cuts_fall_at_the_best_boundary(text, limit, parts):
    assert split_markdown(text, at_most(limit)) == parts


@pytest.mark.parametrize("fence", ["```", "````", "~~~"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_code_block_is_closed_and_reopened_with_its_language(fence, line_end):
    code = "".join(f"def f{n}():\n    return {n}\n\n" for n in range(20))
    parts = split_markdown(f"{fence}python\n{code}{fence}".replace("\n", line_end), at_most(100))
    assert len(parts) > 3
    assert all(part.startswith(f"{fence}python{line_end}") and part.endswith(f"\n{fence}") for part in parts)
    assert "".join(map(code_of, parts)) == code


@pytest.mark.parametrize(("lead", "margin"), [("> ", "> "), ("1. ", "   "), ("- 甲\n  - 乙\n\n    ", "    ")])
def test_code_in_a_list_or_quotation_stays_code(lead, margin):
    lines = [f"  print({n})\n" for n in range(30)]
    parts = split_markdown(f"{lead}```py\n" + "".join(margin + line for line in [*lines, "```"]), at_most(100))
    assert "".join(map(code_of, parts)) == "".join(lines)


def test_a_table_repeats_its_header():
    rows = [f"| 行{n} | 值 |" for n in range(30)]
    parts = split_markdown(HEADER + "\n".join(rows), at_most(80))
    assert all(part.startswith(HEADER) for part in parts)
    assert [row for part in parts for row in part.splitlines()[2:]] == rows


def test_a_header_too_large_to_repeat_is_sent_once():
    parts = split_markdown(f"| {'头' * 90} |\n|---|\n" + "| 行 |\n" * 40, at_most(60))
    assert all(len(part) <= 60 for part in parts)
    assert ("".join(parts).count("头"), "".join(parts).count("行")) == (90, 40)


def test_the_limit_may_be_on_tables():
    table = HEADER + "| 1 | 2 |\n"
    text = "\n".join([table] * 3 + [f"```\n{table}```\n"] + [table] * 4)
    assert [count_tables(part) for part in split_markdown(text, lambda part: count_tables(part) <= 3)] == [3, 3, 1]


@pytest.mark.parametrize("unit", ["字", "一句话。", "一行\n", "一段\n\n", "- 项\n"])
def test_the_work_grows_in_step_with_the_text(unit):
    def characters_read(size):
        sizes = []
        split_markdown(unit * (size // len(unit)), lambda part: sizes.append(len(part)) or len(part) <= 300)
        return sum(sizes)

    assert characters_read(20_000) < 5 * characters_read(5_000)


# The content is Chinese and the markup ASCII, so that what is repeated can be told from what must arrive once.
words = st.text("天地玄黄😀。， ", min_size=1, max_size=120).map(lambda text: "文" + text)
lines = st.lists(words, min_size=1, max_size=6)
block = st.one_of(
    lines.map("\n".join),
    words.map("## {}".format),
    lines.map(lambda items: "\n".join(f"- {item}" for item in items)),
    lines.map(lambda code: "```py\n" + "\n".join(code) + "\n```"),
    lines.map(lambda code: "> ```py\n> " + "\n> ".join(code) + "\n> ```"),
    lines.map(lambda rows: HEADER + "\n".join(f"| {row} | 格 |" for row in rows)),
)


def content(text):
    return re.sub(r"[\x00-\x7f]", "", text)


@given(st.lists(block, max_size=8).map("\n\n".join), st.integers(60, 600))
def test_documents_keep_their_content_and_their_code(text, limit):
    parts = split_markdown(text, lambda part: len(part.encode()) <= limit)
    assert all(part.strip() and len(part.encode()) <= limit and part.count("```") % 2 == 0 for part in parts)
    assert content("".join(parts)) == content(text)
    assert content("".join(map(code_of, parts))) == content(code_of(text))


SCRAPS = ["```", "~~~", "\n", "\n\n", "\r", "\t", "    ", "> ", "- ", "1. ", "#", "|", "\0", "字", "长" * 30, HEADER]


@given(st.lists(st.sampled_from(SCRAPS), min_size=10, max_size=60).map("".join), st.integers(1, 80))
def test_any_text_is_split_within_the_limit_and_loses_nothing(text, limit):
    parts = split_markdown(text, at_most(limit))
    assert all(part.strip() and len(part) <= limit for part in parts)
    sent = iter("".join(parts))
    assert all(character in sent for character in text if not character.isspace())
