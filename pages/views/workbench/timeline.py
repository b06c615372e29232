"""The timeline beside the editor: the kernel as it stands, and any baseline on the same axis."""

import contextlib

import streamlit as st

from npuscope.run import Run
from npuscope.support.errors import Error
from npuscope.support.translation import tr
from pages.sidebar.bench import versions
from pages.state import baseline
from pages.widgets import comparing
from pages.widgets.current import run_of
from pages.widgets.differences import differences, outcome, titles
from pages.widgets.text import plain
from pages.widgets.timeline.component import live_timeline

HEIGHT = 400


def show(run: Run | None) -> None:
    """Without a run, as in the middle of an edit, the last one that there was stays in view."""
    if run and run.finished:
        versions.note()
    bar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="bench-compare")
    with st.container(key="bench-notices"):
        shown = run or _latest()
        before = comparing.baseline_run() if shown and shown.finished else None
    found = differences(before, shown) if before and shown else []
    if shown is None:
        with st.container(height=HEIGHT, horizontal_alignment="center", vertical_alignment="center"):
            st.caption(tr("The timeline appears when the kernel runs."), width="content")
    elif found:
        pair = titles(found)
        live_timeline(
            shown,
            height=HEIGHT,
            tracks=("cubes", "cores", "core"),
            folded=("core",),
            panels=False,
            beside=before,
            titles=pair,
        )
    else:
        live_timeline(shown, height=HEIGHT, tracks=("cubes", "cores", "core"), panels=False)
    with bar:
        if run is None:
            note = tr("The last version that ran.") if shown else ""
        elif before:
            note = outcome(before, run) if found else tr("This is the baseline. Edit, to compare.")
        else:
            note = tr("Click an instruction to go to its line.")
        st.caption(plain(note), width="stretch")
        if run and run.finished:
            _compare_menu(run)


def _latest() -> Run | None:
    with contextlib.suppress(Error):
        return run_of(version.request, shows_fault=False) if (version := versions.latest()) else None
    return None


def _compare_menu(run: Run) -> None:
    options = versions.earlier()
    options["pin"] = comparing.Option(tr("This version, as you go on editing"), baseline.pin)
    options |= comparing.other_chips(run)
    if baseline.get():
        options["nothing"] = comparing.Option(tr("Nothing: stop comparing"), baseline.drop)
    comparing.menu(tr("Compare with"), "compare", options, ":material/compare_arrows:")
