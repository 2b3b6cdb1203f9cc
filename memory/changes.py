"""Who changed memory, and what came of it."""

from dataclasses import dataclass

from memory.entry import Entry


@dataclass(frozen=True)
class Author:
    person: str
    """Whose `undo` takes the change back."""
    by: str
    """The way it came, such as `chat`: the journal's `by`, and a new entry's source."""


@dataclass(frozen=True)
class ChangeSet:
    """What was really written. A changed entry is in both lists; a duplicate is in neither."""

    id: str
    added: tuple[Entry, ...] = ()
    removed: tuple[Entry, ...] = ()
