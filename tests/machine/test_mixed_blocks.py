"""Blocks of a Cube core and vector cores, and the flags between them."""

import numpy as np
import pytest

from cube_bench import A2, A5, L0A, L0B, L0C, L1, cube, to_l0
from machine_bench import call, load, run, store
from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory, Mix, Pipe
from npuscope.machine.call import gm_address
from npuscope.machine.cube import CrossMode
from npuscope.machine.isa import Op, Position
from npuscope.machine.replay import Replay

MIXED = {"mix": Mix(1, 2)}


def signal(mode, flag, pipe=Pipe.MTE3):
    return call(Op.CROSS_SET, mode=mode, count=flag, repeats=pipe)


def wait(flag, mode=0):
    return call(Op.CROSS_WAIT, mode=mode, count=flag)


def cores_of(trace):
    return sorted(map(tuple, trace.core_of(trace.handoffs).tolist()))


def test_the_cube_core_waits_for_both_vector_cores_and_then_they_for_it():
    def program(core):
        first = core // 3 * 64
        if core % 3:
            own = first + 32 * (core % 3 - 1)
            yield from [load(0, 32, 0, own), store(1, 32, 0, own), signal(CrossMode.BLOCK, 1), wait(2)]
            yield load(2, 32, 0, own ^ 32)
            yield store(3, 32, 0, own)
        else:
            yield from [wait(1), load(1, 64, L1, first), store(2, 64, L1, first), signal(CrossMode.BLOCK, 2)]

    x = np.arange(5 * 64).astype(np.uint8)
    blank = {name: np.zeros_like(x) for name in "bcd"}
    execution = run(lambda core: (each for each in program(core)), A2, 5, MIXED, a=x, **blank)
    assert execution.trace.findings == ()
    np.testing.assert_array_equal(execution.arrays["d"], x.reshape(5, 2, 32)[:, ::-1].ravel())
    assert cores_of(execution.trace)[:4] == [(0, 1), (0, 2), (1, 0), (2, 0)]


@pytest.mark.parametrize(("mode", "pairs"), [(CrossMode.ALL_OF_A_KIND, 16), (CrossMode.VECTOR_PAIR, 8)])
def test_vector_cores_meet(mode, pairs):
    def program(core):
        for each in [signal(mode, 3), wait(3)] if core % 3 else []:  # noqa: UP028
            yield each

    assert len(set(cores_of(run(program, A2, 2, MIXED).trace))) == pairs


@pytest.mark.parametrize("target", [A2, A5])
def test_sync_all_orders_every_core_before_every_other(target):
    def program(core):
        yield call(Op.SET_GM_VALUE, DType.INT32, address=gm_address(0, 4 * core), value=core + 1, mode=1)
        yield call(Op.SYNC_ALL, mode=1)
        last = yield call(Op.GET_GM_VALUE, DType.INT32, address=gm_address(0, 20), mode=1)
        yield call(Op.SET_GM_VALUE, DType.INT32, address=gm_address(1, 4 * core), value=last, mode=1)

    assert (
        run(program, target, 2, MIXED, x=np.zeros(6, "i4"), y=np.zeros(6, "i4")).arrays["y"].tolist()
        == [6] * 6
    )


@pytest.mark.parametrize(
    ("calls", "blocks", "words"),
    [
        ({0: [wait(1)]}, 1, "no core that is running will set it"),
        ({0: [wait(1)], 1: [signal(2, 1)]}, 1, "needs 2 cores to set it, and core 2 does not"),
        ({0: [signal(0, 1), wait(1)]}, 3, "runs only 2 at a time"),
    ],
)
def test_a_wait_that_never_ends_says_why(calls, blocks, words):
    execution = run(lambda core: (each for each in calls.get(core % 3, [])), A2, blocks, MIXED)
    assert execution.fault.kind == "deadlock"
    assert words in execution.fault.message


def test_each_kind_of_core_skips_the_other_s_calls_and_holds_only_its_own_buffers():
    def program(core):
        for position in (Position.VECIN, Position.A1, Position.TSCM):
            tensor = yield call(Op.INIT_BUFFER, mode=position, length=64)
            yield load(0, 32, tensor)

    trace = run(program, A2, 1, MIXED, x=np.zeros(32, np.uint8)).trace
    assert trace.findings == ()
    assert np.diff(trace.first_row).tolist() == [3, 2, 2]
    assert [(each["core"], *trace.space.locate(each["address"])) for each in trace.buffers] == [
        (0, Memory.L1, 0), (0, Memory.L1, 512 * 1024 - 128 - 64), (1, Memory.UB, 0), (2, Memory.UB, 0),
    ]  # fmt: skip


def test_a_cube_call_in_a_launch_of_vector_cores_is_an_error():
    (finding,) = run(
        lambda core: (each for each in [load(0, 32, L1)]), A2, x=np.zeros(32, np.uint8)
    ).trace.findings
    assert (finding.severity, "without a Cube core" in finding.message) == ("error", True)


def test_the_950_shares_a_result_out_between_the_two_ubs():
    a = np.arange(256).astype(np.float16)
    fields = {"src_dtype": DType.FLOAT16, "src1": L0B}
    product = [*to_l0(L0A, 0, 512), *to_l0(L0B, 1, 512)]
    product += [
        cube(Op.MMAD, DType.FLOAT32, L0C, L0A, fields, m=16, k=16, n=16, from_zero=1, b_dtype=DType.FLOAT16)
    ]
    shape = {"m": 16, "n": 16, "src_stride": 16, "dst_stride": 16, "layout": 1, "dual": 1}
    product += [cube(Op.FIXPIPE, DType.FLOAT32, 0, L0C, {"src_dtype": DType.FLOAT32}, **shape)]
    product += [signal(CrossMode.ONE_TO_ONE, flag, Pipe.FIX) for flag in (5, 21)]

    def program(core):
        return (each for each in ([wait(5, 4), store(2, 512, 0, 512 * (core - 1))] if core else product))

    execution = run(program, A5, 1, MIXED, a=a, b=np.eye(16, dtype=np.float16), c=np.zeros(256, "f4"))
    np.testing.assert_array_equal(execution.arrays["c"], a)
    replay = Replay(execution.trace)
    replay.run_to(len(execution.trace))
    np.testing.assert_array_equal(replay.gm(2).view("f4"), a)
