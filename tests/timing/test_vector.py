"""Hand-worked vector costs: fixed and per repeat, bank conflicts, and the 950's vector functions."""

import pytest

from npuscope.dtypes import DType
from npuscope.machine.call import Span
from npuscope.machine.isa import Arch, Op
from npuscope.timing.schedule import schedule
from timing.handmade import V, ns, plain_chip, row, timed, trace_of, vector


def cycles(call, **figures):
    return ns(timed([call], **figures).busy[0, V])


def test_a_call_costs_its_latency_and_an_interval_a_repeat():
    assert cycles(vector(64)) == 74
    assert cycles(vector(64, Op.EXP)) == 10 + 64 * 4
    assert cycles(vector(64, Op.EXP, dtype=DType.FLOAT16, lanes=128)) == 10 + 64 * 8


def test_mask_writes_of_a_count_call_take_time_but_are_not_counted_as_busy():
    timeline = timed([vector(2, span=Span.COUNT)], mask_cycles=4)
    assert (ns(timeline.end[0]), ns(timeline.busy[0, V])) == (16, 12)


def test_only_a_count_call_costs_the_scalar_pipe_its_set_up():
    assert ns(timed([vector(2), vector(2, span=Span.COUNT)], call_cycles=9).busy[0, 0]) == 9


@pytest.mark.parametrize(
    ("operands", "per_repeat"),
    [
        ({"src1": 0x10100}, 1),
        ({"src1": 0x4000}, 2),
        ({"src1": 0x10100, "dst": 0x4000}, 1),
        ({"src1": 0x10100, "dst": 0x10100}, 1),
        ({"src1": 0x10100, "dst": 0x4020}, 1 + 0.5 * 15 / 16),
        ({"src1": 0x10100, "src0_block": 0, "src0_repeat": 1}, 1.5),
        ({"src1": 0x10100, "src0_block": 0}, 1),
        ({"dst_block": 16}, 8),
        ({"src0_block": 8}, 4),
        ({"dst_block": 17}, 1),
        ({"dst_block": 16, "active_lanes": 16 * 16}, 2),
    ],
)
def test_bank_conflicts_follow_from_addresses(operands, per_repeat):
    assert cycles(vector(16, Op.ADD, **operands), bank_clash_cycles=0.5) == 10 + 16 * per_repeat


def function_cycles(body, **figures):
    trace = trace_of([row(Op.VECTOR_FUNCTION, V, body=0)], arch=Arch.A5, bodies=[body])
    return ns(schedule(trace, plain_chip("950pr", bank_groups=8, **figures)).busy[0, V])


def add(dst, src):
    return row(Op.ADD, V, dst=dst, src0=src, src1=src)


def test_independent_operations_issue_two_a_cycle():
    assert function_cycles([add(1, 0)] * 100, function_cycles=20) == 20 + 50 + 10


def test_slow_functions_run_beside_plain_arithmetic():
    exp = row(Op.EXP, V, dst=2, src0=0)
    assert function_cycles([exp] * 100) == 100 * 4 / 2 + 10
    assert function_cycles([exp, add(1, 0), add(1, 0)] * 100) == 100 * 4 / 2 + 10


def test_dependent_operations_wait_for_each_other():
    assert function_cycles([add(0, 0)] * 100) == 0.5 + 100 * 10


def test_the_window_limits_how_many_chains_overlap():
    chains = [add(1, 0), add(1, 1), add(1, 1), add(1, 1)] * 100
    assert function_cycles(chains) == 99 * 2 + 0.5 + 40
    assert function_cycles(chains, function_window=8) == pytest.approx(100 * 40 / 2.75, rel=0.15)


@pytest.mark.parametrize(
    ("access", "port_cycles"),
    [
        (row(Op.LOAD_ALIGNED, V, dst=0), 0.5),
        (row(Op.STORE_ALIGNED, V, src0=0), 1),
        (row(Op.LOAD_UNALIGNED, V, dst=0), 3),
        (row(Op.STORE_BLOCKS, V, src0=0, dst_block=145), 1),
        (row(Op.STORE_BLOCKS, V, src0=0, dst_block=144), 8),
    ],
)
def test_loads_and_stores_share_the_ub_ports(access, port_cycles):
    assert function_cycles([access] * 100, unaligned_cycles=3) == 100 * port_cycles + 5


def test_a_memory_barrier_drains_the_window():
    assert function_cycles([add(1, 0), row(Op.LOCAL_MEM_BAR, V), add(2, 0)]) == 10.5 + 0.5 + 10


def test_a_tensor_call_on_the_950_is_a_function_of_load_operation_and_store():
    trace = trace_of([vector(32, Op.ADD, src1=0x4000)], arch=Arch.A5)
    timeline = schedule(trace, plain_chip("950pr", bank_groups=8, function_cycles=20))
    assert ns(timeline.busy[0, V]) == 20 + 5 + 10 + 5 + 2 * 32
