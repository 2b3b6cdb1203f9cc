"""Deletes finished work, so that the data directory grows only with what was said and keeps nothing erased."""

import asyncio
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path

from gateway.base import logs
from gateway.core.installation import Installation
from gateway.core.usage.prices import price_calls
from gateway.features.attachments.storage import files_to_send
from gateway.store import pruning
from memory.files import drop_if_empty
from scheduler.jobs import Job


def pruning_job(installation: Installation) -> Job:
    async def work() -> None:
        if installation.is_clock_steady():
            await prune(installation)

    first_after = timedelta(seconds=installation.timings.first_pruning_wait)
    return Job(name="pruning", work=work, every=timedelta(days=1), first_after=first_after)


def scrubbing_job(installation: Installation) -> Job:
    """Return the job that empties the write-ahead log. Erasing does so itself, unless a backup or a crash stops it."""

    async def work() -> None:
        await installation.db.scrub()

    interval = timedelta(seconds=installation.timings.scrub_interval)
    return Job(name="scrubbing", work=work, every=interval, first_after=interval)


async def prune(installation: Installation) -> None:
    before = installation.now() - pruning.KEPT
    if await installation.db.read(pruning.has_unpriced_calls, before):
        await price_calls(installation, date.min)  # The last chance to add their cost to the daily sums.
    for table in pruning.TABLES:
        while await installation.db.write(pruning.prune_some, table, before):
            pass  # A batch at a time, so that other work gets the database in between.
    await installation.db.write(pruning.drop_guest_names, before)
    for segment, successor in await installation.db.read(pruning.replaced_segments, before):
        await installation.db.write(pruning.drop_prompt, segment, successor)
    needed = await files_to_send(installation)
    await asyncio.to_thread(_remove_files, installation.paths.all_attachments, before, needed)
    await asyncio.to_thread(installation.memory.recover)  # Taking memory's lock also deletes old undo records.
    await asyncio.to_thread(logs.rotate, installation.paths.log, installation.paths.previous_log)


def _remove_files(folder: Path, before: datetime, needed: set[Path]) -> None:
    """Delete the attachments that are older than `before`, except those that are still to be sent."""
    for conversation in folder.glob("*/"):
        with suppress(FileNotFoundError):
            if conversation.stat().st_mtime < before.timestamp():  # A newer one may be about to get a file.
                drop_if_empty(conversation)
    for file in folder.glob("*/*"):
        with suppress(FileNotFoundError):  # The end of an incognito chat removes files too.
            if file not in needed and file.is_file() and file.stat().st_mtime < before.timestamp():
                file.unlink()
