"""Chosen rows of the capture, handed to calibration: as a sheet, or fitted here."""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

import pandas as pd
import streamlit as st

from npuscope.analysis.wording import counted, format_percent, sentences
from npuscope.measured.calibration.fit import Tailored, Trials, current_priors, tailor
from npuscope.measured.calibration.measurements import Measurement
from npuscope.measured.calibration.sizes import tensor_bytes
from npuscope.measured.captures import handover
from npuscope.measured.captures.capture import operator_at
from npuscope.measured.captures.ranking import label
from npuscope.output.saved.files import SUFFIX
from npuscope.run import Run
from npuscope.support.errors import InputError
from npuscope.support.translation import marked, tr, trp
from npuscope.timing import profile_file
from npuscope.timing.chip import FIGURES, Chip
from pages.state import audience, choice, settings
from pages.views.device import beside
from pages.views.device.source import Held
from pages.widgets import tables
from pages.widgets.buttons import download_button
from pages.widgets.text import plain, section

_OWN = "own"
_HOSTED_ROWS = 12
_HOSTED_INSTRUCTIONS = 400_000
_ON_YOUR_OWN = marked("Download the sheet, and run npuscope calibrate on your own computer.")
_ONE_FIT = threading.Lock()
"""A fit keeps every processor busy, so strangers take turns."""


def show(held: Held, matched: Mapping[int, Measurement], chip: Chip, row: int, run: Run | None) -> None:
    """`run` is the sidebar's, where the user has set it beside `row`."""
    section(
        tr("Fit a chip profile to this device"),
        tr("The fit moves only the figures that the chosen rows bear on."),
    )
    try:
        handover.refuse_predictions(operator_at(held.capture, each) for each in [row, *matched])
        own = _own_row(held, chip, row, run) if run else None
    except InputError as problem:
        st.info(plain(problem), icon=":material/block:")
        return
    if not matched and not own:
        st.info(
            tr(
                "No built-in kernel matches a row. Set one beside the sidebar's run, above, to fit to "
                "that pair."
            ),
            icon=":material/info:",
        )
        return
    rows = _chosen(
        held, {number: each for number, each in matched.items() if not (own and number == row)}, own
    )
    sheet = handover.sheet_text(rows)
    question = (held.identity, chip, sheet, own and choice.current().request.execution)
    with st.container(horizontal=True):
        clicked = st.button(
            tr("Fit to {rows}", rows=counted(len(rows), "row")),
            key="capture-fit",
            type="primary",
            disabled=not rows,
        )
        download_button(tr("Download the sheet"), sheet, "times.csv", key="capture-csv", disabled=not rows)
    if any(each is not own for each in rows):
        st.caption(tr(handover.STAND_INS))
    if own and own in rows and own.kernel.endswith(SUFFIX):
        st.caption(
            plain(
                tr(
                    "The sheet names the run as {kernel}. Save it under that name, beside the sheet.",
                    kernel=own.kernel,
                )
            )
        )
    try:
        if clicked:
            runs = [run if run and each is own else beside.matching_run(held, each) for each in rows]
            st.session_state["capture fit"] = question, _fitted(chip, rows, runs)
            # In the address, so that Back takes the result away, and Forward brings it again.
            settings.update(**{"capture.fit": True})
    except InputError as problem:
        st.error(plain(problem), icon=":material/error:")
    asked, tailored = st.session_state.get("capture fit", (None, None))
    if asked != question:
        settings.reset(["capture.fit"])
    elif settings.read_choice("capture.fit", [True], False):
        _result(chip, tailored)


def _own_row(held: Held, chip: Chip, row: int, run: Run) -> Measurement:
    if run.chip.target != chip.target:
        raise InputError(
            tr(
                "The sidebar's run is on the {own}, and the capture is taken for a {captured}. "
                "Choose one chip for both.",
                own=run.chip.name,
                captured=chip.name,
            )
        )
    paired = handover.paired(operator_at(held.capture, row), run, held.capture.name, f"{run.name}{SUFFIX}")
    return replace(paired, chip=chip)


def _chosen(held: Held, matched: Mapping[int, Measurement], own: Measurement | None) -> list[Measurement]:
    """The session keeps the choice, since Streamlit knows an option by its title, which is translated."""
    rows = {each.id: each for each in matched.values()}
    titles = {
        each.id: tr("{kernel} (row {row})", kernel=label(operator_at(held.capture, row)), row=row)
        for row, each in matched.items()
    }
    most = handover.MOST_ROWS if audience.is_local() else _HOSTED_ROWS
    usual = [each for row, each in matched.items() if not operator_at(held.capture, row)["uses_cube"]]
    runnable = [each.id for each in usual if tensor_bytes(each) <= audience.limits().tensor_bytes]
    if own:
        rows = {_OWN: own, **rows}
        titles = {_OWN: tr("{row} as the sidebar's run", row=own.id), **titles}
        runnable = [_OWN]
    state, offer = st.session_state, (held.identity, own and own.id, *rows)
    offered, chosen = state.get("capture rows", (None, None))
    state["capture-rows"] = chosen if offered == offer else runnable[:most]

    def keep() -> None:
        state["capture rows"] = offer, state["capture-rows"]

    chosen = st.multiselect(
        tr("Rows to fit to"),
        titles,
        format_func=titles.__getitem__,
        key="capture-rows",
        on_change=keep,
        max_selections=most,
        label_visibility="collapsed",
        placeholder=tr("Choose the rows to fit to"),
    )
    return [rows[name] for name in chosen]


def _fitted(chip: Chip, rows: Sequence[Measurement], runs: Sequence[Run]) -> Tailored:
    is_bounded, seconds = not audience.is_local(), audience.limits().seconds
    if is_bounded and sum(len(run.trace) for run in runs) > _HOSTED_INSTRUCTIONS:
        raise InputError(
            sentences(
                tr("This site fits to at most {most:,} instructions.", most=_HOSTED_INSTRUCTIONS),
                tr(_ON_YOUR_OWN),
            )
        )
    status, numbers, began = st.empty(), count(1), time.monotonic()

    def on_trial() -> None:
        if is_bounded and time.monotonic() - began > seconds:
            raise InputError(
                sentences(
                    tr("The fit takes over {seconds:g} s, which is this site's limit.", seconds=seconds),
                    tr(_ON_YOUR_OWN),
                )
            )
        if not (number := next(numbers)) % 10:
            status.caption(tr("Fitting: trial {number}", number=number))

    if is_bounded and not _ONE_FIT.acquire(blocking=False):
        raise InputError(tr("Another visitor's fit is running. Try again in a few seconds."))
    try:
        trials = Trials([(row, run.trace) for row, run in zip(rows, runs, strict=True)], on_trial)
        return tailor(chip, trials, current_priors(chip), f"{chip.name}-calibrated")
    finally:
        if is_bounded:
            _ONE_FIT.release()
        status.empty()


def _result(base: Chip, tailored: Tailored) -> None:
    before, after = (
        format_percent(table["task_error"].abs().median()) for table in (tailored.before, tailored.after)
    )
    file = f"{tailored.chip.name}.toml"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            tr(
                "On these rows, the median error of the task time goes from **{before}** to "
                "**{after}**. Use the profile as `--chip {file}`.",
                before=before,
                after=after,
                file=file,
            )
        )
        profile = profile_file.as_text(tailored.chip)
        download_button(tr("Download the profile"), profile, file, key="capture-toml", type="primary")
    figures = []
    for name, value in tailored.fit.values.items():
        was, figure = getattr(base, name), FIGURES[name]
        figures.append(
            (name, f"{was:,.4g}", f"{value:,.4g}", tr(figure.unit), tailored.fit.rows[name], tr(figure.about))
        )
    columns = {
        "Figure": tables.text(trp("chip", "Figure")),
        "Was": tables.text(tr("Was"), alignment="right"),
        "Fitted": tables.text(tr("Fitted"), alignment="right"),
        "Unit": tables.text(tr("Unit")),
        "Rows": tables.number(tr("Rows")),
        "Meaning": tables.text(tr("Meaning")),
    }
    tables.table(pd.DataFrame(figures, columns=list(columns)), columns)
