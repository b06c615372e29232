"""How long the live timeline takes in Chromium, from a gesture or a changed control to the painted chart."""

import argparse
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

from harness import Report, bincount_seconds
from playwright.sync_api import Page

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from app_driver import browsing, drawn, in_view, on_track, settle

# Times are the browser's own, from the event's stamp. A task queued from a frame runs once that is painted.
_WATCH = """([event, changes]) => {
    const host = document.querySelector('[data-timeline]'), before = host.dataset[changes];
    const painted = (isDone) => new Promise((resolve) => {
        const observer = new MutationObserver(() => {
            if (!isDone()) return;
            observer.disconnect();
            setTimeout(() => resolve(performance.now()));
        });
        observer.observe(host, {attributes: true});
    });
    const hasMoved = () => host.dataset[changes] !== before;
    const first = {once: true, capture: true};
    const began = new Promise((resolve) => addEventListener(event, (x) => resolve(x.timeStamp), first));
    const isWhole = () => hasMoved() && host.dataset.timeline !== 'busy';
    window.watched = Promise.all([began, painted(hasMoved), painted(isWhole)]);
}"""


def seconds_after(page: Page, event: str, changes: str, action: Callable[[], object]) -> tuple[float, float]:
    """From an event to the first frame in which `changes` is new, and to the one that has all its detail."""
    page.evaluate(_WATCH, [event, changes])
    action()
    began, moved, whole = page.evaluate("window.watched")
    return (moved - began) / 1000, (whole - began) / 1000


def after_a_new_shape(page: Page) -> float:
    """Each shape is new to the cache, so the data is drawn and the kernel runs."""
    box = page.get_by_role("textbox", name="Shape")
    times = []
    for rows in range(1025, 1034):
        box.fill(f"{rows}x1024")
        times.append(seconds_after(page, "keydown", "runs", lambda: box.press("Enter"))[1])
        settle(page)
    return statistics.median(times)


def after_gestures(page: Page) -> tuple[float, float]:
    """The slowest step of zooming and panning, from the whole chip down to single instructions."""
    page.mouse.move(*on_track(page, "core", 0.45))
    times = []
    while (view := in_view(page))[1] - view[0] > 0.3:
        times.append(seconds_after(page, "wheel", "window", lambda: page.mouse.wheel(0, -240)))
        drawn(page)
        times.append(seconds_after(page, "keydown", "window", lambda: page.keyboard.press("d")))
        drawn(page)
    return max(moved for moved, _ in times), max(whole for _, whole in times)


def main(largest: bool) -> int:
    report = Report()

    def note(seconds: float) -> str:
        return f"{seconds / baseline:.1f} × bincount"

    baseline = bincount_seconds()
    with browsing() as browser:
        seconds = after_a_new_shape(browser.open())
        report.at_most("A changed shape, 1 M elements", seconds, 0.4, "s", note(seconds))
        moved, whole = after_gestures(browser.open(shape="4096x4096"))
        report.at_most("Zoom or pan to the next frame, 4.7 M instructions", moved, 0.05, "s", note(moved))
        report.at_most("and to full detail", whole, 0.3, "s", note(whole))
        if largest:
            moved, whole = after_gestures(browser.open(shape="152064x3584"))
            report.figure("Zoom or pan to the next frame, 545 M elements", moved, "s", note(moved))
            report.figure("and to full detail", whole, "s", note(whole))
    return report.status


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", action="store_true", help="also the largest tensor of a 7B model")
    sys.exit(main(parser.parse_args().largest))
