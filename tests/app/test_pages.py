"""Every page, with every operator."""

import pytest
from streamlit.testing.v1 import AppTest

from npuscope.operators import OPERATORS
from npuscope.service import starters
from npuscope.support.resources import app_root
from pages.state.addresses import page_names
from representative import REPRESENTATIVE

_OTHERS = [name for name in OPERATORS if name not in REPRESENTATIVE]


@pytest.mark.parametrize("operator", _OTHERS)
def test_every_other_operator_opens_verified(open_page, operator):
    app = open_page("timeline", op=operator)
    assert not app.error and {figure.label: figure.value for figure in app.metric}["Output"] == "Verified"


def test_a_phase_is_one_choice_away(open_page):
    app = open_page("timeline", op="top_k_gating", shape="decode")
    assert app.session_state["phase"] == "decode"
    app.button_group("phase").set_value("prefill").run()
    assert app.text_input("setting-shape").value == "512x32"
    app.text_input("setting-shape").set_value("7x32").run()
    assert app.session_state["phase"] is None


@pytest.mark.parametrize("operator", REPRESENTATIVE)
@pytest.mark.parametrize("page", page_names())
def test_a_page_opens_on_an_answer(open_page, page, operator):
    app = open_page(page, op=operator)
    assert not app.error
    assert app.main.header or app.main.info
    if page in ("learn", "layer"):
        # It has no controls for the run, and keeps their settings for the next page.
        assert app.session_state["settings"].texts["op"] == operator
        return
    # Opening the workbench makes its kernel the one that every page shows.
    kept = app.selectbox("setting-op").value
    assert kept == ("workbench" if page == "workbench" else operator)


@pytest.mark.parametrize("page", page_names())
def test_a_page_takes_a_whole_selection(open_page, page):
    # The Workbench runs a kernel of its own.
    line, window = ("kernel.py:1", "2_3") if page == "workbench" else ("hans_pdf/kernel.py:1", "10_12")
    app = open_page(page, core=3, at_tile=1, line=line, window=window)
    assert not app.error
    assert not [note for note in app.info if "Ignored" in note.value]


@pytest.mark.parametrize(
    "settings",
    [{"op": "add", "shape": "1"}, {"op": "ones_like", "shape": "()"}, {"op": "ones_like", "shape": "0"}],
    ids=["one element", "scalar", "empty"],
)
@pytest.mark.parametrize("page", page_names())
def test_a_page_takes_the_smallest_runs(open_page, page, settings):
    assert not open_page(page, **settings).error


def test_the_entry_point_shows_a_result_without_a_click():
    app = AppTest.from_file(app_root() / "app.py", default_timeout=240).run()
    assert not app.exception
    assert "-bound: " in app.header[0].value
    assert {figure.label: figure.value for figure in app.metric}["Output"] == "Verified"


@pytest.mark.parametrize("start", [name for name in starters.titles() if name not in _OTHERS])
def test_every_page_opens_on_a_workbench_kernel(open_page, start):
    for page in page_names():
        assert not open_page(page, op="workbench", start=start).error, page


@pytest.mark.parametrize(
    ("operator", "tensor", "contents"),
    [("matmul", "bias", "null"), ("flash_attention", "scores_workspace", "unwritten")],
)
def test_the_workbench_starts_from_an_operator_on_the_cube(open_page, operator, tensor, contents):
    app = open_page("workbench", op=operator)
    assert not app.error and {figure.label: figure.value for figure in app.metric}["Output"] == "Verified"
    (box,) = (each for each in app.selectbox if each.label.replace("\\", "") == f"Contents of {tensor}")
    assert box.value == contents
