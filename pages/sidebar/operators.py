"""The controls of a built-in operator, made from its description alone."""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import streamlit as st
from numpy.typing import NDArray

from npuscope.operators import OPERATORS, Operator, profile
from npuscope.operators.profiling import check_limits
from npuscope.recipe import Knob
from npuscope.run import Run
from npuscope.service.workload import Progress, Workload
from npuscope.support.errors import InputError
from npuscope.timing.chip import Chip, builtin_chips, chip
from npuscope.timing.timeline import L2_STATES
from pages.sidebar import data
from pages.sidebar.bench import bench_workload
from pages.sidebar.knob_fixes import check_knobs
from pages.sidebar.saved import saved_workload
from pages.state import audience, settings
from pages.widgets import changes, footprint
from pages.widgets.terms import TERMS
from pages.widgets.text import plain

_SLIDER_STEPS = 256
_JS_INTEGER = 2**53 - 1


def operator_workload() -> Workload:
    """Draw the controls, and return what they ask for."""
    name = _operator()
    if name == "workbench":
        return bench_workload()
    if name == "saved":
        return saved_workload()
    if name == "folder":
        from pages.sidebar.folder import folder_workload

        return folder_workload(partial(chip_controls, None), _knob)
    operator = OPERATORS[name]
    st.caption(plain(operator.summary))
    data_box, chip_box = st.container(), st.container()
    with chip_box:
        chosen_chip, l2 = chip_controls(operator)
        knobs = _knobs(operator.knobs_on(chosen_chip))
    # Drawn last because it may refuse, which must not take the other controls away.
    with data_box:
        inputs = data.controls(operator)
    limits = audience.limits()

    def check(values: Mapping[str, Any], sample: NDArray[Any] | None) -> None:
        job = operator.job(inputs.shape, inputs.dtype, chosen_chip, values)
        if sample is None:
            operator.plan(job)
        else:
            check_limits(operator, job, sample, limits)

    def execute(progress: Progress) -> Run:
        # Refuse from a sample, before the tensors are drawn.
        sample = inputs.sample() if isinstance(inputs, data.Seeded) else None
        check_knobs(operator.knobs_on(chosen_chip), knobs, partial(check, sample=sample))
        given = inputs.arguments(limits)
        return profile(
            operator.name, chip=chosen_chip, l2=l2, limits=limits, progress=progress, **given, **knobs
        )

    key = (operator.name, inputs, repr(knobs), limits)
    peak_bytes = footprint.of_operator(operator, inputs, chosen_chip, knobs, limits)
    return Workload(key, chosen_chip, l2, execute, peak_bytes=peak_bytes, left_out=inputs.left_out)


def chip_controls(operator: Operator | None, default: str = "") -> tuple[Chip, str]:
    """The chip, among those that the operator is built for, and the state of its L2."""
    fitting = {name: chip(name) for name in builtin_chips() if not operator or operator.runs_on(chip(name))}
    left, right = st.columns([3, 2], gap="xsmall")
    with left:
        name = settings.choice(
            "chip",
            "Chip",
            fitting,
            operator.default_chip if operator else default or next(iter(fitting)),
            format_func=lambda name: fitting[name].title,
            help="Only the chips that the operator is built for are listed.",
        )
    with right:
        l2 = settings.choice("l2", "L2", L2_STATES, "cold", help=TERMS["L2"])
    return changes.with_figures(fitting[name]), l2


def _operator() -> str:
    """A built-in operator's name, "workbench", "folder" or "saved"."""
    titles = {name: operator.title for name, operator in OPERATORS.items()} | {
        "workbench": "Workbench kernel"
    }
    if audience.is_local():
        titles["folder"] = "Operator folder"
    titles["saved"] = "Saved run"
    knobs = {knob.name for operator in OPERATORS.values() for knob in operator.knobs}
    return settings.choice(
        "op",
        "Operator",
        titles,
        next(iter(OPERATORS)),
        format_func=titles.get,
        resets=[*knobs, *data.OPERATOR_SETTINGS, "core", "line"],
    )


def _knobs(knobs: Iterable[Knob]) -> dict[str, Any]:
    return {knob.name: _knob(knob) for knob in knobs}


def _knob(knob: Knob) -> Any:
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
    low = -_JS_INTEGER if knob.low is None else knob.low
    high = _JS_INTEGER if knob.high is None else knob.high
    step = knob.step or 1
    widget = st.slider if 0 < high - low <= _SLIDER_STEPS * step else st.number_input
    return settings.number(
        knob.name, knob.title, kind(knob.default), low, high, widget, step=kind(step), help=knob.help
    )


def _typed_knob(knob: Knob) -> Any:
    """A knob whose values no number box can hold, such as NaN, a list or none at all."""
    default = "" if knob.default is None else ",".join(map(str, np.atleast_1d(knob.default)))
    blank = "automatic" if knob.default is None else None
    text = settings.text(knob.name, knob.title, default, check=knob.parse, help=knob.help, placeholder=blank)
    try:
        return knob.default if text == default else knob.parse(text)
    except InputError:
        # `profile` refuses the text in the same words, once every control has been drawn.
        return text
