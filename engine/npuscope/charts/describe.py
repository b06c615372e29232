"""An instruction in words, for a hover: what it is, where it is written, how much it does, what held it."""

from functools import cache
from typing import Any

from npuscope.analysis.bandwidth import form_routes
from npuscope.analysis.cores import core_words
from npuscope.analysis.places import line_title, line_words
from npuscope.analysis.products import form_products
from npuscope.analysis.tiles import tile_map
from npuscope.analysis.wording import counted, shortened
from npuscope.charts.theme import escape, format_bytes, format_percent, format_time
from npuscope.dtypes import DType
from npuscope.explain.path import source_text
from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.decode.simt import simt_amount
from npuscope.machine.isa import OPS, Atomic, Family, Op
from npuscope.machine.views import View, bursts_of
from npuscope.record import Record
from npuscope.support.translation import marked, tr
from npuscope.timing.timeline import Cause

_SOURCE_CHARACTERS = 72
_WAITS = {
    Cause.QUEUE_FULL: marked("Waited {time} for room in a queue, behind {culprit}"),
    Cause.BARRIER: marked("Waited {time} at a barrier, for {culprit}"),
    Cause.SYNC_ALL: marked("Waited {time} for the last core to reach {culprit}"),
    Cause.ATOMIC: marked("Waited {time} for the same addresses, held by {culprit}"),
    Cause.POLL: marked("Waited {time} for a value stored by {culprit}"),
    Cause.CROSS_FLAG: marked("Waited {time} at a cross-core flag, for {culprit}"),
    Cause.UNIT_FLAG: marked("Waited {time} for L0C to be handed over by {culprit}"),
}
_OTHER_WAIT = marked("Waited {time} for {culprit}")


class Describer:
    """Describes rows of one run. What rows of one form share is worked out once."""

    def __init__(self, run: Record) -> None:
        self._run = run
        self.name = cache(self._name)
        self._products = cache(lambda: form_products(run.trace))
        self._routes = cache(lambda: form_routes(run.trace))
        self._form_text = cache(self._describe_form)

    def row(self, row: int) -> str:
        trace, timeline, tiles = self._run.trace, self._run.timeline, tile_map(self._run)
        ready, start, end = (float(times[row]) for times in (timeline.ready, timeline.start, timeline.end))
        tile = tiles.tile[tiles.group[row]]
        if end > start:
            when = tr("{length} from {start:,.3f} µs", length=format_time(end - start), start=start)
        else:
            when = tr("At {start:,.3f} µs", start=start)
        if tile >= 0:
            when += " · " + tr("tile {tile}", tile=tile)
        parts = [self._form_text(int(trace.form[row])), when]
        if start > ready:
            parts.append(escape(self.wait(row, format_time(start - ready))))
        return "<br>".join(parts)

    def wait(self, row: int, time: str) -> str:
        """What a row waited that long for."""
        trace, timeline = self._run.trace, self._run.timeline
        blamed = int(timeline.blame[row])
        if blamed < 0:
            return tr("Waited {time}", time=time)
        core, form = trace.core_of(blamed), int(trace.form[blamed])
        owner = (
            Pipe(trace.forms["pipe"][form]).title if core == trace.core_of(row) else core_words(trace, core)
        )
        site = trace.site_of(blamed)
        culprit = tr(
            "{owner}'s {name} on {line}",
            owner=owner,
            name=self.name(form),
            line=line_words(trace.sources, site.file, site.line),
        )
        return tr(_WAITS.get(Cause(timeline.cause[row]), _OTHER_WAIT), time=time, culprit=culprit)

    def amounts(self, form: int) -> list[str]:
        """How much a form does."""
        trace = self._run.trace
        if trace.forms["op"][form] == Op.MMAD:
            return _product(trace.forms[form], [each[form] for each in self._products().values()])
        if trace.forms["matrices"][form]:
            return _matrix_copy(trace.forms[form], *(each[form] for each in self._routes()))
        return _amounts(trace.forms[form], bursts_of(trace.views[form]))

    def _name(self, form: int) -> str:
        return OPS[self._run.trace.forms["op"][form]].label

    def _describe_form(self, index: int) -> str:
        trace = self._run.trace
        form = trace.forms[index]
        site = trace.sites[form["site"]]
        source = shortened(source_text(trace, site.file, site.line), _SOURCE_CHARACTERS)
        place = line_title(trace.sources, site.file, site.line)
        title = " · ".join([f"<b>{escape(self.name(index))}</b>", *self.amounts(index)])
        return f"{title}<br>{escape(place)}: <span style='font-family:monospace'>{escape(source)}</span>"


def _product(form: Any, products: list[int]) -> list[str]:
    asked, whole = products
    amounts = [
        "HF32" if form["hf32"] else str(DType(form["src_dtype"])),
        " × ".join(str(form[x]) for x in "mkn"),
    ]
    if asked < whole:
        amounts.append(tr("fractals {share} full", share=format_percent(asked / whole)))
    return amounts + ["unitFlag"] * bool(form["unit_flag"])


def _matrix_copy(form: Any, source: int, target: int, nbytes: int) -> list[str]:
    route = " → ".join(tr(Memory(side).title) for side in (source, target) if side)
    amounts = [str(DType(form["dtype"])), route, format_bytes(nbytes)]
    if form["atomic"] > Atomic.NONE:
        amounts.append(tr("atomic {kind}", kind=Atomic(form["atomic"]).name.lower()))
    return amounts + ["unitFlag"] * bool(form["unit_flag"])


def _amounts(form: Any, bursts: View) -> list[str]:
    op = OPS[form["op"]]
    if op.family is Family.SIMT:
        return [simt_amount(form)]
    if op in (Op.SET_FLAG, Op.WAIT_FLAG):
        source, target = (Pipe(form[end]).title for end in ("source", "target"))
        return [f"{source} → {target}", tr("event {number}", number=form["flag"])]
    if op in (Op.CROSS_SET, Op.CROSS_WAIT):
        return [tr("flag {number}", number=form["flag"])]
    if op is Op.PIPE_BARRIER:
        return [tr("all pipes") if form["target"] == Pipe.ALL else Pipe(form["target"]).title]
    amounts = [] if op.family in (Family.SYNC, Family.FUNCTION) else [str(DType(form["dtype"]))]
    if op.family is Family.COPY:
        amounts.append(format_bytes(bursts.rounds * bursts.length))
        if bursts.rounds > 1:
            amounts.append(counted(bursts.rounds, "burst"))
        if form["atomic"] > Atomic.NONE:
            amounts.append(tr("atomic {kind}", kind=Atomic(form["atomic"]).name.lower()))
    elif form["total_lanes"] > 0:
        amounts.append(counted(form["repeats"], "repeat"))
        amounts.append(
            tr("{share} of lanes", share=format_percent(form["active_lanes"] / form["total_lanes"]))
        )
    return amounts
