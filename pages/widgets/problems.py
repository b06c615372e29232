"""What a page shows in place of a run, or above one that stopped early."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from npuscope.run import Run
from npuscope.service.refusals import Prompt, Refusal
from npuscope.support.errors import Error
from npuscope.support.translation import tr
from pages.state import settings
from pages.state.addresses import go_to
from pages.widgets.text import headline, plain

_LINES_AROUND = 3


def show_problem(problem: Error) -> None:
    if isinstance(problem, Prompt):
        st.info(plain(problem), icon=":material/arrow_back:")
    elif isinstance(problem, Refusal):
        st.warning(plain(problem), icon=":material/block:")
        changes = problem.changes
        accept = changes if callable(changes) else partial(settings.update, **changes)
        st.button(plain(problem.offer), key="offer", type="primary", on_click=accept)
    else:
        st.error(plain(problem), icon=":material/error:")


def show_fault(run: Run, slot: DeltaGenerator) -> None:
    """Say what stopped a run, if anything did, and show the line."""
    fault = run.stopped_by
    if fault is None:
        return
    box = slot.container()
    box.error(
        plain(
            tr(
                "The kernel stopped at {file}, line {line}. {message}",
                file=fault.file,
                line=fault.line,
                message=fault.message,
            )
        ),
        icon=":material/error:",
    )
    excerpt = [
        f"{'▶' if number == fault.line else ' '} {number:4}  {text}"
        for number, text in enumerate(run.trace.sources.get(fault.file, "").split("\n"), 1)
        if abs(number - fault.line) <= _LINES_AROUND
    ]
    if excerpt:
        box.code("\n".join(excerpt), language=None)


def show_stopped(sentence: str) -> None:
    """For a page that needs a finished run and has none."""
    headline(sentence)
    if st.button(tr("See what went wrong"), key="to-checks", icon=":material/fact_check:", type="primary"):
        go_to("checks")
