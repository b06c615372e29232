"""How long the What-if page takes in Chromium, from a hardware slider to the redrawn timelines."""

import statistics
import sys
from pathlib import Path

from harness import Report, bincount_seconds
from playwright.sync_api import Page

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from app_driver import browsing, settle

# It is timed in the page, from the key to the frame after the one that has the new headline and run.
_WATCH = """async () => {
    const host = document.querySelector(".st-key-timeline [data-timeline]");
    const timeline = await host.shadowRoot.querySelector(".timeline").loading;
    const shown = () => [document.querySelector("h2").textContent, timeline.data.runs[0].id];
    const before = shown();
    const isNew = () => shown().every((now, at) => now !== before[at]) && host.dataset.timeline !== "busy";
    window.seconds = new Promise((done) => addEventListener("keydown", ({ timeStamp }) => {
        const watcher = new MutationObserver(() => {
            if (!isNew()) return;
            watcher.disconnect();
            requestAnimationFrame(() => setTimeout(() => done((performance.now() - timeStamp) / 1000)));
        });
        watcher.observe(document.body, { subtree: true, characterData: true, attributes: true });
    }, { once: true, capture: true }));
}"""


def after_a_slider(page: Page, name: str) -> float:
    """Each position is new to the cache, so the trace is scheduled again."""
    slider = page.get_by_role("slider", name=name).first
    times = []
    for _ in range(7):
        page.evaluate(_WATCH)
        slider.press("ArrowLeft")
        times.append(page.evaluate("window.seconds"))
        settle(page)
    return statistics.median(times)


def main() -> int:
    report, baseline = Report(), bincount_seconds()
    with browsing() as browser:
        for operator, slider in (("hans_pdf", "Clock"), ("add", "HBM bandwidth")):
            page = browser.open("what_if", op=operator, shape="1024x1024")
            seconds = after_a_slider(page, slider)
            note = f"{seconds / baseline:.0f} × bincount"
            report.at_most(f"{slider} slider to chart, {operator}, 1 M", seconds, 0.25, "s", note)
            page.close()
    return report.status


if __name__ == "__main__":
    sys.exit(main())
