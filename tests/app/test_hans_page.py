import numpy as np
import pytest

from app_driver import settle
from npuscope import InputError, profile
from npuscope.charts import hans
from npuscope.hans.counting import read_counting


def figures(app):
    return {metric.label: metric.value for metric in app.metric}


def test_a_constant_tensor_gives_figures_worked_by_hand(open_page):
    app = open_page("hans", data="constant", shape=65_536)
    shown = figures(app)
    # 1.0 is 0x3F80, so each tile takes the passes 0x00 to 0x3F.
    assert (shown["Entropy"], shown["Symbols"], shown["Passes a tile"]) == ("0.00 bits", "1 of 256", "64")
    assert shown["Compressed"] == f"{65_536 + 19_456:,} B"
    assert "65 % of its size, which pays" in app.header[0].value and shown["Idle passes"] == "98 %"


def test_the_codec_s_figures_are_those_of_its_runs(open_page):
    knobs = {"shape": 65_536, "fixed_size": 0.4}
    shown = figures(open_page("hans", op="hans_decode", **knobs))
    encode, decode = (profile(name, **knobs) for name in ("hans_encode", "hans_decode"))
    header = encode.outputs["fixed"][:512].view(np.int32)
    compressed = 65_536 + 512 + header[8:].sum()
    assert header[4] > 0 and shown["Compressed"] == f"{compressed:,} B"
    speed = (131_072 - compressed) / (encode.time_us + decode.time_us) / 1e3
    assert shown["Break-even link"] == f"{speed:.3g} GB/s"


def test_frames_are_the_charts_of_their_moments():
    run = profile("hans_pdf", shape=65_536)
    moments = read_counting(run).moments(run.time_us)
    frames = hans.restyles(run, moments)
    totals = [[sum(layer) for layer in pdf[0]["y"]] for pdf, _ in frames]
    assert totals == sorted(totals)
    assert [totals[0], totals[-3][1], totals[-1]] == [[0, 0], 32_768, [65_536, 65_536]]
    for step in (len(moments) // 2, -3):
        (pdf, pdf_traces), (cores, (core_trace,)) = frames[step]
        assert pdf["y"] == [hans.pdf_chart(run, moments[step]).data[trace].y.tolist() for trace in pdf_traces]
        bars = hans.cores_chart(run, moments[step]).data[core_trace]
        assert cores["x"][0] == pytest.approx(bars.x, abs=1e-3)
        assert cores["marker.color"][0] == list(bars.marker.color)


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
    assert len(app.get("plotly_chart")) == 7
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


def test_play_seek_and_pick_a_core(browse):
    page = browse("hans", shape=131_072)
    slider = page.get_by_role("slider", name="Predicted time")

    def expect_landed(values):
        plot = "document.querySelector('.st-key-chart-hans-pdf .js-plotly-plot')"
        page.wait_for_function(f"{plot}?._fullData?.[2].y.reduce((sum, y) => sum + y, 0) === {values}")

    expect_landed(131_072)
    page.get_by_role("button", name="Play").click()
    expect_landed(0)
    page.get_by_role("button", name="Play").wait_for()
    expect_landed(131_072)

    for _ in range(2):
        slider.press("ArrowLeft")
    page.get_by_text("3 of 4 atomic adds landed").wait_for()
    expect_landed(3 * 32_768)

    # The moment outlasts a redraw.
    page.get_by_text("Log", exact=True).click()
    settle(page)
    expect_landed(3 * 32_768)
    page.locator(".st-key-chart-hans-cores .point").nth(2).click(force=True, delay=150)
    page.get_by_role("button", name="Core 2").wait_for()


def test_one_click_leads_to_the_tuned_kernel(open_page):
    app = open_page("hans", data="constant", shape=65_536)
    app.button("chip-tuned").click().run()
    assert figures(app)["Passes a tile"] == "1"
    assert figures(app)["Idle passes"] == "0 %"
