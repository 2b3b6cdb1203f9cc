"""One SQLite connection on a thread of its own.

A transaction is one plain function that runs on that thread from start to end, so no task can interleave with it or
cancel it half-way. Jobs that arrive while the thread is busy are handed to it as one batch when it is free.
The writes of a batch share one commit, and so one wait for the disk.
"""

import asyncio
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar, cast

import structlog

from gateway.base.errors import UserError
from gateway.store.integrity import is_damage
from gateway.store.migrate import migrate
from gateway.store.requirements import check_sqlite

P = ParamSpec("P")
T = TypeVar("T")

Tx = sqlite3.Connection
Row = sqlite3.Row
StorageError = sqlite3.OperationalError  # The disk is full, failing or locked. The job itself is not at fault.

_BUSY_SECONDS = 10  # How long to wait for another process.
_SCRUB_RETRY_SECONDS = 0.1

log = structlog.get_logger()


def to_ms(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def from_ms(ms: int) -> datetime:
    return datetime.fromtimestamp(ms / 1000, UTC)


@dataclass(slots=True)
class _Job:
    work: Callable[[], object]
    writes: bool
    result: object = None
    error: BaseException | None = None

    def run(self) -> None:
        try:
            self.result = self.work()
        except BaseException as error:  # An exception that escaped would make the other jobs look done.
            self.error = error


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1, "database")
        self._connection: Tx
        self._data_version = 0
        self._waiting: dict[asyncio.Future[None], _Job] = {}
        self._is_busy = False
        self._has_failed_to_write = False
        self._after_commit: list[Callable[[], None]] = []

    async def __aenter__(self) -> "Database":
        try:
            await asyncio.get_running_loop().run_in_executor(self._thread, self._open)
        except sqlite3.DatabaseError as error:
            key = "start.bad_database" if is_damage(error) else "start.database_unavailable"
            raise UserError(key, file=self._path, cause=error) from error
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.read(Tx.close)
        self._thread.shutdown()

    async def read(self, query: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._run(partial(query, self._connection, *args, **kwargs), writes=False)

    async def write(self, change: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `change` as one transaction. When this returns, the change is on disk."""
        try:
            return await self._run(partial(change, self._connection, *args, **kwargs), writes=True)
        except StorageError:
            self._has_failed_to_write = True
            raise

    async def check_writable(self) -> None:
        """Raise StorageError if a write has failed since the last check, and writing still fails."""
        if self._has_failed_to_write:
            await self.write(_rewrite_header)
            self._has_failed_to_write = False

    def after_commit(self, callback: Callable[[], None]) -> None:
        """From inside a transaction, have `callback` run on the event loop after it ends, even if it is rolled back."""
        self._after_commit.append(callback)

    async def scrub(self) -> bool:
        """Empty the write-ahead log, which still holds deleted text, and return whether that was possible."""
        # A backup may be reading the log. Waiting for it on the database's thread would make every chat wait.
        for _ in range(round(_BUSY_SECONDS / _SCRUB_RETRY_SECONDS)):
            if await self.read(_try_to_empty_log):
                return True
            await asyncio.sleep(_SCRUB_RETRY_SECONDS)
        log.warning("deleted text may remain in the write-ahead log, which another process is reading")
        return False

    async def changed_elsewhere(self) -> bool:
        """Whether another process has committed since the last call."""
        before = self._data_version
        (self._data_version,) = await self.read(lambda tx: tx.execute("PRAGMA data_version").fetchone())
        return bool(self._data_version != before)

    def _open(self) -> None:
        check_sqlite()
        if not self._path.exists():
            self._path.touch(mode=0o600)
        self._connection = connection = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None)
        connection.row_factory = Row
        try:
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA secure_delete = ON")
            migrate(connection, self._path)
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA temp_store = MEMORY")  # Keeps the data of savepoints out of /tmp.
        except Exception:
            connection.close()  # Otherwise its log files would stay behind.
            raise

    async def _run(self, work: Callable[[], T], *, writes: bool) -> T:
        done = asyncio.get_running_loop().create_future()
        job = self._waiting[done] = _Job(work, writes)
        self._hand_over()
        await done
        if job.error:
            raise job.error
        return cast(T, job.result)

    def _hand_over(self) -> None:
        if self._is_busy or not self._waiting:
            return
        batch, self._waiting = self._waiting, {}
        jobs = [job for done, job in batch.items() if not done.cancelled()]
        loop = asyncio.get_running_loop()

        def hand_back() -> None:
            # Writers first, so that no reader acts on a change before its writer has gone on.
            for done in sorted(batch, key=lambda done: not batch[done].writes):
                if not done.cancelled():
                    done.set_result(None)
            while self._after_commit:
                loop.call_soon(self._after_commit.pop(0))
            self._is_busy = False
            self._hand_over()

        running = self._thread.submit(_run_batch, self._connection, jobs)
        running.add_done_callback(lambda _: loop.call_soon_threadsafe(hand_back))
        self._is_busy = True


def _rewrite_header(tx: Tx) -> None:
    (version,) = tx.execute("PRAGMA user_version").fetchone()
    tx.execute(f"PRAGMA user_version = {version}")


def _try_to_empty_log(tx: Tx) -> bool:
    tx.execute("PRAGMA busy_timeout = 0")
    try:
        return not tx.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()["busy"]
    finally:
        tx.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")


def _run_batch(connection: Tx, jobs: Sequence[_Job]) -> None:
    """Run the jobs, and store each result or error in its job. Reads run last, so they see only what is on disk."""
    if writes := [job for job in jobs if job.writes]:
        try:
            _commit_together(connection, writes)
        except BaseException as error:
            for job in writes:
                job.error = error
    for job in jobs:
        if not job.writes:
            job.run()


def _commit_together(connection: Tx, writes: Sequence[_Job]) -> None:
    """Run the writes in one transaction. A write that raises is rolled back alone, and the others are committed."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for job in writes:
            connection.execute("SAVEPOINT job")
            job.run()
            if job.error:
                if not connection.in_transaction:  # SQLite has rolled back all of it, as it may on a full disk.
                    raise job.error
                connection.execute("ROLLBACK TO job")
            connection.execute("RELEASE job")
