import re

import pytest

import npuscope
from npuscope.analysis.wording import format_time
from npuscope.explain.advice import advice_table
from npuscope.recipes.launchfile.examples import example_files
from output.saved.gallery import as_bytes
from pages.state import audience
from pages.widgets import trials

SMALL = {"op": "add", "shape": "65536"}


def time_of(**settings):
    return format_time(npuscope.profile("add", shape=(65536,), **settings).time_us)


def rerun(element):
    app = element.run()
    assert not app.exception, [each.message for each in app.exception]
    return app


def test_one_click_applies_a_knob(open_page):
    app = open_page("why", **SMALL, cores=2, buffers=1)
    app = rerun(app.button(key="apply-buffers").click())
    assert app.metric[0].value == time_of(cores=2)
    assert "apply-buffers" not in [button.key for button in app.button]


def test_one_click_applies_a_knob_on_the_workbench(open_page):
    app = open_page("why", op="workbench", start="row_softmax")
    before = app.metric[0].value
    app = rerun(app.button(key="apply-tile").click())
    assert app.number_input(key="bench-knob-tile").value == 8192
    assert app.metric[0].value != before


@pytest.mark.parametrize(("figure", "value"), [("hbm_gb_s", 100.0), ("cores", 4)])
def test_a_slider_is_compared_with_the_chip_as_built(open_page, figure, value):
    chip = npuscope.chip("910b1").replace(**{figure: value})
    expected = f"{time_of(chip=chip)} against the baseline's {time_of()}"
    app = open_page("what_if", **SMALL)
    app = rerun(app.slider(key=f"setting-chip.{figure}").set_value(value))
    assert app.header[0].value.endswith(expected)
    assert open_page("what_if", **SMALL, **{f"chip.{figure}": value}).header[0].value.endswith(expected)
    assert rerun(app.button(key="reset").click()).header[0].value.endswith(f"in place of {time_of()}")


def test_a_pinned_run_stays_while_the_sidebar_changes(open_page):
    app = open_page("what_if", **SMALL)
    app = rerun(app.slider(key="setting-cores").set_value(2))
    app = rerun(app.button(key="pin").click())
    app = rerun(app.number_input(key="setting-tile").set_value(256))
    assert app.header[0].value.endswith(
        f"{time_of(cores=2, tile=256)} against the baseline's {time_of(cores=2)}"
    )


def test_a_line_is_supposed_free(open_page):
    line = npuscope.profile("add", shape=(65536,), cores=1).critical_path["line"][0]
    app = open_page("what_if", **SMALL, cores=1, suppose=f"kernel.py:{line}", speed="free")
    assert "× faster" in app.header[0].value


def test_sliders_stay_when_the_kernel_no_longer_fits(open_page):
    app = open_page("what_if", **SMALL, **{"chip.ub_bytes": 16384})
    assert "do not fit" in app.error[0].value
    assert not rerun(app.slider(key="setting-chip.ub_bytes").set_value(196608)).error


def test_figures_that_no_chip_can_have_are_ignored(open_page):
    app = open_page("what_if", **SMALL, **{"chip.mhz": "0", "chip.cores": "nan", "chip.hbm_gb_s": "fast"})
    assert app.header[0].value.endswith(f"in place of {time_of()}")
    assert "Ignored in this link" in app.info[0].value


@pytest.mark.parametrize("page", ["why", "what_if", "timeline"])
@pytest.mark.parametrize(
    "settings",
    [{"op": "add", "shape": "0"}, {"op": "ones_like"}, {"op": "adjacent_difference", "window": "1_2"}],
)
def test_odd_runs_are_drawn(open_page, page, settings):
    app = open_page(page, critical=True, **settings)
    assert app.header
    assert not app.error


def test_a_folder_is_advised_and_its_knob_applied(open_page, monkeypatch):
    monkeypatch.setattr(audience, "is_local", lambda: True)
    app = open_page("why", op="folder")
    app = rerun(app.button(key="offer").click())
    app = rerun(app.slider(key="setting-cores").set_value(1))
    before = app.metric[0].value
    app = rerun(app.button(key="apply-cores").click())
    assert app.slider(key="setting-cores").value > 1
    assert app.metric[0].value != before


def test_a_large_run_opens_and_tries_nothing_until_asked(open_page, monkeypatch):
    monkeypatch.setattr(trials, "UNASKED_INSTRUCTIONS", 10)
    link = {"op": "add", "shape": "65000", "cores": 2, "buffers": 1}
    with monkeypatch.context() as patch:
        patch.setattr(advice_table, "_work", lambda *_: pytest.fail("It did not wait."))
        why, what_if = open_page("why", **link), open_page("what_if", **link)
    assert {"advise", "try-barriers"} <= {button.key for button in why.button} and why.metric
    assert what_if.header[0].value.startswith("This run takes")
    assert rerun(why.button(key="advise").click()).button(key="apply-buffers")
    assert "would gain most" in rerun(what_if.button(key="rank").click()).header[0].value


@pytest.mark.parametrize(("operator", "shape", "way"), [("hans_pdf", 131072, 1), ("add", 1 << 20, -1)])
def test_the_paths_share_is_led_back_to_the_headlines(open_page, operator, shape, way):
    run = npuscope.profile(operator, shape=(shape,), startup="loop")
    app = open_page("why", op=operator, shape=shape, startup="loop")
    (account,) = (each.value for each in app.caption if "the headline's" in each.value)
    whole, busy, gap, others = map(int, re.findall(r"(\d+) %", account))
    assert whole == round(100 * run.critical_path.groupby("pipe")["share"].sum()[run.verdict.bound])
    assert f": {busy} %" in app.header[0].value
    assert whole == busy + way * gap + others and gap > 0


def test_a_saved_runs_advice_is_shown_in_chinese(open_page):
    run = npuscope.open_launch(example_files()["fused_swiglu"]).changed({"length": 50_000, "cores": 1}).run()
    assert "Use more cores" in set(run.advice["fix"])
    app = open_page("why", op="saved", lang="zh")
    rerun(app.sidebar.file_uploader[0].set_value(("a.npuscope", as_bytes(run), "application/octet-stream")))
    cards = "".join(each.proto.body for each in app.get("html"))
    assert "使用更多的核" in cards and "Use more cores" not in cards
