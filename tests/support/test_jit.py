import os
import time

import numba
import pytest

from npuscope.support import jit, jit_cache


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Writes the files of a package that was imported a minute ago, and has a cache of its own."""
    root = tmp_path / "npuscope"
    monkeypatch.setattr(jit_cache, "_PACKAGE", root)
    monkeypatch.setattr(jit_cache, "IMPORTED_AT", time.time() - 60)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    for name in ("_file_of", "_cache_folder"):
        monkeypatch.setattr(jit_cache, name, getattr(jit_cache, name).__wrapped__)

    def write(files):
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
            os.utime(root / name, (0, 0))
        return root

    return write


def doubling():
    def double(number):
        return 2 * number

    double.__module__ = "npuscope.kernel"
    return jit.compiled(double)


@pytest.mark.parametrize(
    ("age", "cached"), [(120, True), (30, False), (-3600, True)], ids=["before", "since", "wrong clock"]
)
def test_nothing_is_cached_for_source_edited_since_the_import(package, age, cached):
    root = package({"kernel.py": "from npuscope.constants import SIZE\n", "constants.py": "SIZE = 1\n"})
    os.utime(root / "constants.py", (0, time.time() - age))
    assert (doubling().stats.cache_path is not None) == cached


@pytest.mark.parametrize(
    ("line", "used"),
    [
        ("from npuscope.parts import SIZE", {"parts/__init__.py", "parts/sizes.py"}),
        ("from npuscope.parts import sizes", {"parts/sizes.py"}),
        (
            "from npuscope.parts import (  # (both)\n    sizes as s,\n    other,\n)",
            {"parts/sizes.py", "parts/other.py"},
        ),
        ("import npuscope.parts.other", {"parts/other.py"}),
        ("from npuscope import top", {"top.py"}),
    ],
)
def test_the_key_covers_what_a_module_imports_and_no_more(package, line, used):
    root = package(
        {
            "__init__.py": "",
            "kernel.py": f"{line}\n",
            "top.py": "from npuscope import kernel\n",
            "parts/__init__.py": "from npuscope.parts.sizes import SIZE\n",
            "parts/sizes.py": "SIZE = 1\n",
            "parts/other.py": "",
        }
    )
    assert jit_cache.sources_of("npuscope.kernel") == {root / name for name in {"kernel.py", *used}}


def flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("damage", [lambda content: content[:100], lambda content: b"", flipped])
@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_file_is_compiled_again(package, tmp_path, ending, damage):
    package({"kernel.py": ""})
    doubling()(1)
    (file,) = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    for hits in (0, 1):
        double = doubling()
        assert (double(21), double.stats.cache_hits.total()) == (42, hits)
