"""Serves the app and drives it, for tests, benchmarks and screenshots.

python tests/app_driver.py light.png "memory?op=add" dark.png "dark:memory?op=add&_height=1600"
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode

from npuscope.support.resources import app_root

# The first run on a machine compiles the engine.
PATIENCE_S = 120

# The shell has no window of its own to draw, and so takes less time.
_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, _BROWSERS)), None)

_GUTTER, _RIGHT = 62, 8

_IDLE = """() => document.querySelector('[data-testid=stApp][data-test-script-state=notRunning]')
    && document.querySelector('[data-testid=stMain] :is(h2, .stAlert, .stException)')
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')
    && [...document.querySelectorAll('.st-key-timeline')].every(
        (box) => box.querySelector('[data-timeline=ready], [data-timeline=failed]'))
    && [...document.querySelectorAll('[data-testid=stPlotlyChart]')].every(
        (chart) => !chart.offsetParent || chart.querySelector('.main-svg'))"""


def _page_script(name):
    import importlib

    from pages.shell.navigation import draw

    draw(importlib.import_module(f"pages.{name}").PAGE.show, name)


def open_in_apptest(page="timeline", **settings):
    from streamlit.testing.v1 import AppTest

    app = AppTest.from_function(_page_script, args=(page,), default_timeout=PATIENCE_S)
    app.query_params.update({name: str(value) for name, value in settings.items()})
    app.run()
    assert not app.exception, [(each.message, each.stack_trace) for each in app.exception]
    return app


def turn_to(app, page):
    """Draw another page in the same session of an AppTest."""
    app.args = (page,)
    return app.run()


def serve(hosted=False):
    """A fresh server on loopback: `npuscope app`, or if `hosted` plain `streamlit run app.py`."""

    def command(port):
        if hosted:
            options = [f"--server.port={port}", "--server.address=127.0.0.1", "--server.headless=true"]
            return [sys.executable, "-m", "streamlit", "run", str(app_root() / "app.py"), *options]
        return [sys.executable, "-m", "npuscope", "app", "--no-browser", f"--port={port}"]

    return listening(command, env={k: v for k, v in os.environ.items() if not k.startswith("NPUSCOPE_")})


@contextmanager
def listening(command, **options):
    """The address of the server that `command(port)` starts."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = subprocess.Popen(command(port), stdout=subprocess.DEVNULL, **options)
    try:
        _wait_for_port(server, port)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def _wait_for_port(server, port):
    deadline = time.monotonic() + 60
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise RuntimeError("The app did not start.")


def settle(page):
    """Wait until the app has finished drawing, and fail if it shows an exception."""
    for _ in range(2):
        page.wait_for_timeout(350)
        page.wait_for_function(_IDLE, polling=100)
    errors = page.get_by_test_id("stException").all_inner_texts()
    errors += page.locator("[data-timeline=failed] :is(.hint, .timeline:not(:has(*)))").all_inner_texts()
    assert not errors, errors


def drag(page, chart, start, end, height=0.5):
    """Drag across a chart's last plot area, between two shares of its width."""
    area = page.locator(f".st-key-chart-{chart} .nsewdrag").last
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    y = box["y"] + height * box["height"]
    page.mouse.move(box["x"] + start * box["width"], y)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], y, steps=3)
    page.mouse.up()


def in_view(page):
    """The times at the live timeline's edges."""
    return tuple(map(float, page.locator("[data-timeline]").get_attribute("data-window").split("_")))


def on_track(page, track, across, down=0.5):
    """The point at those shares of a track's width and height."""
    canvas = page.locator(f"[data-track={track}] canvas").first
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    return box["x"] + _GUTTER + across * (box["width"] - _GUTTER - _RIGHT), box["y"] + down * box["height"]


def drawn(page):
    """Wait until the live timeline has all that it needs. Quicker than `settle`, where no script reruns."""
    page.evaluate("new Promise(requestAnimationFrame)")
    page.locator("[data-timeline=ready]").wait_for(state="attached")


class Browser:
    """Opens pages of one server, each in a session of its own, and watches them for trouble."""

    def __init__(self, chromium, url):
        self._chromium, self._url = chromium, url
        self._pages, self._trouble = [], []

    def open(self, path="", dark=False, size=(1440, 900), scale=1, **settings):
        page = self._chromium.new_page(
            viewport={"width": size[0], "height": size[1]},
            color_scheme="dark" if dark else "light",
            device_scale_factor=scale,
        )
        self._pages.append(page)
        page.set_default_timeout(PATIENCE_S * 1000)
        page.on("pageerror", lambda error: self._trouble.append(error.stack or error.message))
        page.on("request", self._check_host)
        page.goto(f"{self._url}/{path}?{urlencode(settings)}".rstrip("?"))
        settle(page)
        return page

    def _check_host(self, request):
        if not request.url.startswith((self._url, "data:", "blob:")):
            self._trouble.append(f"A request to another host: {request.url}")

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        for page in self._pages:
            page.close()
        assert not self._trouble, self._trouble


@contextmanager
def browsing(hosted=False):
    """A Browser on a fresh server, outside pytest."""
    from playwright.sync_api import sync_playwright

    with serve(hosted) as url, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium") or CHROMIUM)
        with Browser(chromium, url) as browser:
            yield browser


if __name__ == "__main__":
    # Leave no server behind when stopped from outside.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with browsing() as browser:
        for picture, link in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
            path, _, query = link.removeprefix("dark:").partition("?")
            settings = dict(parse_qsl(query))
            size = (int(settings.pop("_width", 1440)), int(settings.pop("_height", 900)))
            page = browser.open(path, link.startswith("dark:"), size, **settings)
            page.screenshot(path=picture)
            page.close()
