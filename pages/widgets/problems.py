"""What a page shows in place of a run, or above one that stopped early."""

from collections.abc import Callable, Mapping
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from npuscope.run import Run
from npuscope.support.errors import Error, InputError
from pages.state import settings
from pages.widgets.text import plain

_LINES_AROUND = 3


class Refusal(InputError):
    """Input that cannot be used, with the settings or the action, labelled `offer`, that would mend it."""

    def __init__(self, reason: str, offer: str, changes: Mapping[str, object] | Callable[[], None]) -> None:
        super().__init__(reason)
        self.offer = offer
        self.accept = changes if callable(changes) else partial(settings.update, **changes)


class Prompt(Error):
    """Nothing is wrong, but the user has yet to give something."""


def show_problem(problem: Error) -> None:
    if isinstance(problem, Prompt):
        st.info(plain(problem), icon=":material/arrow_back:")
    elif isinstance(problem, Refusal):
        st.warning(plain(problem), icon=":material/block:")
        st.button(plain(problem.offer), key="offer", type="primary", on_click=problem.accept)
    else:
        st.error(plain(problem), icon=":material/error:")


def show_fault(run: Run, slot: DeltaGenerator) -> None:
    """Say what stopped a run, if anything did, and show the line."""
    fault = run.stopped_by
    if fault is None:
        return
    place = f"{fault.file}, line {fault.line}"
    box = slot.container()
    box.error(plain(f"The kernel stopped at {place}. {fault.message}"), icon=":material/error:")
    excerpt = [
        f"{'▶' if number == fault.line else ' '} {number:4}  {text}"
        for number, text in enumerate(run.trace.sources.get(fault.file, "").split("\n"), 1)
        if abs(number - fault.line) <= _LINES_AROUND
    ]
    if excerpt:
        box.code("\n".join(excerpt), language=None)
