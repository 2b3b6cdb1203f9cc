"""One archive of a whole data directory. It needs no valid settings, and migrates nothing."""

import os
import shutil
import tarfile
import tempfile
import zlib
from datetime import datetime
from gzip import BadGzipFile
from pathlib import Path

from gateway.errors import Refused
from gateway.ownership import sole_owner
from gateway.paths import Paths
from gateway.store.database import copy_database
from memory.lock import held

_SET_ASIDE = "before-restore-"
_UNPACKING = ".restoring-"


def back_up(paths: Paths, archive: Path) -> None:
    """Safe while the gateway runs. The archive appears whole or not at all, readable by its owner alone."""
    if not paths.settings.exists():
        raise Refused("upkeep.nothing_to_back_up", folder=paths.root)
    if archive.exists():
        raise Refused("upkeep.archive_exists", file=archive)
    if archive.resolve().is_relative_to(paths.root.resolve()):
        raise Refused("upkeep.archive_inside", folder=paths.root)
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        still, unfinished = Paths(Path(scratch, "data")), Path(scratch, "archive")
        _copy_what_must_agree(paths, still)
        sources = {each.name: each for root in (paths.root, still.root) for each in _contents(Paths(root))}
        unfinished.touch(mode=0o600)
        with unfinished.open("wb") as file:
            with tarfile.open(fileobj=file, mode="w:gz", compresslevel=6) as tar:
                for name, source in sorted(sources.items()):
                    tar.add(source.resolve() if source.is_file() else source, name)  # The settings may be a link.
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(archive)


def restore(paths: Paths, archive: Path, now: datetime, *, replace: bool) -> Path | None:
    """Returns the folder to which the directory's earlier contents were moved, if it had any."""
    paths.create()
    with sole_owner(paths), tempfile.TemporaryDirectory(dir=paths.root, prefix=_UNPACKING) as scratch:
        if (earlier := _contents(paths)) and not replace:
            raise Refused("upkeep.not_empty", folder=paths.root)
        _unpack(archive, unpacked := Paths(Path(scratch)))
        aside = paths.root / f"{_SET_ASIDE}{now:%Y%m%d-%H%M%S}"
        if earlier:
            aside.mkdir(mode=0o700)
            for each in (*earlier, *paths.root.glob(f"{paths.database.name}-*")):
                each.rename(aside / each.name)
        for each in _contents(unpacked):
            each.rename(paths.root / each.name)
    return aside if earlier else None


def _copy_what_must_agree(paths: Paths, still: Paths) -> None:
    """Memory cannot change meanwhile, so no turn in the copy has saved something that its memory lacks."""
    still.create()
    with held(paths.memory):
        if paths.database.exists():
            copy_database(paths.database, still.database)
        # Memory may be links into someone's notes, and a link would bring none of it back.
        shutil.copytree(paths.memory, still.memory, ignore=_dead_links, copy_function=_copy)
        if paths.bots.is_dir():
            shutil.copytree(paths.bots, still.bots, symlinks=True)


def _copy(source: str, target: str) -> None:
    """An empty file is not read: one is the lock that we hold, and Windows refuses to read a locked file."""
    if Path(source).stat().st_size:
        shutil.copy2(source, target)
    else:
        Path(target).touch(mode=0o600)


def _dead_links(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if not Path(folder, name).exists()]


def _contents(paths: Paths) -> list[Path]:
    """All but what belongs to a running process, or to an earlier restore."""
    passing = (_SET_ASIDE, _UNPACKING, f"{paths.database.name}-", f".{paths.settings.name}.", "lost+found")
    return [
        each
        for each in paths.root.iterdir()
        if each != paths.url and each.suffix != ".lock" and not each.name.startswith(passing)
    ]


def _unpack(archive: Path, into: Paths) -> None:
    try:
        with tarfile.open(archive, "r:gz") as tar:
            tar.extraction_filter = getattr(tarfile, "tar_filter", None)  # Python has it from 3.11.4.
            tar.extractall(into.root, map(_ours, tar))
            assert tar.fileobj is not None
            while tar.fileobj.read(1 << 20):
                pass  # The checksum is at the very end.
    except (tarfile.TarError, EOFError, zlib.error, BadGzipFile) as error:
        raise Refused("upkeep.bad_archive", file=archive, cause=error) from None
    if not into.settings.is_file():
        raise Refused("upkeep.bad_archive", file=archive, cause=f"no {into.settings.name}")


def _ours(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """The restored files belong to whoever restores them, even if that is root."""
    member.uid = member.gid = -1
    member.uname = member.gname = ""
    return member
