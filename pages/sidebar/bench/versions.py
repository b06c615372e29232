"""The versions of the workbench's kernel that have run, for a later one to be compared with."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from npuscope.support.translation import tr
from pages.state import baseline
from pages.state.baseline import Baseline
from pages.widgets.comparing import Option, Options

_KEY = "bench versions"


class _Versions(NamedTuple):
    first: Baseline
    previous: Baseline
    latest: Baseline


def note() -> None:
    """Call it when the sidebar's kernel has run to its end."""
    now = baseline.of_sidebar()
    first, previous, last = st.session_state.get(_KEY) or (now, now, now)
    st.session_state[_KEY] = _Versions(first, previous if last.request.key == now.request.key else last, now)


def forget() -> None:
    st.session_state.pop(_KEY, None)


def latest() -> Baseline | None:
    return versions.latest if (versions := st.session_state.get(_KEY)) else None


def earlier() -> Options:
    if (versions := st.session_state.get(_KEY)) is None:
        return {}
    first, previous, last = (each.request.key for each in versions)
    options = {}
    if first != last:
        options["unedited"] = Option(
            tr("The kernel before your edits"), partial(baseline.use, versions.first)
        )
    if previous not in (first, last):
        title = tr("The kernel before your last edit")
        options["last edit"] = Option(title, partial(baseline.use, versions.previous))
    return options
