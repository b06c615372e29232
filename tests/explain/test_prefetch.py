"""Advice that changes a kernel's structure."""

import re
from pathlib import Path

import numpy as np
import pytest

import npuscope
from npuscope.explain import pipelining
from npuscope.explain.rules import prefetch
from npuscope.explain.rules.case import Case
from npuscope.explain.sentences import retold
from npuscope.support.translation import speaking

KERNELS = Path(__file__).with_name("streaming_kernels.py")
SIZE = 24 * 4096


def launch(entry, second=None, **named):
    x, residual = np.random.default_rng(0).random((2, SIZE), np.float32).copy()
    second = residual.copy() if second is None else second
    return npuscope.load(KERNELS, entry).launch(x.copy(), second, np.zeros_like(x), **named)


def advised(run):
    assert run.findings.empty
    return list(prefetch.loads_ahead(Case(run), run.time_us))


@pytest.mark.parametrize("chip", ["910b1", "950pr"])
def test_the_time_after_is_that_of_the_kernel_that_loads_ahead(chip):
    late = launch("late", spare=0, is_used=0, chip=chip)
    (advice,) = late.advice[late.advice["rule"] == "prefetch"].to_dict("records")
    twin = launch("ahead", buffers=1 + ("double-buffer results" in advice["fix"]), chip=chip)
    assert np.array_equal(late.outputs["y"], twin.outputs["y"])
    assert twin.time_us < 0.85 * late.time_us
    assert advice["time_us"] == pytest.approx(twin.time_us, rel=0.05)
    assert not advised(twin)


def test_it_names_the_tensors_and_the_lines_to_change():
    (advice,) = advised(launch("late", spare=0, is_used=0))
    lines = KERNELS.read_text("utf-8").split("\n")
    at = {text.partition("  # ")[2]: number for number, text in enumerate(lines, 1)}
    assert advice.fix.startswith("Load x and residual a tile ahead")
    assert advice.line == at["x"]
    assert f"at line {at['x']} and line {at['residual']}." in advice.evidence
    assert f"flags at line {at['flag']}." in advice.evidence
    with speaking("zh"):
        assert "line" not in retold(advice.evidence) and "tile" not in retold(advice.fix)


def test_loads_also_go_past_an_l2_that_the_tensors_do_not_fit():
    small = npuscope.chip("910b1").replace(l2_bytes=1 << 16, hbm_gb_s=40)
    run = launch("late", spare=0, is_used=0, chip=small)
    (advice,) = advised(run)
    assert "a tile ahead with CACHE_MODE_DISABLE" in advice.fix
    assert advice.time_us < float(re.findall(r"it would take ([\d.]+) µs", advice.evidence)[0]) < run.time_us
    with speaking("zh"):
        assert "would" not in retold(advice.evidence) and "tile" not in retold(advice.fix)


def test_it_needs_room_in_ub_and_finds_it_in_buffers_that_are_too_large():
    (advice,) = advised(launch("late", spare=112 << 10, is_used=0))
    assert "once the buffers are cut to the 64 KiB that they use" in advice.evidence
    assert not advised(launch("late", spare=112 << 10, is_used=1))


@pytest.mark.parametrize(("source", "chip"), [("turn", "910b1"), ("registers", "950pr")])
def test_flags_by_hand_give_way_to_queues_on_both_sides(source, chip):
    """Loading alone would race: only the wait for the next load keeps a result from its last store."""
    run = launch("by_flags", source=source, chip=chip)
    (advice,) = advised(run)
    assert "double-buffer" in advice.fix
    assert run.timeline.busy.max() * 0.5 < advice.time_us < 0.7 * run.time_us


@pytest.mark.parametrize("source", ["order", "result"])
def test_a_load_that_depends_on_earlier_work_stays_where_it_is(source):
    order = np.random.default_rng(1).permutation(24).astype(np.int32)
    assert not advised(launch("by_flags", order, source=source))


def test_a_change_that_races_is_no_advice(monkeypatch):
    monkeypatch.setattr(pipelining, "_in_own_buffers", lambda trace, streams: trace)
    assert not advised(launch("late", spare=0, is_used=0))
