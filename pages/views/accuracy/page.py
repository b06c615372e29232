"""The Accuracy page."""

import math
from collections.abc import Iterator

import pandas as pd
import streamlit as st

from npuscope.analysis.wording import format_percent, format_time
from npuscope.charts.gantt import gantt
from npuscope.measured.calibration import charts
from npuscope.measured.calibration.accuracy import error_column, published
from npuscope.measured.calibration.measurements import TITLES, builtin_table, read_measurements
from npuscope.measured.calibration.sizes import shrunk
from npuscope.run import Run
from npuscope.service.measured import row_request
from npuscope.timing.chip import FIGURES, Chip
from npuscope.timing.estimates import estimated_shares
from pages.state import audience, selection, settings
from pages.widgets import tables
from pages.widgets.chart import Click, chart
from pages.widgets.current import current_run, run_of
from pages.widgets.text import Figure, figure_row, headline, plain, section
from pages.widgets.toolbar import toolbar

_TIMES = {title: name for name, title in TITLES.items() if name != "core_us"}
_GRADES = (
    "Documented: from Huawei's documents, configuration or cost models. Measured: read from a published "
    "measurement. Fitted: to the kernels above. Estimated: a reasoned guess, or a value that you set."
)
_VIEW = ("window", "core", "at_tile", "line")
_NO_POINT = "None"
_PRODUCTION_ERROR, _PRODUCTION_LAUNCHES = 0.3, 61
"""As docs/timing.md gives them. Those measurements are not among the published table's."""
_BYTES_AN_INSTRUCTION = 256


def show() -> None:
    table = published()
    _answer(table)
    with st.container(horizontal=True, vertical_alignment="center"):
        label = settings.switch("compare", "Time", list(_TIMES), "Task")
        points = {_NO_POINT: "Click a point to open its timeline"} | {name: name for name in table["id"]}
        point = settings.choice(
            "point",
            "Kernel to open",
            points,
            _NO_POINT,
            resets=_VIEW,
            label_visibility="collapsed",
            width=280,
        )
    # The charts make room for an open timeline, so that a click shows it on the first screen.
    height = 470 if point == _NO_POINT else 290
    left, right = st.columns(2)
    with left:
        figure = charts.agreement(table, _TIMES[label], point, height)
        chart(figure, "agreement", on_click=_open, alt="Predicted against measured time, on log axes")
    with right:
        figure = charts.errors(table, _TIMES[label], point, height)
        chart(figure, "errors", on_click=_open, alt="The error of each kernel, by family")
    if point != _NO_POINT:
        _timeline(table[table["id"] == point].iloc[0], point)
    _figures(current_run())
    _measurements(table)


def _answer(table: pd.DataFrame) -> None:
    task, unseen = (table[name].abs().dropna() for name in ("task_error", "left_out_error"))
    headline(
        f"Expect about {format_percent(_PRODUCTION_ERROR)} error on a production operator, "
        f"and {100 * unseen.median():.0f} % on a small sample"
    )
    st.caption(
        f"The first is the median on {_PRODUCTION_LAUNCHES} launches, nearly all predicted too fast. "
        f"The second is that of the {len(task)} kernels below, each predicted without its family in the fit."
    )
    pipes = [
        Figure(
            f"{label} error",
            format_percent(table[error_column(time)].abs().median()),
            f"Median error of the {label} pipe's busy time, as Huawei's profiler counts it.",
        )
        for label, time in list(_TIMES.items())[1:]
    ]
    figure_row(
        Figure(
            "Left out, median", format_percent(unseen.median()), "Task time, by a fit to the other families."
        ),
        Figure("Left out, worst", format_percent(unseen.max()), "The largest error of those fits."),
        Figure("Fitted, median", format_percent(task.median()), "Task time, by the profiles as they ship."),
        Figure("Fitted, worst", format_percent(task.max()), "The largest error of the shipped profiles."),
        Figure(
            "Within 12 %", f"{(task <= charts.BAND).sum()} of {len(task)}", "Task times inside the grey band."
        ),
        *pipes,
    )


def _open(click: Click) -> None:
    settings.update(point=click.customdata, **dict.fromkeys(_VIEW))


def _rebuilt(point: str) -> tuple[Run, float]:
    """A measured kernel's run, and its share of the work: only the start of one that is past the limits."""
    row = next(row for row in read_measurements(builtin_table()) if row.id == point)
    limits = audience.limits()
    row = shrunk(row, limits.tensor_bytes)
    return run_of(row_request(row, "measured", _BYTES_AN_INSTRUCTION, limits)), row.fraction


def _timeline(row: pd.Series, point: str) -> None:
    time = "task_us" if pd.notna(row["task_us"]) else "vector_us"
    section(
        f"{point}: predicted {format_time(row[f'predicted_{time}'])}, measured {format_time(row[time])}",
        plain(f"Measured by {row['source']}"),
    )
    run, share = _rebuilt(point)
    part = f", 1/{1 / share:.0f} of it shown" if share < 1 else ""
    picked = selection.current(run)
    toolbar(run, picked, plain(f"{row['notes']}. {run.chip.title}, {run.l2} L2{part}."))
    chart(gantt(run, picked, 440), "gantt", zooms_time=True, on_click=_pick, alt=f"Gantt chart of {point}")


def _pick(click: Click) -> None:
    if click.meta == "core":
        selection.pick_core(int(click.customdata[0]))


def _figures(run: Run) -> None:
    shares = estimated_shares(run.trace, run.timeline, run.chip)
    section(
        f"{run.chip.title}: estimated figures decide {format_percent(sum(shares.values()))} of the "
        f"critical path of {run.name}",
        _GRADES,
    )
    columns = {
        "Figure": tables.text("Figure"),
        "Value": tables.text("Value", alignment="right"),
        "Grade": tables.text("Grade", _GRADES),
        "Of this run": tables.number(
            "Of this run", "The share of the critical path that an estimated figure decides.", "%.2f %%"
        ),
        "Meaning": tables.text("Meaning"),
        "Source": tables.text("Source", width="large"),
    }
    table = pd.DataFrame(_figure_rows(run.chip, shares), columns=list(columns))
    tables.table(table.sort_values("Of this run", ascending=False, kind="stable"), columns, most_rows=14)


def _figure_rows(chip: Chip, shares: dict[str, float]) -> Iterator[tuple[object, ...]]:
    described = {
        name: (f"{getattr(chip, name):,.10g} {figure.unit}".strip(), figure.about)
        for name, figure in FIGURES.items()
    }
    for name, cost in chip.ops:
        passes = f"{cost.float16:g} / {cost.float32:g} / {cost.integer:g}"
        meaning = "Latency, and a pass of 16-bit / 32-bit floats / integers"
        described[f"ops.{name}"] = (f"{cost.latency:g} + {passes} cycles", meaning)
    evidence = dict(chip.evidence)
    for name, (value, meaning) in described.items():
        grade = evidence[name].grade + ", one row" * evidence[name].single_row
        yield name, value, grade, 100 * shares.get(name, math.nan), meaning, evidence[name].source


def _measurements(table: pd.DataFrame) -> None:
    section("The measured kernels", "`npuscope validate` runs them all again and prints this table.")
    errors = {"task_error": "Error", "left_out_error": "Left out"}
    errors |= {error_column(time): label for label, time in list(_TIMES.items())[1:]}
    columns = {
        "id": tables.text("Row", pinned=True),
        "chip": tables.text("Chip"),
        "cores": tables.number("Cores"),
        "task_us": tables.number("Measured µs", format=tables.MICROSECONDS),
        "predicted_task_us": tables.number("Predicted µs", format=tables.MICROSECONDS),
        **{name: tables.number(f"{label} %", format="%+.1f") for name, label in errors.items()},
        "l2": tables.text("L2"),
        "notes": tables.text("Kernel"),
        "source": tables.text("Source"),
    }
    tables.table(table.assign(**{name: 100 * table[name] for name in errors}), columns, most_rows=14)
