"""Mistakes that a person can mend, and the one way of telling them."""

from gateway.locales import Words
from memory.errors import MemoryRefused
from scheduler.errors import ScheduleRefused


class Refused(Exception):
    """`key` names the catalogue line that gives the cause and the mend; `details` fill it in."""

    def __init__(self, key: str, /, **details: object) -> None:
        super().__init__(key)
        self.key, self.details = key, details


REFUSALS = (Refused, MemoryRefused, ScheduleRefused)


def explain(refusal: Refused | MemoryRefused | ScheduleRefused, words: Words) -> str:
    return words(refusal.key, **refusal.details)
