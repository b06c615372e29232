"""Hand-worked schedules of copies, shared bandwidth, L2 and atomics. Times are nanoseconds."""

import pytest

from npuscope.machine.call import Option
from npuscope.timing.timeline import Bound, Cause
from timing.handmade import ALL, FAST, barrier, load, ns, store, timed

KIB = 1024
CORE_RATES = ("read_gb_s", "hit_bytes_per_cycle", "write_gb_s", "write_bytes_per_cycle")
CHIP_BOUND = {"hbm_gb_s": 1, **dict.fromkeys(CORE_RATES, FAST)}


def durations(timeline):
    return ns(timeline.end - timeline.start)


def test_small_copies_go_out_at_the_issue_interval():
    timeline = timed([load(8, 512 * k) for k in range(3)], copy_interval_cycles=21, read_latency_ns=200)
    assert ns(timeline.end[:3]) == [221, 242, 263]
    assert ns(timeline.busy[0, 2]) == 263


def test_short_bursts_cost_a_least_time_each():
    assert durations(timed([load(2, bursts=100, pitch=64)], burst_cycles=5))[0] == 500


def test_bandwidth_is_shared_equally_while_copies_overlap():
    # Alone for 512 ns, then at half speed until the short one is through, then alone again.
    late = load(512, 8 * KIB, scalar_ops=512)
    timeline = timed([load(2 * KIB)], [late], scalar_op_cycles=1, **CHIP_BOUND)
    assert ns(timeline.end[[0, 2]]) == [2560, 1536]


def test_a_core_cannot_use_more_than_its_own_bandwidth():
    programs = [[load(KIB, KIB * core)] for core in range(8)]
    assert ns(timed(*programs[:2], hbm_gb_s=4).time_us) == 1024
    assert ns(timed(*programs, hbm_gb_s=8, hbm_efficiency=0.5).time_us) == 2048


def test_l2_bandwidth_limits_hits_and_writes():
    figures = CHIP_BOUND | {"l2_gb_s": 4, "l2_write_gb_s": 2}
    assert durations(timed([load(KIB), store(KIB)], l2="warm", **figures))[:2] == [256, 512]


def test_a_second_read_hits_l2_and_so_does_a_warm_start():
    figures = {"read_latency_ns": 200, "hit_latency_ns": 100, "hit_bytes_per_cycle": 2}
    program = [load(KIB), barrier(ALL), load(KIB), barrier(ALL), load(KIB, 512)]
    assert durations(timed(program, **figures))[:5:2] == [1224, 612, 968]
    assert durations(timed(program, l2="warm", **figures))[:5:2] == [612, 612, 612]


@pytest.mark.parametrize(("l2_bytes", "total"), [(4 * KIB, 4096), (3 * KIB, 8192), (0, 8192)])
def test_a_walk_larger_than_l2_never_hits(l2_bytes, total):
    walk = [load(KIB, KIB * k) for k in range(4)]
    assert ns(timed(walk * 2, l2_bytes=l2_bytes, **CHIP_BOUND).time_us) == total


def test_a_miss_fetches_the_whole_line_for_its_neighbours():
    assert durations(timed([load(128), load(128, 128)], **CHIP_BOUND))[:2] == [512, 0]


def test_writes_cost_hbm_time_only_once_dirty_lines_are_evicted():
    fill = [store(KIB, KIB * k) for k in range(3)]
    figures = CHIP_BOUND | {"l2_bytes": 2 * KIB, "mixed_write_cost": 2}
    assert durations(timed(fill, **figures))[:3] == [0, 0, 1024]
    assert durations(timed(fill, l2="dirty", **figures))[:3] == [1024, 1024, 1024]


def test_a_read_that_evicts_dirty_lines_pays_for_mixing():
    program = [store(KIB), barrier(ALL), load(KIB)]
    assert durations(timed(program, l2_bytes=KIB, mixed_write_cost=2, **CHIP_BOUND))[2] == 3072


def test_the_next_write_carries_the_write_backs_of_a_few_reads():
    program = [store(KIB), barrier(ALL), load(KIB), barrier(ALL), store(32, 8 * KIB)]
    timeline = timed(program, l2_bytes=KIB, write_back_bytes=KIB, mixed_write_cost=2, **CHIP_BOUND)
    assert durations(timeline)[2:5:2] == [1024, 1024]


def test_a_core_writes_lines_that_l2_holds_at_another_rate():
    assert durations(timed([store(KIB), store(KIB)], write_bytes_per_cycle=4))[:2] == [1024, 256]


def test_a_bypassing_write_goes_straight_to_hbm():
    assert durations(timed([store(KIB, options=Option.BYPASS_L2)], **CHIP_BOUND))[0] == 1024


def test_each_copy_records_what_bounded_it():
    program = [load(KIB), load(KIB), load(8), store(KIB), store(2, bursts=100, pitch=2)]
    timeline = timed(program, hbm_gb_s=0.5, copy_interval_cycles=20, burst_cycles=5)
    assert timeline.bound[:5].tolist() == [
        Bound.HBM,
        Bound.READ_HIT,
        Bound.INTERVAL,
        Bound.WRITE_MISS,
        Bound.BURSTS,
    ]


def test_bypassing_reads_neither_evict_nor_stay():
    program = [store(KIB), barrier(ALL), load(KIB, bypass=True), load(KIB, bypass=True)]
    assert durations(timed(program, l2_bytes=KIB, **CHIP_BOUND))[2:4] == [1024, 1024]


def test_short_bypassing_bursts_cost_a_whole_request():
    copy = load(64, bursts=4, pitch=KIB, bypass=True)
    assert durations(timed([copy], hbm_request_bytes=200, **CHIP_BOUND))[0] == 800


@pytest.mark.parametrize(("size", "at", "extra"), [(KIB, 0, 0), (128, 128, 0), (KIB, 2, 600)])
def test_bursts_that_straddle_the_alignment_cost_more(size, at, extra):
    copy = load(size, at, bursts=2, pitch=4 * KIB, bypass=True)
    assert durations(timed([copy], misaligned_bytes=300, **CHIP_BOUND))[0] == 2 * size + extra


@pytest.mark.parametrize(("at", "total"), [(0, 2560), (KIB, 2048)])
def test_cores_that_read_one_address_together_are_slower(at, total):
    programs = [load(KIB, bypass=True)], [load(KIB, at, bypass=True)]
    assert ns(timed(*programs, shared_read_cost=1.5, **CHIP_BOUND).time_us) == total


def test_atomics_on_one_address_queue_in_order_of_arrival():
    programs = [[store(100, atomic=1, scalar_ops=delay)] for delay in (20, 0, 10)]
    timeline = timed(*programs, atomic_ns=50, write_latency_ns=70, scalar_op_cycles=1)
    assert ns(timeline.start[::2]) == [300, 0, 150]
    assert ns(timeline.end[::2]) == [520, 220, 370]
    assert timeline.blame[::2].tolist() == [4, -1, 2]
    assert timeline.cause[0] == timeline.cause[4] == Cause.ATOMIC
    assert ns(timeline.waiting[:, 3]) == [280, 0, 140]


@pytest.mark.parametrize(
    ("at", "atomic", "waits"), [(32, 1, False), (31, 1, True), (97, 1, True), (0, 0, False)]
)
def test_interleaved_atomics_wait_only_where_bytes_are_shared(at, atomic, waits):
    programs = [[store(32, offset, bursts=4, pitch=128, atomic=atomic)] for offset in (0, at)]
    assert (timed(*programs).start[2] > 0) == waits
