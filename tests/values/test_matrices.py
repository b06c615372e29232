"""The Cube's matrices in the stepper and in `run.explain`, against NumPy."""

import json
import random

import numpy as np
import pytest

from cube_bench import A2, A5
from cube_runs import MIXED
from cube_scripts import ragged_product
from machine.test_cube_calls_at_random import random_calls
from machine_bench import run as run_calls
from npuscope.analysis.work import rows_of
from npuscope.charts.step import memory_map
from npuscope.charts.step_matrices import matrix_sheet
from npuscope.checks.checker import check
from npuscope.machine.cube import PARAMETERS
from npuscope.machine.isa import Op
from npuscope.machine.matrix_places import MATRIX_UNITS
from npuscope.machine.replay import Replay
from npuscope.values.stepping import history as histories
from npuscope.values.stepping import words
from npuscope.values.stepping.history import History
from npuscope.values.stepping.operands import operand_groups
from npuscope.values.stepping.places import Buffers
from npuscope.values.stepping.watching import watched_matrix


def matrix(trace, strip):
    return strip.values(trace).reshape(strip.grid.used_rows, strip.grid.used_columns)


def last_row(trace, op):
    return int(rows_of(trace, trace.forms["op"] == op)[-1])


def result_of(run):
    a, b, bias = (run.inputs[name].astype("f4") for name in ("a", "b", "bias"))
    return a @ b + bias[:40]


@pytest.mark.parametrize(("chip", "left"), [("910b1", "ZZ"), ("950pr", "NZ")])
def test_a_product_is_shown_without_its_fractals(strips_at, chip, left):
    run = ragged_product(chip)
    trace, a, b = run.trace, run.inputs["a"], run.inputs["b"]
    _, strips = strips_at(trace, last_row(trace, Op.MMAD))
    whole = result_of(run)
    expected = {"A": a[:, 24:], "B": b[24:], "C before": whole - a[:, 24:] @ b[24:], "C after": whole}
    for role, values in expected.items():
        np.testing.assert_array_equal(matrix(trace, strips[role]), values)
    assert [strip.grid.format for strip in strips.values()] == [left, "ZN", "NZ", "NZ"]

    _, strips = strips_at(trace, last_row(trace, Op.ND_TO_NZ))
    assert [(each.place, each.grid.format) for each in strips.values()] == [
        ("b[24:48, 0:40]", "ND"),
        ("b1", "NZ"),
    ]
    for strip in strips.values():
        np.testing.assert_array_equal(matrix(trace, strip), b[24:])
    _, strips = strips_at(trace, last_row(trace, Op.FIXPIPE))
    np.testing.assert_array_equal(matrix(trace, strips["dst after"]), whole.astype("f2"))


def test_a_window_writes_out_the_sum_at_its_corner():
    run = ragged_product()
    row = last_row(run.trace, Op.MMAD)
    moment, buffers = History(run.trace).at(row), Buffers(run.trace, row)
    (group,) = operand_groups(moment, buffers)
    sheet = matrix_sheet(moment, buffers, group, (5 * 32 + 19) * 48 + 3)
    assert [(each["rows"][0], each["columns"][0]) for each in sheet["matrices"]] == [
        (19, 5),
        (5, 3),
        (19, 3),
        (19, 3),
    ]
    assert sheet["sum"].startswith("C[19, 3] = ")
    assert sheet["sum"].replace("−", "-").endswith(f" = {result_of(run)[19, 3]:.0f}")
    assert words.sentence(moment, [group]) == "Mmad adds 20 × 24 times 24 × 40 to c"


def test_a_watched_buffer_is_the_matrix_that_the_next_mmad_takes():
    run = ragged_product()
    row = last_row(run.trace, Op.LOAD_2D)
    buffer = next(each for each in Buffers(run.trace, row).all if each.name == "b2")
    strips = watched_matrix(History(run.trace).at(row), buffer).strips
    np.testing.assert_array_equal(matrix(run.trace, strips[-1]), run.inputs["b"][24:])


@pytest.mark.parametrize("journal_bytes", [1, 3000, 1 << 22])
def test_a_core_replayed_alone_gets_what_its_peer_sends(journal_bytes, monkeypatch):
    monkeypatch.setattr(histories, "_NEAR", 2)
    trace = ragged_product("950pr", through_ub=True).trace
    history, replay = History(trace, journal_bytes), Replay(trace)
    for row in np.random.default_rng(0).permutation(len(trace)).tolist():
        before = history.at(row).before
        replay.run_to(row)
        assert np.array_equal(before.data, replay.local(trace.core_of(row))[: len(before.data)])
    assert history.at(last_row(trace, Op.ADD)).before.writer[0] == last_row(trace, Op.FIXPIPE)


@pytest.mark.parametrize("through_ub", [False, True])
def test_a_value_is_followed_back_through_a_product(through_ub):
    run = ragged_product("950pr" if through_ub else "910b1", through_ub)
    chain = run.explain("y", (1, 17, 35) if through_ub else (17, 35))
    terms = np.abs(run.inputs["a"][17] * run.inputs["b"][:, 35]).reshape(2, 24)
    depths = terms.argmax(axis=1) + np.array([0, 24])
    expected = {f"a[17, {k}]": run.inputs["a"][17, k] for k in depths}
    expected |= {f"b[{k}, 35]": run.inputs["b"][k, 35] for k in depths} | {"bias[35]": run.inputs["bias"][35]}
    given = chain[chain["row"] < 0]
    assert dict(zip(given["element"], given["value"].astype(float), strict=True)) == expected
    assert float(chain[chain["call"] == "Mmad"]["value"].iloc[0]) == result_of(run)[17, 35]


def test_a_chain_ends_at_the_junk_that_spoilt_a_product():
    chain = ragged_product(starts=False).explain("y", 0)
    assert chain[chain["note"] == "never written: junk"]["element"].tolist() == ["c[0]"]


@pytest.mark.parametrize("target", [A2, A5])
def test_any_call_shows_all_that_it_changes_and_can_be_checked(target):
    rng, units = random.Random(1), set()
    for op in [op for op in PARAMETERS if op.dtypes[target.arch]] * 10 + [Op.FIXPIPE] * 40:
        calls = random_calls(rng, op, target)
        x = np.random.default_rng(0).integers(0, 256, 1 << 17, np.uint8)
        execution = run_calls(
            lambda core, calls=calls: (c for c in calls if not core), target, 1, {"mix": MIXED}, x=x
        )
        trace = execution.trace
        check(trace, faulted=execution.fault is not None)
        for row in rows_of(trace, np.isin(trace.forms["unit"], MATRIX_UNITS))[:2].tolist():
            moment, buffers = History(trace).at(row), Buffers(trace, row)
            (group,) = operand_groups(moment, buffers)
            source, result = group.strips[0], group.strips[-1]
            cells, read = (each.cells(trace, np.arange(each.layout.length)) for each in (result, source))
            if op not in (Op.MMAD, Op.FIXPIPE) and len(np.unique(cells.address)) == len(cells.address):
                assert np.array_equal(cells.raw[read.active], read.raw[read.active])
            unshown = moment.before.data != moment.after.data
            unshown[cells.address[:, None] + np.arange(max(result.layout.bits // 8, 1))] = False
            assert not moment.after.data[unshown].any() or op is Op.FIXPIPE
            page = [words.sentence(moment, [group]), words.amounts(moment), memory_map(moment, buffers)]
            assert (
                len(json.dumps([*page, matrix_sheet(moment, buffers, group, rng.randrange(999))])) < 200_000
            )
            units.add(moment.form["unit"])
    assert units == set(MATRIX_UNITS)
