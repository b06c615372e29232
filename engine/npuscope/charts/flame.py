"""The flame graph: each call as a bar as long as its busy time, above its own calls and lines."""

import plotly.graph_objects as go

from npuscope.analysis.calls import Call, call_tree
from npuscope.analysis.places import line_title
from npuscope.analysis.wording import format_percent, format_time, shortened
from npuscope.charts import theme
from npuscope.charts.selection import NOTHING, Selection
from npuscope.explain.path import source_text
from npuscope.record import Record
from npuscope.support.translation import tr

_LEAST_SHARE = 0.001
"""A narrower bar would be about a pixel wide."""
_LEVEL_PIXELS = 26
_LETTERS_ACROSS = 150
_SOURCE_LETTERS = 80


def flame_graph(run: Record, picked: Selection = NOTHING) -> go.Figure:
    """Of the picked core, or else the mean of all. A bar's `customdata` is its file and line."""
    root = call_tree(run, picked.core, per_core=True)
    whole = root.busy_us or 1.0
    shown = [each for each in root.walk() if each[2] is root or each[2].busy_us >= _LEAST_SHARE * whole]
    depths, starts, calls = zip(*shown, strict=True)
    is_picked = [(call.file, call.line) == (picked.file, picked.line) for call in calls]
    figure = theme.figure(
        64 + _LEVEL_PIXELS * (max(depths) + 1),
        bargap=0.08,
        barmode="overlay",
        showlegend=False,
        margin={"t": 4},
        xaxis={
            "range": (0, whole),
            "title": theme.title(tr("Busy time of all pipes, per core (µs)")),
        },
        yaxis=theme.bare_axis(range=(max(depths) + 0.5, -0.5), showticklabels=False),
    )
    figure.add_bar(
        orientation="h",
        y=depths,
        base=starts,
        # The sliver that a bar gives up parts it from the next.
        x=[max(call.busy_us - _LEAST_SHARE * whole, call.busy_us / 2) for call in calls],
        marker={
            "color": list(map(_colour, calls)),
            "line": {"color": theme.ACCENT, "width": [2.5 * each for each in is_picked]},
        },
        text=[_label(run, call, call.busy_us / whole) for call in calls],
        textposition="inside",
        insidetextanchor="start",
        textangle=0,
        constraintext="none",
        textfont={"size": 12, "color": "#1D2430"},
        hovertext=[_hover(run, call, whole) for call in calls],
        hovertemplate=theme.hover("%{hovertext}"),
        customdata=[(call.file, call.line) for call in calls],
    )
    return figure


def _colour(call: Call) -> str:
    """Its busiest pipe's, paler for a line. It is opaque, so that dark text reads on any page."""
    busy = call.busy_by_pipe
    strength = 0.3 if not call.function else 0.45 if call.is_library else 0.62
    channels = bytes.fromhex(max(busy, key=busy.__getitem__).colour[1:])
    return "#" + bytes(round(255 - strength * (255 - each)) for each in channels).hex()


def _label(run: Record, call: Call, share: float) -> str:
    room = int(share * _LETTERS_ACROSS) - 1
    text = call.function or source_text(run.trace, call.file, call.line)
    text = text.rpartition("::")[2] if call.function and len(text) > room else text
    return theme.escape(shortened(text, room)) if room > 2 else ""


def _hover(run: Record, call: Call, whole: float) -> str:
    title = " · ".join(filter(None, [call.function, line_title(run.trace.sources, call.file, call.line)]))
    source = shortened(source_text(run.trace, call.file, call.line), _SOURCE_LETTERS)
    pipes = [f"{pipe.title} {format_time(busy)}" for pipe, busy in call.busy_by_pipe.items() if busy]
    total = f"{format_time(call.busy_us)} ({format_percent(call.busy_us / whole)})"
    return f"<b>{theme.escape(title)}</b><br>{theme.escape(source)}<br>{' · '.join([total, *pipes])}"
