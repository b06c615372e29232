"""Steps through one pass of a 950 vector function."""

import streamlit as st

from npuscope.analysis.cores import core_words
from npuscope.analysis.places import line_words
from npuscope.charts.registers import pass_overview, step_detail
from npuscope.explain.path import source_text
from npuscope.machine.isa import REPEAT
from npuscope.record import remember
from npuscope.run import Run
from npuscope.support.translation import tr
from npuscope.values.registers import pass_bounds, replay_steps
from npuscope.values.stepping.history import History
from pages.state import settings
from pages.widgets.chart import Click, chart
from pages.widgets.terms import term
from pages.widgets.text import plain

PASS_SETTINGS = ("pass", "step", "byte")


def history_of(run: Run) -> History:
    """The one replay of a run, which all visitors who look at its values share."""
    return remember(run, "history", lambda: History(run.trace))


def register_steps(run: Run, row: int) -> None:
    """The function at `row`: controls, the values of the current step, and a picture of the whole pass."""
    bounds = pass_bounds(run.trace, row)
    passes = len(bounds) - 1
    group = run.tile_map.group[row]
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        number = settings.number(
            "pass",
            tr("Pass of {passes:,}", passes=passes),
            1,
            1,
            passes,
            resets=["step"],
            help=term("loop pass"),
            width=140,
        )
        steps = replay_steps(run.trace, row, bounds[number - 1], bounds[number], history_of(run))
        # The first step that combines two registers says more than a load does.
        telling = next((index for index, step in enumerate(steps) if len(step.operands) > 3), 0)
        current = (
            settings.number(
                "step", tr("Step of {count:,}", count=len(steps)), telling + 1, 1, len(steps), width=140
            )
            - 1
        )
        step = steps[current]
        what = f"**{plain(step.label)}**"
        if step.address is not None:
            what = tr("{step} at UB 0x{address:X}", step=what, address=step.address)
        core, tile = run.tile_map.core[group], run.tile_map.tile[group]
        line = plain(line_words(run.trace.sources, step.site.file, step.site.line))
        place = tr("{core}, tile {tile}, {line}", core=core_words(run.trace, core), tile=tile, line=line)
        with st.container(gap=None):
            st.markdown(f"{what} · {place}")
            st.code(source_text(run.trace, step.site.file, step.site.line), "python")

    def pick(click: Click) -> None:
        settings.update(step=click.meta + 1, byte=int(click.x))

    byte = settings.read("byte", lambda text: range(REPEAT)[int(text)], 0)
    chart(step_detail(step, byte), "step", alt=tr("The lanes that the current step reads and writes"))
    st.caption(
        tr(
            "What each step writes. Violet is a set mask bit, and blue is stronger for larger values. "
            "Click a lane to see the values around it."
        )
    )
    chart(
        pass_overview(steps, current, byte),
        "pass",
        on_click=pick,
        alt=tr("Every step of the pass, lane by lane"),
    )
