"""Scalar time comes from what the code does: not from its names, layout, functions, compiler or language."""

import shutil

import pytest

import npuscope
from spellings import cpp_kernel, program, python_kernel

ARGUMENTS = (5, 7, 11, 201)
SPELLINGS = range(4)


def python_times(statements, folder):
    for spelling in SPELLINGS:
        path = folder / f"k{spelling}.py"
        path.write_text(python_kernel(statements, spelling), "utf-8")
        yield npuscope.load(path, "k").launch(*ARGUMENTS).time_us


@pytest.mark.parametrize("seed", range(12))
def test_a_python_kernel_takes_the_same_time_however_it_is_spelt(seed, tmp_path):
    times = list(python_times(program(seed), tmp_path))
    assert max(times) <= 1.01 * min(times)


@pytest.mark.skipif(not all(map(shutil.which, ("g++", "clang++"))), reason="needs g++ and clang++ on PATH")
@pytest.mark.parametrize("seed", [0, 13])
def test_so_does_a_cpp_kernel_with_either_compiler(seed, tmp_path, monkeypatch):
    path = tmp_path / "k.cpp"
    path.write_text(cpp_kernel(program(seed), SPELLINGS), "utf-8")
    plainest = [next(python_times(program(seed), tmp_path))]
    for compiler in ("g++", "clang++"):
        monkeypatch.setenv("CXX", compiler)
        kernel = npuscope.load(path)
        runs = [kernel.launch(spelling, *ARGUMENTS) for spelling in SPELLINGS]
        times = [run.time_us for run in runs]
        assert max(times) <= 1.01 * min(times)
        # Or else the times could agree whatever was counted.
        assert runs[0].trace.scalar_ops.sum() > 4 * len(runs[0].trace.form)
        plainest.append(times[0])
    assert max(plainest) <= 1.05 * min(plainest)
