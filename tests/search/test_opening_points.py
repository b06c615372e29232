"""A sweep's point opens the very run that it showed."""

import pytest

import npuscope
from npuscope.analysis.wording import format_time
from npuscope.service.searching import _InTurn
from pages.state import audience
from pages.views.sweep import grid
from pages.widgets.chart import Click

ADD = {"op": "add", "shape": "262144"}
BENCH = {"op": "workbench", "start": "fused_swiglu"}
SLOW = {"chip.hbm_gb_s": 100}


@pytest.fixture
def check_points(open_page, monkeypatch):
    """Clicks each point in turn, which AppTest cannot do on a chart."""
    clicks = []

    def chart(figure, key, on_click=None, **_):
        if on_click and clicks:
            on_click(Click(0, 0, clicks.pop(), None))

    monkeypatch.setattr(grid, "chart", chart)
    monkeypatch.setattr(grid, "go_to", lambda page: None)

    def check(axis, values, prepare=lambda app: None, **settings):
        app = open_page("sweep", **settings, **{"sweep.x": axis, "sweep.xs": values, "sweep.y": "nothing"})
        prepare(app)
        next(button for button in app.button if button.label.startswith("Run")).click().run()
        (search := app.session_state["search"]).join()
        order = values.split(",")
        points = sorted(search.result, key=lambda point: order.index(str(point.settings[axis])))
        assert len({point.time_us for point in points}) == len(order)
        for row, point in enumerate(points):
            clicks.append(row)
            app.run().run()
            assert not app.exception and app.session_state["search"] is search
            if not point.error:
                assert app.metric[0].value.replace("\\", "") == format_time(point.time_us), point.settings
        return app

    return check


@pytest.mark.parametrize(
    "settings",
    [ADD | SLOW, ADD | {"chip": "910b3", "cores": 40}, ADD | {"cores": 40}, BENCH, BENCH | SLOW],
    ids=["figure", "all cores", "fixed cores", "workbench", "workbench figure"],
)
def test_over_chips(check_points, settings):
    check_points("chip", "910b3,910b1,910b4", **settings)


def test_over_a_figure_that_the_cores_follow(check_points):
    check_points("chip.cores", "16,64", **ADD, cores=48)


def test_over_a_workbench_kernels_knob_on_a_changed_chip(check_points):
    check_points("cores", "2,5", **BENCH, **SLOW)


def test_over_chips_from_a_saved_run(check_points, monkeypatch, tmp_path):
    monkeypatch.setattr(audience, "is_local", lambda: True)
    monkeypatch.setattr(grid.Search, "executor", lambda self, size: _InTurn(self, 0))
    npuscope.profile("add", shape=(262144,)).save(file := tmp_path / "add.npuscope")
    link = {"op": "saved", "saved": "path", "saved.path": file}
    check_points("chip", "910b3,910b1", lambda app: app.button(key="offer").click().run(), **link)


def test_a_refused_point_opens_no_other_run(check_points):
    app = check_points("cores", "2,99", **ADD)
    assert app.query_params["cores"] == "2"


@pytest.mark.parametrize(
    ("settings", "control", "value"),
    [(BENCH, "bench-chip", "910b3"), (ADD, "setting-chip", "910b3"), (ADD, "setting-op", "reduce_var_empty")],
)
def test_a_changed_figure_stays_with_its_chip(open_page, settings, control, value):
    app = open_page("timeline", **settings, **SLOW).run()
    assert app.session_state["choice"].request.recipe.chip.hbm_gb_s == 100
    chip = app.selectbox(key=control).set_value(value).run().session_state["choice"].request.recipe.chip
    assert chip == npuscope.chip(chip.name) and "chip.hbm_gb_s" not in app.query_params
