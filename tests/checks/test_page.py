from checks.drafts import draft


def test_a_clean_run(open_page):
    app = open_page("checks", op="add", shape="4096")
    assert app.header[0].value == "No findings; the output is right"
    assert {figure.value for figure in app.metric} == {"✓"}


def test_a_race_links_to_the_timeline(browse):
    page = browse("checks", **draft("sum_across_cores", "        asc.sync_all()\n", ""))
    assert "Put SyncAll between them" in page.get_by_test_id("stMain").inner_text()
    assert page.locator(".checks-code .marked").count() == 2
    page.get_by_role("button", name="Show on the timeline").click()
    page.wait_for_selector(".st-key-chart-gantt")
    page.wait_for_url("**/timeline?*window=*")
    assert "core=" in page.url and "line=" in page.url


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
