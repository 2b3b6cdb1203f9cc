"""Text, dates and numbers, as people type them in a chat or a shell."""

import re
from datetime import date

from gateway.errors import Refused
from memory.entry import read_date

_NEVER = ("never", "none", "永不", "永久", "无")


def unbulleted(text: str) -> str:
    """A line that was copied from a file or a list brings its bullet along."""
    return re.sub(r"\A\s*[-*•]\s+", "", text)


def day_in(text: str) -> date:
    if not (day := read_date(text.strip())):
        raise Refused("memory.bad_date")
    return day


def expiry_in(text: str) -> date | None:
    return None if text.strip().lower() in _NEVER else day_in(text)


def is_only_numbers(text: str) -> bool:
    """As in `2 3`, `-5` or `和 2` after a first number."""
    return re.fullmatch(r"(?:[\s\d#＃,，、.。~～和-]|and)+", text) is not None


def change_in(text: str) -> tuple[int, int | None]:
    """A change's number, and after a dot that of one of its items."""
    if not (typed := re.fullmatch(r"[#＃]?(\d{1,9})(?:[.．。](\d{1,9}))?[.。]?", text.strip())):
        raise Refused("memory.restore_usage")
    return int(typed[1]), int(typed[2]) if typed[2] else None
