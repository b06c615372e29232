from npuscope.support.resources import cache_root


def test_a_chosen_cache_folder_is_made(tmp_path):
    assert cache_root(str(tmp_path / "new")) == tmp_path / "new"
    assert list(tmp_path.rglob("*")) == [tmp_path / "new"]


def test_a_cache_folder_that_cannot_be_written_gives_way_to_a_temporary_one(tmp_path, caplog):
    (tmp_path / "file").touch()
    root = cache_root(str(tmp_path / "file" / "cache"))
    assert root.is_dir() and tmp_path not in root.parents
    assert "Set NUMBA_CACHE_DIR" in caplog.text
