"""Takes turns from the inbox, in order within each lane, gives each to its handler, and ends each exactly once."""

from __future__ import annotations

import asyncio
from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import structlog

from gateway.core.installation import Installation
from gateway.core.outbox.post import flush
from gateway.core.rights import AccessEnded, LoginAway
from gateway.core.turn_result import DeferTurn, Failed, TurnResult
from gateway.runtime.delivery import Delivery
from gateway.runtime.lanes import Lanes
from gateway.runtime.slots import Slots
from gateway.store import history, inbox, turns
from gateway.store.database import StorageError, Tx
from gateway.store.troubles import OTHER_FAILURE
from memory.secrets import mask

if TYPE_CHECKING:
    from gateway.runtime.handlers.base import Handler

MAX_FAILURES = 3  # Attempts at a turn that raise an exception.
MAX_CRASHES = 10  # These do not count as failures, since a crash is seldom caused by the turn that it interrupts.
MAX_TURN_SECONDS = 30 * 60

log = structlog.get_logger()


@dataclass
class _Attempt:
    """A handler that is running. Moving its deadline to the past cancels it."""

    handler: Handler
    deadline: asyncio.Timeout
    lost_rights: AccessEnded | None = None

    def cancel(self) -> None:
        if not self.deadline.expired():
            self.deadline.reschedule(0)


class Dispatcher:
    def __init__(self, installation: Installation, delivery: Delivery) -> None:
        self._installation, self._delivery = installation, delivery
        self._slots = Slots(installation)
        self.lanes: Lanes[str] = Lanes(self._take_turn, installation.timings.first_retry_wait)
        self._attempts: dict[str, _Attempt] = {}  # By lane.
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._handlers: Mapping[str, type[Handler]] = {}
        self._has_handlers = asyncio.Event()

    async def load_handlers(self) -> None:
        """Import the handlers, and with them the agent and its tools. Until then, messages wait in the inbox."""
        self._handlers = await asyncio.to_thread(_import_handlers)
        self._has_handlers.set()

    async def resume(self, accounts: Container[str]) -> None:
        """Wake every lane of these accounts that has work, unless it is waiting for a timer."""
        for account, lane in await self._installation.db.read(inbox.waiting_lanes):
            if account in accounts and lane not in self._timers:
                self.lanes.wake(lane)

    def wake(self, lane: str, after: float = 0) -> None:
        """Start the lane's work now, or in `after` seconds. This replaces any timer that an earlier call set."""
        if timer := self._timers.pop(lane, None):
            timer.cancel()
        if after:
            self._timers[lane] = asyncio.get_running_loop().call_later(after, self.wake, lane)
        else:
            self.lanes.wake(lane)

    async def stop_turn(self, chat: int, only: int | None = None) -> bool:
        """Stop the chat's turn, and return whether it had one."""
        lane = inbox.chat_lane(chat)
        found = await self._installation.db.write(turns.stop, lane, only)
        if found and (attempt := self._attempts.get(lane)):
            attempt.cancel()
        return found

    async def stop_turns_without_rights(self) -> None:
        """Cancel each running turn whose caller has lost rights, so that its draft and its tool stop at once."""
        running = list(self._attempts.values())
        errors = await self._installation.db.read(lambda tx: [attempt.handler.lost_rights(tx) for attempt in running])
        for attempt, error in zip(running, errors, strict=True):
            if error and self._attempts.get(attempt.handler.item.lane) is attempt:
                attempt.lost_rights = error
                attempt.cancel()

    async def close(self, grace: float) -> None:
        for timer in self._timers.values():
            timer.cancel()
        await self.lanes.close(grace)
        try:
            await self._installation.db.write(turns.pause_all)
        except StorageError as error:
            log.error("this stop will count as a crash of the unfinished turns", cause=str(error))

    async def _take_turn(self, lane: str) -> bool:
        """Make one attempt at the lane's next turn, and return whether the lane may have more to do now."""
        await self._has_handlers.wait()
        db = self._installation.db
        if not (turn := await db.write(turns.claim, lane)):
            return False
        handler = self._handlers[turn.first.kind](self._installation, turn, self._slots, self._delivery)
        if turn.failures >= MAX_FAILURES or turn.crashes >= MAX_CRASHES:
            await db.write(self._give_up, handler)
            return True
        try:
            result = await self._attempt(handler)
            await self._installation.refresh_settings()
            return await db.write(self._finish_if_allowed, handler, result)
        except AccessEnded as error:
            return await db.write(self._end_without_rights, handler, error)
        except DeferTurn as deferral:
            await db.write(turns.pause, turn)
            self.wake(lane, deferral.seconds)
            return False
        except StorageError:
            raise
        except Exception:
            await db.write(turns.count_failure, turn)
            raise

    async def _attempt(self, handler: Handler) -> TurnResult:
        """Run the handler until it returns, runs out of time, loses its rights, or is stopped with /stop."""
        if handler.turn.stopped:
            return await handler.abort()
        lane, deadline = handler.item.lane, asyncio.timeout(MAX_TURN_SECONDS)
        attempt = _Attempt(handler, deadline)
        try:
            async with deadline:
                self._attempts[lane] = attempt
                return await handler.attempt()
        except TimeoutError:
            if not deadline.expired():
                raise
        finally:
            del self._attempts[lane]
        if attempt.lost_rights:
            raise attempt.lost_rights
        was_stopped = deadline.when() == 0
        return await handler.abort("" if was_stopped else self._installation.translate("chat.too_slow"))

    def _finish_if_allowed(self, tx: Tx, handler: Handler, result: TurnResult) -> bool:
        """End the turn, and return whether its lane has more to do."""
        handler.check_rights(tx)
        self._finish(tx, handler, result, "done")
        return inbox.has_waiting(tx, handler.item.lane)

    def _end_without_rights(self, tx: Tx, handler: Handler, error: AccessEnded) -> bool:
        """End a turn whose caller has lost rights, and return whether its lane goes on.

        If the whole login has left the settings, which may be for a moment, a chat's turn waits for it to come back.
        """
        turn, item = handler.turn, handler.item
        log.warning("turn has lost its rights", account=item.account, sender=item.sender)
        may_wait = not (item.rule or turn.stopped) and turns.is_open(tx, turn)
        if may_wait and isinstance(error, LoginAway):
            turns.pause(tx, turn)
            return item.account in self._installation.accounts  # It may be back already.
        self._finish(tx, handler, handler.withdraw(tx), "done")
        return True

    def _finish(self, tx: Tx, handler: Handler, result: TurnResult, state: inbox.State) -> None:
        """End the turn. The history, the outbox and the inbox change in one transaction, or not at all."""
        handler.finish(tx, result)
        for change in result.changes:
            change(tx)
        turns.close(tx, handler.turn, state, (result.cause or OTHER_FAILURE) if isinstance(result, Failed) else "")
        flush(self._installation, handler.item.chat)

    def _give_up(self, tx: Tx, handler: Handler) -> None:
        """Make a dead letter of an item that keeps failing. A batch is split first, to save its good messages."""
        turn = handler.turn
        history.discard_turn(tx, turn.id)
        if len(turn.items) > 1:
            handler.split(tx)
            return
        log.error("message set aside", lane=turn.first.lane, failures=turn.failures, crashes=turn.crashes)
        notice = self._installation.translate("chat.set_aside", start=mask(turn.text)[:20])
        self._finish(tx, handler, Failed(notice), "set_aside")


def _import_handlers() -> Mapping[str, type[Handler]]:
    from gateway.runtime.handlers import HANDLERS

    return HANDLERS
