"""What keeps the tests quick, and what drives the app: `open_page` by AppTest, and `browse` in Chromium."""

import gc
import os
import subprocess
import sys

import pytest

from app_driver import CHROMIUM, Browser, open_in_apptest, serve
from npuscope.support import jit_builds, warming
from paths import TESTS


def pytest_sessionstart(session):
    """Compile the engine once, and beside it the fuzzer's own, or else every worker would."""
    # The tests use npuscope's own library, whatever checkouts this shell names.
    os.environ.pop("NPUSCOPE_CANN", None)
    if getattr(session.config.option, "numprocesses", None) and not session.config.option.file_or_dir:
        scripts = [[TESTS / "warm_up.py"], [TESTS / "frontends/python/fuzz.py", "--cases", "1"]]
        # What goes wrong here fails the tests too, and is better told by them.
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        for process in [subprocess.Popen([sys.executable, *script], **quiet) for script in scripts]:
            process.wait()


def pytest_collection_modifyitems(items):
    """The longest go first, so that no worker is left with one at the end."""
    items.sort(key=lambda item: item.path.name not in ("test_tour.py", "test_fuzz.py"))


@pytest.fixture(autouse=True, scope="module")
def _frozen_heap():
    """Streamlit collects garbage after each redraw, which is slow if it walks all that is loaded."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _main_module(monkeypatch):
    """AppTest leaves its script in place of `__main__`, which a process spawned later would run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture
def open_page():
    """`open_page("memory", op="add", shape="4096")` is that page's AppTest, run, with those settings.

    A control's key is `setting-` and its name. After any further `.run()`, check `.exception` yourself.
    """
    before = len(jit_builds.ready)
    yield open_in_apptest
    if (note := warming.read_note()) and note.is_whole:
        unrehearsed = {build.key for build in jit_builds.ready[before:]} - set(note.builds)
        assert not unrehearsed, (
            "A visitor would wait for these to compile. Reach them in service/rehearsal.py."
        )


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def app_url(chromium):
    """The address of `npuscope app`, served once for all tests."""
    with serve() as url:
        yield url


@pytest.fixture
def browse(chromium, app_url):
    """`browse("memory", op="add", dark=True)` is a Playwright page, once the app has drawn it.

    Call `app_driver.settle(page)` after an action. A script error or a request to another host fails it.
    """
    with Browser(chromium, app_url) as browser:
        yield browser.open
