"""What the sidebar asks to run, and how a page changes it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from npuscope.service.request import Request
from npuscope.support.errors import Error
from pages.state import screen, settings


@dataclass(frozen=True)
class Choice:
    request: Request
    left_out: tuple[str, ...] = ()
    """The names of the files that it needs and that no link carries."""
    set_knobs: Callable[[Mapping[str, Any]], None] | None = None
    """How to change its knobs, unless each is the setting of its name."""
    set_chip: Callable[[str], None] | None = None
    """How to move it to a built-in chip, unless that is the setting `chip`."""


def keep(chosen: Choice | Error) -> None:
    st.session_state["choice"] = chosen


def get() -> Choice | Error:
    """An Error where the controls describe no run. A page that asks is taken to follow them."""
    screen.current().follows_sidebar = True
    return st.session_state["choice"]


def current() -> Choice:
    """Raises that Error, which the shell shows in place of the page."""
    if isinstance(chosen := get(), Error):
        raise chosen
    return chosen


def forget_picks(noted_as: str, names: Iterable[str]) -> None:
    """Drop these settings if the run has changed since it was last noted, unless they came with it."""
    execution = current().request.execution
    if st.session_state.setdefault(noted_as, execution) != execution:
        st.session_state[noted_as] = execution
        settings.reset_stale(names)
