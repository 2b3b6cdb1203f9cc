"""Rank entries against a query by scanning them. Chinese has no spaces, so it is matched by pairs of characters."""

import heapq
import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from memory.entry import Entry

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
    texts: Sequence[str]
    whole: str

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Searchable":
        texts = [_fold(f"{entry.topic} {entry.text}") for entry in entries]
        return cls(entries, texts, "\n".join(texts))


def rank(files: Sequence[Searchable], query: str, limit: int) -> list[Entry]:
    """The best first: a rare term counts for more than a common one, and ties keep the files' order."""
    entries = [entry for file in files for entry in file.entries]
    scores: dict[int, float] = {}
    for term in _terms(query):
        hits: list[int] = []
        first = 0
        for file in files:
            if term in file.whole:
                hits += [number for number, text in enumerate(file.texts, first) if term in text]
            first += len(file.texts)
        weight = math.log(1 + len(entries) / max(1, len(hits)))
        for number in hits:
            scores[number] = scores.get(number, 0) + weight
    return [entries[number] for number in heapq.nlargest(limit, sorted(scores), key=scores.__getitem__)]


def _terms(query: str) -> list[str]:
    query = _fold(query[:1000]).strip()
    terms = []
    for run in _RUN.finditer(_FILLER.sub(" ", query)):
        word = run[0]
        terms += [word[start : start + 2] for start in range(len(word) - 1)] if run[1] and word[1:] else [word]
    if len(query) <= 4 or not terms:
        terms.append(query)  # It may be one word that only looks like filler, such as 目的.
    return list(dict.fromkeys(terms))[:_MOST_TERMS]


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
