import dataclasses

import pytest

from npuscope.timing.chip import Evidence
from npuscope.timing.critical_path import Part, critical_path
from npuscope.timing.estimates import estimated_shares, shares_by_figures
from npuscope.timing.schedule import schedule
from timing.handmade import (
    MTE2,
    V,
    load,
    ns,
    plain_chip,
    set_flag,
    store,
    sync_all,
    trace_of,
    vector,
    wait_flag,
)


def stretches(trace, chip):
    (path,) = critical_path(trace, schedule(trace, chip))
    return list(zip(path.row.tolist(), map(Part, path.part), ns(path.duration), strict=True))


def test_the_path_crosses_pipes_and_leaves_out_what_overlaps():
    trace = trace_of(
        [load(100), load(100, 512), vector(10), set_flag(MTE2, V), wait_flag(MTE2, V), vector(9)]
    )
    chip = plain_chip(launch_ns=700, core_start_ns=30, read_latency_ns=200, flag_cycles=4)
    assert stretches(trace, chip) == [
        (0, Part.LAUNCH, 200),
        (0, Part.SCALAR, 30),
        (0, Part.WORK, 100),
        (1, Part.WORK, 300),
        (3, Part.WORK, 1),
        (4, Part.HANDOFF, 4),
        (4, Part.WORK, 1),
        (5, Part.WORK, 19),
        (-1, Part.LAUNCH, 500),
    ]


def test_the_path_crosses_cores_at_sync_all():
    trace = trace_of([vector(90), sync_all()], [sync_all(), vector(40)])
    path = stretches(trace, plain_chip(sync_all_ns=500))
    assert path == [(0, Part.WORK, 100), (3, Part.WORK, 500), (4, Part.WORK, 50)]


@pytest.mark.parametrize("program", [[], [wait_flag(MTE2, V)], [vector(10), wait_flag(MTE2, V), vector(1)]])
@pytest.mark.parametrize("exits", [True, False])
def test_a_deadlocked_or_empty_run_still_adds_up(program, exits):
    trace, chip = trace_of(program, exits=exits), plain_chip(launch_ns=700)
    timeline = schedule(trace, chip)
    (path,) = critical_path(trace, timeline)
    assert path.duration.sum() == pytest.approx(timeline.time_us)
    assert 0 <= sum(shares_by_figures(trace, timeline, chip).values()) <= 1 + 1e-9


def test_the_estimated_share_counts_only_estimated_figures_on_the_path():
    chip = plain_chip(sync_all_ns=500, atomic_ns=100)
    evidence = {key: Evidence("measured") for key, _ in chip.evidence}
    evidence |= dict.fromkeys(["sync_all_ns", "atomic_ns", "read_gb_s"], Evidence("estimated"))
    chip = dataclasses.replace(chip, evidence=tuple(evidence.items()))
    trace = trace_of([load(100), vector(190), sync_all(), store(200, atomic=1)])
    timeline = schedule(trace, chip)
    shares = estimated_shares(shares_by_figures(trace, timeline, chip), chip)
    assert shares == pytest.approx({"sync_all_ns": 0.5, "atomic_ns": 0.3})
