"""Sends the outbox's messages, in order for each chat and one part at a time."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial

import structlog

from channels.backoff import backoff
from channels.errors import HoldUntilUserWrites, LoginRequired, OutcomeUnknown, QuotaSpent, Rejected, RetryLater
from channels.protocol import Channel, Draft, Outgoing, Receipt, ShowsProgress
from channels.registry import platforms
from gateway.core.installation import Installation
from gateway.core.outbox import undelivered
from gateway.core.outbox.parts import is_chart, parts_of
from gateway.core.outbox.post import may_receive
from gateway.runtime.lanes import Lanes, cancel
from gateway.store import outbox
from gateway.store.chats import Chat
from gateway.store.database import StorageError, Tx
from gateway.store.outbox import OutboxMessage
from gateway.store.turns import Turn

MAX_TRIES = 100  # About 35 minutes, which is within the hour for which a platform remembers a key.
MAX_DRAFT_WAIT_SECONDS = 30  # For the last update of a draft to end, before the finished text replaces it.

log = structlog.get_logger()


@dataclass(frozen=True)
class Hooks:
    """What the rules do about their messages. Each runs in the transaction that records the outcome of a send."""

    on_shown: Callable[[Tx, Installation, OutboxMessage], None]  # The first part has been sent.
    on_undelivered: Callable[[Tx, Installation, OutboxMessage, outbox.State], None]
    fallback_for: undelivered.FallbackFinder


class Delivery:
    def __init__(self, installation: Installation, hooks: Hooks) -> None:
        self._installation, self._hooks = installation, hooks
        self.lanes: Lanes[int] = Lanes(self._deliver_next, installation.timings.first_retry_wait)
        self._progress_tasks: set[asyncio.Task[None]] = set()
        self._release_tasks: dict[str, asyncio.Task[None]] = {}  # By account, for its stalled messages.

    async def resume(self) -> None:
        """Wake every chat that has pending messages."""
        for chat in await self._installation.db.read(outbox.pending_chats):
            self.lanes.wake(chat)

    @asynccontextmanager
    async def drafting(self, chat: Chat, turn: Turn) -> AsyncIterator[Draft]:
        """Show the chat that the turn's answer is being written, in whichever way its platform supports."""
        db, key, reply_to = self._installation.db, turn.key, turn.reply_to if chat.address.is_group else ""

        async def save(state: str) -> None:
            message = OutboxMessage(key, chat.id, "reply", "", self._installation.now(), reply_to=reply_to, draft=state)
            await db.write(outbox.save_draft, message)

        saved_state = await db.read(outbox.draft_state, key) if turn.is_resumed else ""
        draft = Draft(chat.address, f"{key}-0", save, saved_state, reply_to)
        if not isinstance(channel := self._installation.running.channel(chat.account), ShowsProgress):
            yield draft
            return
        task = asyncio.create_task(self._show_progress(chat, channel, draft), name=key)
        self._progress_tasks.add(task)
        task.add_done_callback(self._progress_tasks.discard)
        try:
            yield draft
        finally:
            task.cancel()  # It is not awaited, since removing a typing indicator must not delay the answer.

    async def close(self, grace: float) -> None:
        await self.lanes.close(grace)
        await cancel(list(self._release_tasks.values()), grace)
        if self._progress_tasks:
            await asyncio.wait(self._progress_tasks, timeout=grace)

    async def _show_progress(self, chat: Chat, channel: ShowsProgress, draft: Draft) -> None:
        await self.lanes.idle(chat.id)  # A draft is a message too, and must not overtake earlier ones.
        try:
            await channel.show_progress(draft)
        except Exception:
            log.exception("could not show progress")

    async def _deliver_next(self, chat_id: int) -> bool:
        """Send the chat's next message or record why that failed, and return whether there may be more to send."""
        installation = self._installation
        if not (pending := await installation.db.read(outbox.next_pending, chat_id)):
            return False
        chat, message = pending
        if not (channel := self._installation.running.channel(chat.account)):
            return False  # It stays pending until its account is back in the settings.
        if message.repeats and len(await installation.db.read(outbox.series, message)) > 1:
            await installation.db.write(undelivered.keep_newest, installation, message)
            return True
        if undelivered.needs_date(installation, message):
            await installation.db.write(undelivered.add_date, installation, message)
            return True
        if message.draft and not (message.begun or may_receive(installation, chat, message.audience)):
            # The draft that the chat shows has to be closed, but not with the answer.
            message = replace(message, text=installation.translate("chat.interrupted"), audience="anyone")
        try:
            await self._deliver(chat, message, channel)
            return True
        except _NotSent as failure:
            message, state = failure.message, failure.state
            log.warning("not delivered", account=chat.account, state=state, cause=message.cause)
        except StorageError:
            raise
        except Exception as error:
            message, state = replace(message, cause=type(error).__name__), "rejected"
            log.exception("sending raised an unexpected error, so the message is rejected", account=chat.account)
        await installation.db.write(self._record_failure, chat, message, state)
        return True

    def _record_failure(self, tx: Tx, chat: Chat, message: OutboxMessage, state: outbox.State) -> None:
        installation, hooks = self._installation, self._hooks
        for unsent in undelivered.record_failure(tx, installation, chat, message, state, hooks.fallback_for):
            hooks.on_undelivered(tx, installation, unsent, state)

    async def _deliver(self, chat: Chat, message: OutboxMessage, channel: Channel) -> None:
        if message.draft and (writers := [task for task in self._progress_tasks if task.get_name() == message.key]):
            # Only one task may change a draft at a time, and the last one may still have state to save.
            await asyncio.wait(writers, timeout=MAX_DRAFT_WAIT_SECONDS)
            message = replace(message, draft=await self._installation.db.read(outbox.draft_state, message.key))
        parts = await parts_of(self._installation, chat, message, channel)
        # After an upgrade the text may split into fewer parts than were sent, yet it must still be finished.
        for number in range(min(message.parts_sent, len(parts) - 1), len(parts)):
            last = number == len(parts) - 1
            await self._warn_if_cut_off(chat, message, parts[number], last=last)
            try:
                receipt = await self._send(chat, message, parts[number])
            except _NotSent as failure:
                if not (failure.state == "rejected" and is_chart(message, parts[number])):
                    raise
                await self._installation.db.write(undelivered.tell_of_lost_chart, self._installation, failure.message)
                receipt = Receipt("")
            message = replace(message, parts_sent=number + 1, begun=True, cause="")
            if receipt.message_id is None:
                log.warning("the platform did not confirm a message", account=chat.account)
                message = replace(message, unconfirmed=True)
            await self._record(partial(self._record_part, message=message, receipt=receipt, last=last))

    async def _warn_if_cut_off(self, chat: Chat, message: OutboxMessage, part: Outgoing, *, last: bool) -> None:
        """If the platform allows just one more send and more is waiting, use it to say how to get the rest."""
        db, allowed = self._installation.db, undelivered.allowance(self._installation, chat)
        if not allowed or await db.read(outbox.sends, chat.id) != allowed - 1:
            return
        if not last or len(await db.read(outbox.pending, chat.id)) > 1:
            notice = self._installation.translate(f"{chat.platform}.more_held", allowed=allowed)
            await self._send(chat, message, Outgoing(chat.address, notice, f"{part.key}m"))
            await self._record(partial(outbox.count_send, chat=chat.id))

    async def _record(self, change: Callable[[Tx], None]) -> None:
        """Record a send, and keep trying while the disk is full. Giving up would mean sending the part again."""
        for wait in backoff():
            try:
                await self._installation.db.write(change)
                return
            except StorageError as error:
                log.error("a send could not be recorded yet", cause=str(error))
                await asyncio.sleep(wait)

    def _record_part(self, tx: Tx, message: OutboxMessage, receipt: Receipt, *, last: bool) -> None:
        if receipt.message_id:
            outbox.note_sent(tx, message, message.parts_sent - 1, receipt.message_id)
        outbox.count_send(tx, message.chat)
        outbox.update(tx, message, ("unconfirmed" if message.unconfirmed else "delivered") if last else "pending")
        if message.parts_sent == 1:
            self._hooks.on_shown(tx, self._installation, message)

    async def _send(self, chat: Chat, message: OutboxMessage, part: Outgoing) -> Receipt:
        """Send one part, and retry temporary errors. Raise _NotSent with the state that the message should get."""
        waits, cause, may_be_shown = backoff(), "the account has been removed", False
        for _ in range(MAX_TRIES):
            if not (channel := await self._channel_for(chat, message)):
                break
            try:
                return await channel.send(part)
            except RetryLater as error:
                cause, wait = str(error), error.after or next(waits)
            except OutcomeUnknown as error:
                if may_be_shown:
                    return Receipt(None)  # Two copies are the most that a person should ever get.
                cause, wait, message = str(error), next(waits), replace(message, begun=True)
                if may_be_shown := platforms()[chat.platform].retry_may_repeat:
                    part = replace(part, text=f"{self._installation.translate('chat.maybe_repeated')}\n\n{part.text}")
            except (HoldUntilUserWrites, LoginRequired, QuotaSpent, Rejected) as error:
                raise _NotSent(message, _state_after(error), str(error)) from error
            if wait > self._installation.timings.max_send_wait:
                if chat.account not in self._release_tasks:
                    self._release_tasks[chat.account] = asyncio.create_task(self._release_later(chat.account, wait))
                break
            log.warning("send failed and will be tried again", account=chat.account, cause=cause)
            await asyncio.sleep(wait)
        raise _NotSent(message, "stalled", cause)

    async def _channel_for(self, chat: Chat, message: OutboxMessage) -> Channel | None:
        """Return the chat's channel by the newest settings. Raise _NotSent if they no longer admit the recipient."""
        installation = self._installation
        await installation.refresh_settings()
        channel = installation.running.channel(chat.account)  # A new login replaces it.
        if channel and not may_receive(installation, chat, message.audience):
            raise _NotSent(message, "held", installation.translate("rights.not_admitted"))
        return channel

    async def _release_later(self, account: str, seconds: float) -> None:
        """Try the account's stalled messages again after the wait that its platform asked for."""
        try:
            await asyncio.sleep(seconds)
            await self._installation.db.write(outbox.release_account, account)
            await self.resume()
        except StorageError:
            log.exception("stalled messages wait for the next message or connection", account=account)
        finally:
            del self._release_tasks[account]


def _state_after(error: HoldUntilUserWrites | LoginRequired | QuotaSpent | Rejected) -> outbox.State:
    if isinstance(error, Rejected):
        return "rejected"
    return "held" if isinstance(error, HoldUntilUserWrites) else "stalled"


class _NotSent(Exception):
    def __init__(self, message: OutboxMessage, state: outbox.State, cause: str) -> None:
        super().__init__(cause)
        self.message, self.state = replace(message, cause=cause), state
