"""Links of each release, which every later one must open whole. Add to them; never change one."""

import json
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

import npuscope
from npuscope.charts.theme import format_time

DRAFT = Path(__file__).with_name("draft-1.txt").read_text().strip()


@pytest.fixture
def follow(open_page):
    def opened(link):
        page, _, query = link.partition("?")
        app = open_page(page, **dict(parse_qsl(query)))
        assert not app.error and not [each.value for each in app.info if "Ignored" in each.value]
        assert app.query_params == dict(parse_qsl(query))
        return app

    return opened


def time_of(*arguments, **settings):
    return format_time(npuscope.profile(*arguments, **settings).time_us)


def figures(app):
    return {each.label: each.value for each in app.metric}


def test_a_run_with_what_is_picked(follow):
    app = follow(
        "timeline?op=add&shape=256x512&dtype=float16&chip=910b3&l2=warm&cores=4&buffers=1&tile=1024"
        "&data=uniform&seed=3&core=3&at_tile=2&window=2_3&critical=True&lang=zh"
    )
    settings = {"chip": "910b3", "l2": "warm", "cores": 4, "buffers": 1, "tile": 1024}
    assert figures(app)["预测耗时"] == time_of("add", shape=(256, 512), dtype="float16", **settings)
    (timeline,) = app.get("bidi_component")
    picks = {"core": "3", "at_tile": "2", "window": "2_3", "critical": "True"}
    assert picks.items() <= json.loads(timeline.proto.json)["settings"].items()


def test_a_baseline(follow):
    app = follow(
        "what_if?op=add&shape=65536&cores=2&chip.mhz=900.0&by=pipe"
        "&baseline=pinned&baseline.cores=1&baseline.chip.mhz=default"
    )
    now = time_of("add", shape=(65536,), cores=2, chip=npuscope.chip("910b1").replace(mhz=900))
    before = time_of("add", shape=(65536,), cores=1)
    assert app.header[0].value.endswith(f"{now} against the baseline's {before}")


def test_a_sweep(follow):
    app = follow("sweep?op=add&shape=65536&sweep.x=tile&sweep.xs=256:1024:x2&sweep.y=cores&sweep.ys=1,2")
    assert app.header[0].value == "Ready to run add at 6 settings of tile and cores"


def test_a_zoom_and_the_player(follow):
    app = follow("hans?shape=256x256&cores=2&counts=Log&frame=7&zoom.hans-pdf=x:50_70")
    (histogram,) = (each for each in app.get("plotly_chart") if each.proto.id.endswith("hans-pdf"))
    assert '"range":[50.0,70.0]' in histogram.proto.spec
    assert any('"step": 7' in each.proto.json for each in app.get("bidi_component"))


def test_a_cast(follow):
    app = follow("numerics?number=65520&to=float16&lanes=3")
    assert "65520" in app.header[0].value.replace(",", "")
    assert "set_vector_mask(0x0000000000000000, 0x0000000000000007)" in [each.value for each in app.code]


def test_a_workbench_kernel(follow):
    """It doubles 2,048 halves on 2 cores of a 910B3."""
    app = follow(f"timeline?op=workbench&draft={DRAFT}")
    run = app.session_state["choice"].request.execute(None)
    assert (run.name, run.chip.name, run.trace.cores) == ("double", "910b3", 2)
    assert run.outputs["y"].tolist() == [3.0] * 2048
    assert figures(app)["DMA in"] == "4 KiB"


def test_an_instruction_keeps_its_number_though_its_helper_is_called_twice(follow):
    app = follow("vector?op=adjacent_difference&instruction=32")
    box = app.selectbox("setting-instruction")
    assert "Duplicate" in box.options[box.index]
    assert follow("vector?op=scatter_add&instruction=18").selectbox("setting-instruction").value == 18
