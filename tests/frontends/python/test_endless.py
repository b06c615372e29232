"""Loops that cannot end are stopped early and at their own line; those that can are left alone."""

import numpy as np
import pytest

from npuscope import KernelFault

START = """g = asc.GlobalTensor(); g.set_global_buffer(x); me = asc.get_block_idx()
u = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 32768); asc.duplicate(u, 0, 32768)
"""
FIRST_LINE = 6


def launch(kernel, body, cores=1):
    x = np.zeros(4096, np.int32)
    return kernel(START + body, "x").launch(x, cores=cores), x


@pytest.mark.parametrize(
    ("body", "cores", "most_rows"),
    [
        ("while g.get_value(0) == 0: pass", 1, 1000),
        ("while g.get_value(me) == 0: pass", 48, 48_000),
        ("while u.get_value(0) == 0: asc.data_copy(u, g, 8)", 4, 20_000),
        ("while u.get_value(0) == 0: asc.data_copy(u, g, 4096)", 1, 1_000_000),
        ("while u.get_value(0) == 0: pass", 1, 1_500_000),
        ("while me == 1 and g.get_value(0) == 0: pass\nasc.sync_all()", 3, 1000),
        ("while g.get_value(16 * (1 - me)) == 0: pass\ng.set_value(16 * me, 1)", 2, 2000),
        ("while True: asc.sync_all()", 8, 1000),
        ("while True: asc.adds(u, u, 1, 32768)", 1, 50_000),
    ],
)
def test_a_loop_that_cannot_end_is_stopped_early(kernel, body, cores, most_rows):
    with pytest.raises(KernelFault, match="never ends") as caught:
        launch(kernel, body, cores)
    assert (caught.value.run.fault.kind, caught.value.line) == ("deadlock", FIRST_LINE)
    assert len(caught.value.run.trace) < most_rows


def test_long_instructions_without_a_loop_are_not_an_endless_one(kernel):
    run, _ = launch(kernel, "for i in asc.static_range(3000): asc.adds(u, u, 1, 49152)")
    assert run.finished


def test_a_poll_that_counts_its_tries_in_the_ub_may_give_up(kernel):
    body = """v = u.reinterpret_cast(asc.float32); w = v[1024:]; asc.duplicate(w, 0, 8)
while g.get_value(0) == 0 and u.get_value(512) == 0:
    asc.adds(w, w, 1 / 4096, 8)
    asc.cast(u[512:], w, asc.RoundMode.CAST_FLOOR, 8)
g.set_value(1, w.get_value(0))"""
    assert launch(kernel, body)[1][1] == 1


def test_a_stalled_poll_is_answered_by_a_core_that_rereads_for_long(kernel):
    body = """if me == 0:
    while g.get_value(0) == 0: pass
    g.set_value(64, g.get_value(0) + 1)
else:
    total = 5
    for i in range(100_000): total += g.get_value(32)
    g.set_value(0, total)"""
    run, x = launch(kernel, body, cores=2)
    assert x[64] == 6
    assert run.cores["instructions"][0] < 20
