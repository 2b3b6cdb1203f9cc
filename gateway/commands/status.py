"""/status, which shows the bot, its model, its memory and any problems."""

import asyncio
from datetime import timedelta

from gateway.base.errors import format_error
from gateway.base.markdown import literal
from gateway.commands.command import command
from gateway.core.caller import ChatCaller
from gateway.core.inference.calls import chosen_model
from gateway.core.installation import Installation
from gateway.features.bots import prefix
from gateway.features.bots.rename import ownerless_data
from gateway.features.bots.touched import touched_in
from gateway.features.rules import manage
from gateway.store import bots, history, outbox
from gateway.store.usage import cache_share
from memory.scope import Scope

_FAILURES_SHOWN_FOR = timedelta(days=7)


@command("status", "状态", urgent=True, takes_text=False)
async def status(installation: Installation, caller: ChatCaller, _: str) -> str:
    translate, access, sees_all = installation.translate, caller.access, caller.is_owner_alone
    lines = [
        translate("status.bot", bot=access.bot),
        translate("status.model", model=chosen_model(installation, caller) or translate("status.none")),
        *await _context(installation, caller),
        translate("status.memory", scopes=", ".join(scope.key for scope in access.reads) or translate("status.none")),
        *await _files(installation, caller),
        translate("status.rules", count=len(await manage.list_own(installation, caller))),
    ]
    if sees_all:
        lines += await _owner_only(installation, caller)
    since = installation.now() - _FAILURES_SHOWN_FOR
    counts = await installation.db.read(outbox.count_undelivered, None if sees_all else caller.chat.id, since)
    lines += [translate(f"status.outbox_{state}", count=count) for state, count in counts.items()]
    return "\n".join(f"- {line}" for line in lines)


async def _owner_only(installation: Installation, caller: ChatCaller) -> list[str]:
    """Return the problems of the settings and the files, and the state of each account."""
    translate, paths, settings = installation.translate, installation.paths, installation.settings
    memory = await asyncio.to_thread(installation.memory.view, caller.access.reads)
    in_database = await installation.db.read(bots.with_data)
    return [
        *filter(None, [installation.settings_problem(translate)]),
        *(format_error(problem, translate) for problem in memory.problems),
        *await asyncio.to_thread(prefix.problems, installation, caller),
        *_channels(installation),
        *await asyncio.to_thread(ownerless_data, paths, settings, in_database, translate),
    ]


async def _context(installation: Installation, caller: ChatCaller) -> list[str]:
    if not chosen_model(installation, caller):
        return []
    # An import at the top would load the agent and all its tools before the channels can connect.
    from gateway.agent.preview import fullness

    size, limit = await fullness(installation, caller)
    lines = [installation.translate("status.context", share=size / limit, size=size, limit=limit)]
    if (share := await installation.db.read(cache_share, caller.conversation.id)) is not None:
        lines.append(installation.translate("status.cache", share=share))
    return lines


async def _files(installation: Installation, caller: ChatCaller) -> list[str]:
    if Scope("bot", caller.access.bot) not in caller.access.reads:
        return []
    _, records = await installation.db.read(history.current, caller.conversation.id)
    last = max((record.turn for record in records), default=0)
    touched = touched_in([record for record in records if record.turn == last])
    lists = {"status.files_read": touched.read, "status.files_changed": touched.changed}
    return [installation.translate(key, files=", ".join(map(literal, paths))) for key, paths in lists.items() if paths]


def _channels(installation: Installation) -> list[str]:
    translate, lines = installation.translate, []
    for key, health in installation.running.health().items():
        if (account := installation.accounts.get(key)) and account.platform.is_chat_app:
            state = translate(f"status.{health.state}", cause=health.detail)
            lines.append(translate("status.account", account=account.label(translate), state=state))
    return lines
