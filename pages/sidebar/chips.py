"""The controls of the chip and its L2."""

from functools import partial

import streamlit as st

from npuscope.operators import Operator
from npuscope.timing.chip import FIGURES, Chip
from npuscope.timing.profile_file import builtin_chips
from npuscope.timing.profile_file import chip as find_chip
from npuscope.timing.timeline import L2_STATES
from pages.state import settings
from pages.state.changes import FIGURE_SETTINGS, reset_figures, stock_chip
from pages.state.language import tooltip
from pages.widgets.terms import TERMS


def chip_controls(operator: Operator | None, default: str = "") -> tuple[Chip, str]:
    """The chip, among those that the operator is built for, and the state of its L2."""
    fitting = {
        name: find_chip(name) for name in builtin_chips() if not operator or operator.runs_on(find_chip(name))
    }
    left, right = st.columns([3, 2], gap="xsmall")
    with left:
        name = settings.choice(
            "chip",
            "Chip",
            fitting,
            operator.default_chip if operator else default or next(iter(fitting)),
            format_func=lambda name: fitting[name].title,
            help="Only the chips that the operator is built for are listed.",
        )
    with right:
        l2 = settings.choice("l2", "L2", L2_STATES, "cold", help=TERMS["L2"])
    return with_figures(fitting[name]), l2


def with_figures(chip: Chip) -> Chip:
    """The chip with the figures that the settings give it. If there are any, the sidebar says so.

    A figure that was changed on one chip does not carry over to another.
    """
    if (earlier := stock_chip()) and earlier.name != chip.name:
        settings.update(**{name: None for name in FIGURE_SETTINGS if not settings.is_fresh(name)})
    st.session_state["stock chip"] = stock = chip
    for key in FIGURES:
        chip = settings.read(f"chip.{key}", partial(_with_figure, chip, key), chip)
    if count := sum(getattr(chip, key) != getattr(stock, key) for key in FIGURES):
        st.button(
            f"{count} chip figure{'s' * (count > 1)} changed",
            key="chip-figures",
            icon=":material/close:",
            help=tooltip("Go back to the chip as it is built."),
            on_click=reset_figures,
        )
    return chip


def _with_figure(chip: Chip, key: str, text: str) -> Chip:
    return chip.replace(**{key: float(text)})
