"""An instruction and its values, in words. All of it is plain text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.cores import core_words
from npuscope.analysis.places import line_words
from npuscope.analysis.wording import counted, format_bytes, format_time, listed
from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.decode.simt import simt_amount
from npuscope.machine.isa import (
    BLOCK,
    MATH_OF_TWO,
    OPS,
    Atomic,
    CompareMode,
    Family,
    Op,
    RoundMode,
    SelectMode,
)
from npuscope.machine.matrix_places import MATRIX_UNITS
from npuscope.machine.state import Unit
from npuscope.machine.trace import Trace
from npuscope.machine.views import DST, OPERANDS, SRC1, Trait, bursts_of
from npuscope.support.translation import marked, tr
from npuscope.timing.timeline import Cause, Timeline
from npuscope.values.elements import TAKE_A_SCALAR
from npuscope.values.stepping.cube_words import cross_flag_sentence, matrix_amounts, matrix_sentence
from npuscope.values.stepping.history import Moment
from npuscope.values.stepping.strips import Group, Strip, as_values

_WHOLE_BELOW = 1e7
_MODES = {Family.CAST: RoundMode, Family.COMPARE: CompareMode, Family.SELECT: SelectMode}
_MOST_HOPS = 16
_WAITED_FOR = {
    Cause.LAUNCH: (marked("the core to start"), marked("{reason}, after {call}")),
    Cause.ISSUE: (marked("the Scalar pipe"), marked("{reason}, after {call}")),
    Cause.PIPE: (marked("its pipe"), marked("{reason}, after {call}")),
    Cause.QUEUE_FULL: (marked("room in a queue"), marked("{reason}, behind {call}")),
    Cause.FLAG: (marked("a flag"), marked("{reason}, from {call}")),
    Cause.BARRIER: (marked("earlier work"), marked("{reason}, up to {call}")),
    Cause.AUTO_SYNC: (marked("an automatic flag"), marked("{reason}, after {call}")),
    Cause.SYNC_ALL: (marked("the last core"), marked("{reason}, at {call}")),
    Cause.ATOMIC: (marked("its addresses"), marked("{reason}, held by {call}")),
    Cause.POLL: (marked("a value"), marked("{reason}, stored by {call}")),
    Cause.CROSS_FLAG: (marked("a cross-core flag"), marked("{reason}, from {call}")),
    Cause.UNIT_FLAG: (marked("a unit flag"), marked("{reason}, from {call}")),
}
"""What was waited for, and how the instruction to blame is joined to that."""


def value_texts(
    raw: NDArray[np.uint64], dtype: DType | None, in_hex: bool = False, digits: int = 17
) -> list[str]:
    """Each value in the fewest digits that tell it from its neighbours, but a float in at most `digits`."""
    if in_hex:
        return [f"{bits:0{1 if dtype is None else dtype.bits // 4}X}" for bits in raw.tolist()]
    values = as_values(raw, dtype)
    if dtype is None or not dtype.is_float:
        return [str(value) for value in values.tolist()]
    with np.errstate(all="ignore"):
        wide = values.astype(np.float64).tolist()
        return [_shortest(value, values.dtype.type, digits) for value in wide]


def _shortest(value: float, kind: Any, most: int) -> str:
    if value != value:
        return "NaN"
    if value.is_integer() and abs(value) < _WHOLE_BELOW:
        return f"{value:.0f}"
    texts = (f"{value:.{digits}g}" for digits in range(1, most))
    text = next((text for text in texts if float(kind(float(text))) == value), f"{value:.{most}g}")
    return text.replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")


def title(form: Any) -> str:
    """Such as `Add float16`, or `SetFlag MTE2 → Vector`."""
    op = OPS[form["op"]]
    if op in (Op.SET_FLAG, Op.WAIT_FLAG):
        return f"{op.label} {Pipe(form['source']).title} → {Pipe(form['target']).title}"
    if op is Op.PIPE_BARRIER:
        return f"{op.label} {Pipe(form['target']).title}"
    if op.family in (Family.SYNC, Family.FUNCTION, Family.SIMT) or op is Op.CLEAN_CACHE:
        return op.label
    source = f"{DType(form['src_dtype'])} → " if form["src_dtype"] != form["dtype"] else ""
    return f"{op.label} {source}{DType(form['dtype'])}"


def sentence(moment: Moment, groups: list[Group], in_hex: bool = False) -> str:
    """What the instruction does, such as `Add writes 4,096 float16 to z_queue #0`."""
    form, value = moment.form, int(moment.trace.value[moment.row])
    op, strips = OPS[form["op"]], [strip for group in groups for strip in group.strips]
    targets = [strip for strip in strips if strip.role == "dst after"]
    if op is Op.GATHER_MASK:
        kept, lanes, dtype = value, form["active_lanes"], DType(form["dtype"])
        if targets:
            return tr(
                "GatherMask keeps {kept:,} of {lanes:,} {dtype} in {place}",
                kept=kept,
                lanes=lanes,
                dtype=dtype,
                place=targets[0].place,
            )
        return tr("GatherMask keeps {kept:,} of {lanes:,} {dtype}", kept=kept, lanes=lanes, dtype=dtype)
    if not strips:
        return _without_data(form)
    if form["unit"] in MATRIX_UNITS:
        return matrix_sentence(form, moment.views, strips)
    if op.family is Family.ACCESS:
        scalar = _scalar_text(value, DType(form["dtype"]), in_hex)
        if targets:
            return tr("{op} writes {scalar} to {place}", op=op.label, scalar=scalar, place=strips[0].place)
        return tr("{op} reads {scalar} from {place}", op=op.label, scalar=scalar, place=strips[0].place)
    if op.family is Family.COPY and op not in (Op.SET_CMP_MASK, Op.GET_CMP_MASK):
        source, target = strips[0].place, targets[0].place
        if form["atomic"]:
            kind = Atomic(form["atomic"]).name.lower()
            return tr(
                "{op} merges {source} into {target} by atomic {kind}",
                op=op.label,
                source=source,
                target=target,
                kind=kind,
            )
        return tr("{op} copies {source} to {target}", op=op.label, source=source, target=target)
    if not targets:
        return tr("{op} reads {places}", op=op.label, places=listed(strip.place for strip in strips))
    if op.family is Family.COMPARE:
        view = moment.views[DST]
        bits = moment.after.data[view.start : view.start + view.nbytes]
        true, mode = int(np.unpackbits(bits).sum()), CompareMode(form["mode"]).name
        return tr(
            "{op} {mode} is true in {true:,} of {active_lanes:,} lanes",
            op=op.label,
            mode=mode,
            true=true,
            active_lanes=form["active_lanes"],
        )
    return tr("{op} writes {what}", op=op.label, what=listed(_written(strip, form) for strip in targets))


def _written(strip: Strip, form: Any) -> str:
    count = form["active_lanes"] if strip.layout.active else strip.layout.length
    return tr("{count:,} {dtype} to {place}", count=count, dtype=strip.layout.dtype, place=strip.place)


def _without_data(form: Any) -> str:
    op = OPS[form["op"]]
    if op in (Op.SET_FLAG, Op.WAIT_FLAG):
        source, target = Pipe(form["source"]).title, Pipe(form["target"]).title
        if op is Op.SET_FLAG:
            return tr("SetFlag tells {target} when {source} has come this far", target=target, source=source)
        return tr(
            "WaitFlag holds {target} until {source} sets flag {flag}",
            target=target,
            source=source,
            flag=form["flag"],
        )
    if op in (Op.CROSS_SET, Op.CROSS_WAIT):
        return cross_flag_sentence(form)
    if op is Op.PIPE_BARRIER:
        if form["target"] == Pipe.ALL:
            return tr("PipeBarrier waits for every pipe to finish its earlier work")
        pipe = Pipe(form["target"]).title
        return tr("PipeBarrier waits for {pipe} to finish its earlier work", pipe=pipe)
    if op.family is Family.SIMT:
        return tr("{op} sums up many threads, and the stepper does not look inside them", op=op.label)
    others = {
        Op.SYNC_ALL: tr("SyncAll waits until every core has come this far"),
        Op.EXIT: tr("The core ends"),
    }
    return others.get(op, tr("{op} touches no data", op=op.label))


def amounts(moment: Moment, in_hex: bool = False) -> list[str]:
    """How much the instruction does, and its mask, strides, mode and scalar."""
    form, value = moment.form, int(moment.trace.value[moment.row])
    op = OPS[form["op"]]
    if op in (Op.SET_FLAG, Op.WAIT_FLAG):
        return [
            tr("flag {flag}", flag=form["flag"]),
            *([tr("issued by {op}", op=OPS[value].label)] if 0 < value < len(OPS) else []),
        ]
    if form["unit"] in MATRIX_UNITS:
        return matrix_amounts(form, moment.views)
    if op.family is Family.COPY:
        return _of_copy(moment)
    if op.family is Family.FUNCTION:
        return [counted(len(moment.trace.bodies[form["body"]]), "register operation")]
    if op.family is Family.SIMT:
        return [simt_amount(form)]
    if not form["total_lanes"]:
        return []
    facts = [
        counted(form["repeats"], "repeat"),
        tr(
            "{active_lanes:,} of {total_lanes:,} lanes",
            active_lanes=form["active_lanes"],
            total_lanes=form["total_lanes"],
        ),
    ]
    if form["mask_low"] & form["mask_high"] != -1:
        mask = int(form["mask_high"]) % 2**64 << 64 | int(form["mask_low"]) % 2**64
        facts.append(tr("mask 0x{mask:X}", mask=mask))
    if op.family in _MODES:
        facts.append(_MODES[op.family](form["mode"]).name)
    if op is Op.GATHER_MASK and form["mode"]:
        facts.append(tr("built-in pattern {mode}", mode=form["mode"]))
    if (op.family in TAKE_A_SCALAR or op in MATH_OF_TWO) and not moment.views[SRC1].memory:
        facts.append(tr("scalar {value}", value=_scalar_text(value, DType(form["src_dtype"]), in_hex)))
    if form["unit"] == Unit.LANES and not form["dense"]:
        strides = [
            f"{name} {view.block}/{view.pitch // BLOCK}"
            for name, view in zip(OPERANDS, moment.views, strict=True)
            if view.has(Trait.MASKED) and view.block + view.pitch
        ]
        facts.append(tr("block/repeat strides {strides}", strides=", ".join(strides)))
    return facts


def _of_copy(moment: Moment) -> list[str]:
    target, source, *_ = moment.views
    far = bursts_of(moment.trace.views[moment.trace.form[moment.row]])
    facts = [format_bytes(far.rounds * far.length)]
    if far.rounds > 1:
        where, near = (
            "GM" if far.memory == Memory.GM else tr("the source"),
            target if target.memory else source,
        )
        facts.append(
            tr(
                "{bursts:,} bursts of {length:,} B, every {pitch:,} B of {where} and {near:,} B of {memory}",
                bursts=far.rounds,
                length=far.length,
                pitch=far.pitch,
                where=where,
                near=near.pitch,
                memory=tr(Memory(near.memory).title),
            )
        )
    if target.has(Trait.PADDED) and (padding := target.rounds * (target.span - target.length)):
        facts.append(tr("{padding:,} B of padding", padding=padding))
    return facts


def timing(timeline: Timeline, row: int) -> str:
    ready, start, end = (float(times[row]) for times in (timeline.ready, timeline.start, timeline.end))
    when = (
        tr("{start:,.3f} to {end:,.3f} µs ({time})", start=start, end=end, time=format_time(end - start))
        if end > start
        else tr("at {start:,.3f} µs", start=start)
    )
    return (
        tr("{when}, after waiting {time}", when=when, time=format_time(start - ready))
        if start > ready
        else when
    )


def waited_for(trace: Trace, timeline: Timeline, row: int) -> tuple[str, list[int]]:
    """Why the instruction did not start sooner, with `{}` where each of the rows is to be named.

    If the first is a flag or a barrier, the work that it waited for in turn follows.
    """
    if row in timeline.stuck:
        return tr("something that never comes"), []
    (reason, joint), blamed = _WAITED_FOR[Cause(timeline.cause[row])], int(timeline.blame[row])
    if blamed < 0:
        return tr(reason), []
    words, work = tr(joint, reason=tr(reason), call="{}"), blamed
    for _ in range(_MOST_HOPS):
        if OPS[trace.forms["op"][trace.form[work]]].family is not Family.SYNC:
            if work == blamed:
                break
            return tr("{reason}, which followed {call}", reason=words, call="{}"), [blamed, work]
        if (work := int(timeline.blame[work])) < 0:
            break
    return words, [blamed]


def mention(trace: Trace, row: int, seen_from: int) -> str:
    """Such as `DataCopy on line 12`, with its core where that is not the core of `seen_from`."""
    site, core = trace.site_of(row), trace.core_of(row)
    line = line_words(trace.sources, site.file, site.line)
    call = tr("{call} on {line}", call=OPS[trace.forms["op"][trace.form[row]]].label, line=line)
    return (
        call
        if core == trace.core_of(seen_from)
        else tr("{core}'s {call}", core=core_words(trace, core), call=call)
    )


def _scalar_text(bits: int, dtype: DType, in_hex: bool) -> str:
    raw = np.array([bits % (1 << dtype.bits)], np.uint64)
    return "0x" * in_hex + value_texts(raw, dtype, in_hex)[0]
