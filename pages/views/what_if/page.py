"""The What if page."""

import time
from dataclasses import replace
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from npuscope.analysis.wording import format_time
from npuscope.explain.ranking import is_ranked
from npuscope.machine.architecture import VECTOR_ONLY, Mix
from npuscope.run import Run
from npuscope.support.errors import Error
from npuscope.support.translation import tr
from pages.sidebar.bench import versions
from pages.state import baseline, changes, choice, settings
from pages.views.what_if import moved, ranking, suppose
from pages.views.what_if.figure_changes import figure_changes
from pages.widgets import comparing
from pages.widgets.buttons import setting_button
from pages.widgets.current import current_run, recall
from pages.widgets.differences import Difference, differences, outcome, tensors_of, titles
from pages.widgets.problems import show_stopped
from pages.widgets.text import headline, plain
from pages.widgets.timeline.component import live_timeline

_STYLE = Path(__file__).with_name("style.css")
_MIX = "mix of the sliders"
_TIMELINE_HEIGHT = 410
_MIXED_HEIGHT = 170
_HEAD_START_S = 0.17
"""The browser lays out all that has arrived before it paints any. After a slider, the answer goes ahead."""


def show() -> None:
    st.html(_STYLE)
    top, runs = st.container(key="what-if-answer", gap="xsmall"), st.container(key="what-if-runs")
    controls = st.container(border=True, gap="xsmall")
    sliders, line = controls.container(key="sliders"), controls.container()
    try:
        with top:
            notices = st.container()
            with notices:
                run = current_run()
    except Error:
        # A figure on which the kernel fails can still be moved back.
        _sliders(sliders, st.session_state.get(_MIX, VECTOR_ONLY))
        raise
    st.session_state[_MIX] = run.trace.mix
    if not run.finished:
        _sliders(sliders, run.trace.mix)
        with top:
            show_stopped(tr("A kernel that stopped has no time to compare"))
        return
    after, supposition = suppose.supposed_line(run)
    with notices:
        before = _baseline(run)
        found = differences(before, run) + [Difference("", "", supposition)] * bool(supposition)

    # What a slider changes is sent first, and the ranking, which may have to run the kernel, last.
    answer = top.container()
    if found:
        with answer:
            headline(outcome(before, after))
    elif not is_ranked(run):
        # Only now, since a placeholder blanks what stood there.
        with (answer := answer.empty()):
            headline(tr("This run takes {time}. Trying each change…", time=format_time(run.time_us)))
    top.markdown(_about(before, found))
    bar = top.container()
    with runs:
        figure_changes(before if found else None, after)
        left, right = st.columns([3, 7], gap="medium")
    with right:
        _timelines(before, run, after, found)
    if found and any(map(settings.is_fresh, changes.FIGURE_SETTINGS)):
        time.sleep(_HEAD_START_S)
    _sliders(sliders, run.trace.mix)
    with notices:
        origin = ranking.start(run, bool(found))
    with line:
        suppose.line_controls(run if supposition else origin.run)
    with bar:
        _compare_bar(origin.run, is_compared=bool(found))
    if found:
        moved.show(before, after)
    with left:
        ranked = ranking.show(origin, run.chip)
    if not found:
        with answer:
            headline(ranking.answer(run, ranked))


def _sliders(box: DeltaGenerator, mix: Mix) -> None:
    chosen, stock = choice.get(), changes.stock_chip()
    if stock and not isinstance(chosen, Error):
        with box:
            suppose.chip_sliders(stock, chosen.request.recipe.chip, mix)


def _baseline(run: Run) -> Run:
    """Until one is pinned, it is the first run of this kernel seen here, on its chip as built."""
    if baseline.get() is None:
        figures = [name for name, text in settings.texts(changes.FIGURE_SETTINGS).items() if text]
        if figures and not st.session_state.pop("stock tried", False):
            st.session_state["stock tried"] = True
            baseline.pin_without(figures)
    else:
        st.session_state["stock tried"] = False
        if before := comparing.baseline_run():
            return before
    baseline.pin(by_hand=False)
    return run


def _timelines(before: Run, run: Run, after: Run, found: list[Difference]) -> None:
    """`after` is `run`, or `run` with a line supposed faster."""
    again, site_scale = recall(run), after.site_scale
    live_timeline(
        after,
        height=_TIMELINE_HEIGHT + _MIXED_HEIGHT * (run.trace.mix.size > 1),
        tracks=("cubes", "cores", "core"),
        folded=("core",) if found else (),
        panels=False,
        beside=before if found else None,
        titles=titles(found) if found else None,
        remade={} if after is run else {after: lambda: replace(again(), site_scale=site_scale)},
    )


def _about(before: Run, found: list[Difference]) -> str:
    facts = {"kernel": before.name, "tensors": tensors_of(before), "chip": tr(before.chip.title)}
    about = f":small[{plain(tr('Baseline: {kernel}, {tensors}, on the {chip}.', **facts))}]"
    hint = tr("Click a change, move a slider, pick a line, or change anything in the sidebar.")
    return f"{about} {' '.join(f':violet-badge[{plain(each)}]' for each in found) or f':small[{hint}]'}"


def _compare_bar(run: Run, is_compared: bool) -> None:
    edits = versions.earlier() if settings.read("op", str, "") == "workbench" else {}
    about = tr("This run becomes the baseline, and the other is set beside it.")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="what-if-compare"):
        st.markdown(f"**{tr('Compare with')}**", width="content", help=about)
        comparing.menu(tr("Another chip"), "compare-chip", comparing.other_chips(run), ":material/memory:")
        comparing.menu(
            tr("Another tiling"), "compare-tiling", comparing.other_tilings(run), ":material/tune:"
        )
        comparing.menu(
            tr("Another kernel"), "compare-kernel", comparing.other_kernels(run), ":material/code:"
        )
        comparing.menu(tr("Before the edit"), "compare-edit", edits, ":material/history:")
        st.space("stretch")
        if baseline.is_by_hand():
            help = tr("Stop comparing with the pinned run.")
            st.button(tr("Unpin"), key="unpin", icon=":material/keep_off:", help=help, on_click=baseline.drop)
        st.button(
            tr("Pin as baseline"),
            key="pin",
            icon=":material/keep:",
            help=tr("Compare with the current run from now on. A line supposed faster is left out."),
            disabled=not is_compared and baseline.is_by_hand(),
            on_click=baseline.pin,
        )
        reset = dict.fromkeys([*changes.FIGURE_SETTINGS, *suppose.LINE_SETTINGS])
        setting_button(
            tr("Reset"), "reset", reset, help=tr("Reset the controls below."), icon=":material/undo:"
        )
