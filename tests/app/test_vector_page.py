import numpy as np
import pytest

import npuscope
from app_driver import settle
from npuscope.charts.lanes import lane_picture
from npuscope.charts.selection import Selection
from npuscope.charts.vector import repeats_by_core, repeats_by_line, repeats_by_tile
from representative import REPRESENTATIVE


@pytest.fixture(scope="module")
def ragged():
    """Each of two cores has a tile of 128 elements and one of 72."""
    return npuscope.profile("add", shape=(400,), dtype="float32", cores=2, tile=128)


@pytest.mark.parametrize("operator", REPRESENTATIVE)
@pytest.mark.parametrize("picked", [{}, {"core": 1, "at_tile": 0, "tiles_by": "mask utilisation"}])
def test_every_operator_has_its_breakdown_and_lanes(open_page, operator, picked):
    app = open_page("vector", op=operator, **picked)
    assert app.header[0].value.startswith("Masks") and not app.error and not app.info
    assert len(app.get("plotly_chart")) >= 4


def test_a_run_without_vector_work_says_so(open_page):
    app = open_page("vector", op="adjacent_difference", shape="0")
    assert app.header[0].value == "This run issues no vector instruction"


def test_bars_and_cells_split_the_repeats(ragged):
    assert [bars.x.tolist() for bars in repeats_by_line(ragged).data[:2]] == [[6.25], [1.75]]
    assert [bars.y.tolist() for bars in repeats_by_core(ragged).data] == [[3.125] * 2, [0.875] * 2]
    assert repeats_by_tile(ragged, colour_by="mask utilisation").data[0].z.tolist() == [[100, 56.25]] * 2
    assert repeats_by_line(ragged, Selection(core=1, tile=1)).data[0].x.tolist() == [72 / 64]


def test_the_picture_has_the_instructions_lanes(ragged):
    row = ragged.instructions.query("mask_utilisation < 1").index[0]
    assert lane_picture(ragged, row).data[0].z.tolist() == [[1] * 64, [1] * 8 + [0] * 56]
    with pytest.raises(npuscope.InputError, match="not a vector instruction"):
        lane_picture(ragged, 0)


def test_many_tiles_share_cells():
    run = npuscope.profile("add", shape=(64 * 3000,), dtype="float32", cores=1, tile=64)
    cells = repeats_by_tile(run).data[0].z
    assert cells.size <= 256 and np.all(cells == 1)


@pytest.mark.parametrize("dtype", ["uint8", "bfloat16", "float32", "int64"])
def test_stepping_through_a_vector_function(open_page, dtype):
    app = open_page("vector", op="adjacent_difference", shape="100000", dtype=dtype, **{"pass": 2})
    assert "reg.compare(" in app.code[0].value
    app.number_input(key="setting-step").set_value(1).run()
    assert "reg.update_mask(" in app.code[0].value
    for step in range(2, int(app.number_input(key="setting-step").proto.max) + 1, 2):
        assert not app.number_input(key="setting-step").set_value(step).run().exception


def test_clicks_pick_a_line_a_tile_and_a_step(browse):
    page = browse("vector", op="adjacent_difference", shape="20000", cores=8, size=(1440, 1400))
    for chart, share, setting in [("lines", 0.2, "line"), ("tiles", 0.2, "at_tile"), ("pass", 0.45, "step")]:
        box = page.locator(f".st-key-chart-{chart} .nsewdrag").bounding_box()
        page.mouse.click(box["x"] + 0.2 * box["width"], box["y"] + share * box["height"], delay=50)
        page.wait_for_url(f"**{setting}=*")
        settle(page)
    assert "LoadAlign at UB" in page.get_by_test_id("stMain").inner_text()
