"""Changing the current run from a page: its knobs, and its chip's figures."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from npuscope.support.errors import Error
from npuscope.timing.chip import FIGURES, Chip
from pages.state import settings
from pages.state.language import tooltip

FIGURE_SETTINGS = tuple(f"chip.{key}" for key in FIGURES)


def apply(knobs: Mapping[str, Any] | None = None, figures: Mapping[str, float] | None = None) -> None:
    """Make these the current run's, on every page. Call it from a button's callback."""
    workload = st.session_state["workload"]
    if knobs and not isinstance(workload, Error) and workload.set_knobs:
        workload.set_knobs(knobs)
    elif knobs:
        settings.update(**{"shape" if name == "size" else name: value for name, value in knobs.items()})
    settings.update(**{f"chip.{key}": value for key, value in (figures or {}).items()})


def move_to(chip: str) -> None:
    """Make a built-in chip, as it is built, the current run's."""
    workload = st.session_state["workload"]
    reset_figures()
    if not isinstance(workload, Error) and workload.set_chip:
        workload.set_chip(chip)
    else:
        settings.update(chip=chip)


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


def stock_chip() -> Chip | None:
    """The sidebar's chip, before any figure was changed."""
    return st.session_state.get("stock chip")


def reset_figures() -> None:
    settings.update(**dict.fromkeys(FIGURE_SETTINGS))


def _with_figure(chip: Chip, key: str, text: str) -> Chip:
    return chip.replace(**{key: float(text)})
