"""How long the app takes in Chromium, from a changed control or a drag to the redrawn chart."""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from harness import Report, bincount_seconds
from playwright.sync_api import Page

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from app_driver import browsing, drag, settle

_PLOT = "document.querySelector('.st-key-chart-gantt .js-plotly-plot')"
# The bins change only when the server has answered; a drag moves the axis at once.
_BINS = f"{_PLOT}?._fullLayout && {_PLOT}.querySelector('.heatmaplayer image') && {_PLOT}.data[0].dx"


def seconds_to_redraw(page: Page, action: Callable[[], object]) -> float:
    """From the end of an action until a chart with other bins has been painted."""
    before = page.evaluate(_BINS)
    action()
    start = time.perf_counter()
    page.wait_for_function(f"(before) => {{ const now = {_BINS}; return now && now !== before }}", arg=before)
    page.evaluate("new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))")
    seconds = time.perf_counter() - start
    settle(page)
    return seconds


def after_a_new_shape(page: Page) -> float:
    """Each shape is new to the cache, so the data is drawn and the kernel runs."""
    box = page.get_by_role("textbox", name="Shape")
    times = []
    for rows in range(1025, 1030):
        box.fill(f"{rows}x1024")
        times.append(seconds_to_redraw(page, lambda: box.press("Enter")))
    return statistics.median(times)


def after_a_drag(page: Page) -> float:
    """The slowest step on the way from the whole chip to single instructions."""
    return max(seconds_to_redraw(page, lambda: drag(page, "gantt", 0.5, 0.6)) for _ in range(4))


def main() -> int:
    report = Report()

    def note(seconds: float) -> str:
        return f"{seconds / baseline:.0f} × bincount"

    baseline = bincount_seconds()
    with browsing() as browser:
        seconds = after_a_new_shape(browser.open())
        report.at_most("Control to chart, 1 M elements", seconds, 1, "s", note(seconds))
        seconds = after_a_drag(browser.open(shape="4096x4096"))
        report.at_most("Drag to chart, 16 M elements", seconds, 1, "s", note(seconds))
        seconds = after_a_drag(browser.open(shape="16384x11008"))
        report.figure("Drag to chart, 180 M elements", seconds, "s", note(seconds))
    return report.status


if __name__ == "__main__":
    sys.exit(main())
