"""How the critical path has changed. It is a table with bars, since a chart would hold up a slider."""

import streamlit as st

from npuscope.analysis.wording import format_percent, format_time
from npuscope.charts.critical import bar_label
from npuscope.explain.what_if import time_moved
from npuscope.run import Run
from npuscope.support.translation import tr, trp
from pages.state import settings
from pages.widgets.text import section

_MOST_ROWS = 8
_LEAST_US = 5e-5
_TIMES = ["before_us", "after_us", "change_us"]


def show(before: Run, after: Run) -> None:
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        about = tr("The change in the critical path. The bars add up to the whole change.")
        section(tr("Where the time went"), about)
        ways = {"line": trp("summed by", "Line"), "pipe": tr("Pipe"), "cause": tr("Cause")}
        by = settings.switch("by", tr("Summed by"), ways, "line")
    if not (rows := _rows(before, after, by)):
        st.caption(tr("The critical path has not changed."))
        return
    longest = max(abs(change) for *_, change in rows) or 1
    head = f"<tr><th><th>{tr('Baseline')}<th>{tr('This run')}<th>{tr('Change')}<th class=blank>"
    body = "".join(
        f"<tr><td>{label}<td>{format_time(old)}<td>{format_time(new)}<td><b>{_signed(change)}</b>"
        f"<td class=bar><div class={'less' if change < 0 else 'more'} "
        f"style='width:{abs(change) / longest / 2:.1%}'></div>"
        for label, old, new, change in rows
    )
    st.html(f"<table class=moved>{head}{body}</table>")
    change = after.time_us - before.time_us
    share = format_percent(abs(change) / (before.time_us or 1))
    st.caption(tr("In all {change}, or {share}.", change=_signed(change), share=share))


def _rows(before: Run, after: Run, by: str) -> list[tuple[str, float, float, float]]:
    table = time_moved(before, after, by)
    entries = [each for each in table.to_dict("records") if abs(each["change_us"]) >= _LEAST_US]
    kept = len(entries) if len(entries) <= _MOST_ROWS else _MOST_ROWS - 1
    groups = [(bar_label(by, each), [each]) for each in entries[:kept]]
    if rest := entries[kept:]:
        groups.append((tr("{count} others", count=len(rest)), rest))
    rows = []
    for label, group in groups:
        old, new, change = (sum(each[time] for each in group) for time in _TIMES)
        rows.append((label, old, new, change))
    return rows


def _signed(microseconds: float) -> str:
    """Such as `+1.2 µs` or `−840 ns`."""
    size = round(abs(microseconds), 4)
    return f"{'−' if microseconds < 0 else '+'}{format_time(size)}" if size else "±0"
