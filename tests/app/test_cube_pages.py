"""The pages, and the live timeline in Chromium, on runs with Cube cores."""

import pytest

from app_driver import Browser, drawn, on_track

MATMUL = {"op": "matmul", "shape": "256x256", "cores": 2}
ATTENTION = {"op": "flash_attention", "shape": "1x256x2x64", "cores": 2, "tile_kv": 128, "lookahead": 0}


@pytest.mark.parametrize("settings", [MATMUL, ATTENTION], ids=["cube", "mixed"])
@pytest.mark.parametrize(
    ("page", "more"),
    [
        *(("timeline", {"table": table}) for table in ("cores", "tiles", "functions")),
        *((page, {"core": core}) for page in ("memory", "vector") for core in (0, 1)),
        ("why", {}),
        ("what_if", {"chip.cube_macs": 2048}),
    ],
)
def test_a_page_opens_on_an_answer(open_page, page, more, settings):
    app = open_page(page, **settings, **more)
    assert app.main.header and not app.error


def test_figures_and_sliders_are_those_of_the_runs_cores(open_page):
    figures = {each.label for each in open_page("timeline", **MATMUL).metric}
    assert "Cube use" in figures and "Mask use" not in figures
    sliders = [{each.key for each in open_page("what_if", **each).slider} for each in (MATMUL, {"op": "add"})]
    assert ["setting-chip.l1_bytes" in keys for keys in sliders] == [True, False]
    assert ["setting-chip.ub_bytes" in keys for keys in sliders] == [False, True]


def test_each_kind_of_core_has_a_track_and_a_click_picks_from_it(chromium, app_url):
    with Browser(chromium, app_url) as browser:
        page = browser.open(**ATTENTION)
        title = page.locator("[data-track=core] header button")
        for track, down, name, pipes in (("cubes", 0.15, "Cube 1", 5), ("cores", 0.09, "Vector 0.1", 4)):
            page.mouse.click(*on_track(page, track, 0.6, down))
            drawn(page)
            assert (title.inner_text(), page.locator(".details .row").count()) == (name, pipes)
        tips = page.locator(".tip")
        for step in range(30):
            page.mouse.move(*on_track(page, "cubes", 0.3 + step / 50, 0.03))
            drawn(page)
            if "Cross-core wait" in tips.inner_text():
                break
        assert "Cube 0 · Scalar" in tips.inner_text() and "Cross-core wait" in tips.inner_text()
        tracks = (
            browser.open(**MATMUL)
            .locator("[data-track]")
            .evaluate_all("all => all.map(x => x.dataset.track)")
        )
        assert tracks == ["cubes", "core", "path", "ub", "map", "dma", "peak"]
