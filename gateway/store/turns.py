"""Turns. A turn is a batch of inbox items that is chosen once and answered once, however many attempts that takes."""

import uuid
from dataclasses import dataclass
from itertools import takewhile

from gateway.store import inbox
from gateway.store.database import Row, Tx

MAX_BATCH_ITEMS = 20
MAX_BATCH_SPAN_MS = 120_000  # A turn has one time, from which "tomorrow" and "in 20m" are counted.


@dataclass(frozen=True)
class Turn:
    id: int
    key: str  # The prefix of its idempotency keys. It is random, since memory and platforms outlive a lost database.
    items: tuple[inbox.InboxItem, ...]
    stopped: bool
    failures: int  # How many attempts raised an exception.
    crashes: int  # How often the process died during it.
    is_resumed: bool  # An earlier attempt has claimed it.

    @property
    def first(self) -> inbox.InboxItem:
        return self.items[0]

    @property
    def reply_to(self) -> str:
        """The platform's id of the message to reply to. It is empty if no person's message started the turn."""
        return self.items[-1].message_id if self.first.kind in ("message", "command") else ""

    @property
    def text(self) -> str:
        return "\n".join(item.text for item in self.items)


def claim(tx: Tx, lane: str) -> Turn | None:
    """Mark the lane's unfinished turn as running and return it, or else start a turn for the items that wait."""
    select = "SELECT * FROM inbox WHERE lane = ? AND state = 'waiting' ORDER BY id LIMIT ?"
    waiting = tx.execute(select, (lane, MAX_BATCH_ITEMS)).fetchall()
    if not waiting:
        return None
    upsert = """
        INSERT INTO turns (lane, key, running) VALUES (?, ?, 1)
        ON CONFLICT (lane) DO UPDATE SET running = 1 RETURNING *
    """
    new_key = uuid.uuid4().hex
    turn = tx.execute(upsert, (lane, new_key)).fetchone()
    batch = [row for row in waiting if row["turn"] == turn["id"]] or _next_batch(waiting)
    tx.executemany("UPDATE inbox SET turn = ? WHERE id = ?", [(turn["id"], row["id"]) for row in batch])
    items, is_resumed = tuple(map(inbox.item_of, batch)), turn["key"] != new_key
    return Turn(turn["id"], turn["key"], items, bool(turn["stopped"]), turn["failures"], turn["deaths"], is_resumed)


def _next_batch(waiting: list[Row]) -> list[Row]:
    """Return the first sender's consecutive plain messages of about the same time, or else the first item alone."""
    first = waiting[0]

    def joins(row: Row) -> bool:
        return not row["alone"] and row["sender"] == first["sender"] and row["at"] - first["at"] <= MAX_BATCH_SPAN_MS

    return list(takewhile(joins, waiting)) or [first]


def close(tx: Tx, turn: Turn, state: inbox.State, failure: str) -> None:
    update = "UPDATE inbox SET state = ?, failure = ? WHERE lane = ? AND state = 'waiting' AND turn = ?"
    tx.execute(update, (state, failure, turn.first.lane, turn.id))
    tx.execute("DELETE FROM turns WHERE id = ?", (turn.id,))


def split(tx: Tx, turn: Turn) -> None:
    """Return the turn's items to the inbox, to be answered one at a time."""
    update = "UPDATE inbox SET turn = NULL, alone = 1 WHERE lane = ? AND state = 'waiting' AND turn = ?"
    tx.execute(update, (turn.first.lane, turn.id))
    tx.execute("DELETE FROM turns WHERE id = ?", (turn.id,))


def stop(tx: Tx, lane: str, only: int | None = None) -> bool:
    """Mark the lane's turn as stopped, and return whether it had one. Other bots that it summoned do not answer.

    With `only`, a turn that has another id is left alone.
    """
    if only and not tx.execute("SELECT 1 FROM turns WHERE id = ?", (only,)).fetchone():
        return False
    select = "SELECT * FROM inbox WHERE lane = ? AND state = 'waiting' AND turn IS NOT NULL LIMIT 1"
    if row := tx.execute(select, (lane,)).fetchone():
        inbox.drop_followers(tx, inbox.item_of(row))
    return tx.execute("UPDATE turns SET stopped = 1 WHERE lane = ?", (lane,)).rowcount == 1


def count_failure(tx: Tx, turn: Turn) -> None:
    tx.execute("UPDATE turns SET failures = failures + 1, running = 0 WHERE id = ?", (turn.id,))


def count_crashes(tx: Tx) -> None:
    """At start-up, count a crash for each turn that is still marked as running."""
    tx.execute("UPDATE turns SET deaths = deaths + 1, running = 0 WHERE running")


def is_open(tx: Tx, turn: Turn) -> bool:
    """Whether the turn has yet to end. Removing its bot ends it from outside."""
    return tx.execute("SELECT 1 FROM turns WHERE id = ?", (turn.id,)).fetchone() is not None


def erase_text(tx: Tx, turn: Turn) -> None:
    update = "UPDATE inbox SET text = '', extras = NULL WHERE lane = ? AND state = 'waiting' AND turn = ?"
    tx.execute(update, (turn.first.lane, turn.id))


def pause(tx: Tx, turn: Turn) -> None:
    """Mark the turn as not running, so that a restart does not count a crash for it."""
    tx.execute("UPDATE turns SET running = 0 WHERE id = ?", (turn.id,))


def pause_all(tx: Tx) -> None:
    tx.execute("UPDATE turns SET running = 0 WHERE running")


def conversation_of(tx: Tx, item: inbox.InboxItem) -> int | None:
    """Return the conversation whose history holds the item, if its turn has come that far."""
    select = "SELECT conversation FROM inbox JOIN messages USING (turn) WHERE account = ? AND key = ? LIMIT 1"
    row = tx.execute(select, (item.account, item.key)).fetchone()
    return row["conversation"] if row else None


def only_for(tx: Tx, item: inbox.InboxItem) -> int | None:
    """Return the id of the unfinished turn that answers this item and no other, if there is one."""
    select = "SELECT key, turn FROM inbox WHERE lane = ? AND state = 'waiting' AND turn IS NOT NULL"
    rows = tx.execute(select, (item.lane,)).fetchall()
    return rows[0]["turn"] if [row["key"] for row in rows] == [item.key] else None
