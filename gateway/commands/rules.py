import asyncio
import re

from gateway.caller import ChatCaller
from gateway.commands.command import command
from gateway.errors import Refused
from gateway.rules import manage
from scheduler.when import split_when

_DELETE = re.compile(r"(?:delete|删除)\s*[#＃]?(\d{1,9})", re.IGNORECASE)


@command("remind", "提醒", "提醒我")
async def remind(caller: ChatCaller, rest: str) -> str:
    if not rest:
        raise Refused("rules.remind_usage")
    when, text = await asyncio.to_thread(split_when, rest, caller.settings.timezone, caller.home.now())
    if not text.strip():
        raise Refused("rules.remind_usage")
    return manage.confirmation(caller, await manage.create(caller, when, "text", text))


@command("rules", "规则")
async def rules(caller: ChatCaller, rest: str) -> str:
    if match := _DELETE.fullmatch(rest):
        rule = await manage.delete(caller, int(match[1]))
        return caller.words("rules.deleted", number=rule.id, title=rule.title)
    if rest:
        raise Refused("rules.usage")
    lines = [f"- {manage.describe(caller, rule)}" for rule in await manage.own(caller)]
    return "\n".join([*lines, "", caller.words("rules.usage")]) if lines else caller.words("rules.none")
