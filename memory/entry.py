"""One remembered thing, and how it is spelt after its bullet: `text [source: chat; added: 2026-12-25]`."""

import re
from dataclasses import dataclass
from datetime import date

from memory.scope import Scope

# Chinese keyboards type full-width colons and semicolons.
_BRACKET = re.compile(r"\[((?:source|added|expires|status) ?[:：][^\]]*)\]$", re.IGNORECASE)
_PAIR = re.compile(r"(\w+) ?[:：] ?(.*)")
_DATE = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\ud800-\udfff\ufeff]")


@dataclass(frozen=True, slots=True)
class Fact:
    """Something that a model was shown. With no text, it is a topic's name."""

    scope: Scope
    topic: str
    text: str


@dataclass(frozen=True, slots=True)
class Entry:
    scope: Scope
    topic: str
    """Empty for MEMORY.md."""
    text: str
    source: str = ""
    added: date | None = None
    expires: date | None = None
    """The last day on which it holds."""
    disabled: bool = False
    extra: tuple[str, ...] = ()
    """The rest of its bracket, which is kept as it was written."""

    @property
    def fact(self) -> Fact:
        return Fact(self.scope, self.topic, self.text)

    def is_expired(self, today: date) -> bool:
        return self.expires is not None and self.expires < today

    def is_live(self, today: date) -> bool:
        return not self.disabled and not self.is_expired(today)

    def spell(self) -> str:
        """Always with a bracket, so that one at the end of the text is never taken for the entry's own."""
        pairs = [
            f"source: {one_line(re.sub(r'[][;；]', '', self.source))}",
            f"added: {self.added}" if self.added else "",
            f"expires: {self.expires}" if self.expires else "",
            "status: disabled" if self.disabled else "",
            *self.extra,
        ]
        return f"{self.text} [{'; '.join(filter(None, pairs))}]"

    @classmethod
    def parse(cls, scope: Scope, topic: str, spelling: str) -> "Entry":
        bracket = _last_bracket(spelling)
        if bracket is None:
            return cls(scope, topic, spelling)
        source, disabled, extra = "", False, []
        dates: dict[str, date] = {}
        for part in filter(None, map(str.strip, bracket[1].replace("；", ";").split(";"))):
            pair = _PAIR.fullmatch(part)
            key, value = (pair[1].lower(), pair[2]) if pair else ("", "")
            if key == "source":
                source = value
            elif key in ("added", "expires") and (day := read_date(value)):
                dates[key] = day
            elif key == "status" and value.lower() == "disabled":
                disabled = True
            else:
                extra.append(part)
        text = spelling[: bracket.start()].rstrip()
        return cls(scope, topic, text, source, dates.get("added"), dates.get("expires"), disabled, tuple(extra))


def one_line(text: str) -> str:
    """The text as an entry holds it."""
    return " ".join(_UNPRINTABLE.sub("", text).split())


def comparable(text: str) -> str:
    """The form in which two texts count as the same."""
    return "".join(text.lower().split())


def read_date(text: str) -> date | None:
    """Only with the year first, since 01/02/2027 is two dates."""
    parts = _DATE.fullmatch(text)
    try:
        return date(int(parts[1]), int(parts[2]), int(parts[3])) if parts else None
    except ValueError:
        return None


def _last_bracket(spelling: str) -> re.Match[str] | None:
    if not spelling.endswith("]"):
        return None
    start, first = len(spelling), spelling.rfind("]", 0, -1) + 1  # A bracket has no `]` inside.
    while (start := spelling.rfind("[", first, start)) >= 0:
        if bracket := _BRACKET.match(spelling, start):
            return bracket
    return None
