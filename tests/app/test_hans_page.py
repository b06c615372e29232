import base64
import json

import numpy as np
import pytest

from app_driver import settle
from npuscope import InputError, profile
from npuscope.charts import hans
from npuscope.operators.hans_pdf.counting import read_counting


def figures(app):
    return {metric.label: metric.value for metric in app.metric}


def layers(app):
    """The total height of each layer of the PDF chart."""
    traces = json.loads(app.get("plotly_chart")[0].proto.spec)["data"]
    return [
        int(np.frombuffer(base64.b64decode(each["y"]["bdata"]), each["y"]["dtype"]).sum()) for each in traces
    ]


def test_a_constant_tensor_gives_figures_worked_by_hand(open_page):
    app = open_page("hans", data="constant", shape=65_536)
    shown = figures(app)
    # 1.0 is 0x3F80, so each tile takes the passes 0x00 to 0x3F.
    assert (shown["Entropy"], shown["Symbols"], shown["Passes a tile"]) == ("0.00 bits", "1 of 256", "64")
    assert shown["Compressed"] == f"{65_536 + 19_456:,} B"
    assert "65 % of its size, and 98 % of" in app.header[0].value


def test_the_slider_shows_the_pdf_building_up(open_page):
    app = open_page("hans", shape=65_536)
    assert layers(app) == [65_536] * 3
    steps = len(app.select_slider("player-time").options)

    def at(step):
        return layers(app.select_slider("player-time").set_value(step).run())[1:]

    assert at(0) == [0, 0]
    counted, landed = at(steps // 2)
    assert 0 == landed < counted < 65_536
    assert at(steps - 3)[1] == 32_768
    assert "1 of 2 atomic adds landed" in app.main.caption[0].value


@pytest.mark.parametrize(
    "settings",
    [
        {"dtype": "float16", "shape": 32_832, "counts": "Log", "core": 0, "at_tile": 8},
        {"dtype": "float32", "shape": 99_968, "bins": "Occupied", "data": "relu", "core": 2},
        {"data": "constant", "data.value": 0, "shape": 32_768, "counts": "Log", "bins": "Occupied"},
    ],
)
def test_every_view_draws(open_page, settings):
    app = open_page("hans", **settings)
    assert len(app.get("plotly_chart")) == 5
    assert not app.error


@pytest.mark.parametrize(
    ("settings", "subject", "original"),
    [
        ({"op": "add", "shape": 40_001}, "first 40,000 values", "156 KiB"),
        ({"op": "adjacent_difference", "shape": 65_536, "dtype": "float16"}, "its input x", "128 KiB"),
        ({"op": "ones_like", "shape": 65_536}, "seeded bfloat16 weights", "2 MiB"),
    ],
)
def test_another_operator_lends_its_input(open_page, settings, subject, original):
    app = open_page("hans", **settings)
    assert subject in app.main.caption[0].value
    assert figures(app)["Original"] == original
    app.button("chip-hans").click().run()
    assert app.selectbox("setting-op").value == "hans_pdf"
    assert not app.exception


def test_bins_are_labelled_with_their_values():
    x = np.resize(np.float16([1.0, -0.3, np.inf, np.nan]), 32_768)
    hovers = hans.pdf_chart(profile("hans_pdf", x)).data[0].hovertext
    assert [hover.split("<br>")[0] for hover in hovers] == [
        "<b>0x3C</b> · +1 to +1.25",
        "<b>0x7C</b> · +∞ and NaN",
        "<b>0x7E</b> · NaN",
        "<b>0xB4</b> · −0.25 to −0.3125",
    ]


def test_charts_need_a_hans_run():
    with pytest.raises(InputError, match="hans_pdf"):
        read_counting(profile("add", shape=8))


def test_play_runs_to_the_end_and_a_click_picks_a_core(browse):
    page = browse("hans", shape=131_072)
    page.get_by_role("button", name="Play").click()
    page.get_by_text("0 of 4 atomic adds landed").wait_for()
    page.get_by_role("button", name="Pause").wait_for()
    page.get_by_text("4 of 4 atomic adds landed").wait_for(timeout=90_000)
    page.get_by_role("button", name="Play").wait_for()
    settle(page)
    box = page.locator(".st-key-chart-hans-cores .point").nth(2).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=80)
    page.get_by_role("button", name="Core 2").wait_for()
