import pytest

import npuscope
from npuscope.analysis.wording import format_time
from pages.state import audience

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
    assert rerun(app.button(key="reset").click()).header[0].value.startswith("The baseline takes")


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
    assert app.header[0].value.startswith(f"The baseline takes {time_of()}")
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
