"""One row of the capture beside a prediction."""

import html
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import streamlit as st

from npuscope.analysis.wording import format_time, shortened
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
from npuscope.measured.captures.ranking import label, places_of
from npuscope.run import Run
from npuscope.service.measured import row_request
from npuscope.support.errors import Error, InputError
from npuscope.timing.chip import Chip
from npuscope.timing.timeline import L2_STATES
from pages.state import audience, settings
from pages.views.device.source import Held
from pages.widgets import current
from pages.widgets.chart import Click, chart
from pages.widgets.problems import show_problem
from pages.widgets.text import plain, section

_AGAINST = {"match": "Built-in match", "run": "The sidebar's run"}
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
    settings.update(**{"capture.row": int(click.customdata), "capture.l2": None})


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
        else:
            run = current.current_run()
    except Error as error:
        problem = error
    with title:
        alone = f"Row {row}, {shortened(label(operator), 60)}: {format_time(operator['task_us'])}"
        section(outcome(operator, run) if run else alone, "The row's times are those of its median launch.")
    left, right = st.columns([3, 2], gap="large")
    with left:
        captured = "In the capture" if operator["predicted"] else "Measured"
        figure = charts.pipes(times_table(operator, run), captured)
        chart(figure, "capture-pipes", alt="Captured and predicted time of the task and of each pipe")
    with right:
        _facts(operator, run)
        if shares := busy_shares(operator, run):
            st.markdown(plain(" ".join(shares)))
        if problem and is_stand_in:
            advice = "Set up its kernel in the sidebar or the Workbench, and choose the sidebar's run above."
            st.info(plain(f"{problem} {advice}"))
        elif problem:
            show_problem(problem)
        elif run and is_stand_in:
            st.caption(plain(stand_in_caveat(operator, run)))
        if run and (found := differences(operator, run, held.capture.clock)):
            st.warning(plain(f"These may not be the same launch. {' '.join(found)}"))
    return None if is_stand_in else run


def _controls(ranking: pd.DataFrame, matched: Mapping[int, Measurement]) -> tuple[int, bool]:
    row, default = picked_row(ranking, matched)
    offered = ranking[ranking.index.isin([*ranking.index[:_MOST_CHOICES], *matched, row])]
    places = places_of(ranking)
    titles = {
        each["row"]: f"{each['row']} · {shortened(label(each), 60)} {shortened(each['inputs'], 40)}"
        + "".join(f" · {place} {each[place]:.0f}" for place in places if each[place] >= 0)
        + (f" · matches {matched[each['row']].kernel}" if each["row"] in matched else "")
        for each in offered.reset_index().to_dict("records")
    }
    with st.container(horizontal=True, vertical_alignment="center"):
        settings.choice(
            "capture.row",
            "Row",
            titles,
            default,
            resets=["capture.l2"],
            width=420,
            label_visibility="collapsed",
        )
        against = settings.switch("capture.against", "Against", _AGAINST, "match")
        if against == "match" and row in matched:
            states = {_AUTO: "Guess L2", **{state: state.capitalize() for state in L2_STATES}}
            settings.switch("capture.l2", "L2", states, _AUTO)
    return row, against == "match"


def _facts(operator: pd.Series, run: Run | None) -> None:
    facts = {
        "Task": shortened(operator["name"], 120),
        "Inputs": operator["inputs"],
        "Outputs": operator["outputs"],
        "Blocks": str(operator["blocks"] or ""),
        "Stream": f"{operator['stream']:.0f}" if operator["stream"] >= 0 else "",
        "Launches": f"{operator['launches']:,}",
        "Predicted on": f"{run.chip.title}, {run.l2} L2" if run else "",
    }
    items = "".join(f"<dt>{name}</dt><dd>{html.escape(value)}</dd>" for name, value in facts.items() if value)
    st.html(f'<dl class="capture-facts">{items}</dl>')


def matching_run(held: Held, row: Measurement) -> Run:
    """A match's run, which queues for memory like any other."""
    limits, nbytes = audience.limits(), tensor_bytes(row)
    if nbytes > limits.tensor_bytes:
        raise InputError(
            f"{row.id} has more than the {limits.tensor_bytes >> 20:,} MiB of tensors that this app runs. "
            "npuscope compare takes more."
        )
    return current.run_of(row_request(row, ("match", held.identity), _TILE_BYTES, limits))
