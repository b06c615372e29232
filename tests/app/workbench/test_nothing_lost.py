"""Whatever replaces the editor's text or the baseline leaves the user's own to go back to."""

from dataclasses import replace

import pytest
import streamlit as st

import npuscope
from app_driver import turn_to
from npuscope.recipes.launchfile.draft import Draft
from npuscope.service import starters
from pages.state import audience
from pages.views.workbench import page as workbench

SWIGLU = starters.draft("fused_swiglu")
MINE = replace(SWIGLU, code=f"{SWIGLU.code}# mine\n")
BACK = "earlier edits"


def start_from(app, name):
    app.menu_button(key="starter").click(name).run()
    assert not app.exception, [each.message for each in app.exception]
    return app.session_state["bench"].draft


def test_edits_outlast_two_lessons(open_page):
    app = open_page("learn", op="workbench", draft=MINE.link(), **{"learn.lesson": "race"})
    for value in (1, 2):
        app.query_params["learn.value"] = str(value)
        app.run().button(key="chip-open-checks").click().run()
        assert Draft.from_link(app.query_params["draft"]) != MINE
    assert start_from(turn_to(app, "workbench"), BACK) == MINE


def test_every_edit_outlasts_any_number_of_examples(open_page):
    app = open_page("workbench", op="workbench", draft=MINE.link())
    start_from(app, "row_softmax")
    second = app.slider(key="bench-knob-cores").set_value(3).run().session_state["bench"].draft
    start_from(app, "strided_copy")
    start_from(app, "fused_swiglu")
    assert start_from(app, f"{BACK} 2") == MINE
    assert start_from(app, BACK) == second


def test_what_was_typed_just_before_goes_with_its_own_kernel(open_page):
    app = open_page("workbench", op="workbench")
    app.session_state[f"ace-code-{app.session_state['buffer-code'].revision}"] = MINE.code
    assert start_from(app, "row_softmax") == starters.draft("row_softmax")
    assert start_from(app, BACK) == MINE


def test_the_local_users_edits_outlast_opened_files_and_a_reload(open_page, monkeypatch, tmp_path):
    monkeypatch.setattr(audience, "is_local", lambda: True)
    app = open_page("workbench", op="workbench", draft=MINE.link())
    for name in ("row_softmax", "strided_copy"):
        (tmp_path / "saved.toml").write_text(starters.draft(name).packed(), "utf-8")
        app.text_input(key="opened-path").set_value(str(tmp_path / "saved.toml")).run()
    assert start_from(open_page("workbench", **app.query_params), BACK) == MINE


def test_a_strangers_link_does_not_lead_to_their_other_edits(open_page):
    app = open_page("workbench", op="workbench", draft=MINE.link())
    start_from(app, "row_softmax")
    assert set(app.query_params) == {"op", "start"}


def test_a_launch_file_that_is_refitted_is_kept(open_page):
    other = replace(MINE, code=starters.draft("strided_copy").code)
    app = open_page("workbench", op="workbench", draft=other.link())
    next(each for each in app.button if each.label == "Update the launch file").click().run()
    assert app.session_state["bench"].draft != other
    assert start_from(app, BACK) == other


def test_a_saved_run_opens_in_the_other_pages_and_leaves_the_edits(open_page, monkeypatch):
    monkeypatch.setattr(workbench, "go_to", lambda page: st.session_state.update(went=page) or st.stop())
    app = open_page("workbench", op="workbench", draft=MINE.link())
    app.selectbox(key="setting-op").set_value("saved").run()
    assert app.session_state["went"] == "timeline"
    assert app.query_params == {"op": "saved", "draft": MINE.link()}


@pytest.mark.parametrize("by_hand", [True, False])
def test_apply_replaces_only_a_baseline_that_nobody_pinned(open_page, by_hand):
    pin = {"baseline.cores": 1} | ({"baseline": "pinned"} if by_hand else {})
    app = open_page("why", op="add", shape="65536", cores=2, buffers=1, **pin)
    app.button(key="apply-buffers").click().run()
    assert app.query_params.get("baseline.cores") == ("1" if by_hand else None)


def test_a_pin_outlasts_a_reload_and_a_lesson(open_page):
    link = {"op": "add", "shape": "4096", "baseline": "pinned", "learn.lesson": "race"}
    app = open_page("learn", **open_page("learn", **link).query_params)
    app.button(key="chip-open-checks").click().run()
    pinned = turn_to(app, "what_if").session_state["baseline"]
    assert (pinned.by_hand, pinned.texts["op"], pinned.texts["shape"]) == (True, "add", "4096")


def test_a_pin_that_does_not_run_stays_pinned(open_page):
    app = open_page("what_if", op="add", shape="65536", baseline="pinned", **{"baseline.tile": 60_000})
    assert "does not run" in app.warning[0].value
    assert (app.query_params["baseline"], app.query_params["baseline.tile"]) == ("pinned", "60000")


def test_a_pin_waits_with_its_link_for_the_click(open_page, monkeypatch, tmp_path):
    monkeypatch.setattr(audience, "is_local", lambda: True)
    npuscope.profile("add", shape=(4096,)).save(file := tmp_path / "add.npuscope")
    link = {"saved": "path", "saved.path": file, "baseline": "pinned", "baseline.l2": "warm"}
    app = open_page("what_if", op="saved", **link)
    app.button(key="offer").click().run()
    assert app.session_state["baseline"].request.recipe.l2 == "warm"
    assert app.query_params["baseline"] == "pinned"
