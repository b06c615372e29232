"""A capture's operators under the bandwidth roof, and one of them beside a prediction."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from npuscope.analysis.wording import shortened
from npuscope.charts import theme
from npuscope.charts.theme import ACCENT, ALERT, CATEGORIES, MUTED, escape, fade, format_time
from npuscope.measured.calibration.charts import ring
from npuscope.measured.captures import ranking as ranks
from npuscope.measured.captures.comparison import pipe_of, time_titles
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip

MOST_BARS = 12
MOST_POINTS = 1500

_STYLES = {
    ranks.BELOW: (ACCENT, "circle"),
    ranks.NEAR: (CATEGORIES[3], "square"),
    ranks.ABOVE: (CATEGORIES[1], "triangle-up"),
    ranks.TINY: (MUTED, "diamond"),
}


def savings(ranking: pd.DataFrame, picked: int | None = None, height: int = 340) -> go.Figure:
    """The first operators' time, and the part of it that might be saved. A bar's customdata is its row."""
    rows = ranking.head(MOST_BARS)
    labels = [
        (f"<b>{text}</b>" if row == picked else text)
        for row, operator in rows.iterrows()
        for text in [f"{escape(shortened(ranks.label(operator), 28))} · {tr('row {row}', row=row)}"]
    ]
    figure = theme.figure(
        height,
        barmode="stack",
        bargap=0.3,
        legend={"traceorder": "normal"},
        xaxis={
            "title": theme.title(tr("Time of all launches (µs)")),
            "tickformat": ",~f",
            "showgrid": True,
        },
        yaxis={
            "tickvals": list(range(len(rows))),
            "ticktext": labels,
            "range": (max(len(rows), 6) - 0.5, -0.5),
            "showgrid": False,
            "fixedrange": True,
        },
    )
    saving, known = rows["saving_us"].fillna(0), rows["bytes"].notna()
    parts = {
        tr("Possible saving"): (saving, ACCENT),
        tr("Needed to launch, move and multiply")
        if rows["uses_cube"].any()
        else tr("Needed to launch and move the bytes"): (
            (rows["total_us"] - saving) * known,
            fade(MUTED, 0.4),
        ),
        tr("Bytes unknown"): (rows["total_us"] * ~known, fade(CATEGORIES[5], 0.7)),
    }
    for name, (times, colour) in parts.items():
        if times.any():
            figure.add_bar(
                x=times,
                y=list(range(len(rows))),
                orientation="h",
                name=name,
                showlegend=True,
                marker_color=colour,
                **_hovers(rows),
            )
    return figure


def roof(ranking: pd.DataFrame, chip: Chip, picked: int | None = None, height: int = 340) -> go.Figure:
    """Bandwidth against bytes, for the longest operators. A point's customdata is its row."""
    known = ranking[ranking["bytes"].notna()]
    rows = known.nlargest(MOST_POINTS, "total_us")
    span = np.geomspace(rows["bytes"].min() / 3, max(rows["bytes"].max() * 3, 2**27), 60)
    ticks = 32.0 ** np.arange(13)
    figure = theme.figure(
        height,
        hovermode="closest",
        legend={"itemsizing": "constant"},
        xaxis={
            "type": "log",
            "range": np.log10(span[[0, -1]]),
            "tickvals": ticks,
            "ticktext": list(map(theme.format_bytes, ticks)),
            "title": theme.title(tr("Bytes of one launch")),
        },
        yaxis={"type": "log", "dtick": 1, "tickformat": ",~f", "title": theme.title("GB/s")},
    )
    best = span / (ranks.launch_us(1, chip) + ranks.streaming_us(span, chip)) / 1e3
    guide = {"x": span, "mode": "lines", "hoverinfo": "skip", "showlegend": False}
    figure.add_scatter(y=np.full(len(span), chip.hbm_gb_s), line={"color": ALERT, "width": 1.5}, **guide)
    figure.add_scatter(y=best, line={"color": MUTED, "width": 1, "dash": "dot"}, **guide)
    figure.add_annotation(
        text=tr("HBM roof, {hbm_gb_s:,g} GB/s", hbm_gb_s=chip.hbm_gb_s),
        font={"color": ALERT},
        showarrow=False,
        **{"xref": "paper", "x": 0, "xanchor": "left", "y": np.log10(chip.hbm_gb_s), "yanchor": "bottom"},
    )
    for standing, (colour, symbol) in _STYLES.items():
        if len(mine := rows[rows["standing"] == standing]):
            size = 6 + 12 * np.sqrt(mine["total_us"] / rows["total_us"].max())
            figure.add_scatter(
                x=mine["bytes"],
                y=mine["gb_s"],
                mode="markers",
                name=ranks.heading(tr(standing).replace("the ", "")),
                showlegend=True,
                marker={
                    "color": fade(colour, 0.7),
                    "symbol": symbol,
                    "size": size,
                    "opacity": 1,
                    "line_width": 0,
                },
                **_hovers(mine),
            )
    chosen = known[known.index == picked]
    ring(figure, chosen["bytes"], chosen["gb_s"], 24)
    return figure


def _hovers(rows: pd.DataFrame) -> dict[str, object]:
    texts = [_hover(operator) for operator in ranks.in_words(rows).reset_index().to_dict("records")]
    return {"customdata": rows.index.tolist(), "hovertext": texts, "hoverinfo": "text"}


def _hover(operator: dict) -> str:
    lines = [
        f"<b>{escape(shortened(ranks.label(operator), 60))}</b>{tr(', row {row}', row=operator['row'])}",
        escape(shortened(operator["inputs"], 80)),
        f"{operator['launches']:,} × {format_time(operator['task_us'])}",
    ]
    if pd.notna(operator["bytes"]):
        share = theme.format_percent(operator["roof_share"])
        lines.append(
            tr(
                "{size} each, at {share} of HBM's bandwidth",
                size=theme.format_bytes(operator["bytes"]),
                share=share,
            )
        )
        lines.append(
            tr(
                "{heading}: up to {time} to save",
                heading=ranks.heading(operator["standing"]),
                time=format_time(operator["saving_us"]),
            )
        )
    return "<br>".join(filter(None, [*lines, escape(ranks.heading(operator["note"]))]))


def pipes(times: pd.DataFrame, captured: str | None = None, height: int = 300) -> go.Figure:
    """A `comparison.times_table` as pairs of bars: solid for the capture, and outlined for the prediction."""
    colours = [getattr(pipe_of(name), "colour", MUTED) for name in times.index]
    longest = float(np.nanmax(times[["captured_us", "predicted_us"]].to_numpy()))
    figure = theme.figure(
        max(height, 60 + 38 * len(times)),
        bargap=0.25,
        bargroupgap=0.12,
        margin={"r": 104},
        xaxis={"title": theme.title(tr("Time (µs)")), "range": (0, longest), "showgrid": True},
        yaxis={"autorange": "reversed", "showgrid": False, "fixedrange": True},
    )

    def bars(name: str, column: str, marker: dict[str, object], texts: list[str]) -> None:
        figure.add_bar(
            x=times[column].fillna(0),
            y=time_titles(times),
            orientation="h",
            name=name,
            showlegend=True,
            marker=marker,
            text=texts,
            textposition="outside",
            constraintext="none",
            cliponaxis=False,
            hovertemplate=f"{name}, %{{y}}: %{{text}}<extra></extra>",
        )

    texts = [
        tr("not in the capture") if np.isnan(time) else format_time(time) for time in times["captured_us"]
    ]
    bars(captured or tr("Measured"), "captured_us", {"color": colours}, texts)
    if times["predicted_us"].notna().any():
        texts = [
            ""
            if np.isnan(time)
            else format_time(time)
            + ("" if np.isnan(error) else f"  ({round(100 * error):+} %)".replace("-", "−"))
            for time, error in zip(times["predicted_us"], times["error"], strict=True)
        ]
        outlined = {"color": [fade(each, 0.22) for each in colours], "line": {"color": colours, "width": 1.2}}
        bars(tr("Predicted"), "predicted_us", dict(outlined), texts)
    return figure
