"""Where the stepper stands: the setting `at_row`, or else the telling instruction of what is picked."""

import streamlit as st

from npuscope.charts.selection import NOTHING, Selection
from npuscope.run import Run
from npuscope.support.errors import InputError
from npuscope.support.translation import tr
from npuscope.values.stepping.moves import telling_row
from pages.state import selection, settings
from pages.widgets.registers import PASS_SETTINGS


def current(run: Run, picked: Selection) -> int | None:
    """A row of the trace, or None if the picked core, or the run, has none."""
    trace = run.trace

    def parse(text: str) -> int:
        if not 0 <= int(text) < len(trace):
            raise InputError(tr("this run has {count:,} instructions", count=len(trace)))
        return int(text)

    # Another run, or something newly picked on any page, takes the stepper there.
    scene = (run.name, len(trace), trace.cores), picked
    before, st.session_state["step-scene"] = st.session_state.get("step-scene", scene), scene
    let_go = all(getattr(picked, name) in (None, was) for name, was in vars(before[1]).items())
    if (before[0] != scene[0] or not let_go) and not settings.is_fresh("at_row"):
        stand_on(None)

    row = settings.read("at_row", parse, None)
    if row is not None and picked.core in (None, trace.core_of(row)):
        return row
    settings.ignore("at_row", tr("it is not on core {core}", core=picked.core))
    fault = run.stopped_by
    if fault and fault.row >= 0 and picked == NOTHING:
        return fault.row
    place = None if picked.file is None or picked.line is None else (picked.file, picked.line)
    return telling_row(trace, run.timeline, run.tile_map, picked.core, picked.tile, place, picked.window)


def go(run: Run, row: int | None) -> None:
    """Stand on a row of any core. A picked core follows."""
    if row is None:
        return
    core = int(run.trace.core_of(row))
    if selection.current(run).core not in (None, core):
        selection.pick_core(core)
    stand_on(row)


def stand_on(row: int | None) -> None:
    """Move within the core, as from a callback."""
    settings.update(at_row=row, **dict.fromkeys(PASS_SETTINGS))
