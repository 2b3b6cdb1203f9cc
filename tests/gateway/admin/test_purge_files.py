"""A purge names the other files that still hold the text."""

import sqlite3
import tracemalloc
import zipfile
from contextlib import closing
from functools import partial

from gateway.admin.purge import purge
from gateway.core.caller import owner_caller
from gateway.store import database
from memory.purge import PurgeTarget
from tests.gateway.features.attachments import samples


async def test_office_files_other_encodings_and_data_that_a_restore_set_aside_are_named(world):
    holding = {
        world.write("before-restore-20270301-090000/memory/team/MEMORY.md", "- 确诊糖尿病"),
        world.write("workspaces/assistant/名单.csv", "王,确诊糖尿病".encode("gbk")),
        world.write("workspaces/assistant/记事本.txt", "确诊糖尿病".encode("utf-16")),
        word := world.write("attachments/1/病历.docx", b""),
    }
    world.write("attachments/1/坏的.docx", b"PK\x03\x04")
    for path, ending in ((word, "&#23615;病"), (word.with_stem("无关"), "果")):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            runs = f"<w:r><w:t>确诊糖</w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>{ending}</w:t></w:r>"
            archive.writestr("word/document.xml", f"<w:p>{runs}</w:p>")
    await world.start_inside()
    installation = world.gateway.installation
    purged = await purge(installation, owner_caller(installation.settings, None, "cli"), "确诊糖尿病")
    assert set(purged.files) == holding


async def test_a_pdf_is_searched_as_it_reads_and_one_that_cannot_be_read_is_named(world):
    holding = world.write("workspaces/assistant/report.PDF", samples.pdf("确诊糖尿病"))
    damaged = world.write("workspaces/assistant/damaged.pdf", b"%PDF-")
    world.write("workspaces/assistant/other.pdf", samples.pdf("一切正常"))
    await world.start_inside()
    installation = world.gateway.installation
    purged = await purge(installation, owner_caller(installation.settings, None, "cli"), "糖尿病")
    assert (purged.files, purged.unsearched) == ([holding], [damaged])


async def test_a_purge_says_when_a_reader_keeps_the_text_in_the_write_ahead_log(world, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.1)
    await world.start_inside()
    await world.ask("/记住 确诊糖尿病")
    installation = world.gateway.installation
    erase = partial(purge, installation, owner_caller(installation.settings, None, "cli"), "糖尿病", conversations=True)
    with closing(sqlite3.connect(installation.paths.database)) as backup:
        backup.executescript("BEGIN; SELECT * FROM inbox")
        assert not (await erase()).is_log_empty
    assert (await erase()).is_log_empty
    assert "糖尿病".encode() not in (world.data / "homing.db-wal").read_bytes()


def test_a_large_file_is_searched_in_pieces_and_a_match_may_span_them(tmp_path):
    (file := tmp_path / "log.txt").write_text("x" * ((8 << 20) - 1) + "确诊" + " " * (1 << 19) + "糖尿病", "utf-8")
    tracemalloc.start()
    try:
        assert list(PurgeTarget("确诊糖尿病").files_under(tmp_path)) == [file]
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()
