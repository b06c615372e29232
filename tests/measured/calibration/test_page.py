"""The Accuracy page and its charts."""

import pytest

from app_driver import settle
from npuscope.measured.calibration import charts as accuracy
from npuscope.measured.calibration.accuracy import predict, published
from npuscope.measured.calibration.measurements import ROW_TIMES, builtin_table, read_measurements
from npuscope.measured.calibration.rebuild import rebuild
from npuscope.measured.calibration.sizes import shrunk, tensor_bytes


@pytest.mark.parametrize("time", ROW_TIMES)
def test_every_measured_row_is_a_point_outliers_and_all(time):
    table = published()
    figure = accuracy.agreement(table, time)
    points = {
        name: (x, y)
        for trace in figure.data
        if trace.customdata is not None
        for name, x, y in zip(trace.customdata, trace.x, trace.y, strict=True)
    }
    rows = table.dropna(subset=time)
    assert points == {row["id"]: (row[time], row[f"predicted_{time}"]) for _, row in rows.iterrows()}
    low, high = figure.layout.yaxis.range
    assert figure.layout.yaxis.type == "log" and all(10**low < y < 10**high for _, y in points.values())


def test_the_page_grades_the_chosen_chip_and_opens_a_linked_point(open_page):
    page = open_page("accuracy", op="scatter_add", point="a2_bank_2")
    titles = [title.value for title in page.subheader]
    assert titles[0].startswith("a2\\_bank\\_2: predicted 83.3 µs, measured 83.3 µs")
    assert "critical path of scatter" not in titles[1]
    page = open_page("accuracy", op="scatter_add")
    figures = page.dataframe[0].value.set_index("Figure")
    assert figures.index[0] == "flag_cycles"
    assert figures.loc[["flag_cycles", "cores", "l2_gb_s"], "Grade"].tolist() == [
        "estimated",
        "documented",
        "fitted, one row",
    ]


def test_a_click_on_a_point_opens_its_timeline(browse):
    page = browse("accuracy", op="add", shape="4096")
    point = page.locator(".st-key-chart-agreement .scatterlayer .trace .point").first.bounding_box()
    page.mouse.move(point["x"] + 3, point["y"] + 3)
    page.mouse.click(point["x"] + 4, point["y"] + 4)
    page.locator(".st-key-timeline [data-timeline]").first.wait_for()
    settle(page)
    assert "add_0" in page.url


def test_every_published_row_shrinks_to_what_a_site_runs():
    rows = {row.id: shrunk(row, 128 << 20) for row in read_measurements(builtin_table())}
    assert max(map(tensor_bytes, rows.values())) <= 128 << 20
    whole = published().set_index("id")["predicted_task_us"]
    for name in ("a2_read_3", "a2_nd2nz_2", "950_gelu_1", "b3_mte_gm_to_ub"):
        row, trace = rows[name], rebuild(rows[name]).trace
        assert sum(tensor.nbytes for tensor in trace.tensors) == tensor_bytes(row)
        assert predict(row, trace, row.chip)[0] == pytest.approx(whole[name], rel=0.1)
