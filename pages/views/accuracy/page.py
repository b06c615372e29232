"""The Accuracy page."""

import math
from collections.abc import Iterator

import pandas as pd
import streamlit as st

from npuscope.analysis.summary import figure_shares
from npuscope.analysis.wording import format_percent, format_time, sentences
from npuscope.measured.calibration import charts
from npuscope.measured.calibration.accuracy import error_column, in_range, products, published, split
from npuscope.measured.calibration.measurements import (
    PIPE_TIMES,
    ROW_TITLES,
    builtin_table,
    read_measurements,
)
from npuscope.measured.calibration.sizes import shrunk
from npuscope.run import Run
from npuscope.service.measured import row_request
from npuscope.support.translation import marked, tr, trp
from npuscope.timing.chip import FIGURES, Chip
from npuscope.timing.estimates import estimated_shares
from pages.state import audience, picks, settings
from pages.widgets import tables
from pages.widgets.chart import Click, chart
from pages.widgets.current import current_run, on_screen, run_of
from pages.widgets.text import Figure, figure_row, headline, plain, section
from pages.widgets.timeline.component import live_timeline

_TIMES = {title: name for name, title in ROW_TITLES.items() if name != "core_us"}
_GRADES = marked(
    "Documented: from Huawei's documents, configuration or cost models. Measured: read from a "
    "published measurement. Fitted: to the kernels above. Estimated: a reasoned guess, or a value "
    "that you set."
)
_GRADE_TITLES = {
    "documented": marked("documented"),
    "measured": marked("measured"),
    "fitted": marked("fitted"),
    "estimated": marked("estimated"),
}
_NO_POINT = "None"
_BYTES_AN_INSTRUCTION = 256


def show() -> None:
    table = published()
    _answer(table)
    with st.container(horizontal=True, vertical_alignment="center"):
        label = settings.switch("compare", tr("Time"), {title: tr(title) for title in _TIMES}, "Task")
        points = {_NO_POINT: tr("Click a point to open its timeline")} | {name: name for name in table["id"]}
        point = settings.choice(
            "point",
            tr("Kernel to open"),
            points,
            _NO_POINT,
            label_visibility="collapsed",
            width=280,
        )
    # The charts make room for an open timeline, so that a click shows it on the first screen.
    height = 470 if point == _NO_POINT else 290
    left, right = st.columns(2)
    with left:
        figure = charts.agreement(table, _TIMES[label], point, height)
        chart(figure, "agreement", on_click=_open, alt=tr("Predicted against measured time, on log axes"))
    with right:
        figure = charts.errors(table, _TIMES[label], point, height)
        chart(figure, "errors", on_click=_open, alt=tr("The error of each kernel, by family"))
    _figures(current_run() if point == _NO_POINT else _timeline(table[table["id"] == point].iloc[0], point))
    _measurements(table)


def _answer(table: pd.DataFrame) -> None:
    operators, samples = split(table)
    errors, on_samples = operators["left_out_error"], samples["left_out_error"].abs().dropna()
    headline(
        tr(
            "Expect about {median} error on a production operator, and under {most} nine times in ten",
            median=format_percent(errors.abs().median()),
            most=format_percent(float(errors.abs().quantile(0.9))),
        )
    )
    st.caption(
        tr(
            "On {launches} published launches of {operators} of Huawei's operators, each predicted with its "
            "whole operator left out of the fit.",
            launches=len(operators),
            operators=operators["family"].nunique(),
        )
    )
    pipes = [
        Figure(
            tr("{pipe} error", pipe=tr(label)),
            format_percent(pd.concat([operators, samples])[error_column(time)].abs().median()),
            tr(
                "Median error of the {pipe} pipe's busy time, as Huawei's profiler counts it.", pipe=tr(label)
            ),
        )
        for time, label in PIPE_TIMES.items()
    ]
    on_cube = products(table)
    figure_row(
        Figure(
            tr("Worst"),
            f"{math.exp(errors.map(math.log1p).abs().max()):.2f}×",
            tr("The largest ratio between an operator's prediction and the device's time, either way."),
        ),
        Figure(
            tr("Bias"),
            f"{100 * errors.median():+.1f} %",
            tr("The operators' median signed error. Below zero, predictions are too fast."),
        ),
        Figure(
            tr("In range"),
            format_percent(float(in_range(operators).mean())),
            tr("The operators whose time on the device lies in the predicted range."),
        ),
        Figure(
            tr("Range width"),
            f"±{format_percent(operators['range'].median())}",
            tr("The median for the operators."),
        ),
        Figure(
            tr("Matrix products"),
            format_percent(on_cube["left_out_error"].abs().median()),
            tr(
                "Median error on {launches} launches on the Cube, each left out of the fit. A plain "
                "roofline is off by {plain}.",
                launches=len(on_cube),
                plain=format_percent(on_cube["roofline_error"].abs().median()),
            ),
        ),
        Figure(
            tr("Small samples"),
            format_percent(on_samples.median()),
            tr(
                "Median error on {kernels} small kernels, each left out with its family.",
                kernels=len(on_samples),
            ),
        ),
        *pipes,
    )


def _open(click: Click) -> None:
    settings.update(point=click.customdata)


def _rebuilt(point: str) -> tuple[Run, float]:
    """A measured kernel's run, and its share of the work: only the start of one that is past the limits."""
    row = next(row for row in read_measurements(builtin_table()) if row.id == point)
    limits = audience.limits()
    row = shrunk(row, limits.tensor_bytes)
    return run_of(row_request(row, "measured", _BYTES_AN_INSTRUCTION, limits)), row.fraction


def _timeline(row: pd.Series, point: str) -> Run:
    """The point's run, which is then the one on screen; or the sidebar's, if it cannot be rebuilt."""
    time = "task_us" if pd.notna(row["task_us"]) else "vector_us"
    predicted, measured = format_time(row[f"predicted_{time}"]), format_time(row[time])
    section(
        tr(
            "{point}: predicted {predicted}, measured {measured}",
            point=point,
            predicted=predicted,
            measured=measured,
        ),
        plain(tr("Measured by {source}", source=row["source"])),
    )
    if row["folder"]:
        st.caption(
            plain(
                tr(
                    "{notes}. Its timeline needs Huawei's source: open that folder from your own checkout.",
                    notes=row["notes"],
                )
            )
        )
        return current_run()
    picks.belong_to(("measured", point))
    run, share = _rebuilt(point)
    on_screen(run, point)
    about = tr("{notes}. {chip}, {l2} L2.", notes=tr(row["notes"]), chip=tr(run.chip.title), l2=tr(run.l2))
    part = tr("1/{parts:.0f} of it is shown.", parts=1 / share) if share < 1 else ""
    st.caption(plain(sentences(about, part)))
    live_timeline(run, height=460, tracks=("cubes", "cores", "core", "dma"), folded=("dma",), panels=False)
    return run


def _figures(run: Run) -> None:
    shares = estimated_shares(figure_shares(run), run.chip)
    section(
        tr(
            "{chip}: estimated figures decide {share} of the critical path of {run}",
            chip=tr(run.chip.title),
            share=format_percent(sum(shares.values())),
            run=run.name,
        ),
        tr(_GRADES),
    )
    columns = {
        "Figure": tables.text(trp("chip", "Figure")),
        "Value": tables.text(tr("Value"), alignment="right"),
        "Grade": tables.text(tr("Grade"), tr(_GRADES)),
        "Of this run": tables.number(
            tr("Of this run"),
            tr("The share of the critical path that an estimated figure decides."),
            "%.2f %%",
        ),
        "Meaning": tables.text(tr("Meaning")),
        "Source": tables.text(trp("evidence", "Source"), width="large"),
    }
    table = pd.DataFrame(_figure_rows(run.chip, shares), columns=list(columns))
    tables.table(table.sort_values("Of this run", ascending=False, kind="stable"), columns, most_rows=14)


def _figure_rows(chip: Chip, shares: dict[str, float]) -> Iterator[tuple[object, ...]]:
    described = {
        name: (f"{getattr(chip, name):,.10g} {tr(figure.unit)}".strip(), tr(figure.about))
        for name, figure in FIGURES.items()
    }
    for name, cost in chip.ops:
        passes = f"{cost.float16:g} / {cost.float32:g} / {cost.integer:g}"
        meaning = tr("Latency, and a pass of 16-bit / 32-bit floats / integers")
        described[f"ops.{name}"] = (
            tr("{latency:g} + {passes} cycles", latency=cost.latency, passes=passes),
            meaning,
        )
    evidence = dict(chip.evidence)
    for name, (value, meaning) in described.items():
        grade = tr(_GRADE_TITLES[evidence[name].grade])
        if evidence[name].single_row:
            grade = tr("{grade}, one row", grade=grade)
        yield name, value, grade, 100 * shares.get(name, math.nan), meaning, tr(evidence[name].source)


def _measurements(table: pd.DataFrame) -> None:
    section(
        tr("The measured kernels"),
        tr("`npuscope validate` runs them again and prints this table. The operators need `--folder`."),
    )
    errors = {"task_error": trp("accuracy", "Error"), "left_out_error": tr("Left out")}
    errors |= {error_column(time): tr(label) for label, time in list(_TIMES.items())[1:]}
    columns = {
        "id": tables.text(trp("table", "Row"), pinned=True),
        "chip": tables.text(tr("Chip")),
        "cores": tables.number(tr("Cores")),
        "task_us": tables.number(tr("Measured µs"), format=tables.MICROSECONDS),
        "predicted_task_us": tables.number(tr("Predicted µs"), format=tables.MICROSECONDS),
        **{name: tables.number(f"{label} %", format="%+.1f") for name, label in errors.items()},
        "l2": tables.text("L2"),
        "notes": tables.text(tr("Kernel")),
        "source": tables.text(trp("evidence", "Source")),
    }
    percents = {name: 100 * table[name] for name in errors}
    words = {name: table[name].map(tr) for name in ("l2", "notes")}
    tables.table(table.assign(**percents, **words), columns, most_rows=14)
