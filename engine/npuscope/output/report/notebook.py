"""A run in a notebook. The timeline is a picture, since many viewers run no script and drop inline SVG."""

import base64
import itertools
import math
from collections.abc import Iterator

import numpy as np
from markupsafe import Markup

from npuscope.analysis.cores import core_groups
from npuscope.charts.activity import Activity
from npuscope.charts.theme import MUTED, format_time
from npuscope.output.report import facts
from npuscope.record import Record

_BINS, _BIN_WIDTH = 200, 4
_MOST_LANES, _BAND, _GAP = 8, 40, 6
_SHADES = 8
_FAINTEST = 0.5
"""Of one shade, for work too brief to earn one."""
_LEFT, _WIDTH = 52, _BINS * _BIN_WIDTH
_HEADING = 20


def notebook_html(run: Record) -> str:
    picture = base64.b64encode(timeline_svg(run).encode()).decode()
    words = {"subject": facts.subject(run), "headline": facts.headline(run), "figures": facts.figures(run)}
    return facts.render("notebook.html", picture=Markup(picture), muted=MUTED, **words)


def timeline_svg(run: Record) -> str:
    """A band for each pipe, with cores from top to bottom. Its size does not grow with the run."""
    total, every = max(run.time_us, 1e-3), np.ones(len(run.trace.forms), bool)
    parts, top, band = [], 0, _BAND if run.trace.mix.size == 1 else _BAND * 3 // 5
    for group in core_groups(run):
        lanes = min(len(group.cores), _MOST_LANES)
        activity = Activity(run, (0, total), _BINS, group.cores, lanes, every)
        if run.trace.mix.size > 1:
            parts.append(f'<text y="{top + 14}" font-weight="600">{group.counted}</text>')
            top += _HEADING
        for pipe in group.pipes:
            parts += [
                f'<text y="{top + band / 2 + 4}">{pipe.title}</text>',
                f'<rect x="{_LEFT}" y="{top}" width="{_WIDTH}" height="{band}" opacity=".1"/>',
                f'<g transform="translate({_LEFT} {top})scale({_BIN_WIDTH} {band / lanes:g})translate(0 .5)" '
                f'stroke="{pipe.colour}" shape-rendering="crispEdges">',
                *_shaded(activity.busy[pipe]),
                "</g>",
            ]
            top += band + _GAP
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_LEFT + _WIDTH + 24}" height="{top + 16}" '
        f'viewBox="0 0 {_LEFT + _WIDTH + 24} {top + 16}" font-family="system-ui,sans-serif" '
        f'font-size="12" fill="{MUTED}">{"".join([*parts, *_ticks(total, top)])}</svg>'
    )


def _shaded(busy: np.ndarray) -> Iterator[str]:
    """One path for each shade, made of the stretches of bins that have it."""
    strokes: dict[float, list[str]] = {}
    for lane, shades in enumerate(np.maximum(np.rint(busy * _SHADES), _FAINTEST * (busy > 0)).tolist()):
        at = 0
        for shade, stretch in itertools.groupby(shades):
            length = len(list(stretch))
            strokes.setdefault(shade, []).append(f"M{at} {lane}h{length}")
            at += length
    for shade in sorted(strokes.keys() - {0}):
        yield f'<path opacity="{shade / _SHADES:g}" d="{"".join(strokes[shade])}"/>'


def _ticks(total_us: float, bottom: int) -> Iterator[str]:
    unit = 10 ** math.floor(math.log10(total_us / 8))
    step = next(factor * unit for factor in (1, 2, 5, 10) if total_us <= 8 * factor * unit)
    for time in np.arange(0, total_us, step):
        x = round(_LEFT + _WIDTH * time / total_us)
        yield f'<path d="M{x} {bottom - _GAP}v4" stroke="{MUTED}"/>'
        yield f'<text x="{x}" y="{bottom + 11}" text-anchor="middle">{format_time(time)}</text>'
