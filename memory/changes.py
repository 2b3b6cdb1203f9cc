"""Who changed memory, and what came of it."""

from dataclasses import dataclass
from typing import Literal

from memory.entry import Entry
from memory.scope import Scope


@dataclass(frozen=True)
class Author:
    person: str
    """Whose `undo` takes the change back."""
    by: str
    """The way it came, such as `chat`: the journal's `by`, and a new entry's source."""


@dataclass(frozen=True)
class Difference:
    """One entry that was added (no `before`), removed (no `after`), changed or moved."""

    number: int
    """Within its set. It never changes, so a purge leaves gaps."""
    before: Entry | None
    after: Entry | None

    @property
    def entry(self) -> Entry:
        """As it last stood."""
        entry = self.after or self.before
        assert entry
        return entry


@dataclass(frozen=True)
class Hunk:
    """Lines that stand together, without their ends."""

    removed: tuple[str, ...]
    added: tuple[str, ...]


@dataclass(frozen=True)
class FileChange:
    """What became of a file in a bot's directory."""

    scope: Scope
    path: str
    kind: Literal["created", "changed", "deleted"]
    hunks: tuple[Hunk, ...]

    @property
    def tally(self) -> str:
        return f"+{sum(len(each.added) for each in self.hunks)} -{sum(len(each.removed) for each in self.hunks)}"


@dataclass(frozen=True)
class ChangeSet:
    """What was really written. A duplicate makes no difference, and prose is only in `scopes`."""

    id: str
    number: int
    at: int
    """Unix milliseconds."""
    author: Author
    differences: tuple[Difference, ...]
    scopes: frozenset[Scope]
    """Those in which a file changed."""
    files: tuple[FileChange, ...] = ()
    undoes: str | None = None
    """The id of the set that this one took back."""

    @property
    def added(self) -> tuple[Entry, ...]:
        return tuple(each.after for each in self.differences if each.after)

    @property
    def removed(self) -> tuple[Entry, ...]:
        return tuple(each.before for each in self.differences if each.before)
