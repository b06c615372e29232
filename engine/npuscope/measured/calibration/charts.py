"""Predicted against measured times, from a table of `calibration.accuracy.error_table`."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from npuscope.charts import theme
from npuscope.charts.theme import ALERT, CATEGORIES, MUTED, escape, fade, format_time
from npuscope.measured.calibration.accuracy import error_column
from npuscope.support.translation import tr

BAND = 0.12
"""Nine task times in ten should lie within this error."""

_COLOURS = [CATEGORIES[index] for index in (0, 5, 2, 3, 1)]
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross")


def agreement(
    table: pd.DataFrame, time: str = "task_us", picked: str | None = None, height: int = 440
) -> go.Figure:
    """Predicted against measured time, on log axes. A point's customdata is its row's id."""
    rows = table[table[time].notna()]
    times = rows[[time, f"predicted_{time}"]].to_numpy()
    span = np.array([times[times > 0].min() / 2, times.max() * 2])
    axis = {"type": "log", "range": np.log10(span), "dtick": 1, "tickformat": ",~f"}
    figure = theme.figure(
        height,
        xaxis=axis | {"title": theme.title(tr("Measured (µs)"))},
        yaxis=axis | {"title": theme.title(tr("Predicted (µs)"))},
    )
    _guide(figure, span, span)
    _points(figure, table, time, rows[time], rows[f"predicted_{time}"], picked)
    return figure


def errors(
    table: pd.DataFrame, time: str = "task_us", picked: str | None = None, height: int = 440
) -> go.Figure:
    """Each row's error, by family. For task times, a ring marks it when it is left out of the fit."""
    rows = table[table[time].notna()]
    families = list(dict.fromkeys(rows["family"]))
    members = rows.groupby("family", sort=False)["id"]
    level = rows["family"].map(families.index) + 0.6 * (
        (members.cumcount() + 0.5) / members.transform("size") - 0.5
    )
    figure = theme.figure(
        height,
        xaxis={"title": theme.title(tr("Error of the prediction")), "tickformat": "+.0%"},
        yaxis={
            "tickvals": list(range(len(families))),
            "ticktext": [escape(family) for family in families],
            "range": (len(families) - 0.5, -0.5),
            "showgrid": False,
            "fixedrange": True,
        },
    )
    figure.add_vrect(-BAND, BAND, fillcolor=fade(MUTED, 0.1), line_width=0, layer="below")
    _guide(figure, (0, 0), (-0.5, len(families) - 0.5))
    if time == "task_us" and "left_out_error" in rows:
        figure.add_scatter(
            x=rows["left_out_error"],
            y=level,
            mode="markers",
            name=tr("Left out of the fit"),
            marker={"symbol": "circle-open", "size": 7, "color": MUTED},
            customdata=rows["id"].tolist(),
            hovertext=[
                f"<b>{escape(name)}</b><br>" + tr("Left out of the fit: {error:+.1%}", error=error)
                for name, error in zip(rows["id"], rows["left_out_error"], strict=True)
            ],
            hoverinfo="text",
        )
    _points(figure, table, time, rows[error_column(time)], level, picked, legend=False)
    return figure


def ring(figure: go.Figure, x: pd.Series, y: pd.Series, size: int) -> None:
    """Marks what is picked."""
    marker = {"symbol": "circle-open", "size": size, "color": ALERT, "line": {"width": 2}}
    figure.add_scatter(x=x, y=y, mode="markers", marker=marker, hoverinfo="skip", showlegend=False)


def _guide(figure: go.Figure, x: object, y: object) -> None:
    """The line on which prediction and measurement agree."""
    figure.add_scatter(
        x=x, y=y, mode="lines", line={"color": MUTED, "width": 1}, hoverinfo="skip", showlegend=False
    )


def _points(
    figure: go.Figure,
    table: pd.DataFrame,
    time: str,
    x: pd.Series,
    y: pd.Series,
    picked: str | None,
    legend: bool = True,
) -> None:
    rows = table.loc[x.index]
    for number, chip in enumerate(sorted(set(table["chip"]))):
        mine = rows[rows["chip"] == chip]
        style = {
            "color": fade(_COLOURS[number % len(_COLOURS)], 0.8),
            "symbol": _SYMBOLS[number % len(_SYMBOLS)],
        }
        figure.add_scatter(
            x=x[mine.index],
            y=y[mine.index],
            mode="markers",
            name=escape(chip),
            showlegend=legend,
            marker=style | {"size": 8},
            customdata=mine["id"].tolist(),
            hovertext=[_hover(row, time) for _, row in mine.iterrows()],
            hoverinfo="text",
        )
    chosen = rows["id"] == picked
    ring(figure, x[chosen], y[chosen], 18)
    figure.update_layout(hovermode="closest")


def _hover(row: pd.Series, time: str) -> str:
    return tr(
        "<b>{row}</b> on the {chip}, {l2} L2<br>{notes}<br>Measured {measured}, predicted {predicted}: "
        "{error:+.1%}",
        row=escape(row["id"]),
        chip=escape(row["chip"]),
        l2=escape(tr(row["l2"])),
        notes=escape(tr(row["notes"])),
        measured=format_time(row[time]),
        predicted=format_time(row[f"predicted_{time}"]),
        error=row[error_column(time)],
    )
