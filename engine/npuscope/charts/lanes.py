"""The active lanes of one vector instruction."""

from __future__ import annotations

import numpy as np
import plotly.graph_objects as go

from npuscope.charts import theme
from npuscope.charts.vector import ACTIVE, IDLE
from npuscope.machine.footprint import active_lanes
from npuscope.machine.isa import Op
from npuscope.record import Record
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

_FIRST, _LAST = 9, 4
"""The repeats shown at either end of a long instruction."""
_ROW_PIXELS = 15


def lane_picture(run: Record, row: int) -> go.Figure:
    """A cell for each lane of each repeat of the instruction at `row` of `run.instructions`."""
    form = run.trace.forms[run.trace.form[row]]
    if form["total_lanes"] == 0 or form["op"] == Op.VECTOR_FUNCTION:
        raise InputError(tr("Row {row} is not a vector instruction with one mask. Pick another.", row=row))
    active = active_lanes(form)
    repeats, lanes = active.shape
    hidden = repeats - _FIRST - _LAST if repeats > _FIRST + _LAST + 3 else 0
    numbers = [*range(_FIRST), None, *range(repeats - _LAST, repeats)] if hidden else [*range(repeats)]
    cells = [np.full(lanes, np.nan) if number is None else active[number] for number in numbers]
    active_hover = tr("Repeat {repeat}, lane {lane}: active")
    idle_hover = tr("Repeat {repeat}, lane {lane}: idle")
    hovers = [
        [
            (active_hover if on else idle_hover).format(repeat=number, lane=lane)
            for lane, on in enumerate(each)
        ]
        for number, each in zip(numbers, cells, strict=True)
    ]
    figure = theme.figure(
        56 + _ROW_PIXELS * max(len(numbers), 2),
        margin={"t": 4, "b": 44},
        xaxis=theme.bare_axis(tr("Lane"), dtick=max(lanes // 8, 1)),
        yaxis=theme.bare_axis(
            tickvals=np.arange(len(numbers)),
            ticktext=[
                "" if number is None else tr("Repeat {repeat}", repeat=f"{number:,}") for number in numbers
            ],
            tickfont={"size": 11},
            autorange="reversed",
        ),
    )
    figure.add_heatmap(
        z=np.array(cells, np.float32),
        zmin=0,
        zmax=1,
        colorscale=[(0, IDLE), (1, ACTIVE)],
        showscale=False,
        xgap=1 if lanes > 128 else 2,
        ygap=2,
        text=hovers,
        hoverongaps=False,
        hovertemplate="%{text}<extra></extra>",
    )
    if hidden:
        note = tr("{hidden:,} more repeats", hidden=hidden)
        figure.add_annotation(text=note, x=0.5, xref="paper", y=_FIRST, showarrow=False, font={"size": 11})
    return figure
