import gc
import io
import weakref
import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import npuscope
from app_driver import settle
from npuscope.output.export.cut import Cut
from npuscope.output.export.files import FORMATS
from npuscope.service import downloads
from output.export.trace_rules import load
from pages.shell import share
from pages.sidebar import choosing

SMALL = {"op": "add", "shape": "20000"}


def buttons(app):
    return {each.key: each.proto for each in app.get("download_button") if each.key.startswith("download-")}


def opened(app):
    app.button(key="share").click().run()
    assert not app.exception
    return app


def test_nothing_is_made_or_estimated_until_asked_for(open_page, monkeypatch):
    asked, estimate = [], downloads.expected_bytes
    monkeypatch.setattr(downloads, "expected_bytes", lambda *given: asked.append(given) or estimate(*given))
    monkeypatch.setattr(downloads, "made", lambda *_: pytest.fail("made without a click"))
    app = open_page(**SMALL)
    assert not asked and not buttons(app)
    assert len(buttons(opened(app))) == 6 and len(asked) == 4


def test_the_cut_starts_from_what_is_picked(open_page):
    app = opened(open_page(**SMALL, core=2, window="1_2"))
    fields = {each.label: each.value for each in (*app.text_input, *app.number_input)}
    assert [fields["From (µs)"], fields["To (µs)"]] == [1, 2]
    assert "2" in [each.value for each in app.text_input if each.label == "Cores"]
    assert any("core=2" in each.value and "window=1_2" in each.value for each in app.code)


def test_a_link_says_what_it_cannot_carry(open_page, monkeypatch):
    controls = choosing.controls
    assert not opened(open_page(**SMALL)).info
    monkeypatch.setattr(choosing, "controls", lambda: replace(controls(), left_out=("*w*.npy",)))
    assert r"cannot carry \*w\*.npy" in opened(open_page(**SMALL)).info[0].value


def test_strangers_get_no_large_download(open_page, monkeypatch, run):
    monkeypatch.setattr(share, "HOSTED_BYTES", 50_000)
    found = buttons(opened(open_page(**SMALL)))
    assert found["download-trace"].disabled and not found["download-msprof"].disabled
    with pytest.raises(npuscope.InputError, match="takes over"):
        downloads.made(downloads.export(Cut.of(run), "trace", None).write, lambda: run, 50_000)


def test_downloads_are_about_as_large_as_said_and_keep_no_run(any_run):
    run = replace(any_run)
    offered = [downloads.export(Cut.of(run), format, None) for format in FORMATS] + downloads.whole(
        run, npuscope.Limits()
    )
    alive = weakref.ref(run)
    del run
    gc.collect()
    assert alive() is None
    for each in offered[:4]:
        assert 0.4 < len(downloads.made(each.write, lambda: any_run, 1 << 30)) / each.expected_bytes < 2.5, (
            each.title
        )


def test_downloads_in_a_browser(browse, tmp_path):
    page = browse("memory", **SMALL, core=1)
    page.locator(".st-key-share button").click()

    def download(key):
        with page.expect_download() as coming:
            page.locator(f".st-key-download-{key} button").click()
        return coming.value.suggested_filename, Path(coming.value.path()).read_bytes()

    name, data = download("trace")
    assert name == "add-trace.json"
    assert {each.args["block"] for each in load(data.decode()).slices} == {"1"}
    assert page.locator(".st-key-share-link code").first.inner_text() == page.url
    assert len(zipfile.ZipFile(io.BytesIO(download("msprof")[1])).namelist()) == 3
    assert "lines.parquet" in zipfile.ZipFile(io.BytesIO(download("parquet")[1])).namelist()
    assert download("report")[1].lower().startswith(b"<!doctype html")
    name, data = download("run")
    (tmp_path / name).write_bytes(data)
    run = npuscope.open_run(tmp_path / name)

    cores = page.get_by_role("dialog").get_by_label("Cores")
    cores.fill("999")
    cores.press("Enter")
    page.get_by_text("There is no core 999").wait_for()
    cores.fill("0, 2")
    cores.press("Enter")
    settle(page)
    table = pd.read_csv(io.BytesIO(zipfile.ZipFile(io.BytesIO(download("csv")[1])).read("instructions.csv")))
    assert table["row"].tolist() == run.instructions.query("core in (0, 2)").index.tolist()
