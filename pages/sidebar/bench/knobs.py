"""The sidebar's controls for a launch file's knobs. The Workbench page draws only what these leave out."""

import math
from functools import partial
from typing import Any

import streamlit as st

from npuscope.recipe import Knob
from npuscope.recipes.launchfile import LaunchFile
from npuscope.recipes.launchfile.fitting import Fit, find
from npuscope.recipes.launchfile.schema import Key
from npuscope.support.translation import tr
from pages.sidebar.bench.controls import as_text, attempt, control, from_text, parameter_key
from pages.sidebar.knobs import JS_INTEGER, SLIDER_STEPS
from pages.widgets.text import plain

_ARITHMETIC = "bench-arithmetic"


def show(launch: LaunchFile, fit: Fit | None) -> None:
    for knob in (knobs := in_sidebar(launch)).values():
        _knob(launch, knob, fit)
    if knobs:
        about = tr("Show each value as the launch file writes it, and take arithmetic such as x.size // 8.")
        st.toggle(tr("Type arithmetic"), key=_ARITHMETIC, help=about)


def in_sidebar(launch: LaunchFile) -> dict[Key, Knob]:
    """By where each is written. One that follows from others is no knob, but can be typed as arithmetic."""
    parameters = launch.document.table("parameters")
    return {
        knob_key(launch, knob.name): knob
        for knob in attempt(launch.knobs) or ()
        if knob.default is not None
        or _takes_text()
        or (knob.name not in parameters and launch.scope().operator)
    }


def knob_key(launch: LaunchFile, name: str) -> Key:
    if name in launch.document.table("parameters") or launch.scope().operator:
        return parameter_key(launch.document.data, name)
    return ("cores",)


def _takes_text() -> bool:
    return bool(st.session_state.get(_ARITHMETIC))


def _knob(launch: LaunchFile, knob: Knob, fit: Fit | None) -> None:
    is_parameter, key = knob.name in launch.document.table("parameters"), knob_key(launch, knob.name)

    def draw(widget: Any, shown: Any, read: Any = lambda value: value, **options: Any) -> None:
        title, help = plain(knob.title), plain(knob.help) or None
        control(widget, f"knob-{knob.name}", title, shown, lambda x: {key: read(x)}, fit, help, **options)

    def draw_text() -> None:
        written = find(launch.document.data, key)
        text = as_text(knob.default if written is None else written)
        draw(st.text_input, text, partial(from_text, blank=written if is_parameter else None))

    number = knob.kind in ("int", "float") and knob.default is not None and math.isfinite(knob.default)
    low = max(-JS_INTEGER, -math.inf if knob.low is None else knob.low)
    high = min(JS_INTEGER, math.inf if knob.high is None else knob.high)
    if _takes_text():
        draw_text()
    elif knob.default in knob.choices and len(knob.choices) <= 3:
        options = {"options": knob.choices, "format_func": plain, "required": True, "width": "stretch"}
        draw(st.segmented_control, knob.default, **options)
    elif knob.default in knob.choices:
        draw(st.selectbox, knob.default, options=knob.choices)
    elif knob.kind == "bool":
        draw(st.toggle, knob.default)
    elif number and low <= knob.default <= high:
        kind = int if knob.kind == "int" else float
        step = kind(knob.step or 1) if 0 < (knob.step or 1) < JS_INTEGER else 1
        slides = kind is int and step == 1 and 1 <= high - low <= SLIDER_STEPS
        bounds = {"min_value": kind(low), "max_value": kind(high), "step": kind(step or 1)}
        form = "%d" if kind is int else "%g"
        draw(st.slider if slides else st.number_input, kind(knob.default), format=form, **bounds)
    else:
        draw_text()
