"""A run in a notebook. The timeline is a picture, since many viewers run no script and drop inline SVG."""

import base64
import itertools
import math
from collections.abc import Iterator

import numpy as np
from markupsafe import Markup

from npuscope.charts.activity import Activity
from npuscope.charts.theme import MUTED, format_time
from npuscope.machine.architecture import PIPE_SLOTS, PIPES
from npuscope.output.report import facts
from npuscope.record import Record

_BINS, _BIN_WIDTH = 200, 4
_MOST_LANES, _BAND, _GAP = 8, 40, 6
_SHADES = 8
_FAINTEST = 0.5
"""Of one shade, for work too brief to earn one."""
_LEFT, _WIDTH = 52, _BINS * _BIN_WIDTH
_BOTTOM = PIPE_SLOTS * (_BAND + _GAP)


def notebook_html(run: Record) -> str:
    picture = base64.b64encode(timeline_svg(run).encode()).decode()
    words = {"subject": facts.subject(run), "headline": facts.headline(run), "figures": facts.figures(run)}
    return facts.render("notebook.html", picture=Markup(picture), muted=MUTED, **words)


def timeline_svg(run: Record) -> str:
    """A band for each pipe, with cores from top to bottom. Its size does not grow with the run."""
    total, cores = max(run.time_us, 1e-3), run.trace.cores
    lanes = min(cores, _MOST_LANES)
    activity = Activity(run, (0, total), _BINS, range(cores), lanes, np.ones(len(run.trace.forms), bool))
    parts = []
    for pipe in PIPES:
        top = pipe * (_BAND + _GAP)
        parts += [
            f'<text y="{top + _BAND / 2 + 4}">{pipe.title}</text>',
            f'<rect x="{_LEFT}" y="{top}" width="{_WIDTH}" height="{_BAND}" opacity=".1"/>',
            f'<g transform="translate({_LEFT} {top})scale({_BIN_WIDTH} {_BAND / lanes:g})translate(0 .5)" '
            f'stroke="{pipe.colour}" shape-rendering="crispEdges">',
            *_shaded(activity.busy[pipe]),
            "</g>",
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_LEFT + _WIDTH + 24}" height="{_BOTTOM + 16}" '
        f'viewBox="0 0 {_LEFT + _WIDTH + 24} {_BOTTOM + 16}" font-family="system-ui,sans-serif" '
        f'font-size="12" fill="{MUTED}">{"".join([*parts, *_ticks(total)])}</svg>'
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


def _ticks(total_us: float) -> Iterator[str]:
    unit = 10 ** math.floor(math.log10(total_us / 8))
    step = next(factor * unit for factor in (1, 2, 5, 10) if total_us <= 8 * factor * unit)
    for time in np.arange(0, total_us, step):
        x = round(_LEFT + _WIDTH * time / total_us)
        yield f'<path d="M{x} {_BOTTOM - _GAP}v4" stroke="{MUTED}"/>'
        yield f'<text x="{x}" y="{_BOTTOM + 11}" text-anchor="middle">{format_time(time)}</text>'
