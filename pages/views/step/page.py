"""The Stepper page."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from npuscope.analysis.cores import core_title
from npuscope.charts.step import memory_map, value_table
from npuscope.charts.step_matrices import matrix_sheet
from npuscope.machine.isa import Op
from npuscope.run import Run
from npuscope.support.translation import tr
from npuscope.values.stepping.moves import Moves
from npuscope.values.stepping.operands import operand_groups
from npuscope.values.stepping.places import Buffers
from npuscope.values.stepping.words import sentence
from pages.state import selection
from pages.views.step import controls, position
from pages.views.step.sheet import context, sheet
from pages.views.step.watch import watch
from pages.widgets.current import current_run
from pages.widgets.registers import history_of, register_steps
from pages.widgets.text import headline, section
from pages.widgets.toolbar import chips


def show() -> None:
    stepper(current_run(), heading=headline)


def stepper(run: Run, heading: Callable[[str], None] = section) -> None:
    """The instruction in a sentence, the controls, its source and values, and any buffer. One to a page."""
    st.html(Path(__file__).with_name("style.css"))
    title = st.container(key="step-title")
    picked = selection.current(run)
    row = position.current(run, picked)
    if row is None:
        with title:
            heading(
                tr("This run issued no instruction")
                if picked.core is None
                else tr("{core} issued no instruction", core=core_title(run.trace, picked.core))
            )
        with st.container(horizontal=True):
            chips(picked, run.trace)
        return

    view = controls.draw(run, row, picked)
    moment, buffers = history_of(run).at(row), Buffers(run.trace, row)
    groups = operand_groups(moment, buffers)
    with title:
        heading(sentence(moment, groups, view.in_hex))
    sheet(
        "step",
        run,
        "lane",
        context=context(run, moment, Moves(run.trace, run.tile_map, row, view.flags), view.in_hex),
        tables=[
            (matrix_sheet if group.noun == "matrix" else value_table)(
                moment, buffers, group, view.lane, view.in_hex
            )
            for group in groups
        ],
        map=memory_map(moment, buffers),
    )
    if moment.form["op"] == Op.VECTOR_FUNCTION and len(run.trace.bodies[moment.form["body"]]):
        section(
            tr("Inside the vector function"), tr("Its register operations, one round of its loop at a time.")
        )
        register_steps(run, row)
    watch(run, moment, buffers, view.in_hex)
