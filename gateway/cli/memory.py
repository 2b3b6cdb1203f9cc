"""`homing memory`: read and change memory as its owner."""

import re
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Annotated

from cyclopts import App, Parameter, validators

from gateway.admin import purge as purging
from gateway.base.errors import UserError, format_error
from gateway.cli.common import Bot, as_owner, ask, current_translator, is_yes, show
from gateway.core.caller import Caller
from gateway.core.installation import Installation
from gateway.features.memory import entries, history, listing
from gateway.features.memory.parse import parse_change, parse_date, parse_expiry
from gateway.features.memory.permissions import known_scopes, scope_named
from gateway.features.memory.render import MemoryRenderer
from gateway.features.memory.scopes import SettingsUpdate, configure, move_all
from gateway.settings.schema import ReadMode, SharedScope, WriteMode

app = App(name="memory", help="Read and change memory.", default_parameter=Parameter(negative=()))
app.command("gateway.cli.importing:import_memory", name="import", help="Take in memory from another assistant's file.")

ScopeName = Annotated[str, Parameter(help="team, bot, group, bot:NAME, group:NAME or person:ID.")]
Topic = Annotated[str, Parameter(help="A topic's name. MEMORY is the main file.")]
Number = Annotated[int, Parameter(help="As shown by `list` and `search`.")]
Source = Annotated[str, Parameter(help="An entry's number, or a scope.")]
ShownChange = Annotated[int | None, Parameter(help="The change to show whole.")]
Change = Annotated[str, Parameter(help="Its number, as shown by `changes`.")]
Limit = Annotated[int, Parameter(help="The most to show.", validator=validators.Number(gt=0))]
Day = Annotated[str, Parameter(help="A date, such as 2027-03-31.")]
Text = Annotated[str, Parameter(help="The words, which need no quotes.", allow_leading_hyphen=True)]

_MAX_ITEMS_PER_CHANGE = 5
_LONG_OPTION = re.compile(r"(?:--[^\W\d_]|[—–][a-z])[\w:-]*(=.*)?")
_SHORT_OPTION = re.compile(r"-[A-Za-z][\w-]*(=.*)?", re.ASCII)


@asynccontextmanager
async def _owner(bot: str | None = None) -> AsyncIterator[tuple[Installation, Caller, MemoryRenderer]]:
    async with as_owner(bot) as (installation, caller):
        yield installation, caller, MemoryRenderer(installation, caller, current_translator())


def _joined(words: Sequence[str]) -> str:
    """Join words into text, refusing a mistyped option. The parser lets one through, as text may start with `-`."""
    for word in words:
        if _LONG_OPTION.fullmatch(word) or (len(words) > 1 and _SHORT_OPTION.fullmatch(word)):
            raise UserError("memory.unknown_cli_option", option=word.partition("=")[0][:20])
    return " ".join(words)


@app.default
@app.command(name="list")
async def list_entries(*, scope: ScopeName = "", topic: Topic = "", bot: Bot = None) -> None:
    """List entries by file, with their numbers and the room left."""
    async with _owner(bot) as (installation, caller, render):
        show(render.listing(await listing.list_entries(installation, caller, scope, topic or None)))
        others = [known.key for known in await known_scopes(installation, caller) if known not in caller.access.reads]
        if others and not scope:
            show("\n" + render.translate("memory.other_scopes", scopes=", ".join(others)))


@app.command
async def search(*words: Text, scope: ScopeName = "", topic: Topic = "", bot: Bot = None) -> None:
    """Find entries as the model's `recall` does."""
    async with _owner(bot) as (installation, caller, render):
        show(render.search_results(await listing.search(installation, caller, _joined(words), scope, topic)))


@app.command
async def add(*text: Text, scope: ScopeName = "", topic: Topic = "", expires: Day = "never", bot: Bot = None) -> None:
    """Save an entry."""
    async with _owner(bot) as (installation, caller, render):
        last_day = parse_expiry(expires)
        outcome = await entries.remember(installation, caller, _joined(text), scope, topic, expires=last_day)
        show(render.outcome(outcome))


@app.command
async def edit(number: Number, /, *text: Text) -> None:
    """Give an entry new wording."""
    async with _owner() as (installation, caller, render):
        show(render.outcome(await entries.edit(installation, caller, number, _joined(text))))


@app.command
async def delete(*numbers: Number) -> None:
    """Delete entries. They can be restored for 30 days."""
    async with _owner() as (installation, caller, render):
        show(render.outcome(await entries.delete(installation, caller, numbers)))


@app.command
async def disable(*numbers: Number) -> None:
    """Hide entries from the model. They stay in their files."""
    async with _owner() as (installation, caller, render):
        show(render.outcome(await entries.set_disabled(installation, caller, numbers, True)))


@app.command
async def enable(*numbers: Number) -> None:
    """Show disabled entries to the model again."""
    async with _owner() as (installation, caller, render):
        show(render.outcome(await entries.set_disabled(installation, caller, numbers, False)))


@app.command
async def expire(number: Number, last_day: Day, /) -> None:
    """Set the last day on which an entry holds, or `never`."""
    async with _owner() as (installation, caller, render):
        show(render.outcome(await entries.expire(installation, caller, [number], parse_expiry(last_day))))


@app.command
async def move(what: Source, to: ScopeName, /, *, topic: Topic = "", bot: Bot = None) -> None:
    """Move the entry of that number, or all the entries of that scope, to another scope or topic."""
    await _move(what, to, topic, bot, copy=False)


@app.command
async def copy(what: Source, to: ScopeName, /, *, topic: Topic = "", bot: Bot = None) -> None:
    """Copy the entry of that number, or all the entries of that scope, to another scope or topic."""
    await _move(what, to, topic, bot, copy=True)


async def _move(what: str, to: str, topic: str, bot: str | None, *, copy: bool) -> None:
    async with _owner(bot) as (installation, caller, render):
        target, number = await scope_named(installation, caller, to), what.removeprefix("#")
        if number.isdecimal():
            outcome = await entries.move(installation, caller, [int(number[:18])], target, topic or None, copy=copy)
        elif topic:
            raise UserError("memory.topics_stay")
        else:
            source = await scope_named(installation, caller, "bot" if what == "all" else what)
            outcome = await move_all(installation, caller, source, target, copy=copy)
        show(render.moved(outcome))


@app.command
async def changes(number: ShownChange = None, /, *, limit: Limit = 20) -> None:
    """List the changes of the last 30 days, newest first, or show one of them whole."""
    async with _owner() as (installation, caller, render):
        recent = await history.changes(installation, caller)
        show(render.change_in_full(recent, number) if number else render.changes(recent[:limit], _MAX_ITEMS_PER_CHANGE))


@app.command
async def undo() -> None:
    """Take back your last change, in whichever scope."""
    async with _owner() as (installation, caller, render):
        show(render.undone(await history.undo(installation, caller)))


@app.command
async def restore(change: Change, /) -> None:
    """Put back what a change replaced: 12 for all of it, or 12.3 for one item."""
    async with _owner() as (installation, caller, render):
        show(render.restored(await history.restore(installation, caller, *parse_change(change))))


@app.command
async def log(
    *text: Text, scope: ScopeName = "", topic: Topic = "", since: Day = "", until: Day = "", limit: Limit = 100
) -> None:
    """Show the latest lines of the journal that match, oldest first."""
    async with _owner() as (installation, caller, render):
        first, last = (parse_date(day) if day else None for day in (since, until))
        wanted = history.LogFilter(scope, topic or None, first, last, _joined(text))
        show(render.journal(await history.log(installation, caller, wanted, limit)))


@app.command
async def purge(*text: Text, conversations: bool = False, dry_run: bool = False) -> None:
    """Erase a text for good from every scope, the journal and the undo history. On a terminal, it asks first.

    Parameters
    ----------
    conversations
        Erase it from past conversations and their summaries too.
    dry_run
        Only show the entries that would go.
    """
    async with _owner() as (installation, caller, render):
        translate, unwanted = render.translate, _joined(text)
        if dry_run or sys.stdin.isatty():
            show(render.purge_preview(await purging.preview_purge(installation, caller, unwanted)))
            if dry_run or not is_yes(await ask(translate("memory.purge_question"))):
                show(translate("memory.purge_declined"))
                return
        purged = await purging.purge(installation, caller, unwanted, conversations=conversations)
        show(translate("memory.purged", count=len(purged.change.removed)))
        for file in purged.files:
            show(translate("memory.purge_left_file", file=file))
        for file in purged.unsearched:
            show(translate("memory.purge_unsearched", file=file))
        if not purged.is_log_empty:
            show(translate("memory.purge_log_busy", file=f"{installation.paths.database}-wal"))
        for problem in purged.unread:
            show(format_error(problem, translate))
        if conversations:
            show(translate("memory.purged_conversations", count=len(purged.chats)))
        elif purged.chats:
            show("\n".join(translate("memory.purge_left_place", **vars(chat)) for chat in purged.chats))
            show(translate("memory.purge_left_hint"))


@app.command(name="set")
async def set_settings(
    *,
    enabled: Annotated[bool | None, Parameter(negative="--paused")] = None,
    scopes: Annotated[list[SharedScope] | None, Parameter(consume_multiple=True)] = None,
    write: WriteMode | None = None,
    read: ReadMode | None = None,
    bot: Bot = None,
) -> None:
    """Show or change how a bot uses memory. No entry is moved or deleted.

    Parameters
    ----------
    enabled
        Resume, or pause, all reading and writing.
    scopes
        Those that your own chats with it use.
    write
        What happens when the model wants to change memory.
    read
        How memory reaches the model.
    """
    async with _owner(bot) as (installation, caller, render):
        show(render.settings(await configure(installation, caller, SettingsUpdate(enabled, scopes, write, read))))
