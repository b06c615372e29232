"""A tensor's values from its first element to its last."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from npuscope.charts import theme
from npuscope.support.translation import tr

_BINS = 400


def envelope(values: NDArray[Any], wrong: NDArray[np.bool_] | None = None) -> go.Figure:
    """The least and greatest value of each stretch. A strip below marks those with a `wrong` element."""
    flat = values.reshape(-1)
    width = -(-flat.size // _BINS)
    starts = np.arange(0, flat.size, width)
    low, high = np.array([_extremes(flat[start : start + width]) for start in starts]).T
    bad = np.zeros(len(starts), np.int64)
    if wrong is not None:
        bad = np.array([np.count_nonzero(wrong[start : start + width]) for start in starts])
    figure = theme.figure(
        190,
        showlegend=False,
        hovermode="x",
        margin={"t": 8},
        xaxis={"title": theme.title(tr("Element")), "tickformat": ",d"},
        yaxis={"fixedrange": True},
        yaxis2=theme.fixed_axis(overlaying="y", range=[0, 16], visible=False),
    )
    line = {"color": theme.ACCENT, "width": 1, "shape": "hv"}
    hover = "%{y:.6g}"
    if width > 1:
        hover = tr(
            "{count:,} elements, from {low} to {high}", count=width, low="%{customdata:.6g}", high=hover
        )
    figure.add_scatter(x=starts, y=low, line=line, mode="lines", hoverinfo="skip")
    band = {"fill": "tonexty", "fillcolor": theme.fade(theme.ACCENT, 0.25), "customdata": low}
    figure.add_scatter(x=starts, y=high, line=line, mode="lines", hovertemplate=hover, **band)
    if bad.any():
        figure.add_bar(
            x=starts[bad > 0],
            y=np.ones(np.count_nonzero(bad)),
            customdata=bad[bad > 0],
            width=width,
            offset=0,
            yaxis="y2",
            marker={"color": theme.ALERT, "line": {"width": 0}},
            hovertemplate=tr("{count} differ", count="%{customdata:,}"),
        )
    return figure


def _extremes(stretch: NDArray[Any]) -> tuple[float, float]:
    with np.errstate(invalid="ignore"):
        numbers = stretch.astype(np.float64)
    finite = numbers[np.isfinite(numbers)]
    return (finite.min(), finite.max()) if finite.size else (np.nan, np.nan)
