"""Finding text in past conversations, and erasing it from them."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from gateway.store.chats import Chat
from gateway.store.database import Tx, from_ms

ERASED = "[erased]"

_INDEXED_AT_A_TIME = 1000
_CJK = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]")


@dataclass(frozen=True)
class Said:
    conversation: int
    at: datetime
    role: str
    text: str
    outside: bool


@dataclass(frozen=True)
class Place:
    account: str
    address: str
    bot: str
    messages: int
    summaries: int


def index_more(tx: Tx) -> bool:
    """Index some of what is new, and return whether there may be more."""
    select = """
        SELECT messages.id, role, text, rule FROM messages JOIN conversations ON conversations.id = conversation
        WHERE messages.id > (SELECT up_to FROM said_indexed) ORDER BY messages.id LIMIT ?
    """
    if rows := tx.execute(select, (_INDEXED_AT_A_TIME,)).fetchall():
        said = [(row["id"], _spaced(row["text"])) for row in rows if row["role"] != "tool" and not row["rule"]]
        tx.executemany("INSERT INTO said (rowid, text) VALUES (?, ?)", said)
        tx.execute("UPDATE said_indexed SET up_to = ?", (rows[-1]["id"],))
    return len(rows) == _INDEXED_AT_A_TIME


def drop_index(tx: Tx) -> None:
    tx.execute("INSERT INTO said (said) VALUES ('delete-all')")
    tx.execute("UPDATE said_indexed SET up_to = 0")


def heard_by(tx: Tx, chat: Chat, person: str, bot: str) -> list[int]:
    """The bot's conversations that this chat's audience took part in."""
    audience = (
        "account = :account AND address = :address" if chat.address.is_group else "person = :person AND NOT is_group"
    )
    select = f"""
        SELECT conversations.id FROM conversations JOIN chats ON chats.id = chat
        WHERE conversations.bot = :bot AND {audience}
    """
    values = {"account": chat.account, "address": chat.address.id, "person": person, "bot": bot}
    return [row["id"] for row in tx.execute(select, values)]


def find(tx: Tx, words: str, conversations: Sequence[int] | None, most: int) -> list[Said]:
    """The newest messages that hold all the words, but for those still being answered. None searches everywhere."""
    phrases = " ".join(f'"{_spaced(word)}"' for word in re.findall(r"[^\W_]+", words))
    select = """
        SELECT messages.* FROM said CROSS JOIN messages ON messages.id = said.rowid
        WHERE said MATCH :phrases AND turn NOT IN (SELECT id FROM turns)
          AND (:within = 'null' OR conversation IN (SELECT value FROM json_each(:within)))
        ORDER BY said.rowid DESC LIMIT :most
    """
    rows = (
        tx.execute(select, {"phrases": phrases, "within": json.dumps(conversations), "most": most}) if phrases else ()
    )
    return [
        Said(row["conversation"], from_ms(row["at"]), row["role"], row["text"], bool(row["outside"])) for row in rows
    ]


def _spaced(text: str) -> str:
    # The default tokenizer would take a run of Chinese as one word, and trigrams miss two-character words.
    return _CJK.sub(r" \g<0> ", text)


def places_with(tx: Tx, text: str) -> list[Place]:
    select = f"""
        SELECT account, address, conversations.bot, sum(is_message) AS messages, sum(NOT is_message) AS summaries
        FROM (
            SELECT conversation, 1 AS is_message FROM messages WHERE {_holds("text")} OR {_holds("calls")}
            UNION ALL SELECT conversation, 1 FROM asides WHERE {_holds("said")}
            UNION ALL SELECT conversation, 0 FROM segments WHERE {_holds("summary")}
        ) JOIN conversations ON conversations.id = conversation JOIN chats ON chats.id = chat
        GROUP BY chat, conversations.bot
    """
    return [Place(**row) for row in tx.execute(select, _spellings(text))]


def erase_from_prompts(tx: Tx, text: str) -> None:
    """From the gateway's own copies of memory. What people and bots said is left as it is."""
    for change in (
        f"UPDATE segments SET system = '', setup = 'erased', facts = '[]' WHERE {_holds('system')}",
        f"UPDATE messages SET note = '', facts = '[]' WHERE {_holds('note')} OR {_holds('facts')}",
        f"UPDATE messages SET text = '{ERASED}' WHERE role = 'tool' AND facts IS NOT NULL AND {_holds('text')}",
        f"UPDATE messages SET receipt = '' WHERE {_holds('receipt')}",
        f"DELETE FROM requests WHERE {_holds('summary')} OR {_holds('action')}",
    ):
        tx.execute(change, _spellings(text))


def erase_from_conversations(tx: Tx, text: str) -> None:
    pattern = re.compile(re.escape(text), re.IGNORECASE)
    places = (
        "messages.text",
        "asides.said",
        "segments.summary",
        "inbox.text",
        "outbox.text",
        "requests.outcome",
        "runs.text",
    )
    for table, column in (place.split(".") for place in places):
        rows = tx.execute(f"SELECT rowid, {column} FROM {table} WHERE {_holds(column)}", _spellings(text)).fetchall()
        erased = [(pattern.sub(ERASED, said), row) for row, said in rows]
        tx.executemany(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", erased)
    # These hold JSON, which a replacement could break.
    for row in tx.execute(f"SELECT id, calls FROM messages WHERE {_holds('calls')}", _spellings(text)).fetchall():
        calls = json.dumps([(call, name, "{}") for call, name, _ in json.loads(row["calls"])])
        tx.execute("UPDATE messages SET calls = ? WHERE id = ?", (calls, row["id"]))
    tx.execute(f"UPDATE messages SET replay = NULL WHERE {_holds('replay')}", _spellings(text))
    tx.execute(f"UPDATE inbox SET extras = NULL WHERE {_holds('extras')}", _spellings(text))
    drop_index(tx)


def _holds(column: str) -> str:
    return f"({' OR '.join(f'instr(lower({column}), lower(:{name}))' for name in _spellings(''))})"


def _spellings(text: str) -> dict[str, str]:
    """As it is, in JSON, and in a model's JSON within ours."""

    def escaped(plain: str, *, ascii_only: bool) -> str:
        return json.dumps(plain, ensure_ascii=ascii_only)[1:-1]

    once, ascii_once = escaped(text, ascii_only=False), escaped(text, ascii_only=True)
    twice = {"twice": escaped(once, ascii_only=False), "ascii_twice": escaped(ascii_once, ascii_only=True)}
    return {"plain": text, "once": once, **twice}
