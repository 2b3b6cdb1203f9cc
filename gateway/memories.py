"""Memory on someone's behalf. Tools and commands are thin callers of these functions."""

import asyncio
from collections.abc import Callable, Sequence

from gateway.caller import Caller
from gateway.errors import Refused
from memory.changes import Author, ChangeSet
from memory.edits import Add, Edit, Remove, Replace
from memory.entry import Entry
from memory.view import View


async def remember(caller: Caller, text: str, scope: str = "", topic: str = "", replaces: str = "") -> ChangeSet:
    def plan() -> list[Edit]:
        if replaces:
            return [Replace(_view(caller, scope).find(replaces, topic or None), text)]
        return [Add(caller.access.destination(scope), text, topic)]

    return await _write(caller, plan)


async def forget(caller: Caller, match: str, scope: str = "", topic: str = "") -> ChangeSet:
    return await _write(caller, lambda: [Remove(_view(caller, scope).find(match, topic or None))])


async def undo(caller: Caller) -> ChangeSet:
    return await asyncio.to_thread(caller.home.memory.undo, caller.key, _author(caller), caller.access.writes)


async def recall(caller: Caller, query: str = "", scope: str = "", topic: str = "") -> list[Entry]:
    return await asyncio.to_thread(lambda: _view(caller, scope).search(query, topic or None))


async def view(caller: Caller, scope: str = "") -> View:
    return await asyncio.to_thread(_view, caller, scope)


def receipt(caller: Caller, change: ChangeSet, *, hint: bool = True) -> str:
    """What was really written, for the person who asked."""
    words = caller.words
    lines = [words("memory.removed", place=place_of(caller, entry), text=entry.text) for entry in change.removed]
    lines += [words("memory.added", place=place_of(caller, entry), text=entry.text) for entry in change.added]
    return "\n".join(lines) + words("memory.undo_hint") * hint if lines else words("memory.unchanged")


def place_of(caller: Caller, entry: Entry) -> str:
    scope = caller.words(f"memory.scope_{entry.scope.kind}", name=entry.scope.name)
    return f"{scope} · {entry.topic}" if entry.topic else scope


async def _write(caller: Caller, plan: Callable[[], Sequence[Edit]]) -> ChangeSet:
    """The one write path: permission here, then the store's secret filter, limits and crash-safe apply."""
    store = caller.home.memory

    def write() -> ChangeSet:
        # A resumed turn must not plan again: the entry that it removed is no longer there to be found.
        if done := store.recorded(caller.key):
            return done
        edits = plan()
        _permit(caller, edits)
        return store.apply(caller.key, edits, _author(caller))

    return await asyncio.to_thread(write)


def _permit(caller: Caller, edits: Sequence[Edit]) -> None:
    if caller.by_model and caller.bot.memory.write != "auto":
        raise Refused("memory.commands_only")
    for edit in edits:
        scope = edit.scope if isinstance(edit, Add) else edit.entry.scope
        if scope not in caller.access.writes:
            raise Refused("memory.owner_only", scope=scope.key)


def _view(caller: Caller, scope: str) -> View:
    return caller.home.memory.view(caller.access.scopes_named(scope))


def _author(caller: Caller) -> Author:
    return Author(caller.access.person, caller.via)
