"""Erases a fact permanently, from memory and from the gateway's copies of it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gateway.base.errors import UserError
from gateway.base.paths import BEFORE_RESTORE
from gateway.core.caller import Caller
from gateway.core.installation import Installation
from gateway.features.attachments.convert import read_document
from gateway.features.memory.listing import entry_key
from gateway.features.memory.parse import strip_bullet
from gateway.features.memory.permissions import sees_all
from gateway.features.memory.write import author_of
from gateway.features.review import reports
from gateway.features.search.indexing import erase_removed
from gateway.store import entry_numbers, purging
from gateway.store.database import Tx
from gateway.store.purging import AffectedChat
from memory.changes import ChangeSet
from memory.errors import MemoryStoreError
from memory.purge import PurgeTarget

_NEED_CONVERTING = (".pdf", ".xls", ".doc", ".ppt", ".eml", ".mht")  # Their text is neither plain nor XML.


@dataclass(frozen=True)
class PurgeResult:
    change: ChangeSet
    chats: Sequence[AffectedChat]  # The chats that have the text, or had it if conversations were purged too.
    files: Sequence[Path]  # Other files that still have it, such as an editor's backup or an attachment.
    unread: Sequence[MemoryStoreError]  # Memory files that could not be checked.
    unsearched: Sequence[Path]  # Documents that could not be searched to their end.
    is_log_empty: bool  # The database's write-ahead log, which holds old pages.


async def preview_purge(installation: Installation, caller: Caller, text: str) -> ChangeSet:
    return await _purge_memory(installation, caller, PurgeTarget(strip_bullet(text)), dry_run=True)


async def purge(installation: Installation, caller: Caller, text: str, *, conversations: bool = False) -> PurgeResult:
    store, unwanted = installation.memory, PurgeTarget(strip_bullet(text))
    change = await _purge_memory(installation, caller, unwanted, dry_run=False)
    view = await asyncio.to_thread(lambda: store.view(store.scopes()))
    keys = await asyncio.to_thread(lambda: set(map(entry_key, view.entries)))

    def purge_database(tx: Tx) -> list[AffectedChat]:
        entry_numbers.keep_only(tx, keys)  # A stored digest would let someone confirm a guess at the erased text.
        return purging.purge(tx, unwanted, conversations=conversations)

    chats = await installation.db.write(purge_database)
    is_log_empty = await installation.db.scrub()
    files, documents = await asyncio.to_thread(_purge_files, installation, unwanted)
    await erase_removed(installation)
    verdicts = {document: await _is_in_document(unwanted, document) for document in documents}
    return PurgeResult(
        change,
        chats,
        files=files + [document for document in documents if verdicts[document]],
        unread=[page.problems[0] for page in view.files() if page.size is None],
        unsearched=[document for document in documents if verdicts[document] is None],
        is_log_empty=is_log_empty,
    )


async def _purge_memory(installation: Installation, caller: Caller, target: PurgeTarget, *, dry_run: bool) -> ChangeSet:
    if not sees_all(caller):
        raise UserError("memory.purge_elsewhere")
    return await asyncio.to_thread(installation.memory.purge, caller.key, target, author_of(caller), dry_run=dry_run)


def _purge_files(installation: Installation, unwanted: PurgeTarget) -> tuple[list[Path], list[Path]]:
    """Erase the text from review reports. Return the files that still have it, and those that need converting first."""
    root = installation.paths.root
    directories = {installation.directory_of(bot).root for bot in installation.settings.bots}
    for directory in {*directories, *root.glob("bots/*/")}:
        reports.erase(directory, unwanted)
    folders = [root / name for name in ("memory", "bots", "workspaces", "attachments")]
    folders += sorted(root.glob(f"{BEFORE_RESTORE}*"))
    folders += sorted(directory for directory in directories if not directory.is_relative_to(root))
    files = [file for folder in folders for file in unwanted.files_under(folder)]
    documents = {file for folder in folders for file in folder.rglob("*") if file.suffix.lower() in _NEED_CONVERTING}
    return files, sorted(filter(Path.is_file, documents.difference(files)))


async def _is_in_document(unwanted: PurgeTarget, file: Path) -> bool | None:
    """Return whether a document has the text, or None if some of it cannot be read."""
    try:
        document = await read_document(file, file.suffix.lower())
    except UserError:
        return None
    if unwanted.is_in(document.text):
        return True
    return False if document.is_whole and not document.scans else None
