"""Takes turns from the inbox, in order for each lane, and sees that each ends exactly once."""

import asyncio
from collections.abc import Container

import structlog

from gateway.agent.turn import Ending
from gateway.delivery import Delivery
from gateway.home import Home
from gateway.lanes import Lanes
from gateway.responder import Responder
from gateway.store import history, inbox, outbox, turns
from gateway.store.database import StorageError, Tx
from gateway.store.turns import Turn

MOST_FAILURES = 3
MOST_DEATHS = 10  # Counted apart, since a death is seldom the fault of the turn that it interrupts.
LONGEST_TURN = 30 * 60

log = structlog.get_logger()


class Dispatcher:
    def __init__(self, home: Home, responder: Responder, delivery: Delivery) -> None:
        self._home, self._responder, self._delivery = home, responder, delivery
        self.lanes: Lanes[str] = Lanes(self._take_turn)
        self._deadlines: dict[str, asyncio.Timeout] = {}

    async def resume(self, accounts: Container[str]) -> None:
        """Take up what waits for these accounts."""
        for account, lane in await self._home.db.read(inbox.waiting_lanes):
            if account in accounts:
                self.lanes.wake(lane)

    async def stop_turn(self, chat: int) -> bool:
        lane = inbox.chat_lane(chat)
        found = await self._home.db.write(turns.stop, lane)
        if found and (deadline := self._deadlines.get(lane)) and not deadline.expired():
            deadline.reschedule(0)
        return found

    async def close(self, grace: float) -> None:
        await self.lanes.close(grace)
        await self._home.db.write(turns.pause_all)

    async def _take_turn(self, lane: str) -> bool:
        db = self._home.db
        if not (turn := await db.write(turns.claim, lane)):
            return False
        if turn.failures >= MOST_FAILURES or turn.deaths >= MOST_DEATHS:
            await db.write(self._give_up, turn)
        else:
            try:
                await db.write(self._finish, turn, await self._attempt(turn), "done")
            except StorageError:
                raise
            except Exception:
                await db.write(turns.count_failure, turn)
                raise
        self._delivery.lanes.wake(turn.first.chat)
        return True

    async def _attempt(self, turn: Turn) -> Ending:
        if turn.stopped:
            return await self._responder.cut_short(turn)
        lane, deadline = turn.first.lane, asyncio.timeout(LONGEST_TURN)
        try:
            async with deadline:
                self._deadlines[lane] = deadline
                try:
                    return await self._responder.respond(turn)
                finally:
                    del self._deadlines[lane]
        except TimeoutError:
            if not deadline.expired():
                raise
        stopped = deadline.when() == 0
        return await self._responder.cut_short(turn, "" if stopped else self._home.words("chat.too_slow"))

    def _finish(self, tx: Tx, turn: Turn, ending: Ending, state: inbox.State) -> None:
        """History, outbox and inbox change together, or not at all."""
        item = turn.first
        if ending.discard:
            history.discard_turn(tx, turn.id)
        if ending.last:
            history.append(tx, *ending.last)
        if ending.reply:
            kind: outbox.Kind = "report" if item.rule else "reply"
            outbox.add(tx, outbox.Letter(turn.key, item.chat, kind, ending.reply, self._home.now()))
        if not item.rule:
            outbox.release_chat(tx, item.chat)
        turns.close(tx, turn, state)

    def _give_up(self, tx: Tx, turn: Turn) -> None:
        if len(turn.items) > 1:
            # One bad message must not take the good ones of its batch with it.
            history.discard_turn(tx, turn.id)
            turns.break_up(tx, turn)
            return
        log.error("message set aside", lane=turn.first.lane, failures=turn.failures, deaths=turn.deaths)
        notice = self._home.words("chat.set_aside", start=turn.text[:20])
        self._finish(tx, turn, Ending(notice, discard=True), "set_aside")
