"""Chats, which are places on a platform, and the conversations that bots hold in them."""

from dataclasses import dataclass

from channels.protocol import Address
from gateway.store.database import Row, Tx


@dataclass(frozen=True)
class Chat:
    id: int
    account: str
    address: Address
    bot: str  # The bot that answers here.


@dataclass(frozen=True)
class Conversation:
    id: int
    bot: str
    model: str | None  # Chosen here with /model.


def find_or_add(tx: Tx, account: str, address: Address, bot: str) -> Chat:
    place = (account, address.id, address.thread)
    row = tx.execute("SELECT * FROM chats WHERE account = ? AND address = ? AND thread = ?", place).fetchone()
    insert = "INSERT INTO chats (account, address, thread, is_group, bot) VALUES (?, ?, ?, ?, ?) RETURNING *"
    return _chat(row or tx.execute(insert, (*place, address.is_group, bot)).fetchone())


def get(tx: Tx, chat: int) -> Chat:
    return _chat(tx.execute("SELECT * FROM chats WHERE id = ?", (chat,)).fetchone())


def conversation(tx: Tx, chat: int, bot: str, rule: int = 0) -> Conversation:
    """The bot's conversation in a chat, or the one that a rule has to itself. It is made on first use."""
    key = (chat, bot, rule)
    row = tx.execute("SELECT * FROM conversations WHERE chat = ? AND bot = ? AND rule = ?", key).fetchone()
    row = row or tx.execute("INSERT INTO conversations (chat, bot, rule) VALUES (?, ?, ?) RETURNING *", key).fetchone()
    return Conversation(row["id"], row["bot"], row["model"])


def choose_model(tx: Tx, conversation: int, model: str | None) -> None:
    tx.execute("UPDATE conversations SET model = ? WHERE id = ?", (model, conversation))


def _chat(row: Row) -> Chat:
    return Chat(row["id"], row["account"], Address(row["address"], row["thread"], bool(row["is_group"])), row["bot"])
