"""The main path, in Chromium."""

from urllib.parse import parse_qsl, urlsplit

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

from app_driver import Browser, drag, serve, settle
from pages.state.addresses import page_names

PLOT = "document.querySelector('.st-key-chart-gantt .js-plotly-plot')"


def link(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).query))


def figure(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue").inner_text()


def time_in_view(page):
    start, end = page.evaluate(f"{PLOT}.layout.xaxis.range")
    return end - start


def test_a_deep_link_as_a_hosted_server_s_first_request_then_an_upload(chromium, tmp_path):
    weights = np.random.default_rng(0).normal(0, 0.02, 262_144 + 5).astype(ml_dtypes.bfloat16)
    save_file({"<b>odd</b>": weights}, tmp_path / "model.safetensors")
    with serve(hosted=True) as url, Browser(chromium, url) as browser:
        page = browser.open("timeline", data="upload", cores=4)
        assert "seeded data stands in" in page.get_by_test_id("stMain").inner_text()
        page.locator("input[type=file]").set_input_files(tmp_path / "model.safetensors")
        page.get_by_role("button", name="Use the first 262,144 of its 262,149 elements").click()
        settle(page)
        assert (figure(page, "DMA in"), figure(page, "Output")) == ("512 KiB", "Verified")
        assert "All 4 cores" in page.locator(".st-key-chart-gantt").inner_text()

        stranger = browser.open("timeline", **link(page))
        assert "was an upload" in stranger.get_by_test_id("stMain").inner_text()


def test_dragging_zooms_to_single_instructions_and_back(browse):
    page = browse()
    whole, labels = time_in_view(page), page.locator(".st-key-chart-gantt .bartext")
    assert "GatherMask" not in str(labels.all_text_contents())
    for share in (0.1, 0.01, 0.001):
        drag(page, "gantt", 0.4, 0.5)
        settle(page)
        assert 0.7 * share < time_in_view(page) / whole < 1.4 * share
    assert "GatherMask · line" in str(labels.all_text_contents())

    reopened = browse(**link(page))
    assert time_in_view(reopened) == time_in_view(page)

    page.locator(".st-key-chart-gantt .nsewdrag").last.dblclick(force=True, delay=20)
    settle(page)
    assert (time_in_view(page), link(page)) == (whole, {})


def test_a_picked_line_and_the_controls_survive_a_change_of_page(browse):
    page = browse(op="add", tile=8000)
    bar = page.locator(".st-key-chart-gantt .bartext", has_text="DataCopy").first.bounding_box()
    page.mouse.move(bar["x"] + 4, bar["y"] + 4)
    page.wait_for_timeout(150)
    page.mouse.click(bar["x"] + 5, bar["y"] + 5)
    assert "asc.data_copy" in page.locator(".line.picked").inner_text()
    settle(page)
    picked = link(page)

    page.get_by_role("link", name="Memory").click()
    settle(page)
    assert urlsplit(page.url).path == "/memory"
    assert link(page) == picked and picked.keys() == {"op", "tile", "line"}
    assert page.get_by_role("spinbutton", name="Tile").input_value() == "8000"


def test_a_clicked_instruction_opens_in_the_stepper(browse):
    page = browse(op="add", tile=8000)
    bar = page.locator(".st-key-chart-gantt .bartext", has_text="DataCopy").last.bounding_box()
    page.mouse.move(bar["x"] + 4, bar["y"] + 4)
    page.wait_for_timeout(150)
    page.mouse.click(bar["x"] + 5, bar["y"] + 5)
    page.get_by_role("button", name="Open in the stepper").click()
    page.wait_for_url("**/step?*")
    settle(page)
    assert "at_row" in link(page)
    assert page.get_by_role("heading").first.inner_text().startswith("DataCopyPad")


def test_back_returns_to_the_page_before_with_its_settings(browse):
    page = browse("why", op="add", tile=2048)
    visited = [page.url]
    for role, name in (("button", "Show on the timeline"), ("link", "Memory")):
        page.get_by_role(role, name=name).click()
        page.wait_for_url(lambda url: urlsplit(url).path != urlsplit(visited[-1]).path)
        settle(page)
        visited.append(page.url)
    for url in reversed(visited[:-1]):
        page.go_back()
        settle(page)
        assert page.url == url
        assert page.get_by_role("spinbutton", name="Tile").input_value() == "2048"


def test_every_page_fits_the_top_bar_of_a_laptop(browse):
    page = browse("numerics", size=(1280, 800))
    assert page.locator(".rc-overflow-item:not([aria-hidden=true]) a").count() == len(page_names())


def test_a_click_in_a_table_picks_its_core_and_its_tile(browse):
    page = browse(op="add", cores=8, size=(1440, 2000))
    for table, name in zip(page.get_by_test_id("stDataFrame").all(), ("Core 2", "Tile 2"), strict=True):
        third_row = {"x": 150, "y": 100}
        table.hover(position=third_row)
        page.wait_for_timeout(300)
        table.click(position=third_row, delay=100)
        page.get_by_role("button", name=name).wait_for()
        settle(page)
    assert link(page).keys() == {"op", "cores", "core", "at_tile", "window"}
    page.get_by_role("button", name="Core 2").click()
    settle(page)
    page.locator(".st-key-chip-window button").click()
    settle(page)
    assert link(page).keys() == {"op", "cores"}
