"""The controls of the chip and its L2."""

from functools import partial

import streamlit as st

from npuscope.analysis.wording import counted
from npuscope.operators import Operator
from npuscope.support.translation import tr
from npuscope.timing.chip import FIGURES, Chip
from npuscope.timing.profile_file import builtin_chips
from npuscope.timing.profile_file import chip as find_chip
from pages.state import settings
from pages.state.changes import FIGURE_SETTINGS, stock_chip
from pages.widgets.buttons import setting_button
from pages.widgets.terms import term


def chip_titles(operator: Operator | None = None) -> dict[str, str]:
    """Of the built-in chips, or of those that the operator is built for."""
    chips = {name: find_chip(name) for name in builtin_chips()}
    return {name: tr(chip.title) for name, chip in chips.items() if not operator or operator.runs_on(chip)}


def l2_titles() -> dict[str, str]:
    return {"cold": tr("cold"), "warm": tr("warm"), "dirty": tr("dirty")}


def startup_titles() -> dict[str, str]:
    return {"model": tr("In a model"), "loop": tr("In a loop")}


def startup_control(default: str = "model") -> str:
    return settings.choice("startup", tr("Startup"), startup_titles(), default, help=term("Startup"))


def chip_controls(default: str, operator: Operator | None = None) -> tuple[Chip, str, str]:
    """The chip, the state of its L2, and the startup."""
    left, right = st.columns([3, 2], gap="xsmall")
    with left:
        help = tr("Only the chips that the operator is built for are listed.")
        name = settings.choice("chip", tr("Chip"), chip_titles(operator), default, help=help)
    with right:
        l2 = settings.choice("l2", "L2", l2_titles(), "cold", help=term("L2"))
    startup = startup_control()
    return with_figures(find_chip(name)), l2, startup


def with_figures(chip: Chip) -> Chip:
    """The chip with the figures that the settings give it. If there are any, the sidebar says so.

    A figure that was changed on one chip does not carry over to another.
    """
    if (earlier := stock_chip()) and earlier.name != chip.name:
        settings.reset_stale(FIGURE_SETTINGS)
    st.session_state["stock chip"] = stock = chip
    for key in FIGURES:
        chip = settings.read(f"chip.{key}", partial(_with_figure, chip, key), chip)
    if count := sum(getattr(chip, key) != getattr(stock, key) for key in FIGURES):
        label = tr("{figures} changed", figures=counted(count, "chip figure"))
        help = tr("Go back to the chip as it is built.")
        setting_button(label, "chip-figures", dict.fromkeys(FIGURE_SETTINGS), help, icon=":material/close:")
    return chip


def _with_figure(chip: Chip, key: str, text: str) -> Chip:
    return chip.replace(**{key: float(text)})
