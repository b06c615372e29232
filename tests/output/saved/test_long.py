"""A run whose trace is on disk, and is read in many pieces, is the run that it would be in memory."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import npuscope
from npuscope.explain.path import stretches
from npuscope.explain.rules import prefetch
from npuscope.hans.counting import read_counting
from npuscope.machine import core
from npuscope.support import disk, spill
from npuscope.support.mappings import file_of
from output.saved.gallery import MAKERS, TABLES, as_bytes, assert_same, made, opened


@pytest.fixture
def all_on_disk(monkeypatch, tmp_path):
    def start(piece):
        monkeypatch.setenv(disk.FOLDER_VARIABLE, str(tmp_path))
        for name, value in {"LONG": 0, "WORTH_A_FILE": 0, "PIECE": piece}.items():
            monkeypatch.setattr(spill, name, value)
        monkeypatch.setattr(core, "_LARGEST_BUFFER", piece)

    return start


def answers(run):
    found = {name: getattr(run, name) for name in (*TABLES, "barriers", "roofline", "correctness")}
    found |= {"summary": run.summary(), "verdict": str(run.verdict), "path": stretches(run)}
    found |= {"trace": run.trace, "timeline": run.timeline, "outputs": dict(run.outputs)}
    found["retimed"] = run.retime(run.chip.replace(hbm_gb_s=100)).timeline
    found["advice"] = replace(run, origin=None).advice
    return found | ({"counting": read_counting(run)} if run.name == "hans_pdf" else {})


@pytest.mark.parametrize(
    ("name", "piece"),
    [
        ("hans", 1001),
        ("add", 7),
        ("registers", 3),
        ("polling", 3),
        ("fault", 2),
        ("deadlock", 2),
        ("sync all", 97),
    ],
)
def test_a_run_on_disk_equals_one_in_memory(all_on_disk, name, piece):
    expected, estimated = answers(made(name)), made(name).estimated_share
    all_on_disk(piece)
    run = MAKERS[name]()
    assert file_of(run.trace.form) and file_of(run.timeline.start)
    found = answers(run)
    # Sums over other pieces round differently.
    paths = (each.pop("critical_path").sort_values(["line", "pipe", "cause"]) for each in (found, expected))
    pd.testing.assert_frame_equal(*(each.reset_index(drop=True) for each in paths), rtol=1e-12)
    assert run.estimated_share == pytest.approx(estimated)
    assert_same(found, expected)

    again = opened(as_bytes(run))
    assert file_of(again.trace.form) and file_of(again.timeline.start)
    assert_same((again.trace, again.timeline), (run.trace, run.timeline))


def test_no_analysis_takes_memory_for_each_row(all_on_disk, monkeypatch):
    """On one core, whose rows and critical path are as long as the trace."""

    def peak_and_rows(elements):
        x = np.full(elements, -1, np.float16)
        tracemalloc.start()
        run = npuscope.profile("hans_pdf", x, cores=1)
        run.summary(), run.verdict, run.tiles, run.lines, run.correctness, run.estimated_share, run.roofline
        run.critical_path, stretches(run), read_counting(run), replace(run, origin=None).advice
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak, len(run.trace)

    # This rule reorders a trace in memory, and so leaves alone any that is long enough for the disk.
    assert prefetch._MOST_ROWS < spill.LONG
    monkeypatch.setattr(prefetch, "_MOST_ROWS", 0)
    all_on_disk(4096)
    _, small, large = map(peak_and_rows, (1 << 15, 1 << 16, 1 << 19))
    assert (large[0] - small[0]) / (large[1] - small[1]) < 1
