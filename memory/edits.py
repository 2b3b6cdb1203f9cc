"""What a caller may ask of memory. An edit can be stored as JSON, in a proposal, and applied later."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, Literal

from pydantic import Discriminator

from memory.entry import Entry
from memory.scope import Scope


@dataclass(frozen=True)
class Add:
    """A duplicate in the same file writes nothing, unless that entry was disabled or expired: then it holds again."""

    scope: Scope
    text: str
    topic: str = ""
    expires: date | None = None
    source: str = ""
    added: date | None = None
    """An imported entry's own. By default, the author's way and today."""
    op: Literal["add"] = field(default="add", kw_only=True, repr=False)


@dataclass(frozen=True)
class Remove:
    """Refused if the entry has changed since it was read."""

    entry: Entry
    op: Literal["remove"] = field(default="remove", kw_only=True, repr=False)


@dataclass(frozen=True)
class Replace:
    """Change an entry where it stands. Refused if it has changed since it was read.

    New wording takes a new source and date, and drops an expiry that has passed.
    """

    entry: Entry
    text: str
    expires: date | Literal["keep"] | None = "keep"
    disabled: bool | Literal["keep"] = "keep"
    renewed: bool = False
    """Takes a new source and date even with the same wording."""
    op: Literal["replace"] = field(default="replace", kw_only=True, repr=False)


@dataclass(frozen=True)
class Move:
    """Take an entry elsewhere as it is spelt, source and date included. Refused if it has changed since it was read."""

    entry: Entry
    scope: Scope
    topic: str | None = None
    """None keeps its topic."""
    copy: bool = False
    op: Literal["move"] = field(default="move", kw_only=True, repr=False)


@dataclass(frozen=True)
class Clear:
    """Delete a scope's files, prose included."""

    scope: Scope
    op: Literal["clear"] = field(default="clear", kw_only=True, repr=False)


@dataclass(frozen=True)
class Fill:
    """Bring back an exported file of a scope as it is, prose included. Refused if the scope has that file."""

    scope: Scope
    topic: str
    text: str
    op: Literal["fill"] = field(default="fill", kw_only=True, repr=False)


@dataclass(frozen=True)
class WriteFile:
    """Create, change or delete a file in a bot's directory. Refused if it has changed since it was read."""

    bot: str
    path: str
    text: str | None
    """All of it, or None to delete it. The file keeps its own line ends, BOM and mode."""
    was: str | None
    """The `version` that was read, or None for a new file."""
    op: Literal["write_file"] = field(default="write_file", kw_only=True, repr=False)

    @property
    def scope(self) -> Scope:
        return Scope("bot", self.bot)


Edit = Annotated[Add | Remove | Replace | Move | Clear | Fill | WriteFile, Discriminator("op")]


def scopes_of(edits: Iterable[Edit]) -> set[Scope]:
    """Where they would write."""
    scopes = set()
    for edit in edits:
        if isinstance(edit, Add | Move | Clear | Fill | WriteFile):
            scopes.add(edit.scope)
        if isinstance(edit, Remove | Replace) or (isinstance(edit, Move) and not edit.copy):
            scopes.add(edit.entry.scope)
    return scopes
