"""An instruction and its values, in words. All of it is plain text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.wording import counted, format_bytes, format_time, listed
from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory, Pipe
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
from npuscope.machine.state import Unit
from npuscope.machine.trace import Trace
from npuscope.machine.views import DST, OPERANDS, SRC1, Trait, bursts_of
from npuscope.timing.timeline import Cause, Timeline
from npuscope.values.elements import TAKE_A_SCALAR
from npuscope.values.stepping.history import Moment
from npuscope.values.stepping.strips import Group, Strip, as_values

_WHOLE_BELOW = 1e7
_MODES = {Family.CAST: RoundMode, Family.COMPARE: CompareMode, Family.SELECT: SelectMode}
_MOST_HOPS = 16
_WAITED_FOR = {
    Cause.LAUNCH: "the core to start, after",
    Cause.ISSUE: "the Scalar pipe, after",
    Cause.PIPE: "its pipe, after",
    Cause.QUEUE_FULL: "room in a queue, behind",
    Cause.FLAG: "a flag, from",
    Cause.BARRIER: "earlier work, up to",
    Cause.AUTO_SYNC: "an automatic flag, after",
    Cause.SYNC_ALL: "the last core, at",
    Cause.ATOMIC: "its addresses, held by",
    Cause.POLL: "a value, stored by",
}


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
        return [_shortest(value, dtype.numpy.type, digits) for value in wide]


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
    if op.family in (Family.SYNC, Family.FUNCTION) or op is Op.CLEAN_CACHE:
        return op.label
    source = f"{DType(form['src_dtype'])} → " if form["src_dtype"] != form["dtype"] else ""
    return f"{op.label} {source}{DType(form['dtype'])}"


def sentence(moment: Moment, groups: list[Group], in_hex: bool = False) -> str:
    """What the instruction does, such as `Add writes 4,096 float16 to z_queue #0`."""
    form, value = moment.form, int(moment.trace.value[moment.row])
    op, strips = OPS[form["op"]], [strip for group in groups for strip in group.strips]
    targets = [strip for strip in strips if strip.role == "dst after"]
    if op is Op.GATHER_MASK:
        into = f" in {targets[0].place}" if targets else ""
        return f"GatherMask keeps {value:,} of {form['active_lanes']:,} {DType(form['dtype'])}{into}"
    if not strips:
        return _without_data(form)
    if op.family is Family.ACCESS:
        scalar = _scalar_text(value, DType(form["dtype"]), in_hex)
        return f"{op.label} {f'writes {scalar} to' if targets else f'reads {scalar} from'} {strips[0].place}"
    if op.family is Family.COPY and op not in (Op.SET_CMP_MASK, Op.GET_CMP_MASK):
        source, target = strips[0].place, targets[0].place
        if form["atomic"]:
            return f"{op.label} merges {source} into {target} by atomic {Atomic(form['atomic']).name.lower()}"
        return f"{op.label} copies {source} to {target}"
    if not targets:
        return f"{op.label} reads {listed(strip.place for strip in strips)}"
    if op.family is Family.COMPARE:
        view = moment.views[DST]
        bits = moment.after.data[view.start : view.start + view.nbytes]
        true, mode = int(np.unpackbits(bits).sum()), CompareMode(form["mode"]).name
        return f"{op.label} {mode} is true in {true:,} of {form['active_lanes']:,} lanes"
    return f"{op.label} writes {listed(_written(strip, form) for strip in targets)}"


def _written(strip: Strip, form: Any) -> str:
    count = form["active_lanes"] if strip.layout.active else strip.layout.length
    return f"{count:,} {strip.layout.dtype} to {strip.place}"


def _without_data(form: Any) -> str:
    op = OPS[form["op"]]
    if op in (Op.SET_FLAG, Op.WAIT_FLAG):
        source, target = Pipe(form["source"]).title, Pipe(form["target"]).title
        if op is Op.SET_FLAG:
            return f"SetFlag tells {target} when {source} has come this far"
        return f"WaitFlag holds {target} until {source} sets flag {form['flag']}"
    if op is Op.PIPE_BARRIER:
        pipe = "every pipe" if form["target"] == Pipe.ALL else Pipe(form["target"]).title
        return f"PipeBarrier waits for {pipe} to finish its earlier work"
    others = {Op.SYNC_ALL: "SyncAll waits until every core has come this far", Op.EXIT: "The core ends"}
    return others.get(op, f"{op.label} touches no data")


def amounts(moment: Moment, in_hex: bool = False) -> list[str]:
    """How much the instruction does, and its mask, strides, mode and scalar."""
    form, value = moment.form, int(moment.trace.value[moment.row])
    op = OPS[form["op"]]
    if op in (Op.SET_FLAG, Op.WAIT_FLAG):
        return [f"flag {form['flag']}", *([f"issued by {OPS[value].label}"] if 0 < value < len(OPS) else [])]
    if op.family is Family.COPY:
        return _of_copy(moment)
    if op.family is Family.FUNCTION:
        return [counted(len(moment.trace.bodies[form["body"]]), "register operation")]
    if not form["total_lanes"]:
        return []
    facts = [counted(form["repeats"], "repeat"), f"{form['active_lanes']:,} of {form['total_lanes']:,} lanes"]
    if form["mask_low"] & form["mask_high"] != -1:
        facts.append(f"mask 0x{int(form['mask_high']) % 2**64 << 64 | int(form['mask_low']) % 2**64:X}")
    if op.family in _MODES:
        facts.append(_MODES[op.family](form["mode"]).name)
    if op is Op.GATHER_MASK and form["mode"]:
        facts.append(f"built-in pattern {form['mode']}")
    if (op.family in TAKE_A_SCALAR or op in MATH_OF_TWO) and not moment.views[SRC1].memory:
        facts.append(f"scalar {_scalar_text(value, DType(form['src_dtype']), in_hex)}")
    if form["unit"] == Unit.LANES and not form["dense"]:
        strides = [
            f"{name} {view.block}/{view.pitch // BLOCK}"
            for name, view in zip(OPERANDS, moment.views, strict=True)
            if view.has(Trait.MASKED) and view.block + view.pitch
        ]
        facts.append(f"block/repeat strides {', '.join(strides)}")
    return facts


def _of_copy(moment: Moment) -> list[str]:
    target, source, *_ = moment.views
    far = bursts_of(moment.trace.views[moment.trace.form[moment.row]])
    facts = [format_bytes(far.rounds * far.length)]
    if far.rounds > 1:
        where, near = "GM" if far.memory == Memory.GM else "the source", target if target.memory else source
        bursts = f"{far.rounds:,} bursts of {far.length:,} B"
        facts.append(f"{bursts}, every {far.pitch:,} B of {where} and {near.pitch:,} B of UB")
    if target.has(Trait.PADDED) and (padding := target.rounds * (target.span - target.length)):
        facts.append(f"{padding:,} B of padding")
    return facts


def timing(timeline: Timeline, row: int) -> str:
    ready, start, end = (float(times[row]) for times in (timeline.ready, timeline.start, timeline.end))
    when = (
        f"{start:,.3f} to {end:,.3f} µs ({format_time(end - start)})"
        if end > start
        else f"at {start:,.3f} µs"
    )
    return f"{when}, after waiting {format_time(start - ready)}" if start > ready else when


def waited_for(trace: Trace, timeline: Timeline, row: int) -> tuple[str, list[int]]:
    """Why the instruction did not start sooner, and the row that the words end on.

    If that is a flag or a barrier, the work that it waited for in turn follows.
    """
    if row in timeline.stuck:
        return "something that never comes", []
    reason, blamed = _WAITED_FOR[Cause(timeline.cause[row])], int(timeline.blame[row])
    if blamed < 0:
        return reason.partition(",")[0], []
    work = blamed
    for _ in range(_MOST_HOPS):
        if OPS[trace.forms["op"][trace.form[work]]].family is not Family.SYNC:
            return reason, list(dict.fromkeys([blamed, work]))
        if (work := int(timeline.blame[work])) < 0:
            break
    return reason, [blamed]


def mention(trace: Trace, row: int, seen_from: int) -> str:
    """Such as `DataCopy on line 12`, with its core and file where they are not those of `seen_from`."""
    site, core = trace.site_of(row), trace.core_of(row)
    owner = "" if core == trace.core_of(seen_from) else f"core {core}'s "
    file = "" if site.file == trace.site_of(seen_from).file else f" of {site.file}"
    return f"{owner}{OPS[trace.forms['op'][trace.form[row]]].label} on line {site.line}{file}"


def _scalar_text(bits: int, dtype: DType, in_hex: bool) -> str:
    raw = np.array([bits % (1 << dtype.bits)], np.uint64)
    return "0x" * in_hex + value_texts(raw, dtype, in_hex)[0]
