"""A hosted server under many browser sessions: errors, memory, and a light run beside a heavy one.

Each session wanders through the pages and changes whatever controls it finds, now and then to a heavy run.
"""

import argparse
import asyncio
import contextlib
import itertools
import random
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from harness import Report
from playwright.async_api import Browser, Page, async_playwright
from playwright.async_api import Error as BrowserError

from npuscope.operators import OPERATORS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from app_driver import serve

PAGES = sorted(file.stem for file in (Path(__file__).parents[1] / "pages").glob("[!_.]*.py"))
LIGHT = ("512x512", "1024x512", "1024x1024", "2048x1024")
HEAVY = ("4096x2048", "4096x4096")
HEAVY_SHARE = 0.15
MENUS = 5
PATIENCE_MS = 240_000
_IDLE = """() => document.querySelector('[data-testid=stApp][data-test-script-state=notRunning]')
    && document.querySelector('[data-testid=stMain] :is(h2, .stAlert, .stException)')"""
_FIGURES = """[...document.querySelectorAll('[data-testid=stMetric]')]
    .map((each) => each.innerText).join()"""


class Watch:
    """What went wrong in any session, and the most memory that the server and its children have had."""

    def __init__(self) -> None:
        self.errors: list[str] = []
        self.actions = self.peak_bytes = 0
        self._server = next(x for x in psutil.Process().children() if "streamlit" in x.cmdline())

    async def sample_memory(self) -> None:
        while True:
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [self._server, *self._server.children(recursive=True)]
                self.peak_bytes = max(self.peak_bytes, sum(each.memory_info().rss for each in family))
            await asyncio.sleep(0.05)

    async def open(self, browser: Browser, link: str) -> Page:
        page = await browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.errors.append(f"{page.url}: {error.message}"))
        await page.goto(link)
        await self.settle(page)
        return page

    async def settle(self, page: Page) -> None:
        await page.wait_for_timeout(400)
        await page.wait_for_function(_IDLE, polling=200)
        shown = await page.get_by_test_id("stException").all_inner_texts()
        shown += await page.locator("[data-timeline=failed] .hint").all_inner_texts()
        self.errors += [f"{page.url}: {text}" for text in shown]


async def set_shape(page: Page, shape: str) -> None:
    box = page.get_by_test_id("stSidebar").get_by_role("textbox", name="Shape")
    await box.fill(shape, timeout=10_000)
    await box.press("Enter")


async def change_something(page: Page, url: str, rng: random.Random) -> None:
    choice = rng.random()
    controls = page.locator(":is([role=slider], input[type=range]):visible")
    has_shape = await page.get_by_test_id("stSidebar").get_by_role("textbox", name="Shape").count()
    if choice < 0.35 and has_shape:
        await set_shape(page, rng.choice(HEAVY if rng.random() < HEAVY_SHARE else LIGHT))
    elif choice < 0.6 and (count := await controls.count()):
        await controls.nth(rng.randrange(count)).press(
            rng.choice(["ArrowLeft", "ArrowRight"]), timeout=10_000
        )
    elif choice < 0.7 and await page.locator("[data-timeline]").count():
        await page.locator(".stack").hover(timeout=10_000)
        for _ in range(5):
            await page.mouse.wheel(0, rng.choice([-300, -300, 300]))
    elif choice < 0.9:
        await page.get_by_test_id("stTopNavSection").nth(rng.randrange(MENUS)).click(timeout=10_000)
        links = page.get_by_test_id("stTopNavPopover").locator("a")
        await links.first.wait_for(timeout=10_000)
        await links.nth(rng.randrange(await links.count())).click(timeout=10_000)
    else:
        await page.goto(f"{url}/{rng.choice(PAGES)}?op={rng.choice([*OPERATORS, 'workbench'])}")


async def wander(page: Page, url: str, watch: Watch, seed: int) -> None:
    rng = random.Random(seed)
    while True:
        # A control may go while it is being aimed at, which is no fault of the server.
        with contextlib.suppress(BrowserError):
            await change_something(page, url, rng)
            watch.actions += 1
        try:
            await watch.settle(page)
        except BrowserError as error:
            watch.errors.append(f"{page.url}: {error.message}")


async def light_seconds(page: Page, watch: Watch, rows: Iterator[int]) -> float:
    """From a new shape to its figures. The median of five, none of them cached."""
    times = []
    for length in itertools.islice(rows, 5):
        before, start = await page.evaluate(_FIGURES), time.perf_counter()
        await set_shape(page, f"{length}x1024")
        await page.wait_for_function(f"(before) => {_FIGURES} !== before", arg=before, polling=20)
        times.append(time.perf_counter() - start)
        await watch.settle(page)
    return statistics.median(times)


async def keep_heavy(page: Page, watch: Watch) -> None:
    """Runs near the hosted limits, on the page that does the most with them."""
    for rows in itertools.count(4096, 16):
        await set_shape(page, f"{rows}x4096")
        await watch.settle(page)


async def measure(url: str, sessions: int, seconds: float) -> int:
    report, watch = Report(), Watch()
    sampler = asyncio.create_task(watch.sample_memory())
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        light, heavy = [await watch.open(browser, f"{url}/{page}") for page in ("timeline", "why")]
        rows = itertools.count(1040, 16)
        alone = await light_seconds(light, watch, rows)
        task = asyncio.create_task(keep_heavy(heavy, watch))
        beside = await light_seconds(light, watch, rows)
        task.cancel()
        note = f"{beside:.2f} s against {alone:.2f} s"
        report.at_most("A light session beside a heavy run, over alone", beside / alone, 3, "×", note)

        names = itertools.cycle(PAGES)
        pages = [light, heavy][:sessions]
        pages += await asyncio.gather(
            *(watch.open(browser, f"{url}/{next(names)}") for _ in range(sessions - 2))
        )
        tasks = [asyncio.create_task(wander(page, url, watch, seed)) for seed, page in enumerate(pages)]
        await asyncio.sleep(seconds)
        for task in (*tasks, sampler):
            task.cancel()
        errors = [*watch.errors]
        await browser.close()
    note = f"{watch.actions} actions of {sessions} sessions in {seconds:g} s"
    report.at_most("Peak memory of the server and its children", watch.peak_bytes / 1e9, 2, "GB", note)
    report.figure("Errors", len(errors), "", "MISSED: there must be none" if errors else "ok")
    print(*dict.fromkeys(errors), sep="\n")
    return report.status or int(bool(errors))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=300)
    arguments = parser.parse_args()
    with serve(hosted=True) as address:
        sys.exit(asyncio.run(measure(address, arguments.sessions, arguments.seconds)))
