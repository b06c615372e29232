"""The sidebar while the workbench's kernel is what runs: its chip, and its launch file's knobs."""

import math
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from npuscope.recipe import Knob
from npuscope.recipes.launchfile import LaunchFile, sources
from npuscope.recipes.launchfile.fitting import Fit, find
from npuscope.recipes.launchfile.schema import Key
from npuscope.run import Run
from npuscope.service import footprint
from npuscope.service.bench import data_files, files_read
from npuscope.service.refusals import Refusal
from npuscope.service.request import Request
from npuscope.support.errors import InputError
from npuscope.timing.timeline import L2_STATES
from pages.sidebar.bench import state
from pages.sidebar.bench.controls import as_text, attempt, control, from_text, parameter_key
from pages.sidebar.chips import chip_titles, with_figures
from pages.sidebar.knobs import JS_INTEGER, SLIDER_STEPS
from pages.state import audience, settings
from pages.state.choice import Choice
from pages.widgets.terms import term
from pages.widgets.text import plain

_STAND_IN_ELEMENTS = 1 << 16


def controls() -> Choice:
    bench = state.sync()
    # The controls need only the launch file, so they stay while the kernel has a mistake.
    fit = attempt(lambda: state.fitted(bench))
    shown = fit.launch if fit else bench.draft.recipe(bench.access)
    description = shown.document.data.get("description")
    st.caption(plain(description or f"{sources.source_name(shown.scope())}, as on the Workbench page."))
    _chip_controls(shown)
    changed_chip = with_figures(shown.chip)
    for knob in attempt(shown.knobs) or ():
        _knob(shown, knob, fit)
    launch, limits = (fit or state.fitted(bench)).launch, audience.limits()
    launch = launch.changed(chip=changed_chip)
    _check_files(launch)

    def set_knobs(knobs: Mapping[str, Any]) -> None:
        state.edit({_knob_key(shown, name): x for name, x in knobs.items() if x is not None}, fit)

    left_out = tuple(data_files(launch).values())
    if not state.is_in_link():
        left_out += (sources.source_name(shown.scope()),)
    request = Request(
        launch, limits, _identity(launch), footprint.of_tensors(launch, limits), _check_reference
    )
    if not audience.is_local():
        request = request.by_trial()
    return Choice(request, left_out, set_knobs, lambda name: state.edit({("chip",): name}))


def _check_reference(run: Run) -> None:
    try:
        # Any page may ask for this, and none could say how to get past a reference that fails.
        run.verified  # noqa: B018
    except InputError as error:
        without = partial(state.edit, {("reference",): None})
        raise Refusal(str(error), "Run without the reference", without) from None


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
    return repr(data), files_read(launch, audience.is_local()), launch.access.trusted, launch.access.compiles


def _chip_controls(launch: LaunchFile) -> None:
    titles = chip_titles()
    titles.setdefault(launch.chip.name, launch.chip.title)
    left, right = st.columns([3, 2], gap="xsmall")
    with left:
        _select("chip", "Chip", launch.chip.name, options=list(titles), format_func=titles.get)
    with right:
        _select("l2", "L2", launch.l2, options=L2_STATES, help=term("L2"))


def _select(key: str, label: str, shown: str, **options: Any) -> None:
    control(st.selectbox, key, label, shown, lambda chosen: {(key,): chosen}, **options)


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
        title, help = plain(knob.title), plain(knob.help) or None
        control(widget, f"knob-{knob.name}", title, shown, lambda x: {key: read(x)}, fit, help, **options)

    number = knob.kind in ("int", "float") and knob.default is not None and math.isfinite(knob.default)
    low = max(-JS_INTEGER, -math.inf if knob.low is None else knob.low)
    high = min(JS_INTEGER, math.inf if knob.high is None else knob.high)
    if knob.default in knob.choices and len(knob.choices) <= 3:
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
        written = find(data, key)
        text = as_text(knob.default if written is None else written)
        draw(st.text_input, text, partial(from_text, blank=written if is_parameter else None))
