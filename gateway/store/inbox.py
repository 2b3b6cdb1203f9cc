"""Everything that awaits an answer: people's messages and due rules, in lanes that are each served in order."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gateway.store.database import Row, Tx, from_ms, to_ms

Kind = Literal["message", "command", "rule"]
State = Literal["waiting", "done", "refused", "set_aside"]


@dataclass(frozen=True)
class Item:
    account: str
    key: str  # Unique within the account: the platform's message id, or a rule and its due time.
    lane: str
    chat: int
    sender: str
    person: str
    kind: Kind
    text: str
    at: datetime  # When it was sent, or due.
    rule: int = 0


def chat_lane(chat: int) -> str:
    return f"chat:{chat}"


def urgent_lane(chat: int) -> str:
    """For commands that must not wait behind the chat's running turn."""
    return f"urgent:{chat}"


def rule_lane(rule: int) -> str:
    return f"rule:{rule}"


def add(tx: Tx, item: Item, state: State = "waiting") -> bool:
    """Returns False, and changes nothing, if the item has been seen before."""
    values = vars(item) | {"at": to_ms(item.at), "alone": item.kind != "message", "state": state}
    insert = """
        INSERT INTO inbox (account, key, lane, chat, sender, person, kind, text, at, rule, alone, state)
        VALUES (:account, :key, :lane, :chat, :sender, :person, :kind, :text, :at, :rule, :alone, :state)
        ON CONFLICT (account, key) DO NOTHING
    """
    return tx.execute(insert, values).rowcount == 1


def count_waiting(tx: Tx, lane: str) -> int:
    return int(tx.execute("SELECT count(*) FROM inbox WHERE lane = ? AND state = 'waiting'", (lane,)).fetchone()[0])


def waiting_lanes(tx: Tx) -> list[tuple[str, str]]:
    """The (account, lane) pairs that have work."""
    rows = tx.execute("SELECT account, lane FROM inbox WHERE state = 'waiting' GROUP BY lane")
    return [(row["account"], row["lane"]) for row in rows]


def item_of(row: Row) -> Item:
    head = (row["account"], row["key"], row["lane"], row["chat"], row["sender"], row["person"])
    return Item(*head, row["kind"], row["text"], from_ms(row["at"]), row["rule"])
