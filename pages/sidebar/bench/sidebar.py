"""The sidebar while the workbench's kernel is what runs: its chip, and its launch file's knobs."""

from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from npuscope.recipes.launchfile import LaunchFile, sources
from npuscope.recipes.launchfile.fitting import find
from npuscope.recipes.launchfile.schema import Key
from npuscope.run import Run
from npuscope.service import footprint
from npuscope.service.bench import data_files, files_read
from npuscope.service.refusals import Refusal
from npuscope.service.request import Request
from npuscope.support.errors import InputError
from npuscope.support.translation import tr
from npuscope.timing.timeline import L2_STATES, STARTUPS
from pages.sidebar.bench import knobs, state
from pages.sidebar.bench.controls import attempt, control
from pages.sidebar.bench.own_words import as_shown
from pages.sidebar.chips import chip_titles, l2_titles, startup_titles, with_figures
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
    description = as_shown(shown.document.data.get("description", ""))
    st.caption(
        plain(description or tr("{file}, as on the Workbench page.", file=sources.source_name(shown.scope())))
    )
    _chip_controls(shown)
    changed_chip = with_figures(shown.chip)
    knobs.show(shown, fit)
    launch, limits = (fit or state.fitted(bench)).launch, audience.limits()
    launch = launch.changed(chip=changed_chip)
    _check_files(launch)

    def set_knobs(values: Mapping[str, Any]) -> None:
        state.edit({knobs.knob_key(shown, name): x for name, x in values.items() if x is not None}, fit)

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
        raise Refusal(str(error), tr("Run without the reference"), without) from None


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
        tr(
            "This link's data was an upload, which no link carries: {files}. "
            "Upload it on the Workbench page.",
            files=", ".join(missing.values()),
        ),
        tr("Use seeded data instead"),
        partial(state.edit, edits),
    )


def _identity(launch: LaunchFile) -> Hashable:
    """All that decides the instructions and the verdict on them, but for the chip."""
    data = {key: value for key, value in launch.document.data.items() if key not in ("chip", "l2", "startup")}
    return repr(data), files_read(launch, audience.is_local()), launch.access.trusted, launch.access.compiles


def _chip_controls(launch: LaunchFile) -> None:
    titles = chip_titles()
    titles.setdefault(launch.chip.name, launch.chip.title)
    left, right = st.columns([3, 2], gap="xsmall")
    with left:
        _select("chip", tr("Chip"), launch.chip.name, options=list(titles), format_func=titles.get)
    with right:
        _select("l2", "L2", launch.l2, options=L2_STATES, format_func=l2_titles().get, help=term("L2"))
    _select(
        "startup",
        tr("Startup"),
        launch.startup,
        options=list(STARTUPS),
        format_func=startup_titles().get,
        help=term("Startup"),
    )


def _select(key: str, label: str, shown: str, **options: Any) -> None:
    control(st.selectbox, key, label, shown, lambda chosen: {(key,): chosen}, **options)
