"""A row of figures, each with its change from a baseline. As one element, it keeps up with a slider."""

from collections.abc import Callable
from html import escape

import streamlit as st

from npuscope.analysis.atomics import worst_core_wait
from npuscope.analysis.wording import format_bytes, format_count, format_time
from npuscope.machine.architecture import PIPES
from npuscope.run import Run
from pages.widgets.terms import term

_LEAST_CHANGE = 5e-4


def figure_changes(before: Run, after: Run) -> None:
    cells = []
    for (_, old, _, _), (label, new, write, terms) in zip(_figures(before), _figures(after), strict=True):
        sign, way = ("−", "less") if new < old else ("+", "more")
        change = f"<i class={way}>{sign}{write(abs(new - old))}</i>"
        about = term(*terms)
        cells.append(
            f'<div title="{escape(about)}"><span>{label}</span><b>{write(new)}</b>'
            f"{change if abs(new - old) >= _LEAST_CHANGE else '<i>same</i>'}</div>"
        )
    st.html(f"<div class=figure-changes>{''.join(cells)}</div>")


def _figures(run: Run) -> list[tuple[str, float, Callable[[float], str], list[str]]]:
    summary = run.summary()
    busy = [(pipe.title, summary["busy_us"][pipe.key]) for pipe in PIPES]
    return [
        ("Predicted time", summary["time_us"], format_time, ["time"]),
        *((f"{name} busy", time, format_time, ["busy", "mean"]) for name, time in busy),
        ("Atomic wait", worst_core_wait(run.trace, run.timeline), format_time, ["atomic wait", "worst core"]),
        ("Instructions", summary["instructions"], format_count, ["instruction", "summed"]),
        ("DMA", summary["bytes_in"] + summary["bytes_out"], format_bytes, ["DMA", "summed"]),
        ("UB reserved", summary["ub_reserved_bytes"], format_bytes, ["reserved"]),
    ]
