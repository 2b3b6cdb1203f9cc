"""One run of a rule."""

import asyncio
from dataclasses import replace
from datetime import timedelta

from gateway.agent.prompt import Prompt
from gateway.agent.turn import AgentTurn
from gateway.caller import ChatCaller
from gateway.ending import Ending
from gateway.store import rules
from gateway.store.turns import Turn

_ON_TIME = timedelta(minutes=1)
_BRIEF = "[A scheduled run. Nobody is waiting to reply: your answer is sent as the report. Invent nothing.]\n{prompt}"


async def run_rule(caller: ChatCaller, turn: Turn, places: asyncio.Semaphore) -> Ending:
    if not (rule := await caller.home.db.read(rules.get, turn.first.rule)):
        return Ending("")  # It was deleted after it fell due.
    due = turn.first.at.astimezone(rule.timezone)
    late = caller.words("rules.late", due=due) if caller.home.now() - due > _ON_TIME else ""
    if rule.kind == "text":
        return Ending(caller.words("rules.reminder", text=rule.body, late=late))
    async with places:
        ending = await AgentTurn(caller, turn, lambda _: None).run(Prompt(_BRIEF.format(prompt=rule.body)))
    return replace(ending, reply=caller.words("rules.report", title=rule.title, late=late, text=ending.reply))
