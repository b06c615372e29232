from checks.drafts import draft
from cube_scripts import ragged_product
from npuscope import profile
from npuscope.charts.checks import spot
from npuscope.machine.architecture import Pipe


def test_a_clean_run(open_page):
    app = open_page("checks", op="add", shape="4096")
    assert app.header[0].value == "No findings; the output is right"
    assert {figure.value for figure in app.metric} == {"✓"}


def test_a_race_links_to_the_timeline(browse):
    page = browse("checks", **draft("sum_across_cores", "        asc.sync_all()\n", ""))
    assert "Put SyncAll between them" in page.get_by_test_id("stMain").inner_text()
    assert page.locator(".checks-code .marked").count() == 2
    page.get_by_role("button", name="Show on the timeline").click()
    page.wait_for_selector(".st-key-timeline [data-timeline]")
    page.wait_for_url("**/timeline?*window=*")
    assert "core=" in page.url and "line=" in page.url


def test_a_finding_opens_in_the_stepper(browse):
    page = browse("checks", shape="65536")
    line = page.locator(".checks-code .marked .number").inner_text()
    page.get_by_role("button", name="Open in the stepper").click()
    page.wait_for_url("**/step?*at_row=*")
    page.get_by_text(f"hans_pdf/kernel.py:{line}").wait_for()


def test_a_wrong_output_opens_on_its_first_wrong_element(open_page):
    app = open_page(
        "checks", **draft("row_softmax", "asc.exp(y, y, count)", "asc.exp(y, y, count // 64 * 64)")
    )
    assert app.header[0].value == "No findings, but the output is wrong"
    assert len(app.dataframe[0].value) > 1
    app.text_input("setting-element").set_value("<b>nonsense").run()
    assert not app.exception
    assert any("is not an element" in each.value for each in app.caption)


def test_a_kernel_that_stops(open_page):
    app = open_page("checks", **draft("row_softmax", "    asc.set_flag(asc.HardEvent.V_S, 0)\n", ""))
    assert app.header[0].value == "1 error; the kernel does not finish"
    assert {figure.value for figure in app.metric} == {"1 error", "–"}


def test_a_kernel_that_stops_gets_no_verdict_but_a_way_to_the_checks(open_page):
    stopping = draft("row_softmax", "    asc.set_flag(asc.HardEvent.V_S, 0)\n", "")
    assert open_page("timeline", **stopping).header[0].value.endswith("instructions before it stopped")
    assert open_page("why", **stopping).button("to-checks").label == "See what went wrong"


def test_a_race_between_two_kinds_of_core_has_the_lanes_of_each():
    run = ragged_product("950pr", through_ub=True, sets_on=Pipe.CUBE)
    layout = spot(run, run.findings.loc[0, ["row", "other_row"]].tolist()).layout
    lanes = [[text.split()[0] for text in axis.ticktext] for axis in (layout.yaxis, layout.yaxis2)]
    assert lanes == [["Scalar", "MTE2", "MTE1", "Cube", "Fixpipe"], ["Scalar", "Vector", "MTE2", "MTE3"]]


def test_a_short_bars_name_stands_above_the_lanes():
    run = profile("hans_pdf", shape=(65536,))
    layout = spot(run, [0, 200]).layout
    assert [label.y for label in layout.annotations] == [layout.yaxis.range[1]] * 2
    assert len({label.yshift for label in layout.annotations}) == 2
