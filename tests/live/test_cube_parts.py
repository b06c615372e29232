"""What the live timeline is told of Cube and mixed runs agrees with their tables."""

import numpy as np
import pytest

from cube_runs import MIXED, product_run
from live.test_parts import ask
from npuscope.live.parts import PARTS, packed
from npuscope.machine.architecture import CUBE_ONLY, Pipe


@pytest.mark.parametrize("mix", [CUBE_ONLY, MIXED])
def test_every_part_answers_for_every_core(mix):
    for part in PARTS:
        assert all(
            packed(ask(product_run(mix), part, bins=9, lanes=3, core=core)) for core in range(mix.size)
        )


def test_lanes_go_by_kind_and_hold_the_busy_times():
    run = product_run(MIXED)
    answer = ask(run, "cores", bins=400, lanes=64)
    assert answer["firstCores"] == [0, 3, 1, 2, 4, 5]
    for pipe in (Pipe.CUBE, Pipe.MTE1, Pipe.FIX, Pipe.MTE2):
        busy = answer["busy"][pipe].mean(axis=1) / 255 * run.time_us
        np.testing.assert_allclose(busy, run.timeline.busy[answer["firstCores"], pipe], rtol=0.03)
    assert answer["asked"].mean() == pytest.approx(run.summary()["cube_utilisation"], rel=1e-3)
    waits = run.instructions.query("core == 1 and cause == 'cross_flag' and op == 'CrossCoreWaitFlag'")
    crossed = answer["crossed"][Pipe.SCALAR, 2].mean() / 255 * run.time_us
    assert crossed == pytest.approx((waits["start_us"] - waits["ready_us"]).sum(), rel=0.01)


def test_sums_have_the_mean_of_each_kind():
    run = product_run(MIXED)
    for kind, expected in zip(ask(run, "sums")["kinds"], run.summary()["kinds"].values(), strict=True):
        assert {name: kind["busy"][Pipe[name.upper()]] for name in expected["busy_us"]} == pytest.approx(
            expected["busy_us"]
        )


def test_a_cube_core_has_a_lane_for_each_memory():
    answer = ask(product_run(MIXED), "ub", core=3, bins=8)
    assert [each["title"] for each in answer["memories"]] == ["L1", "L0A", "L0B", "L0C"]
    assert [strip["name"] for strip in answer["strips"] if strip["memory"] == 3] == ["c", "c"]
    assert (answer["reserved"].reshape(4, 8).max(axis=1) / 1024).tolist() == [64, 32, 32, 128]


def test_a_wait_between_cores_leads_to_the_work_that_it_waited_for():
    run = product_run(MIXED)
    answer = ask(
        run,
        "instruction",
        row=int(run.instructions.query("core == 4 and op == 'CrossCoreWaitFlag'").index[0]),
    )
    assert answer["why"] == "It waited at a cross-core flag for"
    assert (answer["culprit"]["core"], answer["culprit"]["amounts"]) == (3, ["float32", "L0C → GM", "64 KiB"])
