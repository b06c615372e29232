"""What must hold of every schedule, checked on seeded random programs and chips."""

from collections import defaultdict, deque
from itertools import combinations

import numpy as np
import pytest

from npuscope.machine.isa import Op
from npuscope.timing.critical_path import critical_path
from npuscope.timing.schedule import schedule
from npuscope.timing.timeline import Cause
from timing.handmade import (
    ALL,
    MTE2,
    MTE3,
    S,
    V,
    barrier,
    load,
    plain_chip,
    row,
    set_flag,
    store,
    sync_all,
    trace_of,
    vector,
    wait_flag,
)

SLACK = 1e-9
PIPES = (S, V, MTE2, MTE3)


def random_program(rng, length):
    program, raised = [], []
    for _ in range(length):
        size, at = 512 * int(rng.integers(1, 9)), 512 * int(rng.integers(32))
        source, target = rng.choice(PIPES, 2, replace=False)
        choices = [
            vector(int(rng.integers(1, 200)), blocks_scalar=rng.random() < 0.1),
            load(size, at, bypass=True),
            store(size, at, atomic=rng.random() < 0.5),
            barrier(rng.choice([V, MTE2, MTE3, ALL])),
            row(rng.choice([Op.GET_VALUE, Op.SET_VALUE]), S, address=rng.choice([0, 0x20000, 0x2FF00])),
            set_flag(source, target, rng.integers(2)),
        ]
        if raised and rng.random() < 0.25:
            entry = wait_flag(*raised.pop(rng.integers(len(raised))))
        else:
            entry = choices[rng.integers(len(choices))]
            if entry["op"] == Op.SET_FLAG:
                raised.append((source, target, entry["flag"]))
        program.append(entry | {"scalar_ops": rng.integers(30)})
    return program


@pytest.fixture(params=range(40))
def case(request):
    rng = np.random.default_rng(request.param)
    blocks, syncs = int(rng.integers(1, 9)), int(rng.integers(3))
    programs = [random_program(rng, 40) for _ in range(blocks)]
    for program in programs:
        for _ in range(syncs):
            program.insert(rng.integers(len(program)), sync_all())
    times = "launch_ns block_launch_ns core_start_ns read_latency_ns write_latency_ns atomic_ns sync_all_ns"
    chip = plain_chip(
        cores=8 if syncs else 3,
        queue_depth=rng.choice([1, 3, 32]),
        **{name: rng.uniform(0, 300) for name in times.split()},
        **{name: rng.uniform(0, 5) for name in ["issue_cycles", "scalar_op_cycles", "flag_cycles"]},
        **{name: rng.uniform(5, 50) for name in ["hbm_gb_s", "l2_write_gb_s", "read_gb_s", "write_gb_s"]},
        write_bytes_per_cycle=rng.uniform(5, 50),
    )
    trace = trace_of(*programs, auto_sync=bool(rng.integers(2)))
    return trace, chip, schedule(trace, chip)


def test_nothing_starts_before_what_it_waits_for(case):
    trace, _, timeline = case
    forms, start, end = trace.forms[trace.form], timeline.start, timeline.end
    assert len(timeline.stuck) == 0
    assert (timeline.ready <= start).all() and (start <= end).all()
    syncs = defaultdict(list)
    for core in range(trace.cores):
        sets, done, passed = defaultdict(deque), dict.fromkeys(PIPES, timeline.core_start[core]), 0
        for index in range(trace.first_row[core], trace.first_row[core + 1]):
            op, pipe = forms["op"][index], forms["pipe"][index]
            flag = tuple(forms[name][index] for name in ("source", "target", "flag"))
            earliest = done[S]
            if op == Op.WAIT_FLAG:
                earliest = max(earliest, end[sets[flag].popleft()])
            if op in (Op.SET_FLAG, Op.PIPE_BARRIER) or pipe == V:
                earliest = max(earliest, done[pipe])
            if op in (Op.PIPE_BARRIER, Op.SYNC_ALL, Op.EXIT) and pipe == S:
                earliest = max(done.values())
            assert start[index] >= earliest - SLACK
            if op == Op.SET_FLAG:
                sets[flag].append(index)
            if op == Op.SYNC_ALL:
                syncs[passed].append(index)
                passed += 1
            done[pipe] = max(done[pipe], end[index])
        assert timeline.core_end[core] == max(done.values())
    for rows in syncs.values():
        assert start[rows].min() >= timeline.ready[rows].max()


def test_no_window_of_time_exceeds_a_bandwidth(case):
    trace, chip, timeline = case
    forms = trace.forms[trace.form]
    core = trace.core_of(np.arange(len(trace)))
    reads, writes = forms["op"] == Op.LOAD, forms["op"] == Op.STORE
    caps = [(reads, chip.hbm_gb_s, chip.read_latency_ns), (writes, chip.l2_write_gb_s, chip.write_latency_ns)]
    caps += [(reads & (core == 0), chip.read_gb_s, chip.read_latency_ns)]
    caps += [(writes & (core == 0), max(chip.write_gb_s, chip.write_bytes_per_cycle), chip.write_latency_ns)]
    for rows, gb_s, latency_ns in caps:
        start, end = timeline.start[rows], timeline.end[rows] - latency_ns / 1e3
        inside = (start[:, None] <= start) * forms["gm_bytes"][rows] @ (end[:, None] <= end)
        assert (inside <= np.maximum(end - start[:, None] + SLACK, 0) * gb_s * 1e3).all()


def test_atomics_on_shared_bytes_never_overlap(case):
    trace, chip, timeline = case
    forms = trace.forms[trace.form]
    low, high = trace.address, trace.address + forms["gm_bytes"]
    released = timeline.end - chip.write_latency_ns / 1e3 - SLACK
    for a, b in combinations(np.flatnonzero(forms["atomic"]), 2):
        if low[a] < high[b] and low[b] < high[a]:
            assert released[a] <= timeline.start[b] or released[b] <= timeline.start[a]


def test_a_core_runs_one_block_at_a_time(case):
    _, chip, timeline = case
    for core in range(chip.cores):
        blocks = timeline.placed == core
        assert (timeline.core_start[blocks][1:] >= timeline.core_end[blocks][:-1]).all()


def test_the_critical_path_is_unbroken_and_adds_up(case):
    trace, _, timeline = case
    assert ((timeline.blame >= 0) | (timeline.cause == Cause.LAUNCH)).all()
    (path,) = critical_path(trace, timeline)
    assert (path.start[0], path.end[-1]) == (0, timeline.time_us)
    assert (path.start[1:] == path.end[:-1]).all()


def test_scheduling_is_deterministic(case):
    trace, chip, timeline = case
    again = schedule(trace, chip)
    assert all(np.array_equal(value, getattr(again, name)) for name, value in vars(timeline).items())
