"""What if opens on the changes that gain most, and sets any two runs side by side."""

import json
import re
from dataclasses import replace

import pytest

import npuscope
from app_driver import settle, turn_to
from npuscope.analysis.wording import format_time
from npuscope.explain import ranking
from npuscope.explain.advice import advice_table
from npuscope.explain.what_if import sensitivity
from npuscope.recipes.launchfile.examples import example_files
from npuscope.service import starters
from output.saved.gallery import as_bytes
from pages.state import audience

SLOW = {"op": "add", "shape": "65536", "cores": 2, "buffers": 1}
SWIGLU = starters.draft("fused_swiglu").edited({("parameters", "length", "default"): 100_000})


def profiled(operator="add", **settings):
    return npuscope.profile(operator, shape=(65536,), **{"cores": 2, "buffers": 1} | settings)


def rerun(element):
    app = element.run()
    assert not app.exception, [each.stack_trace for each in app.exception]
    return app


def answer(app):
    return app.header[0].value.replace("\\", "")


def offered(app):
    """The time on each ranked change's button."""
    buttons = (each for each in app.button if str(each.key).startswith("change-"))
    return {each.key: re.search(r":gray\[(.*)\]", each.label)[1] for each in buttons if not each.disabled}


def side_by_side(app):
    """The title and time of each run on the timeline."""
    (data,) = (each.proto.json for each in app.get("bidi_component") if '"runs"' in each.proto.json)
    return [(run["title"], run["time"]) for run in json.loads(data)["runs"]]


def upload(app, run):
    return rerun(app.sidebar.file_uploader[0].set_value(("a.npuscope", as_bytes(run), "application/zip")))


def opened(open_page, kind):
    match kind:
        case "built in":
            return open_page("what_if", **SLOW)
        case "workbench":
            draft = SWIGLU.edited({("parameters", "cores", "default"): 4})
            return open_page("what_if", op="workbench", draft=draft.link())
        case "folder":
            return rerun(open_page("what_if", op="folder", cores=2).button(key="offer").click())
    launch = npuscope.open_launch(example_files()["fused_swiglu"]).changed({"length": 100_000})
    return upload(open_page("what_if", op="saved"), profiled() if kind == "saved" else launch.run())


@pytest.mark.parametrize("kind", ["built in", "workbench", "folder", "saved", "saved without its kernel"])
def test_it_opens_on_the_best_change_and_a_click_gives_its_time(open_page, monkeypatch, kind):
    monkeypatch.setattr(audience, "is_local", lambda: True)
    app = opened(open_page, kind)
    times = offered(app)
    assert "would gain most" in answer(app) and f"{next(iter(times.values()))} in place of" in answer(app)
    assert not any(">same<" in each.proto.body for each in app.get("html"))
    before, knobs = answer(app).rpartition(" of ")[2], [key for key in times if "-knob-" in key]
    assert bool(knobs) == (kind != "saved without its kernel")
    for key in [*[key for key in times if "-chip-" in key][:2], *knobs[:1]]:
        app = rerun(app.button(key=key).click())
        assert answer(app).endswith(f"faster: {times[key]} against the baseline's {before}")


def test_where_nothing_gains_it_says_so(open_page, monkeypatch):
    monkeypatch.setattr(ranking, "LEAST_GAIN", 0.99)
    app = open_page("what_if", op="add", startup="loop")
    assert answer(app).startswith("No single change") and not offered(app)
    assert any("No knob brings a gain" in each.value and "Twice the UB" in each.value for each in app.caption)


def test_a_slider_ranks_nothing_anew(open_page, monkeypatch):
    app = rerun(open_page("what_if", **SLOW).button(key="change-knob-buffers").click())
    times = offered(app)
    assert "change-knob-buffers" not in times
    for work in (advice_table, sensitivity):
        monkeypatch.setattr(work, "_work", lambda *_: pytest.fail("It was worked out again."))
    for mhz in (1000.0, 1050.0):
        assert offered(rerun(app.slider(key="setting-chip.mhz").set_value(mhz))) == times


@pytest.mark.parametrize(
    ("menu", "item", "other", "title"),
    [
        ("chip", "chip 910b3", lambda: profiled(chip="910b3"), "Ascend 910B3"),
        ("tiling", "tile = 2048", lambda: profiled(tile=2048), "tile 2048"),
        ("kernel", "ones_like", lambda: npuscope.profile("ones_like"), "ones_like"),
    ],
)
def test_another_run_is_set_beside_this_one_and_a_link_carries_both(open_page, menu, item, other, title):
    app = rerun(open_page("what_if", **SLOW).menu_button(key=f"compare-{menu}").click(item))
    (name, new), (_, old) = side_by_side(app)
    assert (new, old) == (other().time_us, profiled().time_us) and title in name
    assert side_by_side(open_page("what_if", **app.query_params)) == side_by_side(app)


def test_a_saved_run_is_set_beside_the_present_one(open_page):
    saved = profiled(cores=8)
    app = upload(rerun(open_page("what_if", **SLOW).menu_button(key="compare-kernel").click("saved")), saved)
    assert [time for _, time in side_by_side(app)] == [saved.time_us, profiled().time_us]
    assert len(side_by_side(rerun(app.button(key="unpin").click()))) == 1


def test_the_kernel_before_an_edit_is_set_beside_it(open_page):
    def type_in(code):
        app.session_state[f"ace-code-{app.session_state['buffer-code'].revision}"] = code
        return side_by_side(rerun(app))

    app = open_page("workbench", op="workbench", draft=SWIGLU.link())
    ((_, first),) = side_by_side(app)
    call = next(line for line in SWIGLU.code.splitlines(keepends=True) if "asc.exp(" in line)
    ((_, second),) = type_in(SWIGLU.code.replace(call, call * 9))
    assert type_in("def (") == [("", second)]
    ((_, third),) = type_in(code := SWIGLU.code.replace(call, call * 30))
    assert first < second < third
    for item, old in (("last edit", second), ("unedited", first)):
        pair = side_by_side(rerun(app.menu_button(key="compare").click(item)))
        assert pair == [("This run · after the edit", third), ("Baseline · before the edit", old)]
    assert app.session_state["bench"].draft == replace(SWIGLU, code=code)
    assert side_by_side(open_page("workbench", **app.query_params)) == pair
    assert answer(turn_to(app, "what_if")).endswith(f"against the baseline's {format_time(first)}")
    both = side_by_side(rerun(app.slider(key="bench-knob-cores").set_value(4)))
    assert both[0][0] == "This run · cores 4 · after the edit"


def test_back_undoes_a_change_and_a_comparison_and_sliders_keep_up(browse):
    page = browse("what_if", **SLOW)
    opening, address = page.locator("h2").inner_text(), page.url

    def goes_back():
        page.get_by_text("against the baseline's").wait_for()
        settle(page)
        assert page.locator("[data-track=cores]").count() == 2
        page.go_back()
        page.get_by_text(opening).wait_for()
        settle(page)
        assert page.url == address and page.locator("[data-track=cores]").count() == 1

    page.locator("[class*=st-key-change-knob] button").first.click()
    goes_back()
    page.get_by_role("button", name="Another kernel").click()
    page.get_by_role("menuitem").first.click()
    goes_back()

    # Moves that come quicker than the page is drawn all count.
    for _ in range(3):
        page.get_by_role("slider", name="Clock").press("ArrowLeft", delay=80)
    slower = profiled(chip=npuscope.chip("910b1").replace(mhz=1700))
    page.locator("h2", has_text=f": {format_time(slower.time_us)} against").wait_for(timeout=60_000)
