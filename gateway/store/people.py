"""People, and the ids under which each account knows them."""

from channels.protocol import Sender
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
