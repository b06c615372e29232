"""The main path, in Chromium."""

import re
from urllib.parse import parse_qsl, urlsplit

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

from app_driver import Browser, serve, settle


def link(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).query))


def figure(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue").inner_text()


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
        assert "All 4 cores" in page.locator("[data-track=cores] header").inner_text()

        stranger = browser.open("timeline", **link(page))
        assert "was an upload" in stranger.get_by_test_id("stMain").inner_text()


def test_back_returns_to_the_page_before_with_its_settings(browse):
    page = browse("why", op="add", tile=2048)
    visited = page.url
    page.get_by_role("button", name="Show on the timeline").click()
    page.wait_for_url(lambda url: urlsplit(url).path != "/why")
    settle(page)
    page.go_back()
    settle(page)
    assert page.url == visited
    assert page.get_by_role("spinbutton", name="Tile").input_value() == "2048"


def test_a_click_in_a_table_picks_its_core_and_its_tile(browse):
    page = browse(op="add", cores=8, size=(1440, 2000))
    for table, name in (("Cores", "Core 2"), ("Tiles", "Tile 2")):
        page.locator(".st-key-setting-table").get_by_text(table, exact=True).click()
        settle(page)
        third_row = {"x": 150, "y": 100}
        page.get_by_test_id("stDataFrame").hover(position=third_row)
        page.wait_for_timeout(300)
        page.get_by_test_id("stDataFrame").click(position=third_row, delay=100)
        page.locator(".chips").get_by_role("button", name=name).wait_for()
        settle(page)
    assert link(page).keys() == {"op", "cores", "table", "core", "at_tile", "window"}

    # While a table is open, it follows the timeline.
    page.locator(".chips").get_by_role("button", name="Core 2").click()
    page.get_by_role("heading", name=re.compile("Tiles of core [^2]")).wait_for()
    assert link(page).keys() == {"op", "cores", "table", "window"}
