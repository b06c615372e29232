import numpy as np
import pytest

from npuscope.analysis.bandwidth import bandwidth, traffic_table
from npuscope.analysis.bins import binned_sum
from npuscope.analysis.occupancy import occupancy
from npuscope.machine.footprint import local_accesses
from npuscope.machine.isa import Op


def live_byte_microseconds(run, core):
    """Byte by byte and row by row: from each write to the last read before the next."""
    trace, timeline = run.trace, run.timeline
    since, until = np.zeros((2, trace.ub_bytes))
    written, total = np.zeros(trace.ub_bytes, bool), 0.0
    for row in range(trace.first_row[core], trace.first_row[core + 1]):
        grain = 1 if trace.forms["op"][trace.form[row]] in (Op.SET_VALUE, Op.GATHER_MASK) else 32
        for access in local_accesses(trace, trace.form[row], row):
            for start, end in zip(access.starts, access.ends, strict=True):
                span = slice(start // grain * grain, -(-end // grain) * grain)
                if access.writes:
                    total += (until[span] - since[span]) @ written[span]
                    since[span] = until[span] = np.maximum(until[span], timeline.start[row])
                    written[span] = True
                else:
                    until[span] = np.maximum(until[span], timeline.end[row])
    return total + (until - since) @ written


def test_live_bytes_agree_with_following_every_byte(any_run):
    core = any_run.trace.cores - 1
    live = occupancy(any_run.trace, any_run.timeline, core, bins=50).live
    expected = live_byte_microseconds(any_run, core)
    assert expected > 0
    assert live.sum(axis=0).mean() * any_run.time_us == pytest.approx(expected, rel=1e-6)


def test_no_band_holds_more_than_its_size(any_run):
    occupied = occupancy(any_run.trace, any_run.timeline, 0)
    assert (occupied.live <= np.diff(occupied.addresses)[:, None] + 1e-6).all()
    assert occupied.reserved["bytes"].max() == any_run.cores["ub_reserved_bytes"][0]


def test_a_window_shows_the_same_as_that_part_of_the_whole(small_run):
    run = small_run("add")
    whole = occupancy(run.trace, run.timeline, 1, bins=40)
    part = occupancy(run.trace, run.timeline, 1, (whole.times[10], whole.times[20]), bins=10)
    np.testing.assert_allclose(part.live, whole.live[:, 10:20], atol=1e-5)


def test_the_second_buffer_of_reduce_var_empty_is_never_used(small_run):
    run = small_run("reduce_var_empty")
    buffers = occupancy(run.trace, run.timeline, 0).buffers
    assert buffers["use"].tolist() == ["used", "never used"]
    assert buffers["bytes"].tolist() == [run.tiling["reduceOpTiling"]["basicBlock"]] * 2


def test_hans_never_reads_what_it_gathers(small_run):
    run = small_run("hans")
    buffers = occupancy(run.trace, run.timeline, 0).buffers.set_index("name")
    assert buffers["bytes"].sum() == 8192 * 2 + 1536
    assert buffers["use"].to_dict() == {
        **dict.fromkeys(["input_queue", "pdf_queue", "match_queue"], "used"),
        "gather_queue": "never read",
    }
    assert buffers["bytes_written"]["gather_queue"] == 32768 * 2


def test_zeros_that_set_value_replaces_are_not_live_meanwhile(small_run):
    run = small_run("hans")
    occupied = occupancy(run.trace, run.timeline, 0, bins=9)
    pdf = (occupied.addresses[:-1] >= 8192) & (occupied.addresses[1:] <= 8192 + 1024)
    assert (occupied.live[pdf].sum(axis=0) > 0).tolist() == [True, *[False] * 7, True]


def test_buffers_at_one_address_before_and_after_a_reset(launch):
    run = launch("two_phases")
    occupied = occupancy(run.trace, run.timeline, 0)
    buffers = occupied.buffers.set_index("name")
    assert buffers["use"].to_dict() == {"late": "used", "early": "never read", "idle": "never used"}
    assert buffers["end_us"]["early"] == buffers["start_us"]["late"]
    assert occupied.reserved["bytes"].tolist() == [3072, 512, 0]
    assert run.summary()["ub_reserved_bytes"] == 3072


def test_bandwidth_adds_up_to_the_bytes_moved(any_run):
    window, cores = (0, any_run.time_us), any_run.cores[["bytes_in", "bytes_out"]]
    for core, expected in [(None, cores.sum()), (1, cores.loc[1])]:
        gb_s = bandwidth(any_run.trace, any_run.timeline, window, 77, core)
        np.testing.assert_allclose(gb_s.mean(axis=1) * any_run.time_us * 1000, expected, rtol=1e-6)


def test_traffic_by_tensor(small_run):
    table = traffic_table(small_run("add").trace).set_index("tensor")
    size = 4 * 300_001
    assert table["bytes_in"].to_dict() == {"x": size, "y": size, "z": 0}
    assert table["bytes_out"].to_dict() == {"x": 0, "y": 0, "z": size}


def test_intervals_are_shared_among_bins():
    start, end = np.array([-5.0, 1.25, 3.5]), np.array([0.5, 1.5, 9.0])
    sums = binned_sum(start, end, np.array([2, 8, 4]), np.array([0, 0, 1]), 2, (0, 4), 4)
    assert sums.tolist() == [[1, 2, 0, 0], [0, 0, 0, 2]]
