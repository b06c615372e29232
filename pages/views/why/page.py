"""The Why this long page."""

import streamlit as st

from npuscope.analysis.cores import pipes_of
from npuscope.analysis.wording import format_percent, format_time
from npuscope.charts.critical import path_sums
from npuscope.charts.roofline import roofline_chart
from npuscope.machine.architecture import EVERY_PIPE, VECTOR_CORE
from npuscope.run import Run
from npuscope.support.translation import tr
from pages.state import selection, settings
from pages.state.addresses import go_to
from pages.views.why import advice
from pages.widgets.chart import Click, chart
from pages.widgets.current import current_run
from pages.widgets.problems import show_stopped
from pages.widgets.run_figures import run_figures
from pages.widgets.terms import term
from pages.widgets.text import Figure, figure_row, headline, section
from pages.widgets.timeline.component import live_timeline

_PATH_HEIGHT, _LANE_HEIGHT = 190, 17


def show() -> None:
    run = current_run()
    if not run.finished:
        show_stopped(tr("A kernel that stopped has no time to explain"))
        return
    st.html(advice.STYLE)
    headline(str(run.verdict))
    _figures(run)
    section(tr("Advice"), term("advice"))
    # Filled last, since it runs the kernel again.
    advice_box = st.container(gap="xsmall")
    _critical_path(run)

    left, right = st.columns(2, gap="large")
    with left:
        section("Roofline", term("roofline"))
        st.caption(tr("{sentence}.", sentence=run.roofline))
        chart(roofline_chart(run), "roofline", alt=tr("Roofline with this run on it"))
    with right:
        section(
            tr("Barriers"), tr("Each line's barriers are taken away alone: two may cover for each other.")
        )
    with advice_box:
        advice.advice_cards(run)
    with right:
        advice.barriers(run)


def _figures(run: Run) -> None:
    roof, mix = run.roofline, run.trace.mix
    cube = Figure(tr("Cube roof"), format_percent(roof.cube_share), term("Cube utilisation"))
    about = tr("Active lanes, against full repeats on every core in every cycle.")
    vector = Figure(tr("Vector roof"), format_percent(roof.vector_share), about)
    launch = run.critical_path["share"][run.critical_path["pipe"] == "launch"].sum()
    figure_row(
        *run_figures(run, "Predicted time"),
        Figure(
            tr("Ideal copy time"),
            format_time(roof.memory_share * run.time_us),
            term("ideal copy time", *["reread"] * mix.cubes),
        ),
        Figure(
            tr("{memory} roof", memory=roof.memory),
            format_percent(roof.memory_share),
            tr("Ideal copy time over predicted time. It passes 100 % where L2 keeps what is written."),
        ),
        *[cube] * mix.cubes,
        *[vector] * bool(mix.vectors),
        *run_figures(run, "Atomic wait"),
        Figure(
            tr("Launch and start-up"),
            format_percent(launch),
            tr("The share of the time that starts the task and a core, and reports the end."),
        ),
    )


def _critical_path(run: Run) -> None:
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        section(tr("Critical path"), term("critical path"))
        if st.button(tr("Show on the timeline"), icon=":material/view_timeline:", type="tertiary"):
            settings.update(critical=True)
            go_to("timeline")
    more_lanes = len(pipes_of(run)) - len(VECTOR_CORE.pipes)
    live_timeline(run, tracks=("path",), panels=False, height=_PATH_HEIGHT + _LANE_HEIGHT * more_lanes)
    if account := _path_and_verdict(run):
        st.caption(account)
    sums = {
        "line": (tr("By line"), tr("Click a line's bar to pick it."), tr("The critical path by line")),
        "pipe": (tr("By pipe"), None, tr("The critical path by pipe")),
        "cause": (
            tr("By cause"),
            tr("Why the next instruction on the path waited for it."),
            tr("The critical path by cause"),
        ),
    }
    for (by, (title, about, alt)), column in zip(sums.items(), st.columns([9, 5, 5.5]), strict=True):
        with column:
            section(title, about)
            chart(path_sums(run, by), f"by-{by}", on_click=_pick if by == "line" else None, alt=alt)


def _path_and_verdict(run: Run) -> str:
    """The headline measures busy time and the charts the path, so this leads from one share to the other."""
    verdict, path = run.verdict, run.critical_path
    if verdict.bound == "launch":
        return ""
    if verdict.bound == "atomic":
        return tr(
            "The headline's {share} is the wait of the core that waits longest. The path does not wait: it "
            "follows the copies that were waited for, which have {on_path} under the cause Atomic.",
            share=format_percent(verdict.share),
            on_path=format_percent(path["share"][path["cause"] == "atomic"].sum()),
        )
    own = path[path["pipe"] == verdict.bound]
    is_named = [place in verdict.lines for place in zip(own["file"], own["line"], strict=True)]
    named, whole = own["share"][is_named].sum(), own["share"].sum()
    # Rounded first, so that the parts add up as they are written.
    busy, on_lines, in_all = (round(100 * share) for share in (verdict.share, named, whole))
    fields = {
        "pipe": next(pipe.title for pipe in EVERY_PIPE if pipe.key == verdict.bound),
        "whole": format_percent(whole),
        "busy": format_percent(verdict.share),
        "gap": f"{abs(on_lines - busy)} %",
        "others": f"{in_all - on_lines} %",
    }
    if on_lines >= busy:
        return tr(
            "{pipe} has {whole} of the path: the headline's {busy}, in which its lines keep {pipe} busy, "
            "plus {gap} in which they hold the path without being busy, plus {others} on other lines.",
            **fields,
        )
    return tr(
        "{pipe} has {whole} of the path: the headline's {busy}, in which its lines keep {pipe} busy, less "
        "{gap} of that which is off the path, plus {others} on other lines.",
        **fields,
    )


def _pick(click: Click) -> None:
    file, line = click.customdata
    if line:
        selection.pick_line(file, int(line))
