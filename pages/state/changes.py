"""Changing the current run from a page: its knobs, and its chip's figures."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from npuscope.support.errors import Error
from npuscope.timing.chip import FIGURES, Chip
from pages.state import choice, settings

FIGURE_SETTINGS = tuple(f"chip.{key}" for key in FIGURES)


def apply(knobs: Mapping[str, Any] | None = None, figures: Mapping[str, float] | None = None) -> None:
    """Make these the current run's, on every page. Call it from a button's callback."""
    if knobs:
        chosen = choice.get()
        set_knobs = choice.set_knobs if isinstance(chosen, Error) else chosen.set_knobs
        set_knobs(knobs)
    settings.update(**{f"chip.{key}": value for key, value in (figures or {}).items()})


def move_to(chip: str) -> None:
    """Make a built-in chip, as it is built, the current run's."""
    reset_figures()
    chosen = choice.get()
    set_chip = choice.set_chip if isinstance(chosen, Error) else chosen.set_chip
    set_chip(chip)


def stock_chip() -> Chip | None:
    """The sidebar's chip, before any figure was changed."""
    return st.session_state.get("stock chip")


def reset_figures() -> None:
    settings.update(**dict.fromkeys(FIGURE_SETTINGS))
