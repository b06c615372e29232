"""A row of figures, each with its change from a baseline. As one element, it keeps up with a slider."""

from collections.abc import Callable
from html import escape
from typing import NamedTuple

import streamlit as st

from npuscope.analysis.atomics import worst_core_wait
from npuscope.analysis.buffers import reserved_key
from npuscope.analysis.cores import core_groups
from npuscope.analysis.summary import mean_times
from npuscope.analysis.wording import format_bytes, format_count, format_time
from npuscope.machine.architecture import VECTOR_CORE, Memory
from npuscope.run import Run
from npuscope.support.translation import tr
from pages.widgets.terms import term

_LEAST_CHANGE = 5e-4


class _Figure(NamedTuple):
    label: str
    value: float
    write: Callable[[float], str]
    help: str


def figure_changes(before: Run | None, after: Run) -> None:
    """Without a baseline, the figures alone."""
    figures, old = _figures(after), {each.label: each for each in _figures(before)} if before else {}
    changes = [_change(old[each.label], each) if each.label in old else "" for each in figures]
    cells = (
        f'<div title="{escape(each.help)}"><span>{each.label}</span>'
        f"<b>{each.write(each.value)}</b>{change}</div>"
        for each, change in zip(figures, changes, strict=True)
    )
    st.html(f"<div class=figure-changes>{''.join(cells)}</div>")


def _change(old: _Figure, new: _Figure) -> str:
    if (size := abs(new.value - old.value)) < _LEAST_CHANGE:
        return f"<i>{tr('same')}</i>"
    sign, way = ("−", "less") if new.value < old.value else ("+", "more")
    return f"<i class={way}>{sign}{new.write(size)}</i>"


def _figures(run: Run) -> list[_Figure]:
    summary, wait = run.summary(), worst_core_wait(run.trace, run.timeline)
    mix, busy = run.trace.mix, []
    for group in core_groups(run):
        for pipe, time in mean_times(run, group).items():
            label = tr("{pipe} busy", pipe=pipe.title)
            if mix.size > 1 and group.is_cube and pipe in VECTOR_CORE.pipes:
                label = tr("Cube's {pipe}", pipe=pipe.title)
            busy.append(_Figure(label, time, format_time, term("busy", "mean")))
    memories = [Memory.L1] * mix.cubes + [Memory.UB] * bool(mix.vectors)
    return [
        _Figure(tr("Predicted time"), summary["time_us"], format_time, term("time")),
        *busy,
        _Figure(tr("Atomic wait"), wait, format_time, term("atomic wait", "worst core")),
        _Figure(tr("Instructions"), summary["instructions"], format_count, term("instruction", "summed")),
        _Figure("DMA", summary["bytes_in"] + summary["bytes_out"], format_bytes, term("DMA", "summed")),
        *(
            _Figure(
                tr("{memory} reserved", memory=each.name),
                summary[reserved_key(each)],
                format_bytes,
                term("reserved"),
            )
            for each in memories
        ),
    ]
