"""Saved runs in the app."""

import dataclasses

import numpy as np
import pytest

import npuscope
from app_driver import settle
from menus import choose_page
from npuscope.machine.isa import Op
from npuscope.service.audience import LIMITS_VARIABLE
from output.saved.gallery import Unpacked, as_bytes, made
from pages.state import audience, changes
from pages.state.addresses import page_names


def _uploaded(open_page, page, content, name="run.npuscope", **settings):
    app = open_page(page, op="saved", **settings)
    app.sidebar.file_uploader[0].set_value((name, content, "application/octet-stream")).run()
    assert not app.exception, [each.stack_trace for each in app.exception]
    return app


def _shown(app):
    return [each.value for each in (*app.main.header, *app.main.metric, *app.main.subheader, *app.main.error)]


@pytest.mark.parametrize("page", ["timeline", "why", "what_if", "memory", "vector", "checks", "hans", "step"])
def test_a_page_shows_what_it_shows_of_the_original(open_page, page):
    original = open_page(page, op="hans_pdf", shape="2x32768", dtype="bfloat16", seed=3)
    assert _shown(_uploaded(open_page, page, as_bytes(made("hans")))) == _shown(original) != []


@pytest.mark.parametrize("kind", ["launch file", "fault"])
def test_every_page_opens(open_page, monkeypatch, tmp_path, kind):
    monkeypatch.setattr(audience, "is_local", lambda: True)
    made(kind).save(tmp_path / "run")
    for page in set(page_names()) - {"accuracy", "learn"}:
        app = open_page(page, op="saved", saved="path")
        for box in (each for each in app.sidebar.text_input if each.key == "setting-saved.path"):
            box.set_value(str(tmp_path / "run")).run()
        assert not app.exception, (page, [each.stack_trace for each in app.exception])


def test_a_link_says_that_its_data_was_an_upload_and_shows_nobody_elses(open_page):
    assert _uploaded(open_page, "timeline", as_bytes(made("add"))).main.header
    app = open_page("timeline", op="saved")
    assert "was an upload" in app.main.info[0].value and not app.main.header


def test_a_link_reads_a_path_only_on_a_click_and_only_for_the_local_user(open_page, monkeypatch, tmp_path):
    made("add").save(tmp_path / "run")
    link = {"op": "saved", "saved": "path", "saved.path": tmp_path / "run"}
    app = open_page("timeline", **link)
    assert not app.main.header and not app.sidebar.text_input
    monkeypatch.setattr(audience, "is_local", lambda: True)
    app = open_page("timeline", **link)
    assert "asks to read" in app.main.warning[0].value and not app.main.header
    assert app.button(key="offer").click().run().main.header


def test_a_bad_file_or_one_past_the_limits_is_refused(open_page, monkeypatch):
    assert "not a saved run" in _uploaded(open_page, "timeline", b"hello").sidebar.error[0].value
    monkeypatch.setenv(LIMITS_VARIABLE, '{"instructions": 10}')
    assert "at most 10" in _uploaded(open_page, "timeline", as_bytes(made("add"))).main.error[0].value


def test_a_run_that_only_claims_to_be_hans(open_page):
    other = npuscope.profile("add", shape=(32768,), dtype="f16")
    claim = dataclasses.replace(other, name="hans_pdf", origin=made("hans").origin, knobs={})
    assert "This page shows HANS on" in _uploaded(open_page, "hans", as_bytes(claim)).main.caption[0].value
    file, trace = Unpacked(as_bytes(made("hans"))), made("hans").trace
    file.array("trace.value")[np.flatnonzero(trace.forms["op"][trace.form] == Op.COMPARE_SCALAR)] = 1 << 40
    assert "do not count a histogram" in _uploaded(open_page, "hans", bytes(file)).main.error[0].value


def test_chip_figures_retime_it(open_page):
    link = dict(zip(("chip.hbm_gb_s", "chip.mhz"), (123.5, 900), strict=True))
    assert set(link) <= set(changes.FIGURE_SETTINGS)
    retimed = _uploaded(open_page, "timeline", as_bytes(made("retimed")))
    assert _shown(_uploaded(open_page, "timeline", as_bytes(made("add")), **link)) == _shown(retimed)


def test_advice_applies_to_a_built_in_operators_run(open_page):
    app = _uploaded(open_page, "why", as_bytes(made("add")))
    before = _shown(app)
    assert _shown(app.button(key="apply-buffers").click().run()) != before
    back = next(each for each in app.sidebar.button if each.label == "Back to the saved run")
    assert _shown(back.click().run()) == before


def test_an_upload_in_a_browser_follows_from_page_to_page(browse, tmp_path):
    made("launch file").save(tmp_path / "softmax.npuscope")
    page = browse("timeline", op="saved")
    page.locator("input[type=file]").set_input_files(tmp_path / "softmax.npuscope")
    page.get_by_text(str(made("launch file").verdict)).wait_for()
    choose_page(page, "why")
    page.get_by_text(str(made("launch file").roofline)).wait_for()
    settle(page)
