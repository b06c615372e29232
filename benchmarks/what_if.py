"""How long the What-if page takes in Chromium, from a hardware slider to the redrawn timelines."""

import statistics
import sys
import time
from pathlib import Path

from harness import Report, bincount_seconds
from playwright.sync_api import Page

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from app_driver import browsing, settle

_ENDS_AT = "document.querySelector('.st-key-chart-both .js-plotly-plot')?._fullLayout?.shapes.at(-1).x0"


def after_a_slider(page: Page, name: str) -> float:
    """Each position is new to the cache, so the trace is scheduled again."""
    slider = page.get_by_role("slider", name=name).first
    times = []
    for _ in range(7):
        before = page.evaluate(_ENDS_AT)
        slider.press("ArrowLeft")
        start = time.perf_counter()
        page.wait_for_function(
            f"(before) => {{ const now = {_ENDS_AT}; return now && now !== before }}", arg=before
        )
        page.evaluate("new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))")
        times.append(time.perf_counter() - start)
        settle(page)
    return statistics.median(times)


def main() -> int:
    report, baseline = Report(), bincount_seconds()
    with browsing() as browser:
        for operator, slider in (("hans_pdf", "Clock"), ("add", "HBM bandwidth")):
            page = browser.open("what_if", op=operator, shape="1024x1024")
            seconds = after_a_slider(page, slider)
            note = f"{seconds / baseline:.0f} × bincount"
            report.at_most(f"{slider} slider to chart, {operator}, 1 M", seconds, 0.5, "s", note)
            page.close()
    return report.status


if __name__ == "__main__":
    sys.exit(main())
