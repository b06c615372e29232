"""The sidebar's controls, from the choice of a kernel down."""

import streamlit as st

from npuscope.operators import OPERATORS
from npuscope.support.errors import Error
from npuscope.support.translation import tr
from pages.sidebar import data, folder, layer, operators, saved
from pages.sidebar.bench import sidebar as bench
from pages.state import audience, baseline, choice, picks, settings
from pages.state.choice import Choice

_OTHER_KINDS = {
    "workbench": bench.controls,
    "folder": folder.controls,
    "saved": saved.controls,
    "layer": layer.controls,
}


def choose() -> None:
    """Draw the controls that say what to run. Nothing runs until a page asks."""
    baseline.rebuild(controls)
    try:
        with settings.watched() as st.session_state["run settings"]:
            choice.keep(controls())
    except Error as problem:
        choice.keep(problem)
        return
    baseline.write_down()
    picks.follow_the_sidebar()


def controls() -> Choice:
    """Draw the controls, and return what they ask for."""
    name = _operator()
    return operators.controls(OPERATORS[name]) if name in OPERATORS else _OTHER_KINDS[name]()


def _operator() -> str:
    """A built-in operator's name, "workbench", "folder", "saved" or "layer"."""
    titles = {name: tr(operator.title) for name, operator in OPERATORS.items()}
    titles["workbench"] = tr("Workbench kernel")
    if audience.is_local():
        titles["folder"] = tr("Operator folder")
    titles["saved"] = tr("Saved run")
    titles["layer"] = tr("Launch of a layer")
    knobs = {knob.name for operator in OPERATORS.values() for knob in operator.knobs}
    resets = [*knobs, *data.OPERATOR_SETTINGS, "core", "line"]
    return settings.choice("op", tr("Operator"), titles, next(iter(OPERATORS)), resets=resets)
