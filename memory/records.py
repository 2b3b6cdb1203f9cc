"""`.changes/`: each change set as a JSON file, written before the change and kept to undo it.

    pending.json    the set being applied; there is at most one, since it is written under the lock
    <digest>.json   a finished set, named after its id
    last            the newest set's number; the clock cannot order them, as it may be set back

Every method needs the lock.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import structlog
from pydantic import TypeAdapter, ValidationError

from memory.changes import ChangeSet
from memory.entry import Entry
from memory.errors import MemoryRefused
from memory.files import read_text, rename, write_text
from memory.patch import Patch, digest
from memory.scope import Scope

log = structlog.get_logger()


@dataclass(frozen=True, kw_only=True)
class Record:
    version: Literal[1] = 1
    id: str
    number: int
    at: int
    """Unix milliseconds."""
    person: str
    by: str
    undoes: str | None = None
    journal_size: int
    """In bytes, before this set's lines."""
    files: tuple[Patch, ...]

    def entries(self) -> Iterator[tuple[Literal["add", "remove"], Entry]]:
        for patch in self.files:
            scope = Scope.parse(patch.scope)
            for step in patch.steps:
                if step.old:
                    yield "remove", Entry.parse(scope, patch.topic, step.old)
                if step.new:
                    yield "add", Entry.parse(scope, patch.topic, step.new)

    def change_set(self) -> ChangeSet:
        entries = list(self.entries())
        added = tuple(entry for op, entry in entries if op == "add")
        return ChangeSet(self.id, added, tuple(entry for op, entry in entries if op == "remove"))


class Records:
    def __init__(self, folder: Path) -> None:
        self._folder, self._pending, self._last = folder, folder / "pending.json", folder / "last"

    def get(self, change_id: str) -> Record | None:
        return _read(self._path(change_id))

    def pending(self) -> Record | None:
        return _read(self._pending)

    def next_number(self) -> int:
        last = (read_text(self._last) or "").strip()
        return 1 + (int(last) if last.isdecimal() else max((record.number for record in self.history()), default=0))

    def begin(self, record: Record) -> None:
        write_text(self._pending, _adapter().dump_json(record, indent=1).decode() + "\n")

    def abandon(self) -> None:
        write_text(self._pending, None)

    def finish(self, record: Record) -> None:
        write_text(self._last, f"{record.number}\n")
        rename(self._pending, self._path(record.id))

    def history(self) -> list[Record]:
        """Finished sets, newest first."""
        records = []
        for path in self._folder.glob("[0-9a-f]*.json"):
            try:
                records.append(_read(path))
            except MemoryRefused as refusal:
                log.warning("memory record skipped", file=str(path), reason=refusal.key)
        return sorted(filter(None, records), key=lambda record: record.number, reverse=True)

    def drop_older_than(self, at: int) -> None:
        for record in self.history():
            if record.at < at:
                self._path(record.id).unlink(missing_ok=True)

    def _path(self, change_id: str) -> Path:
        return self._folder / f"{digest(change_id)}.json"


def _read(path: Path) -> Record | None:
    text = read_text(path)
    try:
        return None if text is None else _adapter().validate_json(text)
    except ValidationError:
        raise MemoryRefused("bad_record", file=str(path)) from None


@cache
def _adapter() -> TypeAdapter[Record]:
    return TypeAdapter(Record)
