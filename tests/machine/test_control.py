"""Mask state, queues, the order of cores, findings, faults and limits."""

import time

import numpy as np
import pytest

from machine_bench import A2, A5, UB, assert_same, call, load, on_ub, run, store
from npuscope import InputError, Limits
from npuscope.dtypes import DType
from npuscope.machine.architecture import Pipe, event
from npuscope.machine.call import Option, Span, gm_address
from npuscope.machine.homes import at_home
from npuscope.machine.isa import OPS, Atomic, CompareMode, MaskMode, Op, Position
from npuscope.machine.replay import Replay
from npuscope.support.translation import speaking, tr

F32, I32 = DType.FLOAT32, DType.INT32
PLAIN = {"dst_block": 1, "dst_repeat": 8}
QUEUE = call(Op.INIT_QUEUE, mode=Position.VECIN, count=1, length=64, repeats=1)


def ones_written(*calls):
    after, execution = on_ub(np.zeros(UB * 3, np.uint8), *calls)
    return np.flatnonzero(after.view(np.int32)).tolist(), execution.trace.findings


def fill(**fields):
    return call(Op.DUPLICATE, I32, value=1, **{"span": Span.LANES, "repeats": 1, **PLAIN, **fields})


def test_the_mask_register_lasts_until_a_count_form_resets_it():
    three, kept = (
        call(Op.SET_VECTOR_MASK, span=Span.LANES, mask_low=3),
        fill(options=Option.KEEP_MASK, dst=256),
    )
    assert ones_written(three, kept)[0] == [64, 65, 66]
    assert ones_written(fill(span=Span.BITS, mask_low=0b101), kept)[0] == [0, 2, 64, 66]
    assert ones_written(three, fill(span=Span.COUNT, count=1), kept)[0] == [0, *range(64, 128)]
    assert ones_written(three, call(Op.RESET_MASK), kept)[0] == list(range(64, 128))


def test_counter_mode_ignores_repeats_and_keeps_strides():
    counter = (
        call(Op.SET_MASK_COUNT),
        call(Op.SET_VECTOR_MASK, span=Span.LANES, mask_low=66, mode=MaskMode.COUNTER),
    )
    written, findings = ones_written(*counter, fill(options=Option.KEEP_MASK, repeats=9, dst_repeat=16))
    assert written == [*range(64), 128, 129]
    assert [finding.kind for finding in findings] == ["leftover"]


def test_fields_wrap_and_say_so():
    written, (finding,) = ones_written(fill(mask_low=64, repeats=300))
    assert len(written) == 44 * 64
    assert (finding.kind, finding.severity) == ("truncated", "error")
    assert "repeatTime 300 does not fit 8 bits and became 44" in finding.message
    assert len(ones_written(fill(mask_low=64, repeats=2, dst_repeat=256))[0]) == 64


def test_the_a2_does_not_compare_the_tail():
    written, (finding,) = ones_written(
        call(Op.COMPARE_SCALAR, F32, mode=CompareMode.EQ, src0=4096, count=100)
    )
    assert written == [0, 1]
    assert "last 36 of 100" in finding.message


def flags(trace):
    forms = trace.forms[trace.form[:-1]]
    return [(OPS[form["op"]].label, Pipe(form["source"]).name, form["flag"]) for form in forms]


@pytest.mark.parametrize(("target", "ids"), [(A2, [0, 0, 0, 0, 0, 1, 0, 1]), (A5, [8, 8, 8, 9, 9, 9, 8, 9])])
def test_queue_calls_become_flags(target, ids):
    addresses = []

    def program(block):
        yield call(Op.INIT_BUFFER, length=1)
        queue = yield call(Op.INIT_QUEUE, mode=Position.VECIN, count=2, length=40, repeats=1)
        for _ in range(2):
            addresses.append((yield call(Op.ALLOC_TENSOR, src0=queue)))
            yield call(Op.ENQUE, src0=queue, dst=addresses[-1])
            assert (yield call(Op.DEQUE, src0=queue)) == addresses[-1]
            yield call(Op.FREE_TENSOR, src0=queue, dst=addresses[-1])
        yield call(Op.RESET_PIPE)

    trace = run(program, target).trace
    tile = [("SetFlag", "MTE2"), ("WaitFlag", "MTE2"), ("SetFlag", "VECTOR")]
    expected = [*tile, *tile, ("WaitFlag", "VECTOR"), ("WaitFlag", "VECTOR")]
    assert flags(trace) == [(*flag, number) for flag, number in zip(expected, ids, strict=True)]
    assert addresses == [at_home(32, 64), at_home(96, 64)]
    assert trace.buffers[["address", "bytes", "end_row"]].tolist() == [(0, 32, 8), (32, 64, 8), (96, 64, 8)]
    assert not trace.findings


def test_fetching_an_event_id_does_not_reserve_it():
    def program(block):
        for op, expected in [
            (Op.FETCH_EVENT, 0),
            (Op.ALLOC_EVENT, 0),
            (Op.FETCH_EVENT, 1),
            (Op.FETCH_EVENT, 1),
        ]:
            assert (yield call(op, mode=event(Pipe.VECTOR, Pipe.SCALAR))) == expected

    assert run(program).fault is None


@pytest.mark.parametrize(
    ("calls", "kind", "words"),
    [
        ([load(0, 64, offset=UB - 32)], "out-of-bounds", "reads 32 B past the end of ub"),
        ([store(0, 64, offset=-8)], "out-of-bounds", "writes 8 B before the start of ub"),
        ([call(Op.GET_GM_VALUE, I32)], "out-of-bounds", "pointer to no tensor"),
        ([call(Op.ADD, F32, src1=196608 - 32, count=9)], "out-of-bounds", "reads UB bytes 196576 to 196612"),
        ([call(Op.SET_VALUE, F32, address=196606)], "out-of-bounds", "SetValue at byte 196606"),
        ([call(Op.ADD, F32, count=-1)], "out-of-bounds", "negative count"),
        ([fill(mask_low=1), call(Op.GATHER, F32, dst=64, count=1)], "misaligned", "middle of a float32"),
        ([call(Op.ADD, DType.BFLOAT16, count=8)], "misuse", "The 910b has no Add for bfloat16"),
        ([call(Op.CAST, DType.INT8, src_dtype=F32, count=8)], "misuse", "no Cast from float32 to int8"),
        ([call(Op.CAST, I32, src_dtype=F32, count=8)], "misuse", "with CAST_NONE"),
        ([call(Op.BEGIN_FUNCTION)], "misuse", "needs an Ascend 950"),
        ([call(Op.SET_FLAG, mode=event(Pipe.MTE2, Pipe.VECTOR), count=8)], "misuse", "0 to 7"),
        ([QUEUE, call(Op.INIT_BUFFER, length=196600)], "ub-overflow", "196672 B of UB requested, 196608 B"),
        ([QUEUE, *[call(Op.ALLOC_TENSOR, src0=1)] * 2], "deadlock", "waits for ever"),
        ([QUEUE, call(Op.DEQUE, src0=1)], "misuse", "empty queue"),
        ([call(Op.ALLOC_TENSOR)], "misuse", "InitBuffer first"),
    ],
)
def test_faults_name_their_line_and_keep_the_trace(calls, kind, words):
    last = calls[-1].copy()
    last["site"] = 7
    _, execution = on_ub(np.zeros(UB, np.uint8), *calls[:-1], last)
    assert (execution.fault.kind, execution.fault.line) == (kind, 7)
    assert words in execution.fault.message
    assert OPS[execution.trace.forms[execution.trace.form[0]]["op"]] is Op.LOAD


@pytest.mark.parametrize(("strict", "severity"), [(False, "warning"), (True, "error")])
def test_what_real_kernels_get_away_with_is_one_warning_a_cause(strict, severity):
    def program(block):
        yield call(Op.INIT_BUFFER, length=253952 + 32, site=1)
        yield load(0, 64)

    execution = run(program, A5, blocks=3, options={"strict": strict}, x=np.zeros(40, np.uint8))
    found = [(finding.kind, finding.severity, finding.count) for finding in execution.trace.findings]
    assert execution.fault is None
    assert sorted(found) == [("out-of-bounds", severity, 3), ("ub-overflow", severity, 3)]


def test_sync_all_orders_every_store_before_every_load():
    def program(block):
        yield call(Op.SET_GM_VALUE, I32, address=gm_address(0, 4 * block), value=block + 1)
        yield call(Op.SYNC_ALL)
        value = yield call(Op.GET_GM_VALUE, I32, address=gm_address(0, 4 * (3 - block)))
        yield call(Op.SET_GM_VALUE, I32, address=gm_address(1, 4 * block), value=value)

    x, y = np.zeros((2, 4), np.int32)
    assert run(program, blocks=4, x=x, y=y).arrays["y"].tolist() == [4, 3, 2, 1]


@pytest.mark.parametrize(
    ("blocks", "words"), [(3, "core 2 ended without reaching it"), (5, "runs only 4 at a time")]
)
def test_a_sync_all_that_not_every_block_reaches_is_a_deadlock(blocks, words):
    fault = run(
        lambda block: iter(()) if block == 2 else (call(Op.SYNC_ALL) for _ in "1"), blocks=blocks
    ).fault
    assert fault.kind == "deadlock"
    assert words in fault.message


def test_polling_becomes_one_wait_on_the_writer():
    def program(block):
        while block < 3 and not (
            yield call(Op.GET_GM_VALUE, I32, address=gm_address(0, 4 * block + 4), site=1)
        ):
            pass
        yield call(Op.SET_GM_VALUE, I32, address=gm_address(0, 4 * block), value=1)

    execution = run(program, blocks=4, flags=np.zeros(4, np.int32))
    trace = execution.trace
    assert np.diff(trace.first_row).tolist() == [4, 4, 4, 2]
    assert trace.handoffs.tolist() == [[1, 6], [5, 10], [9, 12]]
    replay = Replay(trace)
    replay.run_to(len(trace))
    assert replay.gm(0).view(np.int32).tolist() == execution.arrays["flags"].tolist() == [1, 1, 1, 1]


def test_rereading_without_waiting_keeps_every_row():
    trace = run(lambda block: (load(0, 32) for _ in range(600)), blocks=2, x=np.zeros(32, np.uint8)).trace
    assert (len(trace), len(trace.handoffs)) == (2 * 601, 0)


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        (Limits(instructions=1000), "issued 1,000 instructions"),
        (Limits(distinct_instructions=20), "over 20 different"),
        (Limits(seconds=0.01), "after 0.01 s"),
    ],
)
def test_an_endless_loop_ends_at_a_limit(limits, words):
    def program(block):
        while True:
            for count in range(50):
                yield fill(span=Span.COUNT, count=count)

    assert words in run(program, options={"limits": limits}).fault.message


def test_tensors_beyond_the_limit_are_refused_before_they_are_copied():
    with pytest.raises(InputError, match="tensor_bytes"):
        run(lambda block: iter(()), x=np.broadcast_to(np.uint8(0), 1 << 40))


def test_the_number_of_threads_changes_nothing():
    def program(block):
        time.sleep(0.004)
        yield load(0, 256, offset=256 * block)
        yield call(Op.MULS, F32, count=64 - 7 * block % 5, value=np.float32(0.1).view(np.uint32))
        yield call(Op.SET_ATOMIC, F32, mode=Atomic.ADD)
        yield store(1, 256)

    x, y = np.random.default_rng(0).normal(size=(4, 64)).astype(np.float32), np.zeros(64, np.float32)
    one, many = (run(program, blocks=4, options={"threads": threads}, x=x, y=y) for threads in (1, 3))
    assert_same(one.arrays["y"], many.arrays["y"])
    for table in ("form", "address", "value", "forms", "turns"):
        assert getattr(one.trace, table).tobytes() == getattr(many.trace, table).tobytes()


def test_replay_reaches_any_row_in_either_direction():
    def program(block):
        for value in (1, 2, 3):
            yield call(Op.DUPLICATE, I32, count=8, value=10 * block + value)

    replay = Replay(run(program, blocks=2).trace)
    for row, core, expected in [(6, 1, 12), (1, 0, 1), (2, 0, 2), (8, 1, 13)]:
        replay.run_to(row)
        assert replay.ub(core)[:4].view(np.int32)[0] == expected


def test_every_thread_words_a_fault_in_the_callers_language():
    def program(block):
        time.sleep(0.004)
        yield call(Op.MULS, F32, count=64 if block < 3 else -1)

    with speaking("zh"):
        fault = run(program, blocks=4, options={"threads": 3}).fault
        assert fault.message == tr("{op} was given the negative count {count}.", op="Muls", count=-1)
    assert not fault.message.isascii()
