"""Rules, and when each is next due."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from gateway.store.database import Row, Tx, from_ms, to_ms

Kind = Literal["text", "prompt"]


@dataclass(frozen=True)
class Rule:
    key: str  # Of the action that made it, so that a resumed turn does not make it twice.
    chat: int  # Where it delivers.
    bot: str
    sender: str  # Its maker, as the chat's account knows them.
    person: str
    title: str
    kind: Kind
    body: str
    schedule: str
    timezone: ZoneInfo
    next_due: datetime | None  # None when it has no runs left.
    id: int = 0


def add(tx: Tx, rule: Rule) -> Rule:
    values = vars(rule) | {"timezone": rule.timezone.key, "next_due": rule.next_due and to_ms(rule.next_due)}
    insert = """
        INSERT INTO rules (key, chat, bot, sender, person, title, kind, body, schedule, timezone, next_due)
        VALUES (:key, :chat, :bot, :sender, :person, :title, :kind, :body, :schedule, :timezone, :next_due)
        RETURNING *
    """
    return _rule(tx.execute(insert, values).fetchone())


def get(tx: Tx, rule: int) -> Rule | None:
    row = tx.execute("SELECT * FROM rules WHERE id = ?", (rule,)).fetchone()
    return _rule(row) if row else None


def made_by(tx: Tx, key: str) -> Rule | None:
    row = tx.execute("SELECT * FROM rules WHERE key = ?", (key,)).fetchone()
    return _rule(row) if row else None


def upcoming(tx: Tx, person: str) -> list[Rule]:
    select = "SELECT * FROM rules WHERE person = ? AND next_due IS NOT NULL ORDER BY id"
    return [_rule(row) for row in tx.execute(select, (person,))]


def delete(tx: Tx, rule: int) -> None:
    tx.execute("DELETE FROM rules WHERE id = ?", (rule,))


def due(tx: Tx, now: datetime, most: int) -> list[Rule]:
    select = "SELECT * FROM rules WHERE next_due <= ? ORDER BY next_due LIMIT ?"
    return [_rule(row) for row in tx.execute(select, (to_ms(now), most))]


def advance(tx: Tx, rule: int, next_due: datetime | None) -> None:
    tx.execute("UPDATE rules SET next_due = ? WHERE id = ?", (next_due and to_ms(next_due), rule))


def earliest_due(tx: Tx) -> datetime | None:
    (ms,) = tx.execute("SELECT min(next_due) FROM rules WHERE next_due IS NOT NULL").fetchone()
    return None if ms is None else from_ms(ms)


def _rule(row: Row) -> Rule:
    maker = (row["key"], row["chat"], row["bot"], row["sender"], row["person"])
    next_due = None if row["next_due"] is None else from_ms(row["next_due"])
    when = (row["schedule"], ZoneInfo(row["timezone"]), next_due)
    return Rule(*maker, row["title"], row["kind"], row["body"], *when, row["id"])
