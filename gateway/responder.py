"""Works out who a turn is for, and hands it to a command, the model or a rule."""

import asyncio
from collections.abc import Container

import structlog

from gateway import commands
from gateway.access import OWNER, access_for
from gateway.agent.turn import AgentTurn, cut_short
from gateway.approvals.tool_calls import carry_out
from gateway.attachments.compose import compose
from gateway.caller import ChatCaller, Running
from gateway.delivery import Delivery
from gateway.ending import Ending
from gateway.errors import REFUSALS, explain
from gateway.home import Home
from gateway.intake import is_allow
from gateway.rules.run import run_rule
from gateway.store import chats, inbox, rules
from gateway.store.database import Tx
from gateway.store.turns import Turn

# Rules have places of their own, so that the reports due at eight never keep a person waiting.
MOST_CHAT_TURNS = 64
MOST_RULE_TURNS = 8

log = structlog.get_logger()


class Responder:
    def __init__(self, home: Home, delivery: Delivery, running: Running) -> None:
        self._home, self._delivery, self._running = home, delivery, running
        self._chat_places = asyncio.Semaphore(MOST_CHAT_TURNS)
        self._rule_places = asyncio.Semaphore(MOST_RULE_TURNS)

    async def respond(self, turn: Turn) -> Ending:
        if not (caller := await self._caller(turn)):
            log.warning("no longer admitted", account=turn.first.account, sender=turn.first.sender)
            return Ending("")
        try:
            if turn.first.kind == "command":
                return Ending(await commands.run(caller, turn.text))
            if turn.first.kind == "rule":
                return await run_rule(caller, turn, self._rule_places)
            async with self._delivery.drafting(caller.chat, turn.key, turn.reply_to) as draft, self._chat_places:
                agent = AgentTurn(caller, turn, draft.update)
                prompt = carry_out(caller, int(turn.text)) if turn.first.kind == "approval" else compose(caller, turn)
                return await agent.run(await prompt)
        except REFUSALS as refusal:
            return Ending(explain(refusal, caller.words))

    async def cut_short(self, turn: Turn, notice: str = "") -> Ending:
        caller = await self._caller(turn)
        return await cut_short(caller, turn, notice) if caller else Ending("")

    async def _caller(self, turn: Turn) -> ChatCaller | None:
        """Rights are those of now, not those of when the message came or the rule was made."""
        item, home = turn.first, self._home
        settings, account = home.settings, home.accounts.get(item.account)
        if not account:
            return None
        choices = settings.bots if item.person == OWNER else ()
        chat, conversation = await home.db.write(_place_of, item, account.bot, choices)
        where = None if item.kind == "command" and is_allow(item.text) else chat.address
        if not (account.still_admits(item.sender, item.person, where) and conversation.bot in settings.bots):
            return None
        audience = {"in_group": chat.address.is_group, "incognito": chat.incognito and not item.rule}
        return ChatCaller(
            home=home,
            settings=settings,
            access=access_for(settings, conversation.bot, item.person, **audience),
            key=turn.key,
            via="rule" if item.rule else "chat",
            running=self._running,
            chat=chat,
            conversation=conversation,
            sender=item.sender,
        )


def _place_of(tx: Tx, item: inbox.Item, own_bot: str, choices: Container[str]) -> tuple[chats.Chat, chats.Conversation]:
    chat = chats.get(tx, item.chat)
    if rule := rules.get(tx, item.rule) if item.rule else None:
        return chat, chats.conversation(tx, chat.id, rule.bot, rule.id)
    if chat.bot != own_bot and chat.bot not in choices:  # The bot that /bot chose is gone, or its chooser is.
        chat = chats.choose_bot(tx, chat.id, own_bot)
    return chat, chats.current_conversation(tx, chat)
