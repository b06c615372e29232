"""Vector repeats and mask utilisation, by source line, by core and by tile."""

from __future__ import annotations

import re
from typing import Any, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray

from npuscope.analysis.cores import core_label, core_title, cores_of
from npuscope.analysis.lanes import WORK, vector_instructions, vector_work_by_tile, with_utilisation
from npuscope.analysis.places import line_title, line_words
from npuscope.analysis.tiles import tile_map
from npuscope.analysis.wording import format_count, format_percent, listed
from npuscope.charts import theme
from npuscope.charts.atomics import core_tick
from npuscope.charts.selection import NOTHING, Selection
from npuscope.explain.path import source_text
from npuscope.machine.architecture import VECTOR_CORE, Pipe
from npuscope.machine.trace import Trace
from npuscope.record import Record
from npuscope.support.translation import tr, trn

ACTIVE = Pipe.VECTOR.colour
IDLE = theme.fade(theme.ALERT, 0.55)

_MOST_LINES = 10
_MOST_CORES = 128
_MOST_TILES = 256
_LINE_PIXELS = 26
_AMOUNT_PIXELS = 152


def repeats_by_line(run: Record, picked: Selection = NOTHING) -> go.Figure:
    """The lines with most repeats in the picked tile or core, each split into active and idle lanes."""
    instructions = vector_instructions(run.trace, tile_map(run), picked.core, picked.tile)
    by_line = instructions.astype({"op": str, "file": str}).groupby(["file", "line"])
    lines = by_line.agg(dict.fromkeys([*WORK, "issues"], "sum") | {"op": lambda ops: listed(ops.unique())})
    lines = with_utilisation(lines.nlargest(_MOST_LINES, "vector_repeats").reset_index())
    records = lines.to_dict("records")
    places = [(each["file"], each["line"]) for each in records]
    sources = [source_text(run.trace, *place) for place in places]
    files = run.trace.sources
    hovers = [
        f"<b>{theme.escape(line_title(files, *place))}</b> · {each['op']}<br>{theme.escape(source[:80])}<br>"
        + tr("{issues} issued, {amounts}", issues=format_count(each["issues"]), amounts=_amounts(each))
        for each, place, source in zip(records, places, sources, strict=True)
    ]
    chosen = [picked.has_line(*place) for place in places]
    labels = [
        f"{re.split('[,、]', each['op'])[0]} · {theme.escape(line_words(files, *place))}"
        for each, place in zip(records, places, strict=True)
    ]
    rows = np.arange(len(lines))
    figure = theme.figure(
        40 + _LINE_PIXELS * max(len(lines), 2),
        barmode="stack",
        bargap=0.3,
        legend={"traceorder": "normal", "x": 1, "xref": "container", "xanchor": "right"},
        margin={"r": _AMOUNT_PIXELS},
        xaxis=theme.fixed_axis(visible=False, range=(0, lines["vector_repeats"].to_numpy().max(initial=1))),
        yaxis=theme.rows_axis(labels, 2),
    )
    for name, repeats, colour in _split(lines):
        bars = _bars(name, colour, chosen, hovers, places)
        figure.add_trace(bars.update(x=repeats, y=rows, orientation="h"))
    return figure.add_scatter(
        x=lines["vector_repeats"],
        y=rows,
        text=[f"  {_amounts(each)}" for each in records],
        mode="text",
        textposition="middle right",
        cliponaxis=False,
        hoverinfo="skip",
        showlegend=False,
    )


def repeats_by_core(run: Record, picked: Selection = NOTHING) -> go.Figure:
    """Each core's repeats on the picked line, or on all, split into active and idle lanes."""
    work = vector_work_by_tile(run.trace, tile_map(run), picked.file, picked.line)
    own = cores_of(run.trace, VECTOR_CORE)
    cores, rank = len(own), np.searchsorted(own, work["core"])
    together = -(-cores // _MOST_CORES)
    sums = work.groupby(rank // together * together)[WORK].sum()
    sums = with_utilisation(sums.reindex(range(0, cores, together), fill_value=0))
    hovers = [
        f"<b>{_cores(run.trace, own[first : first + together])}</b><br>{_amounts(each)}"
        for first, each in zip(sums.index, sums.to_dict("records"), strict=True)
    ]
    chosen = [picked.core is None or picked.core in own[first : first + together] for first in sums.index]
    middle, half = (cores - 1) / 2, max(cores, 8) / 2
    figure = theme.figure(
        200,
        barmode="stack",
        bargap=0.2,
        showlegend=False,
        margin={"t": 14},
        xaxis=theme.bare_axis(**_core_axis(run.trace, own), range=(middle - half, middle + half)),
        yaxis=theme.fixed_axis(tr("Repeats"), rangemode="nonnegative"),
    )
    for name, repeats, colour in _split(sums):
        bars = _bars(name, colour, chosen, hovers, own[sums.index].tolist())
        figure.add_trace(bars.update(x=sums.index + (together - 1) / 2, y=repeats))
    return figure


def repeats_by_tile(
    run: Record,
    picked: Selection = NOTHING,
    colour_by: Literal["repeats", "mask utilisation"] = "repeats",
    height: int = 360,
) -> go.Figure:
    """A cell for each tile of each core, for the picked line or all. Among many tiles, a cell is a mean."""
    work = vector_work_by_tile(run.trace, tile_map(run), picked.file, picked.line)
    own = cores_of(run.trace, VECTOR_CORE)
    cores, tiles = len(own), int(work["tile"].to_numpy().max(initial=0)) + 1
    tall, wide = -(-cores // _MOST_CORES), -(-tiles // _MOST_TILES)
    shape = (-(-cores // tall), -(-tiles // wide))
    cell = np.ravel_multi_index((np.searchsorted(own, work["core"]) // tall, work["tile"] // wide), shape)
    count, summed, active, total = (
        np.bincount(cell, weights, shape[0] * shape[1]).reshape(shape)
        for weights in (None, *(work[name] for name in WORK))
    )
    with np.errstate(invalid="ignore"):
        repeats, share = summed / count, 100 * active / total
    if colour_by == "repeats":
        colours = {"z": repeats, "colorscale": theme.ramp(ACTIVE, 0.1), "zmax": np.nanmax(repeats, initial=1)}
    else:
        scale = [
            (0, theme.ALERT),
            (0.6, theme.fade(theme.ALERT, 0.35)),
            (0.85, theme.fade(ACTIVE, 0.35)),
            (1, ACTIVE),
        ]
        colours = {"z": share, "colorscale": scale, "zmax": 100, "colorbar_ticksuffix": " %"}
    about = tr("Core {core}, tile {tile}") if tall * wide == 1 else tr("Mean near core {core}, tile {tile}")
    core, names = "%{y:.0f}", None
    if run.trace.mix.cubes:
        core, names = "%{text}", [[core_label(run.trace, each)] * shape[1] for each in own[::tall]]
    cells = go.Heatmap(
        **colours,
        text=names,
        zmin=0,
        x0=(wide - 1) / 2,
        dx=wide,
        y0=(tall - 1) / 2,
        dy=tall,
        xgap=int(shape[1] <= 64),
        ygap=int(shape[0] <= 64),
        customdata=np.dstack([repeats, np.nan_to_num(share)]).astype(np.float32),
        hoverongaps=False,
        hovertemplate=theme.hover(
            f"<b>{about}</b>".format(core=core, tile="%{x:.0f}"),
            tr(
                "{repeats} repeats, {percent} % of lanes active",
                repeats="%{customdata[0]:,.0f}",
                percent="%{customdata[1]:.1f}",
            ),
        ),
        colorbar={"thickness": 8, "outlinewidth": 0, "ypad": 0},
    )
    figure = theme.figure(
        height,
        margin={"t": 14},
        xaxis=theme.bare_axis(tr("Tile"), dtick=core_tick(tiles), tickformat=",d"),
        yaxis=theme.bare_axis(
            **_core_axis(run.trace, own),
            range=(max(shape[0] * tall, 8) - 0.5, -0.5),
        ),
    ).add_trace(cells)
    if picked.core is not None and picked.core in own:
        rank = int(np.searchsorted(own, picked.core))
        first, last = (0, tiles - 1) if picked.tile is None else (picked.tile, picked.tile)
        frame = {"x0": first - 0.5, "x1": last + 0.5, "y0": rank - 0.5, "y1": rank + 0.5}
        figure.add_shape(type="rect", line={"color": Pipe.MTE3.colour, "width": 2}, **frame)
    return figure


def _split(work: pd.DataFrame) -> list[tuple[str, Any, str]]:
    idle = work["idle_repeats"]
    return [(tr("Active lanes"), work["vector_repeats"] - idle, ACTIVE), (tr("Idle lanes"), idle, IDLE)]


def _bars(name: str, colour: str, chosen: list[bool], hovers: list[str], picks: list[Any]) -> go.Bar:
    return go.Bar(
        name=name,
        marker={"color": colour, "opacity": np.where(chosen, 1, 0.35), "line_width": 0},
        customdata=picks,
        hovertext=hovers,
        hovertemplate="%{hovertext}<extra></extra>",
    )


def _amounts(work: Any) -> str:
    if not work["total_lanes"]:
        return tr("no vector work")
    repeats, share = work["vector_repeats"], format_percent(work["mask_utilisation"])
    return trn(
        "{repeats} repeat, {share} active",
        "{repeats} repeats, {share} active",
        int(repeats),
        repeats=format_count(repeats),
        share=share,
    )


def _core_axis(trace: Trace, own: NDArray[np.int64]) -> dict[str, Any]:
    """Of the vector cores alone, one after another."""
    ticks = np.arange(0, len(own), core_tick(len(own)))
    name = tr("Vector core") if trace.mix.cubes else tr("Core")
    return {"name": name, "tickvals": ticks, "ticktext": [core_label(trace, core) for core in own[ticks]]}


def _cores(trace: Trace, cores: NDArray[np.int64]) -> str:
    if len(cores) == 1:
        return core_title(trace, cores[0])
    return tr("Cores {first}–{last}", first=core_label(trace, cores[0]), last=core_label(trace, cores[-1]))
