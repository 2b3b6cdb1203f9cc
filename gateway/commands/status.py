from datetime import timedelta

from gateway.caller import ChatCaller
from gateway.commands.command import command
from gateway.rules import manage
from gateway.store import outbox

_FAILURES_SHOWN_FOR = timedelta(days=7)


@command("status", "状态")
async def status(caller: ChatCaller, _: str) -> str:
    words, access, home = caller.words, caller.access, caller.home
    sees_all = access.is_owner and not caller.chat.address.is_group
    lines = [
        words("status.bot", bot=access.bot),
        words("status.model", model=caller.model or words("status.none")),
        words("status.memory", scopes=", ".join(scope.key for scope in access.reads) or words("status.none")),
        words("status.rules", count=len(await manage.own(caller))),
    ]
    if sees_all:
        lines += _channels(caller)
    since = home.now() - _FAILURES_SHOWN_FOR
    counts = await home.db.read(outbox.count_undelivered, None if sees_all else caller.chat.id, since)
    lines += [words(f"status.letters_{state}", count=count) for state, count in counts.items()]
    return "\n".join(f"- {line}" for line in lines)


def _channels(caller: ChatCaller) -> list[str]:
    lines = []
    for key, health in caller.running.health().items():
        if (account := caller.home.accounts.get(key)) and account.platform != "terminal":
            state = caller.words(f"status.{health.state}", cause=health.detail)
            lines.append(caller.words(f"status.{account.platform}", bot=account.bot, state=state))
    return lines
