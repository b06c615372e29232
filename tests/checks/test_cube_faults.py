"""Faults that are seeded into kernels of the Cube, and into mixed ones."""

from dataclasses import replace

import numpy as np
import pytest

from checks import mutation, oracle
from cube_bench import A2, L0A, L0B, L0C, L1, cube
from cube_runs import MIXED, product_run
from cube_scripts import (
    F16,
    F32,
    FIX,
    MTE1,
    MTE2,
    MTE3,
    M,
    S,
    handed,
    ragged_product,
    scripted,
    signal,
    told,
    wait,
)
from machine_bench import call, load, store
from machine_bench import run as run_calls
from npuscope.charts.checks import wrong_elements
from npuscope.checks.checker import Synchronisation, check
from npuscope.machine.architecture import CUBE_ONLY, Memory, Pipe
from npuscope.machine.cube import Arrangement, CrossMode
from npuscope.machine.isa import Op, Position
from npuscope.machine.trace import Frame
from npuscope.machine.views import Trait

SMALL = {"m": 48, "k": 16, "n": 64, "tiles": 3, "steps": 3, "passes": 1}
RUNS = {
    "flags": lambda: product_run(**SMALL),
    "unit flags": lambda: product_run(**SMALL, unit_flag=True, l0c=1),
    "mixed": lambda: product_run(MIXED, **SMALL),
    "ragged": ragged_product,
    "ragged 950": lambda: ragged_product("950pr"),
    "through UB": lambda: ragged_product("950pr", through_ub=True),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_sound_kernel_is_clean_and_every_racy_mutant_is_caught(name):
    trace = RUNS[name]().trace
    assert [each.message for each in check(trace)] == []
    counts = mutation.score(trace)
    assert counts["caught"] == counts["racy"] > 2
    assert counts["false_alarms"] == 0


@pytest.mark.parametrize(
    ("event", "place"),
    [
        ("MTE2_MTE1", "of bias1"),
        ("MTE1_M", "of a2"),
        ("M_MTE1", "of a2"),
        ("MTE1_MTE2", "of a1"),
        ("M_FIX", "of c"),
    ],
)
def test_the_fix_names_the_flag_that_was_dropped(event, place):
    trace = ragged_product().trace
    line = trace.sources["script"].split("\n").index(event) + 1
    messages = [each.message for each in Synchronisation(trace).races_without(("script", line))]
    assert any(place in each and f"SetFlag and WaitFlag of {event} " in each for each in messages), messages


def _mmad(name, m, unit_flag=0, from_zero=False):
    shape = {"m": m, "k": 16, "n": 16, "unit_flag": unit_flag, "from_zero": from_zero}
    return name, cube(Op.MMAD, F32, L0C, L0A, {"src_dtype": F16, "src1": L0B}, b_dtype=F16, **shape)


def _fixpipe(unit_flag=0, tensor=0):
    shape = {"m": 16, "n": 16, "src_stride": 16, "dst_stride": 16, "layout": 1, "unit_flag": unit_flag}
    return "fixpipe", cube(Op.FIXPIPE, F32, (tensor, 0), L0C, {"src_dtype": F32}, **shape)


def _alone(*calls):
    fills = [("fill", cube(Op.FILL_MATRIX, F16, place, repeats=1, blocks=10)) for place in (L0A, L0B)]
    return scripted(lambda _: [*fills, *handed(MTE1, M), *calls], {"y": np.zeros(256, "f4")})


@pytest.mark.parametrize(
    ("m", "barrier", "races"), [(144, False, True), (144, True, False), (160, False, False)]
)
def test_only_a_small_mmad_needs_a_barrier(m, barrier, races):
    between = [("barrier", call(Op.PIPE_BARRIER, mode=M))] * barrier
    run = _alone(_mmad("first", m, from_zero=True), *between, _mmad("second", m), *handed(M, FIX), _fixpipe())
    assert {each[2:] for each in told(run)} == ({("second", "first")} if races else set())
    assert run.findings.message.str.contains("PipeBarrier<PIPE_M>").all()


@pytest.mark.parametrize(
    ("writes", "reads", "races"), [(3, 3, False), (3, 2, False), (2, 3, True), (3, 0, True)]
)
def test_a_unit_flag_orders_only_if_both_sides_have_it(writes, reads, races):
    run = _alone(_mmad("mmad", 16, writes, from_zero=True), _fixpipe(reads))
    assert told(run) == [("race", "error", "fixpipe", "mmad")] * races
    assert run.findings.message.str.contains("M_FIX.*unitFlag").all()


@pytest.mark.parametrize("library", [(), (Frame("matmul.h", 1, "Load"),)])
def test_overlapping_writes_of_mte1_are_a_warning_and_only_in_the_kernel_s_own_code(library):
    fill = cube(Op.FILL_MATRIX, F16, L0B, repeats=1, blocks=1)
    trace = scripted(lambda _: [("first", fill.copy()), ("second", fill.copy())], {}, outputs=()).trace
    trace = replace(trace, sites=[replace(site, library=library) for site in trace.sites])
    assert [(each.kind, each.severity) for each in check(trace)] == [("race", "warning")] * (not library)


def test_copies_that_interleave_in_l1_do_not_race():
    def rows(first):
        shape = {"rows": 8, "columns": 32, "src_stride": 32, "dst_c0_stride": 32, "dst_n_stride": 2}
        return f"rows {first}", cube(Op.ND_TO_NZ, F16, L1 + 32 * first, (0, 0), matrices=1, **shape)

    def races(second):
        return told(scripted(lambda _: [rows(0), rows(second)], {"x": np.zeros(256, "f2")}, outputs=()))

    assert (races(1), races(2)) == ([], [("race", "error", "rows 2", "rows 0")])


@pytest.mark.parametrize("pipe", [FIX, M, MTE3])
def test_a_flag_on_the_wrong_pipe_does_not_cover_the_workspace(pipe):
    def program(core):
        if core:
            yield from [wait(0), ("load", load(1, 512, 0, 512 * (core - 1))), *handed(MTE2, MTE3)]
            yield "store", store(0, 512, 0, 512 * (core - 1))
        else:
            yield from [("fill", cube(Op.FILL_MATRIX, F16, at, repeats=1, blocks=1)) for at in (L0A, L0B)]
            yield from [*handed(MTE1, M), _mmad("mmad", 16, from_zero=True), *handed(M, FIX)]
            yield from [_fixpipe(tensor=1), signal(0, pipe)]

    run = scripted(program, {"y": np.zeros(256, "f4"), "workspace": np.zeros(256, "f4")}, mix=MIXED)
    assert told(run) == [("race", "error", "load", "fixpipe")] * (pipe is not FIX)
    assert run.findings.message.str.contains(f"is on PIPE_{pipe.word}.*Set it on PIPE_FIX").all()


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"sets_on": M}, "Set it on PIPE_FIX"), ({"waits_on": MTE2}, "holds up only PIPE_MTE2. Wait on PIPE_V")],
)
def test_a_race_on_a_peer_s_ub(changes, words):
    run = ragged_product("950pr", through_ub=True, **changes)
    assert ("race", "error", "add", "fixpipe") in told(run)
    assert run.findings.message.str.contains(
        f"On Vector 0.0, Add reads byte 0 of ub on Vector 0.0.*{words}"
    ).any()


@pytest.mark.parametrize(("apart", "severity"), [(0, "warning"), (32, "error")])
def test_two_vector_cores_fill_the_same_l1(apart, severity):
    def program(core):
        calls = [("load", load(0, 32, 0, apart * core)), *handed(MTE2, MTE3)]
        return [*calls, ("move", call(Op.MOVE, F16, dst=L1, src0=0, count=16))] if core else []

    run = scripted(program, {"x": np.arange(96, dtype="u1")}, "950pr", MIXED, outputs=())
    assert told(run) == [("race", severity, "move", "move")]


def _random_program(rng, chip, blocks):
    """Copies through GM, with flags that every core of a kind sets or waits for at the same point."""
    cores, is_950 = 3 * blocks, chip == "950pr"
    calls = [[] for _ in range(cores)]
    for step in range(rng.integers(4, 12)):
        core = rng.integers(cores)
        place, local = 32 * rng.integers(2), (0 if core % 3 else L1) + 32 * step
        calls[core].append((f"copy {step}", (load, store)[rng.integers(2)](0, 32, local, place)))
        if is_950 and rng.random() < 0.4:
            move = {"dst": L1 + 32 * rng.integers(12)} if core % 3 else {"dst": 32 * rng.integers(12)}
            fields = {
                "src0": (0 if core % 3 else L1) + 1024,
                "count": 16,
                "mode": rng.integers(2) * (not core % 3),
            }
            calls[core].append((f"move {step}", call(Op.MOVE, F16, **move, **fields)))
        for _ in range(rng.integers(6)):
            mode, from_cube = CrossMode(rng.choice([0, 2, 2])), rng.integers(2)
            for each, own in enumerate(calls):
                if rng.random() < 0.7:
                    own.append(("drain", call(Op.PIPE_BARRIER, mode=Pipe.ALL)))
                elif rng.random() < 0.5:
                    own += handed(*[MTE2, MTE3][:: rng.choice([1, -1])])
                sends = (each % 3 == 0) == from_cube
                own += [signal(mode, rng.choice([MTE2, MTE3]), mode)] * int(sends)
                own += [wait(mode, rng.choice([S, MTE2, MTE3]), mode)] * int(sends != bool(mode))
    return calls.__getitem__


@pytest.mark.parametrize("chip", ["910b1", "950pr"])
def test_random_mixed_programs(chip):
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(40):
        blocks = int(rng.integers(1, 4))
        trace = scripted(
            _random_program(rng, chip, blocks), {"y": np.zeros(64, "u1")}, chip, MIXED, blocks
        ).trace
        true, reported = oracle.races(trace), mutation.reported_pairs(trace)
        assert reported <= true
        assert bool(reported) == bool(true)
        verdicts.append(bool(true))
    assert 3 < sum(verdicts) < 37


@pytest.mark.parametrize("name", ["a1", "b1", "bias1", "a2", "b2", "c"])
def test_a_buffer_that_is_too_small_is_named(name):
    found = told(ragged_product(shrunk=name, by=64 if name == "bias1" else 512))
    assert found and {(each[0], each[3]) for each in found} == {("out-of-bounds", name)}


@pytest.mark.parametrize("name", ["matmul", "flash_attention"])
def test_any_buffer_of_a_built_in_kernel_that_loses_its_last_used_block_is_named(name):
    trace, tried = mutation.small_run(name).trace, 0
    views = trace.views[np.unique(trace.form)]
    views = views[(views["memory"] != Memory.GM) & (views["nbytes"] > 32)]
    for site in np.unique(trace.buffers["site"]):
        buffers = trace.buffers.copy()
        first = buffers[buffers["site"] == site][0]
        inside = views[
            (first["address"] <= views["start"]) & (views["start"] < first["address"] + first["bytes"])
        ]
        if len(inside := inside[inside["traits"] & Trait.UNBOUNDED == 0]):
            buffers["bytes"][buffers["site"] == site] = (
                (inside["start"] + inside["nbytes"]).max() - first["address"] - 32
            )
            found = check(replace(trace, buffers=buffers))
            assert ("out-of-bounds", trace.sites[site].line) in {
                (each.kind, each.other_line) for each in found
            }
            tried += 1
    assert tried > 5


def test_an_overrun_is_an_error_only_if_a_result_depends_on_it():
    """The last 12 rows of the last fractal are padding."""
    assert told(ragged_product(shrunk="a1", by=12 * 32)) == [("out-of-bounds", "warning", "to_l0a", "a1")]
    assert ("out-of-bounds", "error", "to_l0a", "a1") in told(ragged_product(shrunk="a1", by=13 * 32))


def test_an_overrun_of_a_peer_s_buffer():
    assert ("out-of-bounds", "error", "fixpipe", "ub") in told(ragged_product("950pr", True, shrunk="ub"))


@pytest.mark.parametrize("chip", ["910b1", "950pr"])
@pytest.mark.parametrize(
    ("changes", "origin", "words"),
    [
        ({"rows_left_out": 1}, "load_a", "40 uninitialised elements reach GM, from y[760] on"),
        ({"taller": 2}, "load_a", "80 uninitialised elements reach GM, from y[800] on"),
        ({"deeper": 1}, "load_b", "800 uninitialised elements reach GM, from y[0] on"),
        ({"starts": False}, "mmad", "800 uninitialised elements"),
    ],
)
def test_junk_is_followed_through_a_product(chip, changes, origin, words):
    run = ragged_product(chip, **changes)
    assert told(run) == [("uninitialised", "error", "fixpipe", origin)]
    assert words in run.findings.message[0]


def test_the_padding_of_an_output_in_nz_is_no_junk():
    assert told(ragged_product(layout=Arrangement.NZ, taller=12)) == []


def test_wrong_elements_name_the_cube_core_that_stored_them():
    run = ragged_product(rows_left_out=1)
    a, b, bias = (run.inputs[name].astype("f4") for name in ("a", "b", "bias"))
    run = replace(run, reference=lambda _: {"y": (a @ b + bias[:40]).astype("f2")})
    assert run.mismatches[["core", "wrong", "first"]].to_numpy().tolist() == [[0, 40, 760]]
    assert wrong_elements(run, run.mismatches).layout.yaxis.ticktext == ("Cube 0",)


def test_junk_is_followed_into_a_peer():
    run = ragged_product("950pr", through_ub=True, rows_left_out=1)
    assert told(run) == [("uninitialised", "error", "store", "load_a")]
    assert "80 uninitialised elements reach GM, from y[760] on" in run.findings.message[0]


@pytest.mark.parametrize("allocates", [True, False])
def test_a_buffer_is_taken_again_after_free_all_event(allocates):
    def program(core):
        queue = yield call(Op.INIT_QUEUE, mode=Position.A1, count=1, repeats=1, length=32)
        tensor = yield call(Op.ALLOC_TENSOR, src0=queue)
        yield call(Op.FREE_TENSOR, src0=queue, dst=tensor)
        if allocates:
            yield call(Op.FREE_EVENTS, src0=queue)
            yield call(Op.ALLOC_TENSOR, src0=queue)
        yield load(0, 32, tensor)

    trace = run_calls(program, A2, 1, {"mix": CUBE_ONLY}, x=np.zeros(32, "u1")).trace
    assert ["after FreeTensor" in each.message for each in check(trace)] == [True] * (not allocates)


def _flags(sets, waits, meets=False):
    """If they meet, the vector cores wait for nothing until the Cube core has set all."""

    def program(core):
        if core:
            return [wait(1)] * meets + [wait(0)] * waits[core - 1]
        return [signal(0, FIX)] * sets + [signal(1, FIX)] * meets

    return scripted(program, {}, mix=MIXED, outputs=())


def test_a_cross_core_flag_that_is_left_set():
    assert told(_flags(2, (2, 2))) == told(_flags(2, (2, 0))) == []
    assert told(_flags(2, (1, 1))) == [("leftover", "warning", "set 0")]


def test_a_cross_core_counter_holds_fifteen():
    assert told(_flags(15, (15, 15), meets=True)) == []
    assert told(_flags(16, (16, 16), meets=True)) == [("misuse", "warning", "set 0", "wait 0")]
