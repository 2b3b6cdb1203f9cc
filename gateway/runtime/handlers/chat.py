"""How a turn that a person is waiting for replies in its chat."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

import structlog

from channels.protocol import Draft
from gateway.core.caller import ChatCaller
from gateway.core.outbox.post import post
from gateway.core.turn_result import TurnResult
from gateway.runtime import summoning
from gateway.runtime.handlers.base import Handler
from gateway.store import outbox
from gateway.store.database import Tx
from gateway.store.outbox import OutboxMessage

_SECONDS_BETWEEN_DRAFT_CHECKS = 0.05

log = structlog.get_logger()


class ChatHandler(Handler):
    """The base of the handlers for messages, commands and approved calls."""

    @asynccontextmanager
    async def working(self, caller: ChatCaller) -> AsyncIterator[Callable[[str], None]]:
        """Show the chat that the bot is at work, wait for a slot, and yield a function that shows the text so far."""
        async with (
            self.delivery.drafting(caller.chat, self.turn) as draft,
            self.slots.hold(caller),
        ):
            unchecked = Draft(draft.chat, draft.key, draft.save_state)
            passing_on = asyncio.create_task(self._pass_on_while_allowed(unchecked, draft))
            try:
                yield lambda text: unchecked.update(summoning.heading(caller) + text)
            finally:
                passing_on.cancel()

    async def _pass_on_while_allowed(self, unchecked: Draft, shown: Draft) -> None:
        """Let the channel have each new text only after the caller's rights have been checked."""
        try:
            while True:
                await asyncio.sleep(_SECONDS_BETWEEN_DRAFT_CHECKS)
                text = await unchecked.changed()
                await self.installation.refresh_settings()
                if await self.installation.db.read(self.lost_rights):
                    return
                shown.update(text)
        except Exception:
            log.exception("could not check the caller's rights, so the answer is not streamed")

    def finish(self, tx: Tx, result: TurnResult) -> None:
        """Post the reply, and release the messages that were held until this person wrote again."""
        self._post(tx, result.reply, untrusted=result.untrusted)
        outbox.release_chat(tx, self.item.chat)

    def split(self, tx: Tx) -> None:
        self._post(tx, "")
        super().split(tx)

    def _post(self, tx: Tx, reply: str, *, untrusted: bool = False) -> None:
        installation, turn, now = self.installation, self.turn, self.installation.now()
        # A draft that the chat already shows has to be closed, even if there is nothing to say.
        if reply or outbox.draft_state(tx, turn.key):
            text = reply or installation.translate("chat.interrupted")
            message = OutboxMessage(turn.key, self.item.chat, "reply", text, now, reply_to=turn.reply_to)
            message = replace(message, untrusted=untrusted)
            post(tx, installation, message if self.needs_allowed_chat else replace(message, audience="anyone"))
