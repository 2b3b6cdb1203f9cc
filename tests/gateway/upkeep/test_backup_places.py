import pytest

from gateway.cli.upkeep import backup
from gateway.errors import Refused
from gateway.paths import Paths
from gateway.upkeep.backup import back_up, restore
from tests.gateway.upkeep.test_backup import NOW


@pytest.fixture
def paths(tmp_path):
    (paths := Paths(tmp_path / "data")).create()
    paths.settings.write_text("# 设置", encoding="utf-8")
    return paths


def test_settings_and_memory_that_are_links_come_back_without_their_targets(tmp_path, paths):
    (team := paths.memory / "team").mkdir(parents=True)
    (notes := tmp_path / "notes.md").write_text("- 喜欢喝茶", encoding="utf-8")
    (team / "MEMORY.md").symlink_to("../../../notes.md")
    (team / "dead.md").symlink_to("nowhere")
    paths.settings.symlink_to(dotfile := paths.settings.rename(tmp_path / "dotfile.toml"))
    back_up(paths, archive := tmp_path / "backup.tar.gz")
    notes.unlink()
    dotfile.unlink()

    restore(copy := Paths(tmp_path / "copy"), archive, NOW, replace=False)
    assert copy.settings.read_text(encoding="utf-8") == "# 设置"
    assert (copy.memory / "team/MEMORY.md").read_text(encoding="utf-8") == "- 喜欢喝茶"


def test_a_folder_that_does_not_exist_yet_is_made(tmp_path, paths, monkeypatch):
    monkeypatch.setenv("HOMING_DATA_DIR", str(paths.root))
    backup(tmp_path / "backups")
    assert len(list(tmp_path.glob("backups/homing-*.tar.gz"))) == 1


def test_a_damaged_database_is_named_and_leaves_no_archive(tmp_path, paths):
    paths.database.write_bytes(b"not a database" * 100)
    with pytest.raises(Refused, match="bad_database"):
        back_up(paths, archive := tmp_path / "backup.tar.gz")
    assert not archive.exists()
