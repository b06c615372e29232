"""Hand-worked schedules of a core's pipes, of launch and of SyncAll. Times are nanoseconds."""

import numpy as np
import pytest

from npuscope.machine.call import gm_address
from npuscope.machine.isa import Op
from npuscope.support.errors import InputError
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
    ns,
    plain_chip,
    row,
    set_flag,
    store,
    sync_all,
    timed,
    trace_of,
    vector,
    wait_flag,
)


def why(timeline, index):
    return Cause(timeline.cause[index]), timeline.blame[index]


def test_pipes_overlap_and_each_keeps_its_order():
    timeline = timed([vector(10), load(100), vector(20)], issue_cycles=2)
    assert ns(timeline.start) == [2, 4, 22, 104]
    assert ns(timeline.end) == [22, 104, 52, 104]
    assert why(timeline, 2) == (Cause.PIPE, 0)
    assert why(timeline, 3) == (Cause.BARRIER, 1)
    assert ns(timeline.busy[0]) == [8, 50, 100, 0, 0, 0, 0, 0]


def test_scalar_work_delays_the_next_instruction():
    work = {"scalar_ops": 5, "float_ops": 2, "queue_calls": 3, "buffer_inits": 1, "state_writes": 1}
    costs = {"scalar_op_cycles": 1, "float_op_cycles": 3, "queue_call_cycles": 20, "buffer_init_cycles": 100}
    assert ns(timed([vector(1, **work)], **costs).start[0]) == 5 + 6 + 60 + 100 + 1


def test_a_flag_orders_two_pipes_even_when_the_wait_is_issued_first():
    timeline = timed([wait_flag(MTE2, V), vector(10), load(100), set_flag(MTE2, V)], flag_cycles=4)
    assert ns(timeline.start[:4]) == [105, 106, 0, 100]
    assert why(timeline, 0) == (Cause.FLAG, 3)
    assert ns(timeline.waiting[0, V]) == 105


def test_two_sets_of_one_flag_release_two_waits_in_order():
    sets = [vector(10), set_flag(V, S), set_flag(V, S, 1), vector(10), set_flag(V, S)]
    timeline = timed([*sets, wait_flag(V, S), wait_flag(V, S)])
    assert ns(timeline.start[5:7]) == [21, 43]
    assert timeline.blame[5:7].tolist() == [1, 4]


def test_a_full_queue_starves_the_other_pipes():
    timeline = timed([vector(90), vector(90), vector(90), load(8)], queue_depth=2, issue_cycles=1)
    assert ns(timeline.start[3]) == 102
    assert why(timeline, 3) == (Cause.QUEUE_FULL, 0)
    assert ns(timeline.busy[0, S]) == 5


def test_a_barrier_exposes_the_latency_that_copies_otherwise_share():
    copies = [load(512), load(512, 512)]
    assert ns(timed(copies, read_latency_ns=200).end[1]) == 1224
    assert ns(timed([copies[0], barrier(MTE2), copies[1]], read_latency_ns=200).end[2]) == 1425


def test_a_flag_holds_up_later_writes_but_not_later_reads():
    latency = {"read_latency_ns": 200, "write_latency_ns": 200}
    assert ns(timed([load(100), set_flag(MTE2, V), load(100, 512)], **latency).start[:3]) == [0, 300, 100]
    assert ns(timed([store(100), set_flag(MTE3, V), store(100, 512)], **latency).start[:3]) == [0, 300, 301]


def test_a_barrier_on_all_pipes_waits_for_the_slowest():
    timeline = timed([vector(10), store(300), barrier(ALL), vector(10)])
    assert ns(timeline.start[2:4]) == [300, 300]
    assert why(timeline, 2) == (Cause.BARRIER, 1)


@pytest.mark.parametrize(
    ("op", "address", "auto_sync", "start"),
    [
        (Op.GET_VALUE, 0x20000, True, 23),
        (Op.GET_VALUE, 0x20000, False, 0),
        (Op.GET_VALUE, 0x20000 + 2560, True, 0),
        (Op.GET_VALUE, 0, True, 0),
        (Op.SET_VALUE, 2556, True, 23),
    ],
)
def test_auto_sync_holds_only_conflicting_accesses(op, address, auto_sync, start):
    timeline = timed([vector(10), row(op, S, address=address)], auto_sync=auto_sync, flag_cycles=3)
    assert ns(timeline.start[1]) == start
    assert (why(timeline, 1) == (Cause.AUTO_SYNC, 0)) == (start > 0)


def test_a_call_can_block_the_scalar_pipe_until_it_ends():
    timeline = timed([vector(10, blocks_scalar=1), load(8)])
    assert ns(timeline.start[1]) == 20
    assert why(timeline, 1) == (Cause.AUTO_SYNC, 0)


def test_scalar_reads_of_gm_go_through_a_cache():
    def read(offset):
        return row(Op.GET_GM_VALUE, S, address=gm_address(0, offset))

    clean = row(Op.CLEAN_CACHE, S, address=gm_address(0))
    timeline = timed([read(0), read(60), read(64), clean, read(0)], gm_access_ns=100, ub_access_cycles=5)
    assert ns(timeline.end - timeline.start)[:5] == [105, 5, 105, 0, 105]


def test_blocks_are_dispatched_one_after_another():
    timeline = timed(*[[vector(90)]] * 3, launch_ns=700, block_launch_ns=30, core_start_ns=50)
    assert ns(timeline.core_start) == [200, 230, 260]
    assert ns(timeline.time_us) == 700 + 60 + 50 + 100


def test_blocks_beyond_the_cores_take_the_first_core_to_finish():
    timeline = timed([vector(90)], [vector(40)], [vector(90)], [vector(10)], cores=2)
    assert ns(timeline.core_start) == [0, 0, 50, 100]
    assert timeline.placed.tolist() == [0, 1, 1, 0]
    assert why(timeline, 4) == (Cause.LAUNCH, 3)


def test_sync_all_waits_for_the_last_core_each_time():
    first = [vector(10), sync_all(), vector(90), sync_all()]
    second = [vector(40), sync_all(), vector(10), sync_all()]
    timeline = timed(first, second, sync_all_ns=500)
    assert ns(timeline.start[[1, 6, 3, 8]]) == [50, 50, 650, 650]
    assert why(timeline, 1) == (Cause.SYNC_ALL, 6)
    assert why(timeline, 8) == (Cause.SYNC_ALL, 3)
    assert ns(timeline.time_us) == 1150


@pytest.mark.parametrize("poll", [load(32, tensor=1), row(Op.GET_GM_VALUE, S, address=gm_address(1))])
@pytest.mark.parametrize("write", [store(32), row(Op.SET_GM_VALUE, S, address=gm_address(1))])
def test_a_polling_read_waits_for_its_writer(poll, write):
    timeline = timed([poll], [load(400), barrier(ALL), write], handoffs=[(0, 4)])
    assert timeline.start[0] == timeline.end[4] >= 0.4
    assert why(timeline, 0) == (Cause.POLL, 4)


def test_a_wait_without_a_set_is_a_deadlock():
    timeline = timed([vector(10), wait_flag(MTE2, V), vector(10)], [vector(90)])
    assert timeline.stuck.tolist() == [1, 3]
    assert ns(timeline.start[1:4]) == ns(timeline.end[1:4]) == [20, 20, 20]
    assert ns(timeline.core_end) == [20, 100]


def test_a_full_queue_can_deadlock_a_wait_that_is_issued_before_its_set():
    program = [wait_flag(MTE2, V), vector(1), vector(1), set_flag(MTE2, V)]
    assert timed(program, queue_depth=2).stuck.tolist() == [0, 2]
    assert timed(program, queue_depth=3).stuck.tolist() == []


def test_sync_all_hangs_when_a_core_skips_it_or_blocks_outnumber_cores():
    assert timed([sync_all()], []).stuck.tolist() == [0]
    timeline = timed(*[[sync_all()]] * 3, cores=2)
    assert timeline.stuck.tolist() == [0, 2]
    assert timeline.placed.tolist() == [0, 1, -1]
    assert np.isfinite([*timeline.start, *timeline.core_end, timeline.time_us]).all()


def test_a_trace_cut_short_ends_where_its_rows_do():
    timeline = timed([vector(10), load(100)], [], [vector(5, blocks_scalar=1)], exits=False)
    assert ns(timeline.core_end) == [100, 0, 15]
    assert timeline.stuck.tolist() == []
    assert timed([], exits=False).time_us == 0


def test_one_line_can_be_made_faster():
    trace = trace_of([vector(90), barrier(ALL), load(100, site=1), barrier(ALL), vector(90, site=1)])
    assert ns(schedule(trace, plain_chip(), site_scale=np.array([1, 0.5])).time_us) == 200


def test_an_unknown_l2_state_is_refused():
    with pytest.raises(InputError, match="cold, warm, dirty"):
        timed([], l2="hot")
