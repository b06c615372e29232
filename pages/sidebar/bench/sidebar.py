"""The sidebar while the workbench's kernel is what runs: its chip, and its launch file's knobs."""

import math
import time
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from npuscope.recipe import Knob
from npuscope.recipes.launchfile import LaunchFile, sources
from npuscope.recipes.launchfile.fitting import Fit, find
from npuscope.recipes.launchfile.schema import Key
from npuscope.run import Run
from npuscope.service.admission import LIGHT_BYTES
from npuscope.service.workload import Outgrown, Progress, Workload
from npuscope.support.errors import InputError, KernelFault
from npuscope.support.limits import Limits
from npuscope.timing.chip import builtin_chips, chip
from npuscope.timing.timeline import L2_STATES
from pages.sidebar.bench import state
from pages.sidebar.bench.controls import as_text, attempt, control, from_text, parameter_key
from pages.sidebar.bench.reading import data_files, files_read
from pages.state import audience, settings
from pages.widgets import changes, footprint
from pages.widgets.problems import Refusal
from pages.widgets.terms import TERMS
from pages.widgets.text import plain

_JS_INTEGER = 2**53 - 1
_SLIDER_STEPS = 256
_TRIAL_SECONDS = 3.0
_STAND_IN_ELEMENTS = 1 << 16


def bench_workload() -> Workload:
    """Draw the controls, and return what they ask for."""
    bench = state.sync()
    # The controls need only the launch file, so they stay while the kernel has a mistake.
    fit = attempt(lambda: state.fitted(bench))
    shown = fit.launch if fit else bench.draft.recipe(bench.access)
    description = shown.document.data.get("description")
    st.caption(plain(description or f"{sources.source_name(shown.scope())}, as on the Workbench page."))
    _chip_controls(shown)
    changed_chip = changes.with_figures(shown.chip)
    for knob in attempt(shown.knobs) or ():
        _knob(shown, knob, fit)
    launch, limits = (fit or state.fitted(bench)).launch, audience.limits()
    launch = launch.changed(chip=changed_chip)
    _check_files(launch)

    def set_knobs(knobs: Mapping[str, Any]) -> None:
        state.edit({_knob_key(shown, name): x for name, x in knobs.items() if x is not None}, fit)

    left_out = [*data_files(launch).values()] + [sources.source_name(shown.scope())] * (
        not state.is_in_link()
    )
    tensor_bytes = footprint.of_tensors(launch, limits)
    workload = Workload(
        (_identity(launch), limits),
        launch.chip,
        launch.l2,
        partial(_execute, launch, limits),
        set_knobs,
        tensor_bytes,
        tuple(left_out),
        _set_chip,
    )
    return workload if audience.is_local() else _by_trial(workload, launch, limits)


def _set_chip(name: str) -> None:
    state.edit({("chip",): name})


def _execute(launch: LaunchFile, limits: Limits, progress: Progress) -> Run:
    run = launch.run(limits=limits, progress=progress)
    try:
        # Any page may ask for this, and none could say how to get past a reference that fails.
        run.verified  # noqa: B018
    except InputError as error:
        without = partial(state.edit, {("reference",): None})
        raise Refusal(str(error), "Run without the reference", without) from None
    return run


def _by_trial(whole: Workload, launch: LaunchFile, limits: Limits) -> Workload:
    """Nothing tells a kernel's length beforehand. It starts as a light run, and queues again if it is not."""
    heavy = replace(whole, peak_bytes=whole.peak_bytes + footprint.ROW_BYTES * limits.instructions)
    rows = min((LIGHT_BYTES - whole.peak_bytes) // footprint.ROW_BYTES, limits.instructions)
    if rows < 1:
        return heavy
    trial = replace(limits, instructions=rows, seconds=min(limits.seconds, _TRIAL_SECONDS))

    def execute(progress: Progress) -> Run:
        began = time.monotonic()
        try:
            return _execute(launch, trial, progress)
        except KernelFault as fault:
            if len(fault.run.trace) >= rows or time.monotonic() - began >= trial.seconds:
                raise Outgrown(heavy) from None
            raise

    return replace(whole, execute=execute)


def _check_files(launch: LaunchFile) -> None:
    missing = {key: file for key, file in data_files(launch).items() if launch.access.find(file) is None}
    if not missing or not settings.is_linked("draft"):
        return
    # A file says its own shape and dtype, so the launch file may lack them.
    usual = {"shape": [_STAND_IN_ELEMENTS], "dtype": "float32"}
    edits: dict[Key, Any] = dict.fromkeys(missing)
    for *tensor, _ in (key for key in missing if key[-1] == "file"):
        written = find(launch.document.data, tuple(tensor))
        edits |= {(*tensor, key): value for key, value in usual.items() if key not in written}
    raise Refusal(
        f"This link's data was an upload, which no link carries: {', '.join(missing.values())}. "
        "Upload it on the Workbench page.",
        "Use seeded data instead",
        partial(state.edit, edits),
    )


def _identity(launch: LaunchFile) -> Hashable:
    """All that decides the instructions and the verdict on them, but for the chip."""
    data = {key: value for key, value in launch.document.data.items() if key not in ("chip", "l2")}
    return repr(data), files_read(launch), launch.access.trusted, launch.access.compiles


def _chip_controls(launch: LaunchFile) -> None:
    titles = {launch.chip.name: launch.chip.title} | {name: chip(name).title for name in builtin_chips()}
    names = list(dict.fromkeys([*builtin_chips(), launch.chip.name]))
    left, right = st.columns([3, 2], gap="xsmall")
    with left:
        shown = launch.chip.name
        control(
            st.selectbox,
            "chip",
            "Chip",
            shown,
            lambda x: {("chip",): x},
            options=names,
            format_func=titles.get,
        )
    with right:
        control(
            st.selectbox,
            "l2",
            "L2",
            launch.l2,
            lambda x: {("l2",): x},
            options=L2_STATES,
            help=TERMS["L2"],
        )


def _knob_key(launch: LaunchFile, name: str) -> Key:
    if name in launch.document.table("parameters") or launch.scope().operator:
        return parameter_key(launch.document.data, name)
    return ("cores",)


def _knob(launch: LaunchFile, knob: Knob, fit: Fit | None) -> None:
    data, operator = launch.document.data, launch.scope().operator
    is_parameter = knob.name in launch.document.table("parameters")
    if knob.default is None and (is_parameter or not operator):
        return
    key = _knob_key(launch, knob.name)

    def draw(widget: Any, shown: Any, read: Any = lambda value: value, **options: Any) -> None:
        title = plain(knob.title)
        help = plain(knob.help) or None
        control(
            widget,
            f"knob-{knob.name}",
            title,
            shown,
            lambda x: {key: read(x)},
            fit,
            help=help,
            **options,
        )

    number = knob.kind in ("int", "float") and knob.default is not None and math.isfinite(knob.default)
    low = max(-_JS_INTEGER, -math.inf if knob.low is None else knob.low)
    high = min(_JS_INTEGER, math.inf if knob.high is None else knob.high)
    if knob.default in knob.choices and len(knob.choices) <= 3:
        options = {"options": knob.choices, "format_func": plain, "required": True, "width": "stretch"}
        draw(st.segmented_control, knob.default, **options)
    elif knob.default in knob.choices:
        draw(st.selectbox, knob.default, options=knob.choices)
    elif knob.kind == "bool":
        draw(st.toggle, knob.default)
    elif number and low <= knob.default <= high:
        kind = int if knob.kind == "int" else float
        step = kind(knob.step or 1) if 0 < (knob.step or 1) < _JS_INTEGER else 1
        slides = kind is int and step == 1 and 1 <= high - low <= _SLIDER_STEPS
        bounds = {"min_value": kind(low), "max_value": kind(high), "step": kind(step or 1)}
        form = "%d" if kind is int else "%g"
        draw(st.slider if slides else st.number_input, kind(knob.default), format=form, **bounds)
    else:
        written = find(data, key)
        text = as_text(knob.default if written is None else written)
        draw(st.text_input, text, lambda typed: _or(from_text(typed), written if is_parameter else None))


def _or(value: Any, otherwise: Any) -> Any:
    return otherwise if value is None else value
