"""Everything that has been written for a chat, and how far its delivery has come."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gateway.store import chats
from gateway.store.database import Tx, from_ms, to_ms

Kind = Literal["reply", "report", "notice"]
State = Literal[
    "pending",
    "held",  # Until the person writes again.
    "stalled",  # Until the person writes again, or the account connects.
    "delivered",
    "unconfirmed",
    "rejected",
]


@dataclass(frozen=True)
class Letter:
    key: str  # With a part's number, the platform's idempotency key.
    chat: int
    kind: Kind
    text: str
    written_at: datetime
    cause: str = ""  # What went wrong with a part.
    parts_sent: int = 0
    was_held: bool = False


def add(tx: Tx, letter: Letter) -> None:
    """A repeated key changes nothing."""
    insert = "INSERT INTO outbox (key, chat, kind, text, written_at) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
    tx.execute(insert, (letter.key, letter.chat, letter.kind, letter.text, to_ms(letter.written_at)))


def update(tx: Tx, letter: Letter, state: State) -> None:
    change = "UPDATE outbox SET state = ?, text = ?, cause = ?, parts_sent = ?, was_held = ? WHERE key = ?"
    tx.execute(change, (state, letter.text, letter.cause, letter.parts_sent, letter.was_held, letter.key))


def next_pending(tx: Tx, chat: int) -> tuple[chats.Chat, Letter] | None:
    """Answers go before the backlog, since a platform may take only a few messages at a time."""
    # The first test of `state` lets SQLite use the partial index.
    select = """
        SELECT * FROM outbox WHERE state != 'delivered' AND chat = ? AND state = 'pending'
        ORDER BY was_held, id LIMIT 1
    """
    if not (row := tx.execute(select, (chat,)).fetchone()):
        return None
    progress = (row["cause"], row["parts_sent"], bool(row["was_held"]))
    return chats.get(tx, chat), Letter(
        row["key"], chat, row["kind"], row["text"], from_ms(row["written_at"]), *progress
    )


def pending_chats(tx: Tx) -> list[int]:
    select = "SELECT DISTINCT chat FROM outbox WHERE state != 'delivered' AND state = 'pending'"
    return [row["chat"] for row in tx.execute(select)]


def release_chat(tx: Tx, chat: int) -> None:
    change = (
        "UPDATE outbox SET state = 'pending' WHERE state != 'delivered' AND chat = ? AND state IN ('held', 'stalled')"
    )
    tx.execute(change, (chat,))


def release_account(tx: Tx, account: str) -> None:
    change = """
        UPDATE outbox SET state = 'pending'
        WHERE state != 'delivered' AND state = 'stalled' AND chat IN (SELECT id FROM chats WHERE account = ?)
    """
    tx.execute(change, (account,))


def count_undelivered(tx: Tx, chat: int | None, failed_since: datetime) -> dict[State, int]:
    """By state, in one chat or in all. Letters that failed for good count only if they are recent."""
    select = """
        SELECT state, count(*) FROM outbox
        WHERE state != 'delivered' AND (:chat IS NULL OR chat = :chat)
          AND (state NOT IN ('unconfirmed', 'rejected') OR written_at >= :since)
        GROUP BY state
    """
    return dict(tx.execute(select, {"chat": chat, "since": to_ms(failed_since)}))
