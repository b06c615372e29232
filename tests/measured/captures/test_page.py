"""The Device page and its charts."""

import tomllib
from pathlib import Path

import pytest

from app_driver import settle
from npuscope.measured.captures import charts as charts
from npuscope.measured.captures import open_capture
from npuscope.timing.profile_file import chip
from pages.state import audience
from pages.views.device import fitting, source


def test_the_demo_is_labelled_and_cannot_be_fitted_to(open_page):
    page = open_page("device")
    page.button(key="capture-demo").click().run()
    assert not page.exception and page.header[0].value.startswith("Predicted, not measured")
    assert "predicted by npuscope" in page.info[0].value
    assert "capture-fit" not in [button.key for button in page.button]


def test_the_sidebars_run_goes_beside_any_row(open_page):
    picks = {"capture": "demo", "capture.row": "4", "capture.against": "run"}
    page = open_page("device", op="add", shape="512x1024", chip="910b3", cores="4", **picks)
    assert any(title.value.endswith("the same") for title in page.subheader) and not page.warning


@pytest.mark.parametrize("is_local", [True, False])
def test_a_link_reads_no_path_without_a_click(open_page, write, step, monkeypatch, is_local):
    monkeypatch.setattr(audience, "is_local", lambda: is_local)
    page = open_page("device", **{"capture": "path", "capture.path": str(write(step))})
    assert not page.metric
    assert ("capture-open" in [button.key for button in page.button]) == is_local
    if is_local:
        page.button(key="capture-open").click().run()
        assert not page.exception and "Transpose" in page.header[0].value


def test_a_link_to_an_upload_says_so(open_page):
    assert "was an upload" in open_page("device", capture="upload").info[0].value


def test_a_stranger_fits_to_the_sidebars_run_within_bounds(open_page, write, task, monkeypatch):
    monkeypatch.setattr(audience, "is_local", lambda: False)
    rows = [task("Mine", 4, "8192", "8192", blocks=2), task("ZerosLike", 900, "268435456", "268435456")]
    picks = {"capture": "upload", "capture.row": "1", "capture.against": "run"}
    page = open_page("device", op="add", shape="8192", cores="2", chip="910b3", **picks)
    page.session_state[source._HELD] = source.Held("upload", "mine", open_capture(write(rows)))
    page.run().button(key="capture-fit").click().run()
    assert not page.exception and any("median error" in text.value for text in page.markdown)
    # As Back and Forward do.
    del page.query_params["capture.fit"]
    assert not any("median error" in text.value for text in page.run().markdown)
    page.query_params["capture.fit"] = "True"
    assert any("median error" in text.value for text in page.run().markdown)
    page.multiselect[0].select("ZerosLike (row 2)").run().button(key="capture-fit").click().run()
    assert "128 MiB" in page.error[0].value
    monkeypatch.setattr(fitting, "_HOSTED_INSTRUCTIONS", 10)
    page.multiselect[0].unselect("ZerosLike (row 2)").run().button(key="capture-fit").click().run()
    assert "at most 10 instructions" in page.error[0].value


def test_names_stay_text_in_charts(write, task):
    ranking = open_capture(write([task("<a href=x>%{y}", 90, "4096", "4096")])).ranking()
    for figure in (charts.savings(ranking), charts.roof(ranking, chip("910b3"))):
        shown = str([figure.layout.yaxis.ticktext, *(trace.hovertext for trace in figure.data)])
        assert "&lt;a href" in shown and "<a" not in shown and "%{y}" not in shown


def test_from_an_upload_to_a_profile(browse, write, step):
    step[1][1] = "=<b>*Mine*"
    page = browse("device")
    page.locator(".st-key-upload-capture-files input[type=file]").set_input_files(write(step))
    page.get_by_role("heading", name="most in =<b>*Mine*, which").wait_for()
    page.get_by_role("button", name="Fit to 2 rows").click()
    page.get_by_role("button", name="Download the profile").wait_for(timeout=90_000)
    settle(page)
    saved = {}
    for name in ("profile", "ranking"):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Download the {name}").click()
        saved[name] = Path(download.value.path()).read_text()
    assert tomllib.loads(saved["profile"])["launch_ns"]["source"] == "Fitted to op_summary_1.csv"
    assert ",'=<b>*Mine*," in saved["ranking"]
    browse("device", capture="upload").get_by_text("was an upload").wait_for()
