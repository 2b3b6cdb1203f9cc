"""People, and the ids under which each account knows them."""

from hashlib import sha256

from channels.protocol import Sender
from gateway.access import OWNER
from gateway.store.database import Tx


def identify(tx: Tx, account: str, sender: Sender) -> str:
    """The person behind a sender, who is recorded on first sight.

    Their id is the first platform id that they were seen under. It names their memory folder, and a counter
    would hand that folder to someone else if the database were ever lost.
    """
    known = tx.execute("SELECT person FROM identities WHERE account = ? AND sender = ?", (account, sender.id))
    if row := known.fetchone():
        return str(row["person"])
    shared_id = sender.shared_id or None
    tx.execute("INSERT OR IGNORE INTO people (id, shared_id) VALUES (?, ?)", (sender.id, shared_id))
    row = tx.execute("SELECT id FROM people WHERE shared_id = ?", (shared_id,)).fetchone()
    person = str(row["id"]) if row else sender.id
    tx.execute("INSERT INTO identities (account, sender, person) VALUES (?, ?, ?)", (account, sender.id, person))
    return person


def name_of(tx: Tx, person: str) -> str:
    """The name given at pairing, or else a short one that never changes."""
    row = tx.execute("SELECT name FROM people WHERE id = ?", (person,)).fetchone()
    if row and row["name"]:
        return str(row["name"])
    return OWNER if person == OWNER else f"member-{sha256(person.encode()).hexdigest()[:6]}"
