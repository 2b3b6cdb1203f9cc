"""A Bloom filter of the pairs of characters in each part of a text, so that a search can pass over most parts."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import pairwise

MOST_PARTS = 64  # Each has one bit of every slot.
_CHARACTERS_FOR_A_SLOT = 2  # Then a part seems to have one in thirty of the pairs that it lacks.


class Sieve:
    def __init__(self, parts: Sequence[str]) -> None:
        size = sum(map(len, parts)) // _CHARACTERS_FOR_A_SLOT + 1
        slots = [0] * size
        for number, part in enumerate(parts):
            bit = 1 << number
            for mark in marks_of(part):
                slots[mark % size] |= bit
        self._slots, self._all = array("Q", slots), (1 << len(parts)) - 1

    def parts_with(self, marks: Sequence[int]) -> Iterator[int]:
        """In order, the number of each part that has these pairs, and by chance of a few that do not."""
        slots, bits = self._slots, self._all
        for mark in marks:
            bits &= slots[mark % len(slots)]
        while bits:
            lowest = bits & -bits
            yield lowest.bit_length() - 1
            bits ^= lowest


def marks_of(text: str) -> list[int]:
    return list(map(hash, pairwise(text)))
