"""Putting on record a call that draws, films or listens."""

from gateway.caller import ChatCaller
from gateway.models.interface import Usage
from gateway.store import usage


async def record(caller: ChatCaller, model: str, used: Usage) -> None:
    access = caller.access
    spender = usage.Spender(access.bot, access.person, caller.conversation.rule if caller.via == "rule" else 0)
    await caller.home.db.write(usage.add, spender, model, caller.home.now(), used)
