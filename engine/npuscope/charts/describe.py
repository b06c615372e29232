"""An instruction in words, for a hover: what it is, where it is written, how much it does, what held it."""

from functools import cache
from typing import Any

from npuscope.analysis.tiles import tile_map
from npuscope.analysis.wording import counted, shortened
from npuscope.charts.theme import escape, format_bytes, format_percent, format_time
from npuscope.dtypes import DType
from npuscope.explain.path import source_text
from npuscope.machine.architecture import Pipe
from npuscope.machine.isa import OPS, Atomic, Family, Op
from npuscope.machine.views import View, bursts_of
from npuscope.record import Record
from npuscope.timing.timeline import Cause

_SOURCE_CHARACTERS = 72
_REASONS = {
    Cause.QUEUE_FULL: "for room in a queue, behind",
    Cause.BARRIER: "at a barrier, for",
    Cause.SYNC_ALL: "for the last core to reach",
    Cause.ATOMIC: "for the same addresses, held by",
    Cause.POLL: "for a value stored by",
}


class Describer:
    """Describes rows of one run. What rows of one form share is worked out once."""

    def __init__(self, run: Record) -> None:
        self._run = run
        self.name = cache(self._name)
        self._form_text = cache(self._describe_form)

    def row(self, row: int) -> str:
        trace, timeline, tiles = self._run.trace, self._run.timeline, tile_map(self._run)
        ready, start, end = (float(times[row]) for times in (timeline.ready, timeline.start, timeline.end))
        tile = tiles.tile[tiles.group[row]]
        when = f"{format_time(end - start)} from {start:,.3f} µs" if end > start else f"At {start:,.3f} µs"
        parts = [self._form_text(int(trace.form[row])), f"{when} · tile {tile}" if tile >= 0 else when]
        if start > ready:
            parts.append(f"Waited {format_time(start - ready)} {self._culprit(row)}".rstrip())
        return "<br>".join(parts)

    def _culprit(self, row: int) -> str:
        trace, timeline = self._run.trace, self._run.timeline
        blamed = int(timeline.blame[row])
        if blamed < 0:
            return ""
        core = trace.core_of(blamed)
        pipe = Pipe(trace.forms["pipe"][trace.form[blamed]]).title
        owner = pipe if core == trace.core_of(row) else f"core {core}"
        reason = _REASONS.get(Cause(timeline.cause[row]), "for")
        return f"{reason} {owner}'s {self.name(int(trace.form[blamed]))} on line {trace.site_of(blamed).line}"

    def _name(self, form: int) -> str:
        return OPS[self._run.trace.forms["op"][form]].label

    def _describe_form(self, index: int) -> str:
        trace = self._run.trace
        form = trace.forms[index]
        site = trace.sites[form["site"]]
        source = shortened(source_text(trace, site.file, site.line), _SOURCE_CHARACTERS)
        place = f"{site.file}:{site.line}" if len(trace.sources) > 1 else f"Line {site.line}"
        title = " · ".join(
            [f"<b>{escape(self.name(index))}</b>", *_amounts(form, bursts_of(trace.views[index]))]
        )
        return f"{title}<br>{escape(place)}: <span style='font-family:monospace'>{escape(source)}</span>"


def _amounts(form: Any, bursts: View) -> list[str]:
    op = OPS[form["op"]]
    if op in (Op.SET_FLAG, Op.WAIT_FLAG):
        source, target = (Pipe(form[end]).title for end in ("source", "target"))
        return [f"{source} → {target}", f"event {form['flag']}"]
    if op is Op.PIPE_BARRIER:
        return ["all pipes" if form["target"] == Pipe.ALL else Pipe(form["target"]).title]
    amounts = [] if op.family in (Family.SYNC, Family.FUNCTION) else [str(DType(form["dtype"]))]
    if op.family is Family.COPY:
        amounts.append(format_bytes(bursts.rounds * bursts.length))
        if bursts.rounds > 1:
            amounts.append(f"{bursts.rounds:,} bursts")
        if form["atomic"] > Atomic.NONE:
            amounts.append(f"atomic {Atomic(form['atomic']).name.lower()}")
    elif form["total_lanes"] > 0:
        amounts.append(counted(form["repeats"], "repeat"))
        amounts.append(f"{format_percent(form['active_lanes'] / form['total_lanes'])} of lanes")
    return amounts
