"""A core replayed alone, from snapshots, against all cores replayed from the start."""

import numpy as np
import pytest

import npuscope
from machine_bench import call, load, run, store
from npuscope.dtypes import DType
from npuscope.machine.footprint import local_accesses
from npuscope.machine.isa import Op
from npuscope.machine.replay import Replay
from npuscope.values.stepping import history as histories
from npuscope.values.stepping.history import History


def last_writers(trace, row):
    writer = np.full(trace.ub_bytes, -1)
    for earlier in range(trace.first_row[trace.core_of(row)], row + 1):
        for access in local_accesses(trace, trace.form[earlier], earlier):
            for start, end in zip(access.starts, access.ends, strict=True):
                writer[start:end] = earlier if access.writes else writer[start:end]
    return writer


@pytest.mark.parametrize("journal_bytes", [1, 3000, 1 << 22])
def test_any_order_of_visits_finds_the_machines_bytes(any_run, journal_bytes, monkeypatch):
    monkeypatch.setattr(histories, "_NEAR", 2)
    monkeypatch.setattr(histories, "SNAPSHOTS", 4)
    trace = any_run.trace
    history, replay = History(trace, journal_bytes), Replay(trace)
    for row in np.random.default_rng(journal_bytes).integers(0, len(trace), 12).tolist():
        for back in range(row, max(row - 3, -1), -1):
            moment = history.at(back)
            replay.run_to(back)
            assert np.array_equal(moment.before.data, replay.ub(trace.core_of(back)))
            assert len(history._snapshots) <= 4


def test_each_byte_knows_its_last_writer(any_run):
    trace, history = any_run.trace, History(any_run.trace, 3000)
    for row in (len(trace) - 1, len(trace) // 3, 0):
        assert np.array_equal(history.at(row).after.writer, last_writers(trace, row))


@pytest.mark.parametrize("journal_bytes", [1, 1 << 22])
def test_cores_pass_a_value_round_through_gm(journal_bytes):
    """In each of three rounds, a core adds one to what its neighbour held."""

    def program(block):
        for round_ in range(3):
            yield load(0, 32, offset=32 * (4 * round_ + (block + 1) % 4))
            yield call(Op.ADDS, DType.INT32, dst=32, src0=0, count=8, value=1)
            yield store(0, 32, src=32, offset=32 * (4 * round_ + 4 + block))
            yield call(Op.SYNC_ALL)

    slots = np.repeat(100 * np.arange(16, dtype=np.int32), 8)
    trace = run(program, blocks=4, slots=slots).trace
    history = History(trace, journal_bytes)
    for block, round_ in [(3, 2), (0, 2), (0, 0), (2, 1), (0, 1)]:
        moment = history.at(trace.first_row[block] + 4 * round_ + 2)
        sent = 100 * ((block + round_ + 1) % 4) + round_ + 1
        assert moment.before.data[32:64].view(np.int32).tolist() == [sent] * 8
        assert [side.view(np.int32)[0] for side in moment.far] == [100 * (4 * round_ + 4 + block), sent]


def test_a_load_past_a_tensors_end_finds_zeros():
    def program(block):
        yield load(0, 32)

    moment = History(run(program, x=np.full(5, 7, np.uint8)).trace).at(0)
    assert moment.after.data[:32].tolist() == [7] * 5 + [0] * 27


def test_a_saved_run_steps_as_the_run_did(named_run, tmp_path):
    made = named_run("through a workspace")
    made.save(path := tmp_path / "run.npuscope")
    both = History(made.trace), History(npuscope.open_run(path).trace)
    for row in range(0, len(made.trace), 7):
        assert np.array_equal(*(history.at(row).after.data for history in both))


def test_going_back_carries_out_few_rows(named_run, monkeypatch):
    trace, carried = named_run("hans bf16").trace, []
    history, last = History(trace), int(trace.first_row[1]) - 1
    history.at(last)
    carry_out = histories.carry_out_rows
    monkeypatch.setattr(histories, "carry_out_rows", lambda *a: (carried.append(a[3] - a[2]), carry_out(*a)))
    for row in range(last, last - 300, -1):
        history.at(row)
    assert last > 5000 and sum(carried) < 300 * 40
