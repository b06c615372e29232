"""The control of a knob that is a setting of its own, and knobs that share one setting."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import streamlit as st

from npuscope.recipe import Knob
from npuscope.search.axes import CHIP
from npuscope.support.errors import InputError
from npuscope.support.translation import tr, trp
from npuscope.timing.profile_file import builtin_chips
from pages.state import settings
from pages.widgets.buttons import setting_button
from pages.widgets.text import plain

SLIDER_STEPS = 256
JS_INTEGER = 2**53 - 1


def knob_control(knob: Knob) -> Any:
    def draw(widget: Any, **options: Any) -> Any:
        return settings.control(
            widget, knob.name, knob.title, knob.default, knob.parse, help=knob.help, **options
        )

    if knob.choices:
        if len(knob.choices) <= 3:
            return draw(st.segmented_control, options=knob.choices, required=True, width="stretch")
        return draw(st.selectbox, options=knob.choices)
    if knob.kind == "bool":
        return draw(st.toggle)
    if knob.kind == "axes" or knob.default is None or not math.isfinite(knob.default):
        return _typed_knob(knob)
    kind = int if knob.kind == "int" else float
    low = -JS_INTEGER if knob.low is None else knob.low
    high = JS_INTEGER if knob.high is None else knob.high
    step = knob.step or 1
    widget = st.slider if 0 < high - low <= SLIDER_STEPS * step else st.number_input
    # Two decimals, which is the default, would show an epsilon as 0.00.
    digits = {"format": "%g"} if kind is float and widget is not st.slider else {}
    return settings.number(
        knob.name,
        knob.title,
        kind(knob.default),
        low,
        high,
        widget,
        step=kind(step),
        help=knob.help,
        **digits,
    )


def _typed_knob(knob: Knob) -> Any:
    """A knob whose values no number box can hold, such as NaN, a list or none at all."""
    default = "" if knob.default is None else ",".join(map(str, np.atleast_1d(knob.default)))
    blank = tr("automatic") if knob.default is None else None
    text = settings.text(knob.name, knob.title, default, check=knob.parse, help=knob.help, placeholder=blank)
    try:
        return knob.default if text == default else knob.parse(text)
    except InputError:
        # `profile` refuses the text in the same words, once every control has been drawn.
        return text


def applied_knobs(setting: str, undo: str) -> dict[str, Any]:
    """The knobs and the chip that advice or a sweep has applied to a run without controls for them."""
    knobs: dict[str, Any] = settings.read(setting, _parse_knobs, {})
    if knobs:
        given = (f"{name} = {tr('its default') if x is None else x}" for name, x in knobs.items())
        st.caption(plain(tr("Run again with {knobs}.", knobs=trp("list", ", ").join(given))))
        setting_button(undo, "as-saved", {setting: None}, icon=":material/undo:")
    return knobs


def apply_knobs(setting: str, changed: Mapping[str, Any]) -> None:
    wanted = {**settings.read(setting, _parse_knobs, {}), **changed}
    settings.update(**{setting: json.dumps(wanted, separators=(",", ":"), default=np.generic.item)})


def _parse_knobs(text: str) -> dict[str, Any]:
    """A JSON object. No link may name a chip by its file."""
    try:
        knobs = json.loads(text)
    except RecursionError:
        raise ValueError(text) from None
    if not isinstance(knobs, dict) or (CHIP in knobs and knobs[CHIP] not in [*builtin_chips()]):
        raise ValueError(text)
    return knobs
