"""What one change set did to one file, told twice: to the byte, and entry by entry.

The splices give the exact text while the file is as the change found it. After a hand edit the steps are used.
These classes are stored in records, so a field may be added, with a default, but never renamed or dropped.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from hashlib import sha256

from memory.document import split_lines


@dataclass(frozen=True)
class Splice:
    at: int
    """In code points, into the text before the change."""
    old: str
    new: str


@dataclass(frozen=True)
class Step:
    """An entry that was added, removed or replaced, spelt as after its bullet. With neither side, it was purged."""

    old: str | None
    new: str | None
    below: str | None = None
    """The digest of the line above a removed entry, or of no text if it was first, so that it can go back in order."""


@dataclass(frozen=True)
class Patch:
    scope: str
    topic: str
    before: str | None
    """The file's digest, or None if there was no file; likewise `after`."""
    after: str | None
    splices: tuple[Splice, ...]
    steps: tuple[Step, ...]
    path: str = ""
    """Set for a file in the bot's directory, which has no topic and no steps."""
    mode: int | None = None
    """That file's, so that one which was deleted comes back with it."""

    @classmethod
    def between(cls, scope: str, topic: str, before: str | None, after: str | None, steps: Sequence[Step]) -> "Patch":
        old, new = split_lines(before or ""), split_lines(after or "")
        splices = tuple(
            Splice(sum(map(len, old[:start])), "".join(old[start:end]), "".join(new[new_start:new_end]))
            for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
            if kind != "equal"
        )
        return cls(scope, topic, digest(before), digest(after), splices, tuple(steps))

    def applied_to(self, before: str | None) -> str | None:
        text = before or ""
        for splice in reversed(self.splices):
            text = text[: splice.at] + splice.new + text[splice.at + len(splice.old) :]
        return None if self.after is None else text

    def loosened(self, steps: Sequence[Step]) -> "Patch":
        """With only these steps, and digests that no text has, so that it is merged entry by entry."""
        return replace(self, before="", after=None if self.after is None else "", splices=(), steps=tuple(steps))

    def inverse(self) -> "Patch":
        splices, shift = [], 0
        for splice in self.splices:
            splices.append(Splice(splice.at + shift, splice.new, splice.old))
            shift += len(splice.new) - len(splice.old)
        steps = tuple(Step(step.new, step.old, step.below) for step in reversed(self.steps))
        return replace(self, before=self.after, after=self.before, splices=tuple(splices), steps=steps)


def digest(text: str | None) -> str | None:
    return None if text is None else sha256(text.encode()).hexdigest()[:32]
