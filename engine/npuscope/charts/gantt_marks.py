"""What the Gantt chart draws with: bands of bins, and single instructions with their waits and arrows."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.places import line_words, place
from npuscope.charts.activity import Activity
from npuscope.charts.describe import Describer
from npuscope.charts.theme import ALERT, MUTED, escape, fade
from npuscope.machine.architecture import PIPE_SLOTS, Mix, Pipe
from npuscope.machine.isa import OPS, Family
from npuscope.machine.trace import Site, Trace
from npuscope.record import Record
from npuscope.timing.timeline import Cause

Mark = dict[str, Any]
"""A plotly trace."""

BAR_HEIGHT, WAIT_HEIGHT = 0.62, 0.18
"""Of a lane."""
DIMMED = 0.2
"""The opacity of what is not picked."""

CROSS_WAIT = fade(MUTED, 0.55)
"""The colour of a wait at a cross-core flag."""

_PLOT_PIXELS = 1000
"""About the width of the plot, which decides what is too thin to see or to label."""
_LETTER_PIXELS = 5.4
_MOST_PARTED_LANES = 16
# A bin that holds no work is coloured by these in place of its busy share.
_CROSSED, _WAITING, _CONTENDED = -0.2, -0.5, -1.0
_SYNC_OPS = [op for op in OPS if op.family is Family.SYNC]


def band(
    trace: Trace, activity: Activity, pipe: Pipe, top: float, height: float, dimmed: bool, **where: Any
) -> list[Mark]:
    """One pipe's lanes as a heatmap. If `dimmed`, only the picked work keeps its full colour."""
    busy, waiting, contended = activity.busy[pipe], activity.waiting[pipe], activity.contended[pipe]
    if not (busy.any() or waiting.any()):
        return []
    lanes = len(busy)
    idle = np.where(waiting > 0, np.float32(_WAITING), np.float32(np.nan))
    idle[activity.crossed[pipe] > np.maximum(busy, 0.25)] = _CROSSED
    colour = np.where(
        contended > np.maximum(busy, 0.25),
        np.float32(_CONTENDED),
        np.where((busy > 0) & (idle != np.float32(_CROSSED)), busy, idle),
    )
    cores = np.broadcast_to(activity.first_core[:, None], busy.shape)
    percents = [np.maximum(np.rint(share * 100), share > 0) for share in (busy, waiting)]
    name, numbers = _core_name(trace.mix, cores)
    facts = np.stack([cores, *percents, activity.line[pipe], *numbers], axis=-1)
    common = {
        "type": "heatmap",
        "x0": activity.window[0] + activity.bin_us / 2,
        "dx": activity.bin_us,
        "y0": top + height / lanes / 2,
        "dy": height / lanes,
        "zmin": -1,
        "zmax": 1,
        "showscale": False,
        "ygap": int(1 < lanes <= _MOST_PARTED_LANES),
        "hoverongaps": False,
        **where,
    }
    hover = (
        f"<b>{name} · {pipe.title}</b> at %{{x}} µs<br>"
        "Busy %{customdata[1]} %, waiting %{customdata[2]} %"
    )
    # A cell holds only numbers, and with several files a line's number alone would mislead.
    if len({file for file, _ in activity.places}) == 1:
        hover += "<br>Longest here: line %{customdata[3]}"
    hover += "<extra></extra>"
    customdata = facts.astype(np.min_scalar_type(int(facts.max())))
    scale = _colour_scale(pipe, DIMMED if dimmed else 1)
    marks = [common | {"z": colour, "colorscale": scale, "customdata": customdata, "hovertemplate": hover}]
    if dimmed and activity.picked[pipe].any():
        picked = np.where(activity.picked[pipe] > 0, activity.picked[pipe], np.float32(np.nan))
        marks.append(common | {"z": picked, "colorscale": _colour_scale(pipe, 1), "hoverinfo": "skip"})
    return marks


def _core_name(mix: Mix, cores: NDArray[np.int64]) -> tuple[str, list[NDArray[np.int64]]]:
    """`core_title` as a hover template, and the numbers that it needs after a cell's first four."""
    block, within = np.divmod(cores, mix.size)
    if not mix.cubes:
        return "Core %{customdata[0]}", []
    if mix.is_cube(cores.flat[0]):
        return "Cube %{customdata[4]}", [block]
    return "Vector %{customdata[4]}" + ".%{customdata[5]}" * (mix.vectors > 1), [block, within - mix.cubes]


def _colour_scale(pipe: Pipe, opacity: float) -> list[tuple[float, str]]:
    """Over -1 to 1. The least work is still well above nothing, so that a short copy shows in a long run."""
    work = pipe.colour
    return [
        (0, fade(ALERT, 0.5 * opacity)),
        (0.2, fade(MUTED, 0.17)),
        (0.3, fade(MUTED, 0.17)),
        (0.35, CROSS_WAIT),
        (0.49, CROSS_WAIT),
        (0.5, fade(work, 0.25 * opacity)),
        (1, fade(work, opacity)),
    ]


def instructions(
    run: Record,
    describer: Describer,
    pipe: Pipe,
    lane: int,
    rows: NDArray[np.int64],
    opacity: NDArray[np.float64],
    window: tuple[float, float],
) -> list[Mark]:
    """Rows of one pipe: a bar for work, a thin line for a wait, and a diamond for a flag or barrier."""
    trace, timeline = run.trace, run.timeline
    pixel = (window[1] - window[0]) / _PLOT_PIXELS
    ready, start, end = (
        np.clip(times[rows], *window) for times in (timeline.ready, timeline.start, timeline.end)
    )
    hovers = np.array([describer.row(row) for row in rows.tolist()], object)
    begun = timeline.in_window(rows, window)
    syncs = np.isin(trace.forms["op"][trace.form[rows]], _SYNC_OPS)

    def mark(chosen: NDArray[np.bool_], **look: Any) -> Mark:
        return {
            "y": np.full(chosen.sum(), lane),
            "customdata": rows[chosen],
            "hovertext": hovers[chosen],
            "hoverinfo": "text",
            "meta": "instruction",
            "showlegend": False,
            **look,
        }

    waits = start - ready > pixel / 2
    causes = [timeline.cause[rows[waits]] == cause for cause in (Cause.ATOMIC, Cause.CROSS_FLAG)]
    wait_colours = np.select(causes, [fade(ALERT, 0.75), fade(MUTED, 0.85)], fade(MUTED, 0.32))
    bar = {"type": "bar", "orientation": "h"}
    wait_marks = mark(
        waits,
        **bar,
        base=ready[waits],
        x=(start - ready)[waits],
        width=WAIT_HEIGHT,
        marker={"color": wait_colours},
    )

    works = begun & ~syncs
    # Copies on one pipe overlap. Each is drawn from where the one before it ends.
    lefts = np.maximum(start[works], np.maximum.accumulate(np.append(0, end[works]))[:-1])
    pixels = (end[works] - lefts) / pixel
    labels = [
        _label(describer.name(int(trace.form[row])), trace.sources, trace.site_of(row), room if lit else 0)
        for row, room, lit in zip(rows[works], pixels, opacity[works] > DIMMED, strict=True)
    ]
    work_marks = mark(
        works,
        **bar,
        base=lefts,
        # The pixel that a wide bar gives up parts it from the next.
        x=np.maximum(pixels - (pixels > 4), 1) * pixel,
        width=BAR_HEIGHT,
        marker={"color": pipe.colour, "opacity": opacity[works], "line": {"width": 0}},
        text=labels,
        textposition="inside",
        insidetextanchor="middle",
        textangle=0,
        textfont={"size": 11, "color": "#1D2430" if pipe in (Pipe.MTE1, Pipe.MTE3) else "white"},
    )

    ticks = begun & syncs
    above = np.full(ticks.sum(), lane - BAR_HEIGHT / 2 - 0.09)
    tick = {"symbol": "diamond", "size": 4, "color": MUTED, "line": {"width": 0}}
    tick_marks = mark(ticks, type="scatter", mode="markers", x=start[ticks], y=above, marker=tick)
    return [each for each in (wait_marks, work_marks, tick_marks) if len(each["y"])]


def _label(name: str, files: Collection[str], site: Site, pixels: float) -> str:
    """As much as fits in a bar."""
    texts = (f"{name} · {line_words(files, site.file, site.line)}", name, place(files, site.file, site.line))
    return escape(next((text for text in texts if _LETTER_PIXELS * len(text) + 7 < pixels), ""))


def arrows(run: Record, rows: NDArray[np.int64], pipes: Sequence[Pipe]) -> Mark:
    """For each row, an arrow from the end of the row that held it to its own start."""
    trace, timeline = run.trace, run.timeline
    blamed = timeline.blame[rows]
    lane_of = np.zeros(PIPE_SLOTS, np.int64)
    lane_of[list(pipes)] = range(len(pipes))
    tails, heads = (lane_of[trace.forms["pipe"][trace.form[each]]] for each in (blamed, rows))
    direction = np.sign(heads - tails)
    gap = np.full(len(rows), np.nan)
    return {
        "type": "scatter",
        "mode": "lines+markers",
        # A crowd of arrows fades, so that the bars under it can be read.
        "opacity": float(np.interp(len(rows), (15, 50), (1, 0.4))),
        "x": np.column_stack(
            [np.minimum(timeline.end[blamed], timeline.start[rows]), timeline.start[rows], gap]
        ).ravel(),
        "y": np.column_stack(
            [tails + direction * BAR_HEIGHT / 2, heads - direction * WAIT_HEIGHT / 2, gap]
        ).ravel(),
        "line": {"color": MUTED, "width": 1},
        "marker": {
            "symbol": "arrow",
            "angleref": "previous",
            "size": np.tile([0, 7, 0], len(rows)),
            "color": MUTED,
            "opacity": 1,
            "line": {"width": 0},
        },
        "hoverinfo": "skip",
        "showlegend": False,
    }
