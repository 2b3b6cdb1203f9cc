"""`homing bot`."""

from typing import Annotated

from cyclopts import App, Parameter

from gateway import bots
from gateway.cli.common import Flag, home_for_command, show
from memory.scope import Scope

app = App(name="bot", help="Manage bots.")


@app.command
async def add(
    name: str, /, *, model: str | None = None, group: Annotated[tuple[str, ...], Parameter(negative=())] = ()
) -> None:
    """Add a bot.

    Parameters
    ----------
    model
        As provider/model, if not the default one.
    group
        A group whose memory it shares. Repeat it for several.
    """
    async with home_for_command() as home:
        await bots.add_bot(home, name, model, group)
        show(home.words("bots.added", bot=name))


@app.command(name="list")
async def list_() -> None:
    """List the bots."""
    async with home_for_command() as home:
        for name, bot in home.settings.bots.items():
            platforms = dict.fromkeys(each.platform for each in home.accounts.values() if each.bot == name)
            entries = await bots.count_entries(home, Scope("bot", name))
            about = {"model": bot.model or home.settings.model or "-", "groups": ", ".join(bot.groups) or "-"}
            show(home.words("bots.line", bot=name, entries=entries, platforms=", ".join(platforms), **about))


@app.command(name="set")
async def set_(name: str, key: str, value: str, /) -> None:
    """Change one of a bot's settings, as in: homing bot set assistant memory.write confirm.

    Parameters
    ----------
    value
        Lists are written a,b. An empty value restores the default.
    """
    async with home_for_command() as home:
        await bots.set_key(home, name, key, value)
        show(home.words("bots.changed", bot=name, key=key))
        if key.endswith("share") and {"bot", "team"} & set(home.settings.bots[name].memory.share):
            show(home.words("bots.share_warning", bot=name))


@app.command
async def remove(
    name: str, /, *, move_memory_to: str | None = None, delete_memory: Flag = False, delete_conversations: Flag = False
) -> None:
    """Remove a bot, with its logins and the rules that delivered through them.

    Parameters
    ----------
    move_memory_to
        The bot that takes its memory.
    delete_memory
        Delete its memory. It can be restored for 30 days.
    delete_conversations
        Erase its conversations for good, instead of handing them to the default bot.
    """
    async with home_for_command() as home:
        choices = {"delete_memory": delete_memory, "delete_conversations": delete_conversations}
        heir = await bots.remove_bot(home, "cli", name, move_to=move_memory_to, **choices)
        show(home.words("bots.removed_erased" if delete_conversations else "bots.removed", bot=name, heir=heir))
