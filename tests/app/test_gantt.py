"""The Gantt chart shows what the timeline holds."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import npuscope
from npuscope.charts.activity import Activity
from npuscope.charts.gantt import MOST_INSTRUCTIONS, gantt
from npuscope.charts.selection import Selection
from npuscope.machine.architecture import Pipe
from representative import REPRESENTATIVE

profiled = cache(npuscope.profile)


def activity(run, window, bins, lanes=None):
    cores, every_form = range(run.trace.cores), np.ones(len(run.trace.forms), bool)
    return Activity(run, window, bins, cores, lanes or len(cores), every_form)


def drawn_rows(figure):
    return {int(row) for mark in figure.data if mark.meta == "instruction" for row in mark.customdata}


@pytest.mark.parametrize("operator", REPRESENTATIVE)
def test_bins_add_up_to_the_scheduler_s_totals(operator):
    run = profiled(operator)
    binned = activity(run, (0, run.time_us), 300)
    busy, waiting = (shares.sum(axis=2).T * binned.bin_us for shares in (binned.busy, binned.waiting))
    close = {"rtol": 1e-3, "atol": 1e-3}
    np.testing.assert_allclose(waiting, run.timeline.waiting[:, :4], **close)
    np.testing.assert_allclose(busy[:, Pipe.SCALAR], run.timeline.busy[:, Pipe.SCALAR], **close)
    # The other pipes are drawn whenever an instruction occupies them, which is more than counts as busy.
    for pipe in (Pipe.VECTOR, Pipe.MTE2, Pipe.MTE3):
        rows = run.instructions.query(f"core == 0 and pipe == '{pipe.name.lower()}'").sort_values("start_us")
        covered_from = np.maximum(rows["start_us"], rows["end_us"].cummax().shift(fill_value=0))
        occupied = (rows["end_us"] - covered_from).clip(lower=0).sum()
        assert busy[0, pipe] == pytest.approx(occupied, rel=0.01, abs=1e-3)
    contended = binned.contended.sum() * binned.bin_us
    assert contended == pytest.approx(run.summary()["atomic_wait_us"], rel=1e-3)


def test_a_window_is_a_slice_of_the_whole_and_a_lane_the_mean_of_its_cores():
    run = profiled("add")
    whole = activity(run, (0, run.time_us), 100)
    part = activity(run, (0.4 * run.time_us, 0.7 * run.time_us), 30)
    np.testing.assert_allclose(part.busy, whole.busy[..., 40:70], atol=1e-4)
    np.testing.assert_allclose(part.waiting, whole.waiting[..., 40:70], atol=1e-4)
    paired = activity(run, (0, run.time_us), 100, run.trace.cores // 2)
    np.testing.assert_allclose(paired.busy, (whole.busy[:, ::2] + whole.busy[:, 1::2]) / 2, atol=1e-4)


def test_zooming_goes_from_bins_to_every_instruction_in_view():
    run = profiled("hans_pdf")
    assert len(drawn_rows(gantt(run))) < 3 * MOST_INSTRUCTIONS
    start, end = window = (run.time_us / 3, run.time_us / 3 + 1)
    in_view = run.instructions.query("core == 5 and @start <= start_us <= @end")
    drawn = drawn_rows(gantt(run, Selection(core=5, window=window)))
    assert len(in_view) > 10
    assert set(in_view.index) <= drawn
    assert set(run.instructions["core"][list(drawn)]) == {5}
    assert (run.timeline.end[list(drawn)] >= start).all() and (run.timeline.ready[list(drawn)] <= end).all()


def test_arrows_lead_from_flags_to_the_waits_they_end():
    run = profiled("add", buffers=1)
    table = run.instructions
    waits = table.query("core == 0 and cause == 'flag' and start_us > ready_us")
    setters = table.loc[waits["waited_for"]]
    figure = gantt(run, Selection(core=0))
    [arrows] = [mark for mark in figure.data if getattr(mark, "mode", "") == "lines+markers"]
    assert len(waits) > 5 and set(setters["op"]) == {"SetFlag"}
    assert set(zip(setters["end_us"], waits["start_us"], strict=True)) <= set(
        zip(arrows.x[0::3], arrows.x[1::3], strict=True)
    )


def test_a_hover_says_what_where_how_much_and_what_held_it():
    figure = gantt(profiled("add", buffers=1), Selection(core=0))
    hovers = [text for mark in figure.data if mark.meta == "instruction" for text in mark.hovertext]
    assert any("<b>Add</b> · float32 · 64 repeats · 100 % of lanes<br>Line " in text for text in hovers)
    assert any("float32 · 16 KiB" in text for text in hovers)
    assert any("Waited" in text and "for MTE2's SetFlag on line" in text for text in hovers)


def test_source_stays_text_in_a_hover():
    run = profiled("add")
    sources = dict.fromkeys(run.trace.sources, "<a href='x'>%{x}</a>\n" * 500)
    figure = gantt(replace(run, trace=replace(run.trace, sources=sources)))
    hovers = "".join(text for mark in figure.data if mark.meta == "instruction" for text in mark.hovertext)
    assert "&lt;a href" in hovers and "<a" not in hovers and "%{" not in hovers


@pytest.mark.parametrize("column", ["line", "tile"])
def test_what_is_not_picked_is_dimmed(column):
    run = profiled("add")
    table = run.instructions
    add = table.query("core == 0 and op == 'Add'").iloc[1]
    picks = {"line": {"file": add["file"], "line": add["line"]}, "tile": {"tile": add["tile"]}}
    figure = gantt(run, Selection(core=0, **picks[column]))
    bars = [mark for mark in figure.data if mark.type == "bar" and mark.text is not None]
    lit = {
        row: opacity > 0.5
        for mark in bars
        for row, opacity in zip(mark.customdata, mark.marker.opacity, strict=True)
    }
    assert lit == {row: table[column][row] == add[column] for row in lit}
    assert set(lit.values()) == {True, False}
