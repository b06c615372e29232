"""A first start, with nothing compiled: from the command to what Chromium paints, and the pauses after it.

python benchmarks/start.py [app] [hosted] [command]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

from harness import Report, bincount_seconds
from playwright.sync_api import Page, sync_playwright

from npuscope.support import warming

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from app_driver import CHROMIUM, PATIENCE_S, serve, settle

_PAGES = sorted(file.stem for file in (Path(__file__).parents[1] / "pages").glob("[!_.]*.py"))
_OPERATORS = ("hans_pdf", "adjacent_difference")


@contextmanager
def empty_cache() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=folder):
        yield Path(folder)


def note(seconds: float) -> str:
    return f"{seconds / bincount_seconds():.0f} × bincount"


def painted(page: Page, selector: str) -> float:
    page.locator(selector).first.wait_for()
    page.evaluate("new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))")
    return time.perf_counter()


def first_start(report: Report, hosted: bool) -> None:
    name = "streamlit run" if hosted else "npuscope app"
    with sync_playwright() as playwright, empty_cache() as cache:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_viewport_size({"width": 1440, "height": 900})
        page.set_default_timeout(PATIENCE_S * 1000)
        began = time.perf_counter()
        with serve(hosted) as url:
            page.goto(url, wait_until="commit")
            progress = painted(page, ".st-key-starting [role=progressbar]") - began
            chart = painted(page, "[data-timeline=drawn], [data-timeline=ready]") - began
            report.at_most(f"{name}: a page with progress", progress, 3, "s", note(progress))
            report.at_most(f"{name}: the first chart", chart, 25, "s", note(chart))
            while not getattr(warming.read_note(), "is_whole", False):
                assert time.perf_counter() - began < PATIENCE_S, "The rehearsal has failed."
                time.sleep(0.25)
            rest = time.perf_counter() - began - chart
            report.figure("  then the rest, in the background", rest, "s", note(rest))
            if not hosted:
                tour(report, page, url, cache)


def tour(report: Report, page: Page, url: str, cache: Path) -> None:
    """A page's pause is what its first visit takes beyond the first with another run of that size."""

    def seconds_to_open(name: str, operator: str, elements: int) -> float:
        began = time.perf_counter()
        page.goto(f"{url}/{name}?op={operator}&shape={elements}")
        settle(page)
        return time.perf_counter() - began

    before, pauses = set(cache.rglob("*.nbc")), {}
    for operator, names in zip(_OPERATORS, (_PAGES, ("timeline", "vector", "step", "checks")), strict=True):
        for name in names:
            first, second = (seconds_to_open(name, operator, size) for size in (65536, 65536 + 256))
            pauses[f"{name} with {operator}"] = first - second
    compiled = sorted(file.name.partition("-")[0] for file in set(cache.rglob("*.nbc")) - before)
    report.figure("  functions compiled on a tour; there must be none", len(compiled), "", " ".join(compiled))
    report.missed |= bool(compiled)
    longest = max(pauses, key=pauses.__getitem__)
    report.at_most("  the longest pause of a first visit", pauses[longest], 1, "s", longest)


def command(report: Report) -> None:
    def seconds() -> float:
        began = time.perf_counter()
        subprocess.run([sys.executable, "-m", "npuscope", "run", "hans_pdf"], check=True, capture_output=True)
        return time.perf_counter() - began

    with empty_cache():
        first, later = seconds(), min(seconds() for _ in range(3))
    report.at_most("npuscope run hans_pdf, the first time", first, 25, "s", note(first))
    report.at_most("  and later", later, 3, "s", note(later))


def main() -> int:
    parts = {
        "app": partial(first_start, hosted=False),
        "hosted": partial(first_start, hosted=True),
        "command": command,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    report = Report()
    bincount_seconds()
    for name in parser.parse_args().parts or parts:
        parts[name](report)
    return report.status


if __name__ == "__main__":
    sys.exit(main())
