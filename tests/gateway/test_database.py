import sqlite3
from contextlib import closing

import pytest

from gateway.errors import Refused
from gateway.store import channel_state
from gateway.store.database import Database


async def test_a_transaction_that_fails_leaves_nothing(tmp_path):
    def half_done(tx):
        channel_state.update(tx, "account", {"cursor": "1"})
        raise ValueError

    async with Database(tmp_path / "homing.db") as db:
        with pytest.raises(ValueError):
            await db.write(half_done)
        assert await db.read(channel_state.load, "account") == {}
        assert await db.read(
            lambda tx: tuple(tx.execute("SELECT * FROM pragma_journal_mode, pragma_synchronous").fetchone())
        ) == ("wal", 2)


async def test_a_database_from_a_newer_version_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "homing.db")) as connection:
        connection.execute("PRAGMA user_version = 9999")
    before = path.read_bytes()
    with pytest.raises(Refused, match="newer_database"):
        await Database(path).__aenter__()
    assert path.read_bytes() == before


async def test_a_file_that_is_no_database_is_named(tmp_path):
    (path := tmp_path / "homing.db").write_text("不是数据库" * 100, encoding="utf-8")
    with pytest.raises(Refused, match="bad_database"):
        await Database(path).__aenter__()
