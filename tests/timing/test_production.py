"""Hand-worked schedules of what production kernels meet: cold starts, parts of blocks, and load."""

from dataclasses import replace

import numpy as np
import pytest

from npuscope.analysis.summary import figure_shares
from npuscope.explain.path import path_table
from npuscope.record import Record
from npuscope.timing.chip import Evidence
from npuscope.timing.doubt import COVERAGE, MECHANISMS, Doubt, leanings
from npuscope.timing.timeline import Bound
from timing.handmade import ALL, FAST, barrier, load, ns, plain_chip, store, timed, trace_of, vector

KIB, PAGE = 1 << 10, 2 << 20


def durations(timeline):
    return ns(timeline.end - timeline.start)


def causes(*programs, **figures):
    path = path_table(Record("kernel", plain_chip(**figures), trace_of(*programs)))
    return {cause: ns(time) for cause, time in path.groupby("cause")["time_us"].sum().items()}


def test_a_cold_start_grows_with_the_cores_and_a_loop_has_none():
    times = [
        ns(timed(*[[vector(10)]] * cores, cold_core_ns=100, startup=startup).time_us)
        for startup in ("model", "loop")
        for cores in (1, 8)
    ]
    assert times == [120, 820, 20, 20]


def test_a_later_block_finds_its_core_warm():
    timeline = timed(*[[vector(10)]] * 4, cores=2, cold_core_ns=100)
    assert ns(timeline.time_us) == 240
    assert ns(timeline.on_core) == [220, 220, 20, 20]


def test_the_startup_is_apart_from_l2():
    figures = {"cold_core_ns": 100, "hit_bytes_per_cycle": 2}
    assert ns(timed([load(KIB)], l2="warm", **figures).time_us) == 612
    assert ns(timed([load(KIB)], l2="cold", startup="loop", **figures).time_us) == 1024


def test_only_the_first_access_to_a_page_walks_and_none_does_in_a_loop():
    program = [load(32), barrier(ALL), load(32, KIB), barrier(ALL), load(32, PAGE)]
    assert durations(timed(program, page_walk_ns=500))[:5:2] == [532, 32, 532]
    assert durations(timed(program, page_walk_ns=500, startup="loop"))[:5:2] == [32, 32, 32]


def test_a_walk_holds_up_the_copies_that_are_using_hbm():
    late = load(32, PAGE, bypass=True, scalar_ops=200)
    timeline = timed([load(KIB)], [late], page_walk_ns=100, scalar_op_cycles=1, hbm_gb_s=1, read_gb_s=FAST)
    assert ns(timeline.end[0]) == 1024 + 32 + 100


def test_in_a_model_a_kernel_wins_only_its_share_of_l2():
    program = [load(4 * KIB), barrier(ALL), load(4 * KIB)]
    figures = {"l2_bytes": 4 * KIB, "l2_share": 0.5, "hit_bytes_per_cycle": 4}
    assert durations(timed(program, **figures))[2] == 4096
    assert durations(timed(program, startup="loop", **figures))[2] == 1024


@pytest.mark.parametrize(
    ("copy", "time", "bound"),
    [
        (store(64, bursts=10, pitch=64), 640, Bound.WRITE_MISS),
        (store(2, bursts=10, pitch=2), 1020, Bound.RAGGED_WRITE),
        (store(64, at=2), 164, Bound.RAGGED_WRITE),
        (store(1000), 1100, Bound.WRITE_MISS),
        (store(32, bursts=10, pitch=1024), 400, Bound.SCATTERED_WRITE),
        (load(2, bursts=10, pitch=4), 500, Bound.RAGGED_READ),
        (load(32, at=2, bursts=10, pitch=64), 320, Bound.READ_MISS),
    ],
)
def test_bursts_that_cover_part_of_a_block_or_line(copy, time, bound):
    timeline = timed([copy], ragged_read_cycles=50, ragged_write_cycles=100, scattered_write_cycles=40)
    assert (durations(timeline)[0], timeline.bound[0]) == (time, bound)


def test_a_write_back_with_no_read_in_progress_has_its_own_cost():
    figures = {"hbm_gb_s": 1, "write_gb_s": FAST, "mixed_write_cost": 2, "pure_write_cost": 0.5}
    assert durations(timed([store(KIB)], l2="dirty", **figures))[0] == 512


def test_reads_from_hbm_take_longer_among_more_cores():
    programs = [[load(32, KIB * core), barrier(ALL), load(32, KIB * core)] for core in range(5)]
    assert durations(timed(*programs, crowding_ns=10))[:3:2] == [72, 32]


def test_each_mechanism_is_a_cause_on_the_critical_path():
    assert causes([vector(10)], cold_core_ns=100) == {"cold start": 100, "kernel end": 20}
    assert causes([load(32)], page_walk_ns=500) == {"page walk": 532}
    assert causes([store(2)], ragged_write_cycles=100) == {"part of a block": 102}
    assert causes([store(32, bursts=2, pitch=KIB)], scattered_write_cycles=50) == {"part of a line": 100}
    assert causes([load(32)], [load(32, KIB)], crowding_ns=100) == {"crowding": 132}


def test_a_run_leans_on_what_decides_its_path():
    chip = plain_chip(cold_core_ns=100, read_gb_s=FAST, hbm_gb_s=1, ragged_write_cycles=386)
    run = Record("kernel", chip, trace_of([load(512), barrier(ALL), store(2)]))
    evidence = {key: Evidence("estimated" if key == "hbm_gb_s" else "fitted") for key, _ in chip.evidence}
    as_fitted = replace(chip, evidence=tuple(evidence.items()))
    found = dict(zip(MECHANISMS, leanings(figure_shares(run), as_fitted).round(3), strict=True))
    assert {name: share for name, share in found.items() if share} == {
        "start": 0.1,
        "estimates": 0.512,
        "bursts": 0.388,
    }


def test_a_range_is_wider_where_left_out_rows_were_further_off_and_holds_on_new_rows():
    random = np.random.default_rng(0)

    def rows(count):
        leaned_on = np.eye(len(MECHANISMS))[random.integers(0, 2, count)]
        return leaned_on, np.expm1(random.normal(0, leaned_on[:, :2] @ [0.05, 0.3]))

    doubt, (leaned_on, errors) = Doubt.of(*rows(2000)), rows(2000)
    assert doubt.widths[1] / doubt.widths[0] == pytest.approx(6, rel=0.15)
    held = np.abs(np.log1p(errors)) <= np.log(doubt.factor(leaned_on))
    assert held.mean() == pytest.approx(COVERAGE, abs=0.03)
