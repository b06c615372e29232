import json

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import npuscope
from app_driver import settle
from npuscope.values.stepping.moves import Moves, telling_row
from paths import TESTS
from representative import REPRESENTATIVE

ADD = {"op": "add", "shape": 1200, "dtype": "float32", "cores": 2, "tile": 256}
"""Each of two cores has two whole tiles, and a ragged one."""

KERNEL = """
from npuscope import asc

@asc.jit
def kernel(x: asc.GlobalAddress, count: int):
    if asc.get_block_idx() == 1:
        return
    pipe, work, x_gm = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC), asc.GlobalTensor()
    pipe.init_buffer(work, 256)
    x_gm.set_global_buffer(x)
    asc.data_copy(work.get(asc.float32), x_gm, 8)  # <img src=x onerror=alert(1)>
    asc.muls(work.get(asc.float32), work.get(asc.float32), 2.0, 8)
    asc.set_flag(asc.HardEvent.V_MTE3, 0)
    asc.data_copy(x_gm, work.get(asc.float32), count)
"""


def sheet(app):
    return json.loads(app.get("bidi_component")[0].proto.json)


def press(app, *names):
    for name in names:
        assert not app.button(key=f"step-{name}").click().run().exception
    return app.header[0].value.replace("\\", "")


@pytest.mark.parametrize("operator", REPRESENTATIVE)
def test_every_operator_opens_on_values_and_steps(open_page, operator):
    app = open_page("step", op=operator)
    assert sheet(app)["tables"][0]["strips"][0]["cells"] and not app.error and not app.info
    opening = app.header[0].value.replace("\\", "")
    press(app, "next")
    assert press(app, "previous") == opening


def test_moves(open_page):
    app = open_page("step", **ADD)
    assert press(app) == "Add writes 256 float32 to z_queue #0"
    assert press(app, "next") == "DataCopyPad copies z_queue #0 to z[0:256]"
    assert press(app, "next-line") == "DataCopyPad copies z_queue #1 to z[256:512]"
    assert press(app, "next-tile").startswith("DataCopyPad copies x[512:")
    assert app.button(key="step-next-tile").disabled and app.button(key="step-next-line").disabled
    assert press(app, "previous-tile", "previous-line") == "DataCopyPad copies x[0:256] to x_queue #0"
    app.toggle(key="setting-flags").set_value(True).run()
    assert press(app, "next", "next").startswith("SetFlag tells Vector")
    assert app.query_params["at_row"] in ("2", ["2"])
    app.selectbox(key="step-core").set_value(1).run()
    app.number_input(key="step-number").set_value(1).run()
    assert "to x_queue #0" in press(app) and "x[0:" not in press(app)


def test_the_cells_are_the_runs_values(open_page):
    run = npuscope.profile("add", shape=(1200,), dtype="float32", cores=2, tile=256)
    app = open_page("step", **ADD, core=0, at_tile=1, lane=40, hex=True)
    after = sheet(app)["tables"][0]["strips"][-1]["cells"]
    assert after["40"][0] == f"{run.expected['z'].view(np.uint32)[296]:08X}"


def test_it_follows_what_is_picked_later(open_page):
    app = open_page("step", **ADD, at_row=1)
    assert "y[0:256]" in press(app)
    app.session_state["settings"].texts.update(core="0", at_tile="2")
    assert app.run() and sheet(app)["context"]["count"].endswith("tile 2")


@pytest.mark.parametrize(
    "link", [{"at_row": 10**9}, {"at_row": 0, "core": 1}, {"lane": -1}, {"watch": "gone"}]
)
def test_a_stale_link_opens_with_a_note(open_page, link):
    app = open_page("step", **ADD, **link)
    assert press(app).startswith("Add writes") and "Ignored" in app.info[0].value


def test_the_telling_row_lies_in_the_selection(named_run):
    run = named_run("add f16")
    table, given = run.instructions, (run.trace, run.timeline, run.tile_map)
    store = table.query("pipe == 'mte3' and bytes_out > 0 and core == 2 and tile == 1").iloc[0]
    assert telling_row(*given, 2, 1, (store["file"], store["line"])) == store.name
    add = table.query("op == 'Add' and core == 1").iloc[-1]
    assert telling_row(*given, 1, window=(add["start_us"], add["end_us"])) == add.name
    assert Moves(run.trace, run.tile_map, add.name, False).to_line(store["file"], store["line"]) > add.name


def _script(path, count):
    import dataclasses

    import numpy as np

    import npuscope
    from pages.state import settings
    from pages.views.step.page import stepper

    try:
        run = npuscope.load(path).launch(np.arange(8, dtype=np.float32), count, cores=2)
    except npuscope.KernelFault as fault:
        run = fault.run
    sites = tuple(dataclasses.replace(site, name=site.name and "**b**<i>") for site in run.trace.sites)
    settings.begin("step")
    stepper(dataclasses.replace(run, trace=dataclasses.replace(run.trace, sites=sites)))


def test_a_faulted_kernel_opens_where_it_stopped_and_names_stay_text(tmp_path):
    (path := tmp_path / "kernel.py").write_text(KERNEL)
    app = AppTest.from_function(_script, args=(str(path), 64), default_timeout=60).run()
    assert not app.exception and app.subheader[0].value.startswith("SetFlag")
    assert "<img" not in "".join(sheet(app)["context"]["source"]["html"])
    watched = json.loads(app.get("bidi_component")[1].proto.json)["tables"][0]["strips"][0]
    assert [watched["cells"][lane][:2] for lane in "17"] == [["2", ""], ["14", ""]]
    app.button(key="step-previous").click().run()
    assert app.subheader[0].value == r"Muls writes 8 float32 to \*\*b\*\*\<i\>"
    assert app.selectbox(key="step-core").set_value(1).run().subheader[0].value == "The core ends"


def _odd_script(path, entry):
    import numpy as np

    import npuscope
    from pages.state import settings
    from pages.views.step.page import stepper

    try:
        run = npuscope.load(path, entry).launch(*np.ones((2, 64), np.float32), 1)
    except npuscope.KernelFault as fault:
        run = fault.run
    settings.begin("step")
    stepper(run)


@pytest.mark.parametrize(
    ("entry", "heading"),
    [("stuck", "WaitFlag holds"), ("nothing", "The core ends"), ("overflowing", "This run issued no")],
)
def test_runs_without_values(entry, heading):
    path = str(TESTS / "analysis" / "kernels.py")
    app = AppTest.from_function(_odd_script, args=(path, entry), default_timeout=60).run()
    assert not app.exception and app.subheader[0].value.startswith(heading)


def test_keys_and_clicks_in_a_browser(browse):
    page = browse("step", **ADD)
    heading, step = page.locator("h2"), page.locator(".st-key-sheet-step")
    bottom = step.locator(".map").bounding_box()
    assert bottom["y"] + bottom["height"] < 900
    for action, expected in [
        (lambda: page.keyboard.press("ArrowRight"), "copies z_queue #0 to z[0:256]"),
        (step.locator("td.acts").first.click, "Add writes 256 float32 to z_queue #0"),
        (step.locator(".source .here").click, "Add writes 256 float32 to z_queue #1"),
        (step.locator(".neighbours .line:has-text('MTE3')").last.click, "z[256:512]"),
    ]:
        action()
        settle(page)
        assert expected in heading.inner_text()
    step.get_by_label("Later").click()
    settle(page)
    step.locator(".box:has-text('y_queue #1')").click()
    settle(page)
    assert all(name in page.url for name in ("at_row=", "lane=", "watch=y_queue"))


def test_the_windows_of_a_product_move_together(browse):
    page = browse("step", op="matmul", shape="40x48", n=32, cores=1)
    matrices = page.locator(".st-key-sheet-step .matrix")
    matrices.last.get_by_label("Rows below").click()
    page.get_by_text("C[6, 0] = ").wait_for()
    assert [each.locator("th").nth(1).inner_text() for each in matrices.all()] == ["6", "0", "6"]
