"""Adding, changing and removing bots and their groups."""

import asyncio
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass

from gateway import conversations, memories
from gateway.caller import Via, owner_caller
from gateway.errors import Refused
from gateway.home import Home
from gateway.settings.file import Document, table
from gateway.settings.schema import Settings
from gateway.store import erasure
from memory.scope import Scope


@dataclass(frozen=True)
class Group:
    name: str
    bots: tuple[str, ...]
    shared: bool


async def count_entries(home: Home, scope: Scope) -> int:
    return await asyncio.to_thread(lambda: len(home.memory.view([scope]).entries))


async def add_bot(home: Home, name: str, model: str | None = None, groups: Sequence[str] = ()) -> None:
    if name in home.settings.bots:
        raise Refused("bots.exists", bot=name)
    given = {key: value for key, value in {"model": model, "groups": list(groups)}.items() if value}
    await home.edit_settings(lambda document: _bots(home, document).update({name: given}))


async def set_key(home: Home, bot: str, key: str, typed: str) -> None:
    """`typed` is a TOML value, or else plain text. An empty one removes the key, which restores its default."""
    bot, (*tables, last) = home.settings.bot_named(bot), key.split(".")
    try:
        value = tomllib.loads(f"value = {typed}")["value"]
    except tomllib.TOMLDecodeError:
        value = typed
    if isinstance(value, str) and isinstance(_current(home.settings, bot, key), tuple):
        value = value.strip("[]").replace("，", ",").replace(",", " ").split()

    def change(document: Document) -> None:
        section = table(_bots(home, document), bot, *tables)
        if typed:
            section[last] = value
        else:
            section.pop(last, None)

    await home.edit_settings(change)


async def remove_bot(
    home: Home, via: Via, bot: str, *, move_to: str | None, delete_memory: bool, delete_conversations: bool
) -> str:
    """Returns the bot that takes its conversations. The settings change last, so a crash leaves it there to remove."""
    settings, bot = home.settings, home.settings.bot_named(bot)
    if not (others := {name: each for name, each in settings.bots.items() if name != bot}):
        raise Refused("bots.last", bot=bot)
    remaining, scope = settings.model_copy(update={"bots": others}), Scope("bot", bot)
    entries = await count_entries(home, scope)
    if (move_to and delete_memory) or (entries and not (move_to or delete_memory)):
        raise Refused("bots.choose_for_memory", bot=bot, count=entries)
    if move_to:
        await memories.move_all(owner_caller(home, bot, via), scope, Scope("bot", remaining.bot_named(move_to)))
    await memories.delete_scope(owner_caller(home, bot, via), scope)
    heir, accounts = remaining.bot_named(None), [key for key, each in home.accounts.items() if each.bot == bot]
    erased = await home.db.write(erasure.retire_bot, bot, heir, accounts, erase=delete_conversations)
    await conversations.clear_traces(home, erased)
    await home.edit_settings(lambda document: _bots(home, document).pop(bot))
    return heir


def groups_of(settings: Settings) -> dict[str, Group]:
    """A group exists once it has a table of its own, or a bot names it."""
    names = dict.fromkeys([*settings.groups, *(group for bot in settings.bots.values() for group in bot.groups)])
    return {
        name: Group(
            name, tuple(key for key, bot in settings.bots.items() if name in bot.groups), settings.is_shared(name)
        )
        for name in names
    }


def group_named(settings: Settings, name: str) -> Group:
    if name not in (groups := groups_of(settings)):
        raise Refused("bots.no_such_group", group=name, groups=", ".join(groups) or "-")
    return groups[name]


async def add_group(home: Home, name: str, bots: Sequence[str] = ()) -> None:
    if name in groups_of(home.settings):
        raise Refused("bots.group_exists", group=name)
    await _seat(home, name, bots, joining=True)


async def join_group(home: Home, name: str, bots: Sequence[str]) -> None:
    await _seat(home, group_named(home.settings, name).name, bots, joining=True)


async def leave_group(home: Home, name: str, bots: Sequence[str]) -> None:
    await _seat(home, group_named(home.settings, name).name, bots, joining=False)


async def share_group(home: Home, name: str, *, shared: bool) -> None:
    group = group_named(home.settings, name)
    await home.edit_settings(lambda document: table(document, "groups", group.name).update(shared=shared))


async def remove_group(home: Home, via: Via, name: str) -> None:
    group = group_named(home.settings, name)
    await memories.delete_scope(owner_caller(home, None, via), Scope("group", name))
    await leave_group(home, name, group.bots)
    await home.edit_settings(lambda document: table(document, "groups").pop(name, None))


async def _seat(home: Home, group: str, bots: Sequence[str], *, joining: bool) -> None:
    def change(document: Document) -> None:
        table(document, "groups", group)
        for bot in map(home.settings.bot_named, bots):
            section = table(_bots(home, document), bot)
            others = [each for each in section.get("groups", ()) if each != group]
            section["groups"] = [*others, group] if joining else others

    await home.edit_settings(change)


def _bots(home: Home, document: Document) -> Document:
    """A file that names no bot has the default one, which must not vanish when another is written down."""
    if "bots" not in document:
        table(document, "bots", home.settings.bot_named(None))
    return table(document, "bots")


def _current(settings: Settings, bot: str, key: str) -> object:
    value: object = settings.bots[bot]
    for part in key.split("."):
        value = getattr(value, part, None)
    return value
