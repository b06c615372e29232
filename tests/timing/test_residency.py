"""A launch that starts from the L2 that another left."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import npuscope
from npuscope.explain.what_if import time_of
from npuscope.timing.residency import Residency
from npuscope.timing.schedule import l2_lines

LINES = 256 * 1024 * 4 // 512


@pytest.fixture(scope="module", params=[None, 2 << 20], ids=["fits", "overflows"])
def run(request):
    run = npuscope.profile("add", shape=(256, 1024), dtype="float32", startup="loop")
    return run.retime(run.chip.replace(l2_bytes=request.param)) if request.param else run


def started(run, state):
    return replace(run, l2=Residency.of_state(state, l2_lines(run.chip, run.startup)))


@pytest.mark.parametrize("state", ["cold", "dirty"])
def test_a_state_spelled_out_line_by_line_is_timed_as_its_name(run, state):
    assert np.array_equal(started(run, state).timeline.end, replace(run, l2=state).timeline.end)


def test_starting_from_its_own_leavings_is_a_warm_start(run):
    again = replace(run, l2=started(run, "cold").timeline.left)
    assert np.array_equal(again.timeline.end, replace(run, l2="warm").timeline.end)


def test_what_is_written_is_left_dirty_and_strangers_go_oldest_first(run):
    capacity = l2_lines(run.chip, run.startup)
    left = started(run, "dirty").timeline.left
    owners = np.array(left.owners)[left.owner]
    assert len(owners) == capacity
    assert np.array_equal(left.dirty, np.isin(owners, ["", *run.outputs]))
    assert np.array_equal(left.line[owners == ""], np.arange(3 * LINES, capacity))


def test_lines_under_other_names_are_not_hits():
    run = npuscope.profile("add", shape=(256, 1024), dtype="float32")
    left = started(run, "cold").timeline.left
    assert [left.lines_of(tensor.name) for tensor in run.trace.tensors] == [LINES] * 3
    strangers = left.renamed({name: f"other.{name}" for name in left.owners})
    assert replace(run, l2=strangers).time_us == run.time_us > replace(run, l2=left).time_us


def test_it_outlasts_a_what_if_a_new_run_pickling_and_saving(run, tmp_path):
    carried = replace(run, l2=started(run, "cold").timeline.left)
    carried.save(tmp_path / "run.npuscope")
    reopened = npuscope.open_run(tmp_path / "run.npuscope")
    assert reopened.l2 == carried.l2 != Residency()
    remade = pickle.loads(pickle.dumps(carried.recipe)).run()
    assert {time_of(carried), reopened.retime(run.chip).time_us, remade.time_us} == {carried.time_us}
