from playwright.sync_api import expect

import npuscope
from app_driver import settle
from npuscope.analysis.wording import format_time

SMALL = {"op": "add", "shape": "100000", "cores": 2}


def finished(app):
    app.session_state["search"].join()
    app.run()
    assert not app.exception
    return {figure.label: figure.value for figure in app.metric}


def press(app, label):
    next(button for button in app.button if button.label.startswith(label)).click().run()


def test_a_small_sweep_runs_by_itself_and_lists_its_errors(open_page):
    app = open_page("sweep", **SMALL)
    figures = finished(app)
    table = npuscope.sweep("add", {"tile": None, "buffers": None}, shape=100_000, cores=2)
    assert figures["Fastest"] == format_time(table["time_us"].min())
    assert int(figures["Errors"]) == len(app.dataframe[0].value) == (table["error"] != "").sum() > 0


def test_a_long_sweep_waits_for_a_click_and_can_be_stopped(open_page):
    app = open_page("sweep", **SMALL, **{"sweep.xs": "16:800:16"})
    assert "search" not in app.session_state
    press(app, "Run 100 points")
    press(app, "Stop")
    assert int(finished(app)["Points"].split()[0]) < 100


def test_bad_values_are_named(open_page):
    assert "not a rising range" in open_page("sweep", **SMALL, **{"sweep.xs": "9:1"}).error[0].value


def test_the_tuners_answer_can_be_applied(open_page):
    app = open_page("sweep", **SMALL, tile=256, **{"sweep.mode": "Tune"})
    app.multiselect[0].set_value(["tile"]).run()
    press(app, "Tune")
    assert finished(app)["Largest tile"] == "8,192"
    best = app.session_state["search"].result.best["tile"]
    press(app, "Use the fastest")
    assert app.number_input("setting-tile").value == best > 256


def test_a_point_opens_its_run(browse):
    page = browse("sweep", **SMALL)
    expect(page.get_by_role("heading", name="Fastest with")).to_be_visible(timeout=120_000)
    settle(page)
    page.locator(".st-key-chart-sweep .scatterlayer .point").first.click(force=True)
    expect(page.locator(".st-key-timeline")).to_be_visible(timeout=60_000)
    settle(page)
    assert "tile=256" in page.url
    assert "buffers=1" in page.url


def test_a_point_that_does_another_job_is_not_crowned(open_page):
    app = open_page("sweep", **SMALL, **{"sweep.x": "size", "sweep.xs": "64,128", "sweep.y": "nothing"})
    press(app, "Run 2 points")
    assert "Speed-up" not in finished(app)
    assert app.header[0].value.endswith("none computes what the present run does")
    app.text_input(key="setting-sweep.xs").set_value("64,100000").run()
    press(app, "Run 2 points")
    assert finished(app)["Speed-up"] == "1.00×"
    assert app.header[0].value.endswith("leaving out 1 point with another result")


def test_another_language_keeps_the_points_but_not_their_reasons(open_page):
    app = open_page("sweep", **SMALL, **{"sweep.x": "tile", "sweep.xs": "256,65536", "sweep.y": "nothing"})
    press(app, "Run 2 points")
    fastest = finished(app)["Fastest"]
    english = app.dataframe[0].value.iloc[0, -1]
    app.button_group(key="setting-lang").set_value("zh").run()
    assert fastest in finished(app).values()
    unworded = app.dataframe[0].value.iloc[0, -1]
    app.button(key="search-start").click().run()
    assert fastest in finished(app).values()
    chinese = app.dataframe[0].value.iloc[0, -1]
    assert len({english, unworded, chinese}) == 3 and not chinese.isascii()
