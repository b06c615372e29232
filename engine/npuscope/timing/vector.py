"""Cycles that each form spends on the vector pipe."""

from collections.abc import Collection
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory
from npuscope.machine.call import Option, Span
from npuscope.machine.isa import BLOCK, OPS, REGISTERS, REPEAT, Arch, Family, Op
from npuscope.machine.trace import Trace
from npuscope.machine.views import ADDRESS, DST, SRC0, SRC1, Trait, View
from npuscope.timing import banks, registers
from npuscope.timing.chip import Chip, OpCost
from npuscope.timing.library import INSTRUCTIONS

_STREAMS = ((SRC0, Trait.READS), (SRC1, Trait.READS), (DST, Trait.READS), (DST, Trait.WRITES))


def among(*members: Op | Family) -> NDArray[np.bool_]:
    """By Op: whether it is one of these operations, or in one of these families."""
    return np.array([any(member is op or member is op.family for member in members) for op in OPS])


_LOADS = np.array([op.family is Family.REGISTER and op.name.startswith("LOAD") for op in OPS])
_STORES = np.array([op.family is Family.REGISTER and op.name.startswith("STORE") for op in OPS])
_UNALIGNED = np.array(["UNALIGNED" in op.name for op in OPS])
_SPECIAL = among(Op.EXP, Op.LN, Op.SQRT, Op.DIV, Op.EXP_SUB)
_PRICED_AS = {Op.DIVS: Op.DIV, Op.EXP_SUB: Op.EXP, Op.TRUNCATE: Op.CAST, Op.CAST_DEQUANT: Op.CAST}
_PRICED_AS |= {
    **dict.fromkeys((Op.DEINTERLEAVE, Op.MASK_INTERLEAVE, Op.MASK_DEINTERLEAVE), Op.INTERLEAVE),
    **dict.fromkeys((Op.SUM_WIDENED, Op.SUM_BLOCKS), Op.REDUCE_SUM),
    **dict.fromkeys((Op.MAX_OF_BLOCKS, Op.MIN_OF_BLOCKS), Op.REDUCE_MAX),
    **dict.fromkeys((Op.MASK_SELECT, Op.MOVE_MASK), Op.SELECT),
    Op.UNPACK: Op.PACK,
}
_COPIES = among(Family.COPY)
_MAKES_MASK = among(Op.CREATE_MASK, Op.UPDATE_MASK)


def starts_anew(forms: NDArray[Any]) -> NDArray[np.bool_]:
    """By form: whether it pays an instruction's fixed costs, as the later pieces of one do not."""
    return np.asarray(forms["options"] & Option.CONTINUED == 0)


def entry_of(op: Op, listed: Collection[str]) -> str:
    """The name of the entry of a profile's `ops` that prices an operation."""
    if op in INSTRUCTIONS:
        general = "library"
    else:
        general = "load_aligned" if _LOADS[op] else "store_aligned" if _STORES[op] else "default"
    if op in _PRICED_AS and op.name.lower() not in listed:
        return entry_of(_PRICED_AS[op], listed)
    return next(name for name in (op.name.lower(), general, "default") if name in listed)


@cache
def _op_table(ops: tuple[tuple[str, OpCost], ...]) -> NDArray[np.float64]:
    """By Op: the latency, then the interval for each DType."""
    listed = dict(ops)
    table = np.empty((len(OPS), 1 + len(DType)))
    for op in OPS:
        cost = listed[entry_of(op, listed)]
        table[op, 0] = cost.latency
        for dtype in DType:
            narrow = cost.float16 if dtype.size <= 2 else cost.float32
            # Gathers move elements without looking at them, so only their width matters.
            by_width = dtype.is_float or op.family is Family.GATHER
            table[op, 1 + dtype] = narrow if by_width else cost.integer
        if op.name.lower() not in listed:
            table[op] *= INSTRUCTIONS.get(op, 1)
    return table


def _latency_and_interval(forms: NDArray[Any], chip: Chip) -> tuple[NDArray[Any], NDArray[Any]]:
    table, op = _op_table(chip.ops), forms["op"]
    interval = table[op, 1 + forms["dtype"]]
    interval = np.where(op == Op.CAST, np.maximum(interval, table[op, 1 + forms["src_dtype"]]), interval)
    divides = ((op == Op.DIV) | (op == Op.DIVS)) & (forms["dtype"] < DType.FLOAT16)
    return table[op, 0], np.where(divides, chip.integer_divide_cycles, interval)


def intervals(forms: NDArray[Any], chip: Chip) -> NDArray[Any]:
    return _latency_and_interval(forms, chip)[1]


def _streams(forms: NDArray[Any], views: NDArray[Any]) -> NDArray[Any]:
    """The blocks that each call reads (both sources, then an accumulated destination) and writes."""
    repeats = np.maximum(forms["repeats"], 1)
    prefix = (forms["span"] == Span.LANES) | ((forms["span"] == Span.COUNT) & (repeats == 1))
    lanes = np.where(prefix, -(-forms["active_lanes"] // repeats), forms["lanes"])
    streams = np.empty((len(forms), len(_STREAMS)), banks.STREAM)
    for stream, (operand, trait) in zip(streams.T, _STREAMS, strict=True):
        view = View.of_columns(views[:, operand])
        blocks = np.minimum(-(-lanes * view.bits // (8 * BLOCK)), REPEAT // BLOCK)
        stream["block"], stream["blocks"] = (
            view.start // BLOCK,
            blocks * view.has(Trait.BANKED) * view.has(trait),
        )
        stream["block_stride"], stream["repeat_stride"] = view.block, view.pitch // BLOCK
    return streams


def call_cycles(forms: NDArray[Any], views: NDArray[Any], chip: Chip) -> NDArray[np.float64]:
    """For tensor-level calls: the fixed cost, and every repeat at the pace that the banks allow."""
    latency, interval = _latency_and_interval(forms, chip)
    if chip.arch == Arch.A5:
        # The call is a vector function: a loop of load, operation and store, on two units.
        table = _op_table(chip.ops)
        latency = latency + chip.function_cycles + table[Op.LOAD_ALIGNED, 0] + table[Op.STORE_ALIGNED, 0]
        interval = np.maximum(interval / 2, 1.0)
    moved = -(-views["rounds"][:, SRC0] * views["length"][:, SRC0] // REPEAT)
    repeats = np.where(_COPIES[forms["op"]], moved, forms["repeats"])
    scratch = np.empty((2, chip.bank_groups), np.int64)
    banks.cycles_per_repeat(_streams(forms, views), repeats, interval, chip.bank_clash_cycles, *scratch)
    return latency * starts_anew(forms) + repeats * interval


def thread_cycles(forms: NDArray[Any], chip: Chip) -> NDArray[np.float64]:
    """For the rows of a SIMT function. Its accesses to UB are counted among its operations."""
    latency, interval = _latency_and_interval(forms, chip)
    return np.asarray(latency * starts_anew(forms) + forms["issues"] * interval)


def function_cycles(trace: Trace, chip: Chip) -> NDArray[np.float64]:
    """For each of the trace's vector-function bodies."""
    forms = trace.forms
    op = forms["op"]
    latency, interval = _latency_and_interval(forms, chip)
    placed, target = (View.of_columns(trace.views[:, operand]) for operand in (ADDRESS, DST))
    on_ports = _LOADS[op] | _STORES[op]
    conflicts = np.gcd(placed.block, chip.bank_groups) * (placed.has(Trait.BANKED) & (placed.block != 0))

    costs = np.empty(len(forms), registers.STEP_COST)
    costs["latency"] = latency
    costs["occupancy"] = np.select(
        [_UNALIGNED[op], on_ports, _MAKES_MASK[op]],
        [chip.unaligned_cycles, np.maximum(interval, conflicts), 0.0],
        interval / registers.UNITS,
    )
    for name in ("latency", "occupancy"):
        costs[name] *= starts_anew(forms)
    costs["resource"] = np.select(
        [on_ports, _SPECIAL[op], op == Op.LOCAL_MEM_BAR],
        [registers.Resource.PORTS, registers.Resource.SPECIAL, registers.Resource.FENCE],
        registers.Resource.ARITHMETIC,
    )
    numbers = np.where(trace.views["memory"] == Memory.REGISTERS, trace.views["start"], -1)
    costs["written"], costs["read"] = numbers[:, DST], numbers[:, :ADDRESS]
    costs["read"][~(target.has(Trait.READS) | target.has(Trait.MERGES)), DST] = -1

    available, retired = np.empty(REGISTERS + 1), np.empty(max(map(len, trace.bodies)))
    return chip.function_cycles + np.array(
        [
            registers.body_cycles(body["form"].copy(), costs, chip.function_window, available, retired)
            for body in trace.bodies
        ]
    )
