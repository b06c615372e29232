"""The Timeline page."""

import streamlit as st

from npuscope.analysis.cores import core_words
from npuscope.analysis.wording import counted
from npuscope.charts.flame import flame_graph
from npuscope.charts.gantt import core_in_focus
from npuscope.charts.selection import Selection
from npuscope.run import Run
from npuscope.support.translation import tr, trp
from pages.state import selection, settings
from pages.state.addresses import go_to
from pages.views.timeline import memory
from pages.views.timeline.core_tables import core_table, tile_table
from pages.widgets.chart import Click, chart
from pages.widgets.current import current_run
from pages.widgets.run_figures import run_figures
from pages.widgets.terms import term
from pages.widgets.text import figure_row, headline, section
from pages.widgets.timeline.component import TRACKS, live_timeline

_FIGURES = (
    *("Predicted time", "Estimated", "Instructions", "DMA in", "DMA out", "Bandwidth"),
    *("Cube use", "Fractals", "Repeats", "Mask use", "Atomic wait", "Output"),
)
_SPARED_IF_MIXED = ("Bandwidth", "Repeats")
"""To keep the figures of both kinds of core in one row."""


def show() -> None:
    run = current_run()
    with st.container(horizontal=True, horizontal_alignment="distribute", key="answer"):
        issued = counted(len(run.trace), "instruction")
        headline(
            str(run.verdict)
            if run.finished
            else tr("The kernel issued {instructions} before it stopped", instructions=issued)
        )
        _tour_button()
    spared = _SPARED_IF_MIXED * (run.trace.mix.size > 1)
    figure_row(*run_figures(run, *(label for label in _FIGURES if label not in spared)))
    if _timeline_and_tables(run, ("path", "map"), None) == "memory":
        sentence, figures = memory.answer(run)
        section(sentence)
        figure_row(*figures)
        memory.tables_of(run)


def show_memory() -> None:
    """The same page, opened on what a core's memories hold."""
    run = current_run()
    sentence, figures = memory.answer(run)
    headline(sentence)
    figure_row(*figures)
    if _timeline_and_tables(run, ("cubes", "cores", "path", "peak", "mask"), "memory") == "memory":
        memory.tables_of(run)


def _timeline_and_tables(run: Run, folded: tuple[str, ...], opened: str | None) -> str | None:
    """Gives the tables that are open. Only while some are does a pick draw the page again."""
    titles = {
        "cores": trp("table", "Cores"),
        "tiles": tr("Tiles"),
        "functions": tr("Functions"),
        "memory": tr("Buffers, tensors and atomics"),
    }
    table = settings.read_choice("table", titles, opened)
    live_timeline(run, tracks=TRACKS, folded=folded, redraws=table is not None)
    options = {"label_visibility": "collapsed", "required": opened is not None}
    settings.choice("table", tr("Tables"), titles, opened, st.pills, **options)
    picked = selection.current(run)
    if table == "cores":
        section(tr("Cores (times in µs)"), term("core"))
        core_table(run, picked)
    elif table == "tiles":
        core = core_in_focus(run, picked)
        section(tr("Tiles of {core} (times in µs)", core=core_words(run.trace, core)), term("tile"))
        tile_table(run, core, picked)
    elif table == "functions":
        _flame_graph(run, picked)
    return table


def _flame_graph(run: Run, picked: Selection) -> None:
    def pick(click: Click) -> None:
        file, line = click.customdata
        selection.pick_line(file, int(line))

    section(
        tr("Time by function")
        if picked.core is None
        else tr("Time by function on {core}", core=core_words(run.trace, picked.core)),
        tr(
            "Under each call are the calls and lines within it, in the colour of their busiest pipe. Pipes "
            "overlap, so their sum may exceed the run's time. Click a bar to pick its line."
        ),
    )
    chart(flame_graph(run, picked), "flame", on_click=pick, alt=tr("Flame graph of busy time by function"))


def _tour_button() -> None:
    """Newcomers arrive with no settings, and see it until they change one."""
    if settings.query() in ("", "lang=en", "lang=zh") and st.button(
        tr("New to NPUs? Take the tour"), key="tour", icon=":material/school:", type="primary"
    ):
        go_to("learn")
