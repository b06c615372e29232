import os
import sys
import time
from collections import namedtuple
from importlib.util import module_from_spec, spec_from_file_location
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from filelock import FileLock

from npuscope.service import compiling
from npuscope.support import jit, jit_builds, jit_cache

Table = namedtuple("Table", "column")


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Writes the files of a package that was imported a minute ago, and has a cache of its own."""
    root = tmp_path / "npuscope"
    monkeypatch.setattr(jit_cache, "_PACKAGE", root)
    monkeypatch.setattr(jit_cache, "IMPORTED_AT", time.time() - 60)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(jit_builds, "ready", [])
    monkeypatch.setattr(jit_builds, "manner", jit_builds.Manner())
    for name in ("_file_of", "_cache_folder"):
        monkeypatch.setattr(jit_cache, name, getattr(jit_cache, name).__wrapped__)

    def write(files):
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
            os.utime(root / name, (0, 0))
        return root

    return write


@pytest.fixture
def compiles(monkeypatch):
    """The names of the functions that have been compiled."""
    names, translate = [], jit.translate

    def noting(function, *arguments, **options):
        names.append(function.__name__)
        return translate(function, *arguments, **options)

    monkeypatch.setattr(jit, "translate", noting)
    return names


def in_package(function):
    function.__module__ = "npuscope.kernel"
    return function


def doubling():
    def double(number):
        return 2 * number

    return jit.compiled(in_package(double))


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


def test_copies_of_one_source_share_their_code(package, tmp_path, compiles):
    package({"kernel.py": ""})
    for copy in ("one", "other"):
        (file := tmp_path / copy / "kernel.py").parent.mkdir()
        file.write_text("def double(number): return 2 * number")
        exec(compile(file.read_text(), file, "exec"), names := {"__name__": __name__})
        assert jit.compiled(in_package(names["double"]))(21) == 42
    assert compiles == ["double"]


def flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("damage", [lambda content: content[:100], lambda content: b"", flipped])
@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_file_is_compiled_again(package, tmp_path, ending, damage, compiles):
    package({"kernel.py": ""})
    doubling()(1)
    (file,) = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    for _ in range(2):
        assert doubling()(21) == 42
        assert compiles == ["double", "double"]


def test_read_only_and_mapped_arrays_share_the_code_for_writable_ones(package, tmp_path, compiles):
    package({"kernel.py": ""})

    def first(column, table):
        return column[0] + table.column[0]

    first, plain = jit.compiled(in_package(first)), np.arange(3, 6)
    plain.tofile(tmp_path / "column")
    columns = [plain, np.frombuffer(plain.tobytes(), int), np.memmap(tmp_path / "column", int, "r")]
    assert {first(one, Table(other)) for one in columns for other in columns} == {6}
    assert compiles == ["first"]


CALLS = """
from npuscope.support import jit

@jit.routine(int)
def short(number):
    return number + 1

@jit.inlined
def helper(number):
    return short(number)

@jit.routine(int)
def long(number):
    return helper(number) * 10 + number * number - number // 7

@jit.routine(int)
def unused(number):
    return number

@jit.compiled
def entry(number):
    return long(number)
"""


@pytest.fixture
def load_calls(package, monkeypatch):
    path = package({"kernel.py": CALLS}) / "kernel.py"

    def load():
        spec = spec_from_file_location("npuscope.kernel", path)
        monkeypatch.setitem(sys.modules, spec.name, module := module_from_spec(spec))
        spec.loader.exec_module(module)
        return module.entry

    return load


def test_routines_compile_when_first_called_the_longest_first(load_calls, compiles):
    entry = load_calls()
    assert compiles == []
    assert entry(2) == 34
    assert compiles == ["long", "helper", "entry", "short"]


def test_plain_numba_can_call_a_routine_but_not_an_entry(load_calls):
    entry = load_calls()
    long = jit.routines_of(entry)[0].function
    assert numba.njit(lambda: long(2))() == 34
    with pytest.raises(TypeError, match="cannot call entry"):
        numba.njit(lambda: entry(2))()


def test_what_another_process_is_compiling_is_left_to_it(load_calls, compiles, monkeypatch):
    entry = load_calls()
    long = jit.routines_of(entry)[0]
    monkeypatch.setattr(jit_builds.manner, "waits", False)
    with FileLock(f"{long.cache.stem}.lock"), pytest.raises(jit_builds.Taken):
        entry(2)
    assert compiles == ["entry", "short"]
    assert load_calls()(2) == entry(2) == 34
    assert compiles == ["entry", "short", "long", "helper"]


def test_a_suspended_process_holds_up_another_only_for_a_while(load_calls, monkeypatch):
    entry = load_calls()
    monkeypatch.setattr(jit_builds, "_PATIENCE_S", 0.1)
    with FileLock(f"{jit.routines_of(entry)[0].cache.stem}.lock"):
        assert entry(2) == 34


def test_where_no_lock_can_be_made_it_compiles_all_the_same(load_calls):
    entry = load_calls()
    os.mkdir(f"{jit.routines_of(entry)[0].cache.stem}.lock")
    assert entry(2) == 34


def test_a_kernel_s_clock_stands_still_during_a_compile(package, monkeypatch):
    package({"kernel.py": ""})
    now, translate = [100.0], jit.translate

    def slowly(*arguments, **options):
        now[0] += 20
        assert compiling.is_compiling()
        return translate(*arguments, **options)

    monkeypatch.setattr(jit_builds, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(jit, "translate", slowly)
    doubling()(1)
    now[0] += 1
    assert (jit_builds.running_time(), compiling.is_compiling()) == (101, False)
