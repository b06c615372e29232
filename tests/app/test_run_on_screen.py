"""There is one run on screen, and zoom, Share and Back belong to it."""

import json
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

import npuscope
from app_driver import drag, settle, turn_to
from menus import choose_page
from npuscope.support.translation import language, speaking
from pages.widgets.buttons import download_button

SMALL = {"op": "add", "shape": "100000", "cores": "2"}
POINT = "a2_bank_2"


def link(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def shared(app):
    """The heading of the run that the dialog offers, if any."""
    app.button(key="share").click().run()
    assert not app.exception and any(each.value.count("op=add") for each in app.code)
    if any(each.key == "download-run" for each in app.get("download_button")):
        return next(each.value for each in app.subheader if " on the " in each.value).replace("\\", "")


def caveat(app):
    return "".join(each.value for each in app.sidebar.caption if "run below" in each.value)


@pytest.mark.parametrize(
    ("page", "settings", "is_shown"),
    [
        ("checks", {}, "the sidebar's"),
        ("accuracy", {}, "the sidebar's"),
        ("accuracy", {"point": POINT}, "another"),
        ("device", {"capture": "demo"}, "another"),
        ("device", {"capture": "demo", "capture.against": "run"}, "the sidebar's"),
        ("device", {}, None),
        ("hans", {}, "another"),
        ("numerics", {}, None),
    ],
)
def test_share_gives_the_run_on_screen_and_the_sidebar_says_whose_it_is(open_page, page, settings, is_shown):
    app = open_page(page, **SMALL, **settings)
    assert bool(caveat(app)) == (is_shown != "the sidebar's")
    assert bool(shared(app)) == bool(is_shown)
    request = app.session_state["screen"].request
    assert (request == app.session_state["choice"].request) == (is_shown == "the sidebar's")


@pytest.mark.parametrize("page", ["model", "learn"])
def test_a_page_without_the_sidebar_s_run_does_not_export_it(open_page, page):
    assert not (shared(open_page(page, **SMALL)) or "").startswith("add")


def test_picks_stay_with_their_run(open_page):
    own = {"window": "1_2", "core": "1", "at_row": "3"}
    app = open_page("accuracy", **SMALL, **own)
    app.selectbox(key="setting-point").set_value(POINT).run()
    assert not own.keys() & app.query_params.keys()
    app.session_state["settings"].visitor.change(1, {"window": "10_20", "at_row": "5"})
    opened = dict(app.run().query_params)
    assert opened["window"] == "10_20"

    for session in (app, open_page("accuracy", **opened)):
        assert dict(session.query_params) == opened
        assert dict(turn_to(session, "timeline").query_params) == SMALL | own | {"point": POINT}
        assert "window" not in turn_to(session, "accuracy").query_params
        session.selectbox(key="setting-point").set_value("None").run()
        assert dict(session.query_params) == SMALL | own


def test_another_run_in_the_sidebar_drops_its_own_picks_alone(open_page):
    app = open_page("accuracy", **SMALL, point=POINT, window="10_20", **{"sidebar.window": "1_2"})
    app.text_input(key="setting-shape").set_value("4096").run()
    assert app.query_params["window"] == "10_20" and "sidebar.window" not in app.query_params
    app = open_page("checks", **SMALL, at_row=3)
    assert "at_row" not in app.text_input(key="setting-shape").set_value("4096").run().query_params


def test_a_zoom_on_accuracy_does_not_reach_the_timeline(browse):
    page = browse("accuracy", **SMALL, point=POINT)
    page.locator("[data-track=cores] canvas").hover()
    page.mouse.wheel(0, -600)
    page.wait_for_url("**window=**")
    settle(page)
    choose_page(page, "timeline")
    assert "window" not in link(page)
    page.go_back()
    settle(page)
    assert urlsplit(page.url).path == "/accuracy" and "window" in link(page)


def test_a_zoom_on_sweep_survives_a_reload(browse):
    page = browse("sweep", **SMALL)
    plot, span = page.locator(".st-key-chart-sweep .js-plotly-plot"), "(x) => x.layout.xaxis.range"
    page.get_by_role("heading", name="Fastest with").wait_for()
    settle(page)
    whole = plot.evaluate(span)
    drag(page, "sweep", 0.2, 0.5)
    page.wait_for_url("**zoom.sweep=**")
    settle(page)
    zoomed = plot.evaluate(span)
    page.reload()
    page.get_by_role("heading", name="Fastest with").wait_for()
    settle(page)
    assert plot.evaluate(span) == pytest.approx(zoomed, rel=0.01) != whole

    before = link(page)
    page.locator(".st-key-chart-sweep .scatterlayer .point").nth(2).click(force=True)
    page.wait_for_url("**/timeline?*")
    settle(page)
    page.go_back()
    settle(page)
    assert (urlsplit(page.url).path, link(page)) == ("/sweep", before)


@pytest.mark.parametrize("is_drawn", [True, False], ids=["when drawn", "at once"])
def test_back_undoes_advice(browse, is_drawn):
    page = browse("why", **SMALL, tile=256 + 32 * is_drawn)
    before, headline = link(page), page.locator("h2").inner_text()
    page.locator("[class*=st-key-apply-] button:visible").first.click()
    page.wait_for_url(lambda _: link(page) != before)
    if is_drawn:
        settle(page)
    page.go_back()
    settle(page)
    assert (link(page), page.locator("h2").inner_text()) == (before, headline)


def test_back_undoes_the_tuner_s_answer_and_a_pin(browse):
    page = browse("sweep", **SMALL, tile=256, **{"sweep.mode": "Tune", "tune.knobs": "tile"})
    tile, before = page.get_by_role("spinbutton", name="Tile"), link(page)
    page.locator(".st-key-search-start button").click()
    page.get_by_role("button", name="Use the fastest").click()
    expect(tile).not_to_have_value("256", timeout=60_000)
    settle(page)
    page.go_back()
    settle(page)
    assert (link(page), tile.input_value()) == (before, "256")

    choose_page(page, "what_if")
    page.locator(".st-key-pin button:visible").click()
    page.wait_for_url("**baseline=pinned**")
    settle(page)
    page.go_back()
    settle(page)
    assert link(page) == before


def test_a_download_waits_for_a_box_that_was_just_typed_in(browse):
    page = browse("checks", **SMALL)
    page.locator(".st-key-share button").click()
    page.get_by_role("dialog").get_by_label("Cores").fill("1")
    with page.expect_download() as coming:
        page.locator(".st-key-download-trace button").click()
    events = json.loads(Path(coming.value.path()).read_text())["traceEvents"]
    assert {each["args"]["block"] for each in events if "block" in each.get("args", ())} == {"1"}


def test_a_download_is_made_in_english(monkeypatch):
    given = []
    monkeypatch.setattr("streamlit.download_button", lambda label, data, *_, **__: given.append(data))
    with speaking("zh"):
        download_button("", language, "file")
        assert given[0]() == "en"


def test_a_saved_run_s_changed_knobs_are_in_its_address(open_page, monkeypatch, tmp_path):
    monkeypatch.setattr("pages.state.audience.is_local", lambda: True)
    npuscope.profile("add", shape=(100_000,), cores=2, tile=256).save(tmp_path / "add.npuscope")
    app = open_page("why", op="saved", saved="path")
    app.text_input(key="setting-saved.path").set_value(str(tmp_path / "add.npuscope")).run()
    before, as_saved = dict(app.query_params), app.header[0].value
    next(each for each in app.button if (each.key or "").startswith("apply-")).click().run()
    assert "saved.knobs" in app.query_params and app.header[0].value != as_saved

    for knobs, is_ignored in (({}, False), ({"saved.knobs": '{"chip":"own.toml"}'}, True)):
        app.query_params.clear()
        app.query_params.update(before | knobs)
        app.run()
        notes = [each.value for each in app.info]
        app.button(key="offer").click().run()
        notes += [each.value for each in app.info]
        assert app.header[0].value == as_saved and any("saved.knobs" in x for x in notes) == is_ignored
