"""The stepper's row of controls."""

from typing import Any, NamedTuple

import streamlit as st

from npuscope.analysis.work import core_rows
from npuscope.charts.selection import Selection
from npuscope.run import Run
from npuscope.support.translation import tr, trp
from npuscope.values.stepping.moves import Moves
from pages.state import selection, settings
from pages.views.step.position import stand_on
from pages.widgets.toolbar import chips, core_select


class View(NamedTuple):
    flags: bool
    in_hex: bool
    lane: int | None


def draw(run: Run, row: int, picked: Selection) -> View:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="step-controls"):
        core_select(run, int(run.trace.core_of(row)), "step-core", 108, _pick_core)
        # The switch for flags stands after the buttons that it steers.
        buttons = st.container(horizontal=True, vertical_alignment="center", gap="xxsmall", width="content")
        flags = settings.toggle("flags", trp("stepper", "Flags"), help=tr("Stop at flags and barriers too."))
        in_hex = settings.toggle("hex", tr("Hex"), help=tr("Show the bits of each value, in hexadecimal."))
        lane = first_lane("lane", tr("From lane"))
        chips(Selection(None, picked.tile, picked.file, picked.line, picked.window), run.trace)
    with buttons:
        _buttons(run, row, Moves(run.trace, run.tile_map, row, flags))
    return View(flags, in_hex, lane)


def first_lane(name: str, label: str) -> int | None:
    """Where a table of values starts. While it is empty, the table chooses."""
    lanes = range(1 << 40)
    look: dict[str, Any] = {"placeholder": label, "label_visibility": "collapsed", "width": 112}
    return settings.optional_count(name, label, lanes[-1], lambda text: lanes.index(int(text)), **look)


def _pick_core(core: int) -> None:
    selection.pick_core(core)
    settings.update(at_row=None)


def _buttons(run: Run, row: int, moves: Moves) -> None:
    def button(name: str, label: str, icon: str, goal: int | None, help: str, **options: Any) -> None:
        st.button(
            label,
            key=f"step-{name}",
            help=help,
            icon=f":material/{icon}:",
            icon_position="right" if name.startswith("next") else "left",
            disabled=goal is None,
            on_click=stand_on,
            args=(goal,),
            **options,
        )

    button("previous-tile", tr("Tile"), "first_page", moves.tile(-1), tr("The start of the previous tile."))
    back = tr("The last time that this line ran.")
    button("previous-line", trp("stepper", "Line"), "keyboard_double_arrow_left", moves.same_line(-1), back)
    back = tr("The previous instruction (left arrow key).")
    button("previous", trp("stepper", "Back"), "chevron_left", moves.instruction(-1), back, shortcut="Left")
    _number(run, row)
    onward = tr("The next instruction (right arrow key).")
    button(
        "next",
        trp("stepper", "Step"),
        "chevron_right",
        moves.instruction(1),
        onward,
        shortcut="Right",
        type="primary",
    )
    onward = tr("The next time that this line runs.")
    button("next-line", trp("stepper", "Line"), "keyboard_double_arrow_right", moves.same_line(1), onward)
    button("next-tile", tr("Tile"), "last_page", moves.tile(1), tr("The start of the next tile."))


def _number(run: Run, row: int) -> None:
    rows = core_rows(run.trace, int(run.trace.core_of(row)))
    first, count = rows.start, rows.stop - rows.start
    st.session_state["step-number"] = row - first + 1
    st.number_input(
        tr("Instruction"),
        1,
        count,
        key="step-number",
        on_change=lambda: stand_on(first + st.session_state["step-number"] - 1),
        label_visibility="collapsed",
        width=92,
    )
