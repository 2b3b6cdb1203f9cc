"""What each Idempotency-Key of the API was first used for. Like a channel's cursor, it only has to outlast restarts."""

from datetime import datetime

from gateway.store.database import Tx, to_ms

_ACCOUNT = "api"  # In `channel_state`, where a row's value is the time of that use, a space, and its digest.


def claim(tx: Tx, key: str, digest: str, now: datetime, forget_before: datetime) -> str | None:
    """Returns the digest of the key's earlier use, or None if this is the first."""
    forget = "DELETE FROM channel_state WHERE account = ? AND CAST(value AS INTEGER) < ?"
    tx.execute(forget, (_ACCOUNT, to_ms(forget_before)))
    if row := tx.execute("SELECT value FROM channel_state WHERE account = ? AND key = ?", (_ACCOUNT, key)).fetchone():
        return str(row["value"].partition(" ")[2])
    insert = "INSERT INTO channel_state (account, key, value) VALUES (?, ?, ?)"
    tx.execute(insert, (_ACCOUNT, key, f"{to_ms(now)} {digest}"))
    return None


def release(tx: Tx, key: str) -> None:
    tx.execute("DELETE FROM channel_state WHERE account = ? AND key = ?", (_ACCOUNT, key))
