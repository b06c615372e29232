"""Starting the server, and links in a real browser."""

import os
import socket
import sys
from urllib.parse import parse_qsl, urlsplit

import pytest

from app_driver import Browser, drag, listening, settle
from npuscope.cli import main
from npuscope.support.resources import app_root


def test_a_taken_port_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["app", f"--port={port}"]) == 2
    assert f"Port {port} is taken" in capsys.readouterr().err


@pytest.mark.parametrize("address", [":::", "1::2::3"])
def test_an_address_that_cannot_be_bound_is_named(capsys, address):
    assert main(["app", f"--address={address}"]) == 2
    assert f"Cannot listen on {address}" in capsys.readouterr().err


@pytest.fixture(scope="module")
def hosted_url(chromium, tmp_path_factory):
    """A fresh hosted server that was started in another folder."""
    options = ["--server.address=127.0.0.1", "--server.headless=true"]

    def command(port):
        return [
            sys.executable,
            "-m",
            "streamlit",
            "run",
            app_root() / "app.py",
            f"--server.port={port}",
            *options,
        ]

    environment = {name: value for name, value in os.environ.items() if not name.startswith("NPUSCOPE_")}
    with listening(command, cwd=tmp_path_factory.mktemp("elsewhere"), env=environment) as url:
        yield url


@pytest.fixture
def stranger(chromium, hosted_url):
    with Browser(chromium, hosted_url) as browser:
        yield browser


def link(page):
    address = urlsplit(page.url)
    return {"path": address.path.strip("/"), **dict(parse_qsl(address.query))}


def span(page, chart):
    return page.locator(f".st-key-chart-{chart} .js-plotly-plot").evaluate("(x) => x.layout.xaxis.range")


def test_a_zoom_and_the_player_open_on_another_server(browse, stranger):
    page = browse("hans", shape="512x512")
    whole = span(page, "hans-pdf")
    drag(page, "hans-pdf", 0.2, 0.4)
    settle(page)
    page.get_by_label("Predicted time", exact=True).fill("20")
    settle(page)
    zoomed, caption = span(page, "hans-pdf"), page.locator(".player span").inner_text()
    assert zoomed[1] - zoomed[0] < (whole[1] - whole[0]) / 3 and link(page)["frame"] == "20"

    again = stranger.open(**link(page))
    assert span(again, "hans-pdf") == pytest.approx(zoomed, abs=0.1)
    assert again.locator(".player span").inner_text() == caption

    again.locator(".st-key-chart-hans-pdf .nsewdrag").last.dblclick(force=True)
    settle(again)
    assert span(again, "hans-pdf") == whole and "zoom.hans-pdf" not in link(again)


def test_a_workbench_kernel_opens_on_another_server(browse, stranger):
    page = browse("workbench")
    page.get_by_role("spinbutton", name="tile").fill("512")
    page.keyboard.press("Enter")
    page.wait_for_url("**draft=**")
    settle(page)
    again = stranger.open(**link(page))
    assert again.locator("h2").inner_text() == page.locator("h2").inner_text()
    assert again.get_by_role("spinbutton", name="tile").input_value() == "512"


def test_an_unknown_page_opens_the_first_with_a_note(stranger):
    page = stranger.open("memroy", op="add")
    assert "the page memroy (there is no such page)" in page.get_by_test_id("stMain").inner_text()
    assert link(page)["op"] == "add"


def test_no_usage_statistics_are_sent_from_another_folder(stranger):
    """Streamlit's page asks its makers where to send them, which the Browser would also report."""
    page = stranger.open(op="add")
    loaded = page.evaluate("performance.getEntriesByType('resource').map((each) => new URL(each.name).host)")
    assert set(loaded) == {urlsplit(page.url).netloc}
    assert page.evaluate("getComputedStyle(document.documentElement).fontSize") == "14px"
