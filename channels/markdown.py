"""Finds the code and the tables in Markdown, as CommonMark with GitHub's tables reads it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LINE_END = re.compile(r"\r\n?|\n")
_SIGN_OF_CODE = re.compile(r"`|~~~|    |\t")
_CELL = re.compile(r"(?:\\\||[^|])+")
# An escaped or unmatched run of backticks is consumed too, so that no part of it opens a span.
_SPAN = re.compile(r"\\.|(`++)(?P<rest>.*?(?<!`)\1(?!`))?", re.DOTALL)


@dataclass(frozen=True)
class Block:
    """Whole lines of a text, as offsets. The body is what lies between a code block's fences, or a table's rows."""

    kind: str  # markdown-it's name: paragraph, heading, fence, code_block, table, tr, list_item and so on.
    depth: int
    start: int
    end: int
    body_start: int
    body_end: int


def blocks(text: str) -> Iterator[Block]:
    """The blocks at every depth, in the order in which they open."""
    offsets = [0, *(match.end() for match in _LINE_END.finditer(text)), len(text)]
    for token in _parser().parse(text):
        if token.map is None or token.type == "inline":
            continue
        kind = token.type.removesuffix("_open")
        first, last = body_first, body_last = token.map
        if kind == "table":
            body_first += 2
        elif kind == "fence":
            body_first += 1
            body_last = body_first + (token.content.removesuffix("\n").count("\n") + 1 if token.content else 0)
        yield Block(kind, token.level, offsets[first], offsets[last], offsets[body_first], offsets[body_last])


def count_tables(text: str) -> int:
    if "|" not in text or "-" not in text:
        return 0
    return sum(token.type == "table_open" for token in _parser().parse(text))


def map_prose(text: str, prose: Callable[[str], str], code: Callable[[str], str] = str) -> str:
    """Rewrite each code block or span, with its backticks, by `code`, and each stretch between them by `prose`."""
    if not _SIGN_OF_CODE.search(text):
        return prose(text)
    pieces, done = [], 0
    for start, end in _code_ranges(text):
        pieces += [prose(text[done:start]), code(text[start:end])]
        done = end
    return "".join([*pieces, prose(text[done:])])


def _code_ranges(text: str) -> Iterator[tuple[int, int]]:
    for block in blocks(text):
        if block.kind in ("fence", "code_block"):
            yield block.start, block.end
        elif block.kind in ("paragraph", "heading"):
            yield from _spans(text, block.start, block.end)
        elif block.kind == "tr":
            for cell in _CELL.finditer(text, block.start, block.end):
                yield from _spans(text, *cell.span())


def _spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    return (match.span() for match in _SPAN.finditer(text, start, end) if match["rest"])


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # No chat app shows HTML blocks, and only the block structure is wanted.
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
