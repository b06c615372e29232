"""Changing the current run from a page: its knobs, and its chip's figures."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from npuscope.timing.chip import FIGURES, Chip
from pages.state import choice, settings
from pages.state.choice import Choice

FIGURE_SETTINGS = tuple(f"chip.{key}" for key in FIGURES)


def apply(knobs: Mapping[str, Any] | None = None, figures: Mapping[str, float] | None = None) -> None:
    """Make these the current run's, on every page. Call it from a button's callback."""
    if knobs and isinstance(chosen := choice.get(), Choice) and chosen.set_knobs:
        chosen.set_knobs(knobs)
    elif knobs:
        settings.update(**{"shape" if name == "size" else name: value for name, value in knobs.items()})
    settings.update(**{f"chip.{key}": value for key, value in (figures or {}).items()})


def move_to(chip: str) -> None:
    """Make a built-in chip, as it is built, the current run's."""
    settings.reset(FIGURE_SETTINGS)
    if isinstance(chosen := choice.get(), Choice) and chosen.set_chip:
        chosen.set_chip(chip)
    else:
        settings.update(chip=chip)


def stock_chip() -> Chip | None:
    """The sidebar's chip, before any figure was changed."""
    return st.session_state.get("stock chip")
