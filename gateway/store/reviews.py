"""Reviews are requests of one kind. A bot's new review takes the place of its earlier ones."""

from gateway.store.database import Tx

KIND = "review"


def latest(tx: Tx, bot: str | None, limit: int) -> list[int]:
    """The numbers of their requests, newest first. None stands for any bot."""
    select = "SELECT id FROM requests WHERE kind = ? AND bot = coalesce(?, bot) ORDER BY id DESC LIMIT ?"
    return [row["id"] for row in tx.execute(select, (KIND, bot, limit))]


def close_others(tx: Tx, bot: str, key: str) -> None:
    tx.execute("UPDATE requests SET state = 'refused' WHERE kind = ? AND bot = ? AND key != ?", (KIND, bot, key))
