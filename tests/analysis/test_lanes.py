import numpy as np
import pytest

import npuscope
from npuscope.analysis.lanes import first_issue, vector_instructions, vector_work_by_tile
from npuscope.values.registers import pass_bounds, replay_steps


def test_instructions_that_differ_only_in_address_share_a_row(launch):
    run = launch("scale", tiles=5, cores=3)
    for scope, issues in [((None, None), 15), ((1, None), 5), ((1, 3), 1)]:
        (muls,) = vector_instructions(run.trace, run.tile_map, *scope).to_dict("records")
        assert (muls["op"], muls["dtype"], muls["issues"]) == ("Muls", "float32", issues)
    row = first_issue(run.trace, run.tile_map, muls["form"], 1, 3)
    assert run.instructions.loc[row, ["core", "tile", "op"]].tolist() == [1, 3, "Muls"]


def test_idle_lanes(launch):
    run = launch("prefetching", tiles=4)
    table = vector_instructions(run.trace, run.tile_map, None, None)
    assert sorted(table["idle_repeats"]) == [32 / 64, 40 / 64, 48 / 64, 56 / 64]


def test_one_lines_work_by_tile(small_run):
    run = small_run("hans")
    shift = run.instructions.query("op == 'ShiftRight'").iloc[0]
    work = vector_work_by_tile(run.trace, run.tile_map, shift["file"], shift["line"])
    assert work["active_lanes"].tolist() == [4096] * 24 + [64]


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "int64"])
def test_a_pass_of_adjacent_difference_shows_the_inputs_lane_by_lane(dtype):
    x = np.random.default_rng(0).integers(0, 3, 3000).astype(dtype)
    run = npuscope.profile("adjacent_difference", x, cores=2)
    lanes, tile = 256 // x.itemsize, run.tiling["tilingNum"]
    row = run.instructions.query("core == 1 and op == 'VectorFunction'").index[0]
    bounds = pass_bounds(run.trace, row)
    assert len(bounds) - 1 == -(-tile // lanes)

    steps = replay_steps(run.trace, row, bounds[2], bounds[3])
    (compare,) = (step for step in steps if step.label == "Compare NE")
    here, after, _, changed = compare.operands
    expected = x[tile - 1 + 2 * lanes :][: lanes + 1]
    assert (here.values.tolist(), after.values.tolist()) == (expected[:-1].tolist(), expected[1:].tolist())
    assert changed.values[:: x.itemsize].tolist() == (expected[:-1] != expected[1:]).tolist()
    stored = [step.outcome for step in steps if step.label == "StoreAlign"]
    marks = np.concatenate([each.values[each.active] for each in stored])
    assert marks.tolist() == (expected[:-1] != expected[1:]).tolist()
