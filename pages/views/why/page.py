"""The Why this long page."""

import streamlit as st

from npuscope.analysis.wording import format_percent, format_time
from npuscope.charts.critical import path_chart, path_sums
from npuscope.charts.roofline import roofline_chart
from npuscope.run import Run
from pages.state import selection, settings
from pages.state.addresses import go_to
from pages.views.why import advice
from pages.widgets.chart import Click, chart
from pages.widgets.current import current_run
from pages.widgets.problems import show_stopped
from pages.widgets.run_figures import run_figures
from pages.widgets.terms import term
from pages.widgets.text import Figure, figure_row, headline, section
from pages.widgets.toolbar import toolbar


def show() -> None:
    run = current_run()
    if not run.finished:
        show_stopped("A kernel that stopped has no time to explain")
        return
    st.html(advice.STYLE)
    headline(str(run.verdict))
    _figures(run)
    section("Advice", term("advice"))
    # Filled last, since it runs the kernel again.
    advice_box = st.container(gap="xsmall")
    _critical_path(run)

    left, right = st.columns(2, gap="large")
    with left:
        section("Roofline", term("roofline"))
        st.caption(f"{run.roofline}.")
        chart(roofline_chart(run), "roofline", alt="Roofline with this run on it")
    with right:
        section("Barriers", "Each line's barriers are taken away alone: two may cover for each other.")
        advice.barrier_table(run)
    with advice_box:
        advice.advice_cards(run)


def _figures(run: Run) -> None:
    roof = run.roofline
    launch = run.critical_path["share"][run.critical_path["cause"] == "launch"].sum()
    figure_row(
        *run_figures(run, "Predicted time"),
        Figure("Ideal copy time", format_time(roof.memory_share * run.time_us), term("ideal copy time")),
        Figure(
            f"{roof.memory} roof",
            format_percent(roof.memory_share),
            "Ideal copy time over predicted time. It passes 100 % where L2 keeps what is written.",
        ),
        Figure(
            "Vector roof",
            format_percent(roof.compute_share),
            "Active lanes, against full repeats on every core in every cycle.",
        ),
        *run_figures(run, "Atomic wait"),
        Figure(
            "Launch and start-up",
            format_percent(launch),
            "The share of the time that starts the task and a core, and reports the end.",
        ),
    )


def _critical_path(run: Run) -> None:
    picked = selection.current(run)
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        section("Critical path", term("critical path"))
        if st.button("Show on the timeline", icon=":material/view_timeline:", type="tertiary"):
            settings.update(critical=True)
            go_to("timeline")
    toolbar(run, picked, "Drag to zoom, double-click to reset. Click a line's bar to pick it.")
    chart(path_chart(run, picked), "path", zooms_time=True, alt="The critical path, by pipe over time")
    for by, column in zip(("line", "pipe", "cause"), st.columns([9, 5, 5.5]), strict=True):
        with column:
            about = "Why the next instruction on the path waited for it." if by == "cause" else None
            section(f"By {by}", about)
            on_click = _pick if by == "line" else None
            chart(path_sums(run, by), f"by-{by}", on_click=on_click, alt=f"The critical path by {by}")


def _pick(click: Click) -> None:
    file, line = click.customdata
    if line:
        selection.pick_line(file, int(line))
