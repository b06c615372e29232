import numpy as np
import pytest

import npuscope
from npuscope.charts.atomics import atomic_queue
from npuscope.charts.memory import dma_bandwidth, ub_curve, ub_map
from npuscope.charts.selection import Selection
from representative import REPRESENTATIVE


def table_with(app, column):
    return next(each.value for each in app.dataframe if column in each.value)


@pytest.mark.parametrize("operator", REPRESENTATIVE)
def test_every_operator_has_an_answer_and_its_buffers(open_page, operator):
    app = open_page("memory", op=operator)
    assert "of its UB" in app.header[0].value and not app.error
    assert "used" in set(table_with(app, "use")["use"])


def test_an_unused_buffer_is_the_news(open_page):
    app = open_page("memory", op="reduce_var_empty")
    assert "but never uses" in app.header[0].value
    assert table_with(app, "use")["use"].tolist() == ["used", "never used"]


def test_a_run_that_does_nothing_still_has_a_page(open_page):
    app = open_page("memory", op="adjacent_difference", shape="0")
    assert not app.error and "DMA averages 0 %" in app.header[0].value


def test_picking_a_core_narrows_the_waits_to_it(open_page):
    app = open_page("memory", op="hans_pdf", shape="512x512")
    assert len(table_with(app, "holder")) == 7
    app = open_page("timeline", op="hans_pdf", shape="512x512", table="memory", core=3)
    assert "Buffers of core 3" in [each.value for each in app.subheader]
    waits = table_with(app, "holder")
    assert len(waits) and ((waits["core"] == 3) | (waits["holder"] == 3)).all()


def test_the_charts_show_the_runs_figures():
    run = npuscope.profile("add", shape=(40_000,), cores=2, tile=1024)
    assert ub_map(run).layout.yaxis.ticktext == tuple(
        f"{name}_queue[{slot}]" for name in "xyz" for slot in (0, 1)
    )
    reserved, live = ub_curve(run).data
    assert 0 < live.y.max() <= reserved.y.max() == 6 * 4
    loads, stores = dma_bandwidth(run).data
    moved = [trace.y[:-1].mean() * run.time_us * 1000 for trace in (loads, stores)]
    assert moved == pytest.approx([320_000, 160_000], rel=1e-4)


def test_many_atomic_copies_are_binned_until_few_are_in_view():
    run = npuscope.profile("scatter_add", shape=(8, 200, 64), cores=8, overlap=1, tile_rows=1)
    waiting = atomic_queue(run).data[0]
    assert waiting.type == "heatmap"
    assert (waiting.z @ np.diff(waiting.x)).sum() == pytest.approx(run.summary()["atomic_wait_us"], rel=1e-3)
    middle = run.time_us / 2
    assert atomic_queue(run, Selection(window=(middle, middle * 1.1))).data[0].type == "bar"
