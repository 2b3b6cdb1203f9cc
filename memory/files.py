"""Read, write and lock private files, so that a crash leaves either the old content or the new."""

import io
import os
import shutil
import signal
import sys
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeVar

from filelock import FileLock, Timeout

from memory.errors import MemoryStoreError
from memory.scope import LEDGERS, Scope, is_ledger
from memory.text import decode_text

LOCK_TIMEOUT_SECONDS = 30
_SUFFIXES = (".md", ".mD", ".Md", ".MD")
_LEDGER_SUFFIXES = (".csv", ".CSV")
_MAX_SAVE_SECONDS = 2  # How long another program is given to finish saving a file.

T = TypeVar("T")


class FileInUse(MemoryStoreError):
    """Another program is saving the file, or has just changed it."""


def read_text(path: Path) -> str | None:
    """Read a file, keeping its BOM and line endings. Return None if it does not exist."""
    try:
        return decode_with_bom(path.read_bytes())
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise MemoryStoreError("not_utf8", file=str(path)) from None
    except OSError as error:
        raise MemoryStoreError("unreadable", file=str(path), cause=error.strerror) from error


def read_saved_text(path: Path) -> str | None:
    """Read a file as `read_text` does, but raise FileInUse if it is empty only because an editor is saving it."""
    text = read_text(path)
    if text == "":
        check_unchanged(path, text)
    return text


def decode_with_bom(data: bytes) -> str:
    """Decode a file that may be written back as UTF-8. One that has UTF-8's BOM keeps it."""
    return ("\ufeff" if data.startswith(BOM_UTF8) else "") + decode_text(data)


def path_of(root: Path, scope: Scope, topic: str) -> Path:
    """Return the path of a memory file. A topic's file may have been saved as `.MD`."""
    path = root / scope.file(topic)
    suffixes = _LEDGER_SUFFIXES if is_ledger(topic) else _SUFFIXES
    spellings = (path.with_suffix(suffix) for suffix in suffixes if topic)
    return next(filter(os.path.lexists, spellings), path)


def topic_files(folder: Path) -> dict[str, os.DirEntry[str]]:
    """Map a scope's topic names to their files, in order."""
    return _by_stem(_listed(folder / "topics", _SUFFIXES))


def ledger_files(folder: Path) -> dict[str, os.DirEntry[str]]:
    """Map the topics of a scope's ledgers to their files, in order. Excel's lock files are skipped."""
    files = _by_stem(_listed(folder / LEDGERS, _LEDGER_SUFFIXES))
    return {LEDGERS + name: file for name, file in files.items() if not name.startswith("~$")}


def ignored_files(folder: Path) -> list[MemoryStoreError]:
    """Return an error for each of a scope's files that is not read, because another differs only in its suffix."""
    problems = []
    for subfolder, suffixes in (("topics", _SUFFIXES), (LEDGERS, _LEDGER_SUFFIXES)):
        listed = _listed(folder / subfolder, suffixes)
        read = _by_stem(listed)
        for file in listed:
            if (other := read[_stem(file)]) is not file:
                problems.append(MemoryStoreError("same_name", file=file.path, other=other.name))
    return problems


def _listed(folder: Path, suffixes: tuple[str, ...]) -> list[os.DirEntry[str]]:
    """List the files with these suffixes by name. Hidden files, which are temporary, are skipped."""
    try:
        with os.scandir(folder) as listing:
            visible = (file for file in listing if file.name[0] != "." and file.name.endswith(suffixes))
            return sorted(visible, key=lambda file: file.name)
    except FileNotFoundError:
        return []
    except OSError as error:
        raise MemoryStoreError("unreadable", file=str(folder), cause=error.strerror) from error


def _by_stem(listed: list[os.DirEntry[str]]) -> dict[str, os.DirEntry[str]]:
    """Map the names of files, without their suffixes, to the files."""
    files = {_stem(file): file for file in listed}  # Lower case sorts last, so `x.md` is chosen over `x.MD`.
    return {stem: files[stem] for stem in sorted(files)}


def _stem(file: os.DirEntry[str]) -> str:
    return file.name.rpartition(".")[0]


def write_text(path: Path, text: str | None) -> None:
    """Replace a file durably, or delete it if `text` is None."""
    if text is not None:
        write_bytes(path, text.encode("utf-8"))
    elif os.path.lexists(path):
        path.unlink()
        sync_folder(path.parent)


def write_if_unchanged(path: Path, was: str | None, text: str | None, mode: int = 0o600) -> None:
    """Replace or delete a file that people also edit. Raise FileInUse unless it still holds the text `was`."""
    with _keeping_late_save(path, text, mode):
        if text is None:
            check_unchanged(path, was)
            write_text(path, None)
        else:
            write_bytes(path, text.encode("utf-8"), mode, last_check=lambda: check_unchanged(path, was))


@contextmanager
def _keeping_late_save(path: Path, text: str | None, mode: int) -> Iterator[None]:
    """Watch the file that the block replaces with `text`. If it is saved meanwhile, put that back and raise FileInUse.

    An editor that opens the file just before the rename goes on to write to the old file, which no longer has a name.
    """
    if sys.platform == "win32" or not path.is_file():  # Windows refuses to replace a file that is open.
        yield
        return
    with path.open("rb", buffering=0) as old:
        before = old.read()
        yield
        retry_while_in_use(lambda: _check_not_being_saved(Path(f"/dev/fd/{old.fileno()}"), path))
        old.seek(0)
        saved = old.read()
    if saved != before:
        write_bytes(path, saved, mode, last_check=lambda: check_unchanged(path, text))
        raise FileInUse("being_saved", file=str(path))


def _check_not_being_saved(file: Path, name: Path) -> None:
    if _is_being_saved(file):
        raise FileInUse("being_saved", file=str(name))


def check_unchanged(path: Path, was: str | None) -> None:
    """Raise FileInUse if another program is saving the file, or if the file no longer holds the text `was`."""
    if _is_being_saved(path) or read_text(path) != was:
        raise FileInUse("being_saved", file=str(path))


def retry_while_in_use(work: Callable[[], T]) -> T:
    """Run `work`, and for a short while run it again each time that it raises FileInUse."""
    deadline = time.monotonic() + _MAX_SAVE_SECONDS
    while time.monotonic() < deadline:
        with suppress(FileInUse):
            return work()
        time.sleep(0.02)
    return work()


def _is_being_saved(path: Path) -> bool:
    """Return whether a program is saving the file in place. What it has yet to write would be lost by a rename.

    Such a program empties the file and then fills it. A refused lease alone proves nothing, since NFS may refuse any.
    """
    try:
        stat = path.stat()
    except OSError:
        return False  # Reading the file will show whether it is missing or unreadable.
    is_fresh = abs(time.time() - stat.st_mtime) < _MAX_SAVE_SECONDS / 2
    may_have_writer = _may_have_writer(path)
    if may_have_writer is None:
        return stat.st_size == 0 and is_fresh
    return may_have_writer and (stat.st_size == 0 or is_fresh)


def _may_have_writer(path: Path) -> bool | None:
    """Return whether the file is refused a read lease, as it is while open for writing. None means no leases here."""
    if sys.platform != "linux":
        return None
    import fcntl

    try:
        with path.open("rb") as file:
            # A program that opens the file during the lease signals us. Unlike the default SIGIO, SIGURG is harmless.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return True if isinstance(error, BlockingIOError) else None
    return False


def write_bytes(path: Path, content: bytes, mode: int = 0o600, last_check: Callable[[], None] | None = None) -> None:
    """Replace a file durably, creating its folder if needed. The caller must hold the memory lock."""
    make_folder(path.parent)
    path = path.resolve()  # A symlink into someone's notes stays a symlink.
    # With a fixed name, the next write removes any copy that a crash left behind.
    replace_file(path, content, mode, temporary_name=f".{path.name}.tmp", last_check=last_check)
    sync_folder(path.parent)


def replace_file(
    path: Path,
    content: bytes | BinaryIO,
    mode: int = 0o600,
    *,
    dir_fd: int | None = None,
    temporary_name: str = "",
    last_check: Callable[[], None] | None = None,
) -> None:
    """Write a temporary file and rename it to `path`, so that readers see either the old content or the new.

    A symlink at `path` is replaced, not followed. If `dir_fd` is given, `path` is relative to that open folder.
    The temporary name is random by default; pass one only while holding a lock that keeps other writers out.
    `last_check` runs just before the rename, and prevents it by raising.
    """
    temporary = path.with_name(temporary_name or f".{os.urandom(8).hex()}.tmp")
    with suppress(FileNotFoundError):
        os.unlink(temporary, dir_fd=dir_fd)
    try:
        with open(temporary, "xb", opener=partial(private_opener, dir_fd=dir_fd)) as file:
            if mode != 0o600:
                os.chmod(file.fileno() if os.chmod in os.supports_fd else temporary, mode)  # noqa: PTH101
            shutil.copyfileobj(io.BytesIO(content) if isinstance(content, bytes) else content, file)
            file.flush()
            os.fsync(file.fileno())
        if last_check:
            last_check()
        os.replace(temporary, path, src_dir_fd=dir_fd, dst_dir_fd=dir_fd)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary, dir_fd=dir_fd)


def make_folder(path: Path, mode: int = 0o700) -> None:
    """Create a folder and its missing parents durably, all with this mode."""
    if not path.is_dir():
        make_folder(path.parent, mode)
        path.mkdir(mode=mode, exist_ok=True)
        sync_folder(path.parent)


def drop_if_empty(folder: Path) -> None:
    if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
        folder.rmdir()


def drop_empty_scope_folders(scope_folder: Path) -> None:
    for folder in (scope_folder / "topics", scope_folder / LEDGERS, scope_folder):
        drop_if_empty(folder)


def private_opener(path: str, flags: int, dir_fd: int | None = None) -> int:
    """Open a file for `open()`, so that only its owner can read it if it is created."""
    return os.open(path, flags, 0o600, dir_fd=dir_fd)


def sync_folder(path: Path) -> None:
    """Flush a folder's list of files to disk, so that a rename or deletion survives a power cut."""
    if os.name == "posix":  # Windows cannot open a folder.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def memory_lock(root: Path, timeout: float = LOCK_TIMEOUT_SECONDS) -> Iterator[None]:
    """Hold the lock that every change to memory needs, waiting up to `timeout` seconds for it."""
    make_folder(root / ".changes")
    try:
        # Each holder opens the lock file for itself, so threads exclude each other as processes do.
        with FileLock(root / ".changes" / "lock", timeout=timeout, mode=0o600, poll_interval=0.01):
            yield
    except Timeout:
        raise MemoryStoreError("busy") from None
