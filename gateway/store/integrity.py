"""Whether the database file is sound."""

import sqlite3

from gateway.store.database import Tx


def damage(tx: Tx) -> str:
    """SQLite's words for the first fault that it finds, or nothing."""
    try:
        (verdict,) = tx.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        return str(error)
    return "" if verdict == "ok" else str(verdict)
