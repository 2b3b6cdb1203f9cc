"""Rank entries against a query by scanning them. Chinese has no spaces, so it is matched by pairs of characters."""

import heapq
import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from memory.entry import Entry, one_line

_MOST_TERMS = 16
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_RUN = re.compile(rf"([{_UNSPACED}]+)|[^\W{_UNSPACED}]+")
# The words that make a sentence a question, and say nothing of its subject.
_FILLER = re.compile(
    r"什么时候|为什么|怎么样|是不是|有没有|还?记得|告诉|请问|关于|什么|怎么|多少|一下|哪[里儿个些]?|[我你他她]们?"
    r"|[的了吗呢吧啊是在有和跟要叫谁]"
    r"|(?<![a-z0-9])(?:a|an|the|is|are|was|do|does|did|i|me|my|you|your|of|to|in|on|at|for|and|about|s"
    r"|what|when|where|which|who|how)(?![a-z0-9])"
)


@dataclass(frozen=True)
class Searchable:
    """One file's entries, folded once for all queries."""

    entries: Sequence[Entry]
    lines: str

    @classmethod
    def of(cls, topic: str, entries: Sequence[Entry]) -> "Searchable":
        topic = one_line(topic)
        return cls(entries, _fold("\n".join(f"{topic} {entry.text}" for entry in entries)))


def rank(files: Sequence[Searchable], query: str, limit: int) -> list[Entry]:
    """The best first: a rare term counts for more than a common one, and ties keep the files' order."""
    total = sum(len(file.entries) for file in files)
    scores: list[dict[int, float]] = [{} for _ in files]
    for term in _terms(query):
        # A match runs to its line's end, so an entry counts once, and is known by where it ends.
        pattern = re.compile(f"{re.escape(term)}.*")
        hits = [[match.end() for match in pattern.finditer(file.lines)] for file in files]
        weight = math.log(1 + total / max(1, sum(map(len, hits))))
        for score, ends in zip(scores, hits, strict=True):
            for end in ends:
                score[end] = score.get(end, 0) + weight
    scored = ((-points, number, end) for number, score in enumerate(scores) for end, points in score.items())
    best = [(files[number], end) for _, number, end in heapq.nsmallest(limit, scored)]
    return [file.entries[file.lines.count("\n", 0, end)] for file, end in best]


def _terms(query: str) -> list[str]:
    query = " ".join(_fold(query[:1000]).split())
    terms = []
    for run in _RUN.finditer(_FILLER.sub(" ", query)):
        word = run[0]
        terms += [word[start : start + 2] for start in range(len(word) - 1)] if run[1] and word[1:] else [word]
    if query and (len(query) <= 4 or not terms):
        terms.append(query)  # It may be one word that only looks like filler, such as 目的.
    return list(dict.fromkeys(terms))[:_MOST_TERMS]


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
