"""A damaged build is made again."""

import os
from pathlib import Path

import pytest

from npuscope.cli import main
from npuscope.frontends.cpp import cache
from paths import ROOT

SQUARES = ROOT / "examples" / "ascend_c" / "squares.asc"
DAMAGE = {
    "cut": lambda file: file.write_bytes(file.read_bytes()[:3]),
    "emptied": lambda file: file.write_bytes(b""),
    "changed": lambda file: file.write_bytes(file.read_bytes().swapcase()),
    "deleted": Path.unlink,
}


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_root", lambda: tmp_path)
    return tmp_path / "native"


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("victim", ["built", "built/inner/file", "built.crc"])
def test_a_damaged_entry_is_made_again_once(root, victim, damage):
    inner, made = "inner/file" if "/" in victim else "", []

    def make(path):
        made.append(path)
        (path / inner).parent.mkdir(parents=True, exist_ok=True)
        (path / inner).write_text("whole")

    cache.entry("built", make)
    DAMAGE[damage](root / victim)
    assert [(cache.entry("built", make) / inner).read_text() for _ in range(2)] == ["whole"] * 2
    assert len(made) == 2


def test_the_entries_used_longest_ago_go(root, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_ENTRIES", 4)
    for age, name in enumerate("abcd"):
        cache.entry(name, Path.mkdir)
        os.utime(root / f"{name}.crc", (age, age))
    for name in "ae":
        cache.entry(name, Path.mkdir)
    assert {path.name for path in root.glob("?")} == {"a", "d", "e"}


def test_a_kernel_runs_after_its_library_and_the_runtime_were_cut_short(root):
    assert main(["run", str(SQUARES)]) == 0
    libraries = list(root.glob("*.so"))
    for library in libraries:
        os.truncate(library, 2000)
    assert len(libraries) == 2 and main(["run", str(SQUARES)]) == 0
