"""One row of the capture beside a prediction."""

import html
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import streamlit as st

from npuscope.analysis.wording import format_time, sentences, shortened
from npuscope.measured.calibration.measurements import Measurement
from npuscope.measured.calibration.sizes import tensor_bytes
from npuscope.measured.captures import charts
from npuscope.measured.captures.capture import operator_at
from npuscope.measured.captures.comparison import (
    busy_shares,
    differences,
    outcome,
    stand_in_caveat,
    times_table,
)
from npuscope.measured.captures.matching import match
from npuscope.measured.captures.ranking import heading, in_words, label, places_of
from npuscope.run import Run
from npuscope.service.measured import row_request
from npuscope.support.errors import Error, InputError
from npuscope.support.translation import tr, trp
from npuscope.timing.chip import Chip
from npuscope.timing.timeline import L2_STATES
from pages.state import audience, settings
from pages.views.device.source import Held
from pages.widgets import current
from pages.widgets.chart import Click, chart
from pages.widgets.problems import show_problem
from pages.widgets.text import plain, section

_AUTO = "auto"
_MOST_CHOICES = 500
_LIGHT_BYTES = 64 << 20
_TILE_BYTES = 1024
"""At least this much of a matching kernel's tensors goes to each of its instructions."""


def picked_row(ranking: pd.DataFrame, matched: Mapping[int, Measurement]) -> tuple[int, int]:
    """The row that is shown, and the default: the first with a match that is quick to run."""
    light = ranking.index[ranking.index.isin(list(matched)) & (ranking["bytes"] <= _LIGHT_BYTES)]
    default = int((light if len(light) else ranking.index)[0])
    return settings.read_choice("capture.row", ranking.index.tolist(), default), default


def pick(click: Click) -> None:
    settings.reset(["zoom.capture-pipes"])
    settings.update(**{"capture.row": int(click.customdata), "capture.l2": None})


def place_titles() -> dict[str, str]:
    return {"device": tr("device"), "stream": tr("stream")}


def chosen_l2() -> str | None:
    return settings.read_choice("capture.l2", L2_STATES, None)


def show(held: Held, ranking: pd.DataFrame, matched: Mapping[int, Measurement], chip: Chip) -> Run | None:
    """Draw the controls and the comparison. Returns the sidebar's run, if that is what was compared."""
    st.html(Path(__file__).with_name("style.css"))
    title = st.empty()
    row, is_stand_in = _controls(ranking, matched)
    operator = operator_at(held.capture, row)
    run, problem = None, None
    try:
        if is_stand_in:
            run = matching_run(held, match(operator, chip, held.capture.name, chosen_l2()))
            current.on_screen(run, tr("{kernel} (row {row})", kernel=run.name, row=row))
        else:
            run = current.current_run()
    except Error as error:
        problem = error
    with title:
        name, time = shortened(label(operator), 60), format_time(operator["task_us"])
        alone = tr("Row {row}, {name}: {time}", row=row, name=name, time=time)
        section(
            outcome(operator, run) if run else alone, tr("The row's times are those of its median launch.")
        )
    left, right = st.columns([3, 2], gap="large")
    with left:
        captured = tr("In the capture") if operator["predicted"] else tr("Measured")
        figure = charts.pipes(times_table(operator, run), captured)
        chart(figure, "capture-pipes", alt=tr("Captured and predicted time of the task and of each pipe"))
    with right:
        _facts(operator, run)
        if shares := busy_shares(operator, run):
            st.markdown(plain(sentences(*shares)))
        if problem and is_stand_in:
            advice = tr(
                "Set up its kernel in the sidebar or the Workbench, and choose the sidebar's run above."
            )
            st.info(plain(sentences(str(problem), advice)))
        elif problem:
            show_problem(problem)
        elif run and is_stand_in:
            st.caption(plain(stand_in_caveat(operator, run)))
        if run and (found := differences(operator, run, held.capture.clock)):
            st.warning(plain(sentences(tr("These may not be the same launch."), *found)))
    return None if is_stand_in else run


def _controls(ranking: pd.DataFrame, matched: Mapping[int, Measurement]) -> tuple[int, bool]:
    row, default = picked_row(ranking, matched)
    offered = in_words(ranking[ranking.index.isin([*ranking.index[:_MOST_CHOICES], *matched, row])])
    places, named = places_of(ranking), place_titles()
    titles = {
        each["row"]: f"{each['row']} · {shortened(label(each), 60)} {shortened(each['inputs'], 40)}"
        + "".join(f" · {named[place]} {each[place]:.0f}" for place in places if each[place] >= 0)
        + (tr(" · matches {kernel}", kernel=matched[each["row"]].kernel) if each["row"] in matched else "")
        for each in offered.reset_index().to_dict("records")
    }
    with st.container(horizontal=True, vertical_alignment="center"):
        settings.choice(
            "capture.row",
            trp("table", "Row"),
            titles,
            default,
            resets=["capture.l2"],
            width=420,
            label_visibility="collapsed",
        )
        ways = {"match": tr("Built-in match"), "run": tr("The sidebar's run")}
        against = settings.switch("capture.against", tr("Compare with"), ways, "match")
        if against == "match" and row in matched:
            states = {_AUTO: tr("Guess L2"), **{state: heading(tr(state)) for state in L2_STATES}}
            settings.switch("capture.l2", "L2", states, _AUTO)
    return row, against == "match"


def _facts(operator: pd.Series, run: Run | None) -> None:
    facts = {
        tr("Task"): shortened(operator["name"], 120),
        tr("Inputs"): operator["inputs"],
        tr("Outputs"): operator["outputs"],
        tr("Blocks"): str(operator["blocks"] or ""),
        tr("Stream"): f"{operator['stream']:.0f}" if operator["stream"] >= 0 else "",
        tr("Launches"): f"{operator['launches']:,}",
        tr("Predicted on"): tr("{chip}, {l2} L2", chip=tr(run.chip.title), l2=tr(run.l2)) if run else "",
    }
    items = "".join(f"<dt>{name}</dt><dd>{html.escape(value)}</dd>" for name, value in facts.items() if value)
    st.html(f'<dl class="capture-facts">{items}</dl>')


def matching_run(held: Held, row: Measurement) -> Run:
    """A match's run, which queues for memory like any other."""
    limits, nbytes = audience.limits(), tensor_bytes(row)
    if nbytes > limits.tensor_bytes:
        raise InputError(
            tr(
                "{row} has more than the {most:,} MiB of tensors that this app runs. "
                "npuscope compare takes more.",
                row=row.id,
                most=limits.tensor_bytes >> 20,
            )
        )
    return current.run_of(row_request(row, ("match", held.identity), _TILE_BYTES, limits))
