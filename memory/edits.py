"""What a caller may ask of memory. An edit can be stored as JSON, in a proposal, and applied later."""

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
    op: Literal["replace"] = field(default="replace", kw_only=True, repr=False)


Edit = Annotated[Add | Remove | Replace, Discriminator("op")]
