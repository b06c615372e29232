"""Each gesture of the live timeline, in Chromium. None but Back may rerun the page's script."""

import re
from urllib.parse import parse_qsl, urlsplit

import pytest

import npuscope
from app_driver import Browser, drawn, in_view, on_track, settle

ADD = {"op": "add", "cores": 4, "shape": "65536", "buffers": 1}
VECTOR = 0.4
"""How far down a track of pipes its lane is."""

_COUNT_RERUNS = """() => {
    window.reruns = 0;
    const app = document.querySelector('[data-testid=stApp]');
    new MutationObserver(() => window.reruns++).observe(app, {attributeFilter: ['data-test-script-state']});
}"""
_INK = """(canvas) => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height)
    .data.reduce((sum, each, at) => sum + (at % 4 === 3 && each > 128), 0)"""


@pytest.fixture(scope="module")
def _open_pages(chromium, app_url):
    with Browser(chromium, app_url) as browser:
        yield browser, {}


@pytest.fixture
def timeline(_open_pages):
    """`timeline(**settings)` is a page with nothing picked. Tests share it, since opening one is slow."""
    browser, pages = _open_pages
    used = []

    def opened(**settings):
        if (page := pages.get(str(settings))) is None:
            page = pages[str(settings)] = browser.open(**settings)
        page.locator(".stack").press("Escape")
        while (chips := page.locator(".chips button")).count():
            chips.first.click()
            drawn(page)
        drawn(page)
        page.evaluate(_COUNT_RERUNS)
        used.append(page)
        return page

    yield opened
    assert [page.evaluate("window.reruns") for page in used] == [0] * len(used)


def added():
    return npuscope.profile("add", **{name: value for name, value in ADD.items() if name != "op"})


def link(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).query))


def width(page):
    start, end = in_view(page)
    return end - start


def text(page, selector):
    return " ".join(page.locator(selector).inner_text().split())


def wheel(page, across, *deltas):
    page.mouse.move(*on_track(page, "core", across))
    page.mouse.wheel(*deltas)
    page.wait_for_timeout(30)
    drawn(page)


def pull(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()
    drawn(page)


def tool(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    drawn(page)


def find(page, run, name, lane):
    """The point of the last instruction of that name in view, on the core that ends last."""
    start, end = in_view(page)
    core = run.cores["end_us"].idxmax()
    rows = run.instructions.query(
        f"core == {core} and op == '{name}' and start_us < {end} and end_us > {start}"
    )
    last = rows.iloc[-1]
    moment = (max(last["start_us"], start) + min(last["end_us"], end)) / 2
    return on_track(page, "core", (moment - start) / (end - start), lane)


def test_the_first_screen_has_it_all_in_1440_by_900(timeline):
    page = timeline()
    for part in ("cores", "core", "ub", "dma", "mask"):
        canvas = page.locator(f"[data-track={part}] canvas")
        assert canvas.evaluate(_INK) > 20 and canvas.bounding_box()["height"] > 24, part
    for part in (".details", ".picture"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= 900 and box["x"] + box["width"] <= 1440
    named, frame = page.locator(".line.named"), page.locator(".lines").bounding_box()
    assert named.locator(".number").all_inner_texts() == list(
        re.search(r"lines (\d+) and (\d+)", text(page, "h2")).groups()
    )
    assert all(0 < each.bounding_box()["y"] - frame["y"] < frame["height"] for each in named.all())
    assert "Exponent histogram" in text(page, ".picture header")


def test_a_verdict_without_lines_opens_the_source_on_the_busiest(browse):
    page = browse(op="add_rms_norm")
    assert text(page, "h2").startswith("Launch-bound")
    assert page.locator(".lines").evaluate("(lines) => lines.scrollTop") > 500


def test_the_wheel_zooms_about_the_pointer_down_to_one_instruction_and_pans(timeline):
    page = timeline()
    whole = width(page)
    for _ in range(4):
        wheel(page, 0.3, 0, -500)
    start, end = in_view(page)
    assert end - start < whole / 2000 and start + 0.3 * (end - start) == pytest.approx(0.3 * whole, rel=0.01)
    page.mouse.move(*find(page, npuscope.profile("hans_pdf"), "GatherMask", VECTOR))
    drawn(page)
    assert re.match(r"GatherMask · .* repeats .* Line \d+ found = asc.gather_mask", text(page, ".tip"))
    assert [float(each) for each in link(page)["window"].split("_")] == pytest.approx([start, end], abs=1e-4)

    wheel(page, 0.3, 200, 0)
    assert in_view(page)[0] > start and width(page) == pytest.approx(end - start)
    for _ in range(5):
        wheel(page, 0.3, 0, 500)
    assert width(page) == whole and "window" not in link(page)


def test_w_a_s_d_zoom_and_pan_but_not_while_typing(timeline):
    page = timeline()
    whole, views = width(page), {}
    for key in "wwdas":
        page.keyboard.press(key)
        drawn(page)
        views[key] = in_view(page)
    assert views["w"][1] - views["w"][0] == pytest.approx(whole / 2.25)
    assert views["d"][0] > views["w"][0] and views["a"] == pytest.approx(views["w"])
    assert width(page) == pytest.approx(whole / 1.5)
    page.get_by_role("textbox", name="Shape").press_sequentially("w")
    page.keyboard.press("Backspace")
    assert in_view(page) == views["s"]


def test_dragging_pans_with_shift_on_the_ruler_or_by_the_tool_and_buttons_zoom(timeline):
    page = timeline()
    whole = width(page)
    tool(page, "Zoom in")
    assert in_view(page) == pytest.approx((whole / 3, 2 * whole / 3))
    start, end = on_track(page, "cores", 0.5), on_track(page, "cores", 0.4)
    ruler = page.locator(".ruler").bounding_box()["y"] + 12

    page.keyboard.down("Shift")
    pull(page, start, end)
    page.keyboard.up("Shift")
    pull(page, (start[0], ruler), (end[0], ruler))
    tool(page, "Drag to pan")
    pull(page, start, end)
    tool(page, "Drag to sum a range")
    assert in_view(page)[0] == pytest.approx(1.3 * whole / 3, rel=0.01) and "range" not in link(page)
    tool(page, "Zoom out")
    assert width(page) == whole


def test_a_double_click_shows_the_whole_run_and_picks_nothing(timeline):
    page = timeline()
    before = link(page)
    wheel(page, 0.5, 0, -300)
    page.mouse.dblclick(*on_track(page, "cores", 0.5))
    drawn(page)
    assert link(page) == before


def test_the_cursor_shows_its_moment_everywhere(timeline):
    page = timeline()

    def moment(across):
        page.mouse.move(*on_track(page, "mask", across))
        drawn(page)
        histogram = page.locator(".picture canvas").get_attribute("aria-label")
        return histogram, text(page, ".holds header"), text(page, ".details"), page.locator(".now i").count()

    histogram, holds, lines, marks = moment(0.001)
    assert "0 of 1.05 M counted" in histogram and "0 B live" in holds and "Vector idle" in lines
    histogram, holds, lines, marks = moment(0.45)
    assert 430 < int(re.search(r"(\d+) k of", histogram)[1]) < 520 and "KiB live of 17.5 KiB" in holds
    assert re.search(r"Vector Line \d+ .*asc\.(gather_mask|compare_scalar)", lines) and marks == 2
    assert float(text(page, "output").split()[0]) == pytest.approx(0.45 * width(page), abs=0.3)


def test_play_runs_the_cursor_through_the_view_and_pause_keeps_it(timeline):
    page = timeline()
    page.mouse.click(*on_track(page, "mask", 0.9))
    tool(page, "Play")
    page.get_by_role("button", name="Play").wait_for()
    drawn(page)
    assert (
        page.locator(".picture canvas").get_attribute("aria-label").endswith("1.05 M counted, 1.05 M landed")
    )

    page.locator(".stack").press(" ")
    page.wait_for_timeout(300)
    tool(page, "Pause")
    paused = float(link(page)["at"])
    assert 0 < paused < width(page)
    page.locator(".stack").press("ArrowRight")
    drawn(page)
    assert float(link(page)["at"]) == pytest.approx(paused + width(page) / 100, abs=0.02)


def test_a_click_on_an_instruction_shows_what_it_waited_for_with_an_arrow(timeline):
    page = timeline(**ADD)
    add = find(page, added(), "Add", VECTOR)
    page.mouse.move(*add)
    drawn(page)
    without = page.locator(".overlay").evaluate(_INK)
    page.mouse.click(*add)
    drawn(page)
    assert re.search(r"^Add .* It waited at a flag for DataCopyPad · MTE2 · Core \d", text(page, ".details"))
    assert page.locator(".overlay").evaluate(_INK) > without + 100
    assert "asc.add(" in text(page, ".line.current") and "at_row" in link(page)

    page.locator(".details").get_by_role("button", name="DataCopyPad").click()
    drawn(page)
    assert text(page, ".details").startswith("DataCopyPad")
    whole = width(page)
    tool(page, "Zoom to it")
    assert width(page) < whole / 1.5


def test_a_click_in_a_lane_of_bins_finds_the_instruction_too(timeline):
    page = timeline()
    page.mouse.click(*on_track(page, "core", 0.3, VECTOR))
    drawn(page)
    assert re.match("GatherMask|Compare", text(page, ".details"))


def test_dragging_sums_a_range_by_pipe_and_by_line(timeline):
    page = timeline()
    pull(page, on_track(page, "core", 0.2), on_track(page, "core", 0.3))
    tenth = width(page) / 10
    assert float(text(page, ".details").split()[0]) == pytest.approx(tenth, rel=0.03)
    vector = float(re.search(r"Vector ([\d.]+) µs", text(page, ".by-pipe"))[1])
    assert 0.7 * tenth < vector < tenth
    assert "gather_mask" in page.locator(".by-line .row").first.inner_text()
    assert "selected" in text(page, ".source header")
    tool(page, "Zoom to it")
    assert width(page) == pytest.approx(1.04 * tenth, rel=0.03)


def test_clicks_pick_a_core_a_line_and_a_buffer_and_fold_a_track(timeline):
    page = timeline(**ADD)
    page.mouse.click(*on_track(page, "cores", 0.5, 0.09))
    drawn(page)
    assert link(page)["core"] == "1" and "core 1" in text(page, ".holds header")

    lit = page.locator("[data-track=core] canvas").evaluate(_INK)
    page.locator(".line.named").first.click()
    drawn(page)
    assert link(page)["line"].startswith("add/kernel.py:")
    assert page.locator("[data-track=core] canvas").evaluate(_INK) < 0.7 * lit

    for title in ("UB by buffer", "DMA bandwidth", "Critical path"):
        tool(page, title)
    assert (link(page)["tracks"], link(page)["critical"]) == ("map_dma", "True")
    assert not page.locator("[data-track=dma] canvas").is_visible()
    assert page.locator("[data-track=path] canvas").evaluate(_INK) > 500
    page.mouse.click(*on_track(page, "map", 0.5, 0.9))
    drawn(page)
    assert "init_buffer" in text(page, ".line.picked") and "z_queue" in text(page, ".line.picked")
    for title in ("UB by buffer", "DMA bandwidth", "Critical path"):
        tool(page, title)


def test_a_zoom_outlasts_a_rerun_and_a_reload_and_back_undoes_it(browse):
    page = browse(**ADD)
    whole = in_view(page)
    wheel(page, 0.5, 0, -100)
    zoomed = pytest.approx(in_view(page), abs=1e-3)
    page.go_back()
    settle(page)
    assert in_view(page) == whole and "window" not in link(page)
    page.go_forward()
    settle(page)
    assert in_view(page) == zoomed

    wheel(page, 0.9, 0, -50)
    zoomed = pytest.approx(in_view(page), abs=1e-3)
    page.locator(".st-key-setting-table").get_by_text("Cores", exact=True).click()
    settle(page)
    assert in_view(page) == zoomed and "window" in link(page)
    page.reload()
    settle(page)
    assert in_view(page) == zoomed

    page.mouse.click(*find(page, added(), "Add", VECTOR))
    page.get_by_role("button", name="Open in the stepper").click()
    page.wait_for_url("**/step?*")
    settle(page)
    assert {"at_row", "window"} <= link(page).keys() and text(page, "h2").startswith("Add")


def test_on_a_phone_it_stacks_and_two_fingers_zoom(browse):
    page = browse(size=(390, 844), **ADD)
    tracks, source = (page.locator(part).bounding_box() for part in (".stack", ".source"))
    assert source["y"] > tracks["y"] + tracks["height"] and source["x"] + source["width"] <= 390
    whole, (x, y) = width(page), on_track(page, "core", 0.5)
    touch = page.context.new_cdp_session(page)
    for kind, apart in (("touchStart", 20), ("touchMove", 40), ("touchMove", 60), ("touchEnd", 0)):
        fingers = [{"x": x + side * apart, "y": y, "id": side + 1} for side in (-1, 1) if apart]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    drawn(page)
    assert width(page) == pytest.approx(whole / 3, rel=0.05)


def test_a_token_opens_only_its_own_visitor_s_run_and_bad_questions_are_refused(timeline):
    def address(page):
        names = page.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")
        return next(name for name in names if "/cores?" in name).rsplit("/", 3)[:3]

    mine, other = timeline(), timeline(**ADD)
    (base, token, run), (_, other_token, _) = address(mine), address(other)
    assert token != other_token

    def status(token, question):
        return mine.request.get(f"{base}/{token}/{run}/{question}").status

    assert [status(each, "cores?end=1") for each in (token, other_token, "guess")] == [200, 404, 404]
    bad = (
        "cores?bins=99999",
        "core?core=32",
        "instruction?row=9999999",
        "ub?end=nan",
        "sums?what=1",
        "secrets",
    )
    assert {status(token, each) for each in bad} == {400}
    change = {"number": 10**6, "settings": {"path": "weights.npy"}}
    assert mine.request.post(f"{base}/{token}/settings", data=change).status == 400
