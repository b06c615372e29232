"""Fixtures that drive the app: `open_page` through Streamlit's AppTest, and `browse` in Chromium."""

import os
import shutil
import sys

import pytest

from app_driver import Browser, open_in_apptest, serve


@pytest.fixture(autouse=True)
def _main_module(monkeypatch):
    """AppTest leaves its script in place of `__main__`, which a process spawned later would run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture
def open_page():
    """`open_page("memory", op="add", shape="4096")` is that page's AppTest, run, with those settings.

    A control's key is `setting-` and its name. After any further `.run()`, check `.exception` yourself.
    """
    return open_in_apptest


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    executable = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if executable is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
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
