"""The way out: drains the outbox in order for each chat, a part at a time."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

import structlog

from channels.backoff import backoff
from channels.errors import HoldUntilUserWrites, LoginRequired, OutcomeUnknown, QuotaSpent, Rejected, RetryLater
from channels.protocol import Channel, Draft, Outgoing, Receipt, ShowsProgress
from gateway.home import Home
from gateway.lanes import Lanes
from gateway.parts import parts_of
from gateway.store import outbox
from gateway.store.chats import Chat
from gateway.store.database import StorageError, Tx
from gateway.store.outbox import Letter

MOST_TRIES = 100  # About 35 minutes, which is within the hour that Feishu remembers a key.
DRAFT_WINDS_DOWN = 30

log = structlog.get_logger()


class Delivery:
    def __init__(self, home: Home, channel_of: Callable[[str], Channel | None]) -> None:
        self._home, self._channel_of = home, channel_of
        self.lanes: Lanes[int] = Lanes(self._deliver_next)
        self._signs: set[asyncio.Task[None]] = set()

    async def resume(self) -> None:
        for chat in await self._home.db.read(outbox.pending_chats):
            self.lanes.wake(chat)

    @asynccontextmanager
    async def drafting(self, chat: Chat, key: str, reply_to: str) -> AsyncIterator[Draft]:
        """Show the chat that the letter `key` is being written, in whatever way its platform has."""
        db, reply_to = self._home.db, reply_to if chat.address.is_group else ""

        async def keep(state: str) -> None:
            letter = Letter(key, chat.id, "reply", "", self._home.now(), reply_to=reply_to, draft=state)
            await db.write(outbox.keep_draft, letter)

        draft = Draft(chat.address, f"{key}-0", keep, await db.read(outbox.kept_draft, key), reply_to)
        if not isinstance(channel := self._channel_of(chat.account), ShowsProgress):
            yield draft
            return
        task = asyncio.create_task(_show_progress(channel, draft), name=key)
        self._signs.add(task)
        task.add_done_callback(self._signs.discard)
        try:
            yield draft
        finally:
            task.cancel()  # Not awaited: taking a sign down must not delay the answer.

    async def close(self, grace: float) -> None:
        await self.lanes.close(grace)
        if self._signs:
            await asyncio.wait(self._signs, timeout=grace)

    async def _deliver_next(self, chat_id: int) -> bool:
        if not (pending := await self._home.db.read(outbox.next_pending, chat_id)):
            return False
        chat, letter = pending
        if not (channel := self._channel_of(chat.account)):
            return False  # It stays pending until its account is back in the settings.
        try:
            await self._deliver(chat, letter, channel)
        except _NotSent as failure:
            log.warning("not delivered", account=chat.account, state=failure.state, cause=failure.letter.cause)
            await self._home.db.write(self._put_aside, failure.letter, failure.state)
        except StorageError:
            raise
        except Exception as error:
            log.exception("a letter broke its channel, and must not block the next", account=chat.account)
            await self._home.db.write(self._put_aside, replace(letter, cause=type(error).__name__), "rejected")
        return True

    async def _deliver(self, chat: Chat, letter: Letter, channel: Channel) -> None:
        if letter.draft and (writers := [task for task in self._signs if task.get_name() == letter.key]):
            # A draft has one writer at a time, and the last may still have something to keep.
            await asyncio.wait(writers, timeout=DRAFT_WINDS_DOWN)
            letter = replace(letter, draft=await self._home.db.read(outbox.kept_draft, letter.key))
        parts = await parts_of(self._home, chat, letter, channel)
        for part in parts[letter.parts_sent :]:
            receipt = await self._send(chat, letter, part)
            letter = replace(letter, parts_sent=letter.parts_sent + 1)
            if receipt.message_id is None:
                log.warning("the platform did not confirm a message", account=chat.account)
                letter = replace(letter, cause="not confirmed")
            await self._home.db.write(self._record_part, letter, receipt, last=part is parts[-1])

    def _record_part(self, tx: Tx, letter: Letter, receipt: Receipt, *, last: bool) -> None:
        if receipt.message_id:
            outbox.note_sent(tx, letter, letter.parts_sent - 1, receipt.message_id)
        outbox.update(tx, letter, ("unconfirmed" if letter.cause else "delivered") if last else "pending")

    async def _send(self, chat: Chat, letter: Letter, part: Outgoing) -> Receipt:
        waits, cause = backoff(), "the account has been removed"
        for _ in range(MOST_TRIES):
            # Looked up for each try, since a new login replaces the channel.
            if not (channel := self._channel_of(chat.account)):
                break
            try:
                return await channel.send(part)
            except (RetryLater, OutcomeUnknown) as error:
                cause = str(error)
                log.warning("send failed and will be tried again", account=chat.account, cause=cause)
                await asyncio.sleep((isinstance(error, RetryLater) and error.after) or next(waits))
            except HoldUntilUserWrites as error:
                raise _NotSent(letter, "held", str(error)) from error
            except (LoginRequired, QuotaSpent) as error:
                raise _NotSent(letter, "stalled", str(error)) from error
            except Rejected as error:
                raise _NotSent(letter, "rejected", str(error)) from error
        raise _NotSent(letter, "stalled", cause)

    def _put_aside(self, tx: Tx, letter: Letter, state: outbox.State) -> None:
        words, now = self._home.words, self._home.now()
        if state != "rejected":
            # It may be read days later, so it says when it was written. Once a part is out, the text is fixed.
            if not (letter.was_held or letter.parts_sent or letter.file):
                written = letter.written_at.astimezone(now.tzinfo)
                letter = replace(letter, text=words("chat.written_at", when=written, text=letter.text))
            letter = replace(letter, was_held=True)
        elif letter.kind != "notice":
            notice = words("chat.rejected", cause=letter.cause)
            outbox.add(tx, Letter(f"{letter.key}r", letter.chat, "notice", notice, now))
        outbox.update(tx, letter, state)


class _NotSent(Exception):
    def __init__(self, letter: Letter, state: outbox.State, cause: str) -> None:
        super().__init__(cause)
        self.letter, self.state = replace(letter, cause=cause), state


async def _show_progress(channel: ShowsProgress, draft: Draft) -> None:
    try:
        await channel.show_progress(draft)
    except Exception:
        log.exception("could not show progress")
