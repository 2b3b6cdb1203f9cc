"""What a channel must keep across restarts, such as a cursor. Only the channel knows what it means."""

from collections.abc import Mapping

from gateway.store.database import Tx


def load(tx: Tx, account: str) -> dict[str, str]:
    return dict(tx.execute("SELECT key, value FROM channel_state WHERE account = ?", (account,)))


def update(tx: Tx, account: str, changes: Mapping[str, str]) -> None:
    rows = [(account, key, value) for key, value in changes.items()]
    tx.executemany("INSERT OR REPLACE INTO channel_state (account, key, value) VALUES (?, ?, ?)", rows)
