import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest
from structlog.testing import capture_logs

from gateway.base.errors import UserError
from gateway.store import channel_state, database
from gateway.store.database import Database, StorageError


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
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA user_version = 9999")
    before = path.read_bytes()
    with pytest.raises(UserError, match="newer_database"):
        await Database(path).__aenter__()
    assert (path.read_bytes(), [file.name for file in tmp_path.iterdir()]) == (before, ["homing.db"])


async def test_a_file_that_is_no_database_is_named(tmp_path):
    (path := tmp_path / "homing.db").write_text("不是数据库" * 100, encoding="utf-8")
    with pytest.raises(UserError, match="bad_database"):
        await Database(path).__aenter__()


def save(tx, account):
    channel_state.update(tx, account, {"cursor": "1"})
    return account


def accounts_saved(tx):
    return [account for account in "甲乙丙丁" if channel_state.load(tx, account)]


async def test_writes_that_wait_together_share_a_commit_and_fail_alone(tmp_path):
    def half_done(tx):
        save(tx, "丙")
        raise ValueError

    async with Database(tmp_path / "homing.db") as db:
        statements = []
        await db.read(lambda tx: tx.set_trace_callback(statements.append))
        work = [db.write(save, "甲"), db.write(save, "乙"), db.write(half_done), db.write(save, "丁")]
        first, second, third, fourth = await asyncio.gather(*work, return_exceptions=True)
        assert (first, second, type(third), fourth) == ("甲", "乙", ValueError, "丁")
        assert await db.read(accounts_saved) == ["甲", "乙", "丁"]
        assert statements.count("COMMIT") == 2  # The first did not wait for company.


async def test_no_write_is_reported_done_when_a_full_disk_takes_back_their_commit(tmp_path):
    def overflow(tx):
        tx.execute("PRAGMA max_page_count = 1")  # It stays at the pages in use.
        channel_state.update(tx, "丙", {"cursor": "满" * 100_000})

    async with Database(tmp_path / "homing.db") as db:
        work = [db.write(save, "甲"), db.write(save, "乙"), db.write(overflow), db.read(accounts_saved)]
        first, second, third, seen = await asyncio.gather(*work, return_exceptions=True)
        assert (first, type(second), type(third), seen) == ("甲", StorageError, StorageError, ["甲"])


async def test_a_write_that_is_cancelled_while_it_waits_is_not_made(tmp_path):
    async with Database(tmp_path / "homing.db") as db:
        gate = threading.Event()
        busy = asyncio.create_task(db.read(lambda _: gate.wait(10)))
        waiting = asyncio.create_task(db.write(save, "甲"))
        await asyncio.sleep(0)
        waiting.cancel()
        gate.set()
        await busy
        assert await db.read(accounts_saved) == []


async def test_a_writer_goes_on_before_any_reader_that_has_seen_its_write(tmp_path):
    went_on = []

    async def then_note(work):
        went_on.append(await work)

    async with Database(tmp_path / "homing.db") as db:
        reading, writing = db.read(channel_state.load, "a"), db.write(channel_state.update, "a", {"cursor": "1"})
        await asyncio.gather(db.read(channel_state.load, "a"), then_note(reading), then_note(writing))
    assert went_on == [None, {"cursor": "1"}]


async def test_no_write_is_reported_done_unless_it_was_whatever_another_raises(tmp_path):
    class Abrupt(BaseException):
        pass

    def abrupt(_):
        raise Abrupt

    async with Database(tmp_path / "homing.db") as db:
        work = [db.write(save, "甲"), db.write(save, "乙"), db.write(abrupt)]
        *saved, failed = await asyncio.gather(*work, return_exceptions=True)
        assert (saved, type(failed)) == (["甲", "乙"], Abrupt)
        assert await db.read(accounts_saved) == saved


async def test_a_locked_database_fails_each_waiting_write_and_still_serves_reads(tmp_path):
    async with Database(path := tmp_path / "homing.db") as db:
        await db.read(lambda tx: tx.execute("PRAGMA busy_timeout = 0").fetchall())
        with closing(sqlite3.connect(path)) as other:
            other.execute("BEGIN IMMEDIATE")
            work = [db.write(save, "甲"), db.write(save, "乙"), db.write(save, "丙"), db.read(accounts_saved)]
            *failed, seen = await asyncio.gather(*work, return_exceptions=True)
        assert (list(map(type, failed)), seen) == ([StorageError] * 3, [])
        await db.write(save, "丁")
        assert await db.read(accounts_saved) == ["丁"]


async def test_a_scrub_that_another_reader_prevents_is_logged(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.1)
    async with Database(path := tmp_path / "homing.db") as db:
        await db.write(save, "甲")
        with capture_logs() as logs:
            with closing(sqlite3.connect(path)) as other:
                other.executescript("BEGIN; SELECT * FROM channel_state")
                assert not await db.scrub()
            assert await db.scrub()
    assert [line["log_level"] for line in logs] == ["warning"]
