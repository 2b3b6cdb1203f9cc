"""The inbox: messages, commands, approved calls and due rules that await a turn. Each lane is served in order."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from pydantic import TypeAdapter

from channels.protocol import Attachment, Quote
from gateway.store.database import Row, Tx, from_ms
from gateway.store.rows import from_row

Kind = Literal["message", "command", "rule", "approval", "overheard"]
State = Literal["waiting", "done", "refused", "set_aside"]  # An item is set aside when it has failed too often.

_RECENT = timedelta(minutes=10)
_FOLLOWER = " +"
_EXTRAS = TypeAdapter(tuple[tuple[Attachment, ...], Quote | None])


@dataclass(frozen=True)
class InboxItem:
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
    attachments: tuple[Attachment, ...] = ()
    quote: Quote | None = None
    bot: str = ""  # The bot that was summoned to answer. If it is empty, the chat's own bot answers.

    @property
    def message_id(self) -> str:
        return self.key.partition(_FOLLOWER)[0]

    def follower(self, number: int) -> "InboxItem":
        """Return a copy with a key of its own, for a message that summons several bots and so makes several items."""
        return replace(self, key=f"{self.key}{_FOLLOWER}{number}")


def chat_lane(chat: int) -> str:
    return f"chat:{chat}"


def urgent_lane(chat: int) -> str:
    """Return the lane for commands that must not wait behind the chat's running turn."""
    return f"urgent:{chat}"


def rule_lane(rule: int) -> str:
    return f"rule:{rule}"


def add(tx: Tx, item: InboxItem, state: State = "waiting") -> bool:
    """Store the item and return True. If it was stored before, change nothing and return False."""
    extras = _EXTRAS.dump_json((item.attachments, item.quote)).decode() if item.attachments or item.quote else None
    values = vars(item) | {"extras": extras, "alone": bool(item.kind != "message" or item.bot), "state": state}
    insert = """
        INSERT INTO inbox (account, key, lane, chat, sender, person, kind, text, at, rule, extras, bot, alone, state)
        VALUES (:account, :key, :lane, :chat, :sender, :person, :kind, :text, :at, :rule, :extras, :bot, :alone, :state)
        ON CONFLICT (account, key) DO NOTHING
    """
    return tx.execute(insert, values).rowcount == 1


def find(tx: Tx, account: str, key: str) -> InboxItem | None:
    row = tx.execute("SELECT * FROM inbox WHERE account = ? AND key = ?", (account, key)).fetchone()
    return item_of(row) if row else None


def count_unanswered(tx: Tx, item: InboxItem) -> int:
    """Count the sender's messages that wait in the item's lane, or whose answers in its chat are not sent yet."""
    select = """
        SELECT (SELECT count(*) FROM inbox WHERE lane = :lane AND state = 'waiting' AND sender = :sender) + count(*)
        FROM outbox CROSS JOIN inbox ON inbox.account = :account AND inbox.key = outbox.reply_to
        WHERE outbox.state != 'delivered' AND outbox.chat = :chat AND outbox.state = 'pending' AND sender = :sender
    """
    return int(tx.execute(select, vars(item)).fetchone()[0])


_FOLLOWERS = f"lane = ? AND state = 'waiting' AND turn IS NULL AND instr(key, ? || '{_FOLLOWER}') = 1"


def summoned_after(tx: Tx, item: InboxItem) -> list[str]:
    """Return the bots that have yet to answer the same message."""
    return [row["bot"] for row in tx.execute(f"SELECT bot FROM inbox WHERE {_FOLLOWERS}", (item.lane, item.message_id))]


def drop_followers(tx: Tx, item: InboxItem) -> None:
    """Cancel the items of the bots that have yet to answer the same message."""
    tx.execute(f"UPDATE inbox SET state = 'refused' WHERE {_FOLLOWERS}", (item.lane, item.message_id))


def waiting_in(tx: Tx, lane: str) -> list[InboxItem]:
    """Return the lane's items that are not answered yet, in order."""
    select = "SELECT * FROM inbox WHERE lane = ? AND state = 'waiting' ORDER BY id"
    return list(map(item_of, tx.execute(select, (lane,))))


def has_waiting(tx: Tx, lane: str) -> bool:
    return tx.execute("SELECT 1 FROM inbox WHERE lane = ? AND state = 'waiting'", (lane,)).fetchone() is not None


def waiting_lanes(tx: Tx) -> list[tuple[str, str]]:
    """Return the (account, lane) pairs that have work."""
    return list(map(tuple, tx.execute("SELECT account, lane FROM inbox WHERE state = 'waiting' GROUP BY lane")))


def item_of(row: Row) -> InboxItem:
    attachments, quote = _EXTRAS.validate_json(row["extras"]) if row["extras"] else ((), None)
    return from_row(InboxItem, row, attachments=attachments, quote=quote)


def withdraw(tx: Tx, item: InboxItem) -> bool:
    """End an item without an answer and return True, unless a turn has already taken it."""
    update = "UPDATE inbox SET state = 'done' WHERE account = ? AND key = ? AND state = 'waiting' AND turn IS NULL"
    return tx.execute(update, (item.account, item.key)).rowcount == 1


def erase_text(tx: Tx, item: InboxItem) -> None:
    """Erase what an item said, unless a turn may still need it."""
    update = "UPDATE inbox SET text = '', extras = NULL WHERE account = ? AND key = ? AND state != 'waiting'"
    tx.execute(update, (item.account, item.key))


def just_before(tx: Tx, item: InboxItem) -> InboxItem | None:
    """Return the same sender's previous message in that chat, if it is recent. `item` need not be stored yet."""
    select = """
        SELECT * FROM inbox WHERE chat = :chat AND sender = :sender AND kind IN ('message', 'command')
          AND id <= coalesce((SELECT id - 1 FROM inbox WHERE account = :account AND key = :key), id)
        ORDER BY id DESC LIMIT 1
    """
    row = tx.execute(select, vars(item)).fetchone()
    return item_of(row) if row and item.at - from_ms(row["at"]) <= _RECENT else None
