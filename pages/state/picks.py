"""Whose zoom and picks the settings hold.

They are those of the run on screen. While that is not the sidebar's, its own wait as `sidebar.NAME`.
"""

from collections.abc import Hashable

import streamlit as st

from pages.state import choice, settings

_PLACES = ("window", "at_tile", "at", "range", "at_row", "frame", "instruction", "pass", "step", "byte")
"""Places in one trace. A core and a line, by contrast, outlast a change of shape or knob."""
_NAMES = (*_PLACES, "core", "line")
_WAITING = "sidebar"
_OWNER = "owner of the picks"


def belong_to(other: Hashable = None) -> None:
    """Say which run the page reads picks for: whatever stands for it, or None for the sidebar's."""
    waiting = settings.texts(settings.family(_WAITING))
    # A link's picks are those of the run that it shows.
    earlier = st.session_state.get(_OWNER, other or (_WAITING if waiting else None))
    st.session_state[_OWNER] = other
    if earlier == other:
        return
    if earlier is None:
        settings.update(**{f"{_WAITING}.{name}": text for name, text in settings.texts(_NAMES).items()})
    settings.reset(_NAMES)
    if other is None:
        settings.reset(waiting)
        settings.update(**{name: waiting.get(f"{_WAITING}.{name}") for name in _NAMES})
    settings.publish()


def come_from_the_address() -> None:
    st.session_state.pop(_OWNER, None)


def are_the_sidebars() -> bool:
    return st.session_state.get(_OWNER) is None


def follow_the_sidebar() -> None:
    """A place and a zoom mean nothing once the sidebar describes another run."""
    own = _PLACES if are_the_sidebars() else settings.family(_WAITING)
    choice.forget_picks("execution", [*own, *settings.family("zoom")])
