"""The UB bytes and the lanes that an instruction touches."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.call import Option
from npuscope.machine.isa import BLOCK, OPS, REPEAT, Arch, Family, Op
from npuscope.machine.state import Unit
from npuscope.machine.trace import Trace
from npuscope.support.integers import ceil_div

Ranges = tuple[NDArray[np.int64], NDArray[np.int64]]


@dataclass(frozen=True, eq=False)
class Access:
    """The bytes `starts[i]` up to `ends[i]` of one operand: sorted, and neither touching nor overlapping."""

    writes: bool
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    operand: str = ""


def merged(starts: Any, ends: Any) -> Ranges:
    starts, ends = (np.ravel(edge).astype(np.int64) for edge in np.broadcast_arrays(starts, ends))
    order = np.flatnonzero(ends > starts)
    order = order[np.argsort(starts[order], kind="stable")]
    starts, ends = starts[order], np.maximum.accumulate(ends[order])
    gap_before = np.ones(len(starts) + 1, bool)
    gap_before[1:-1] = starts[1:] > ends[:-1]
    return starts[gap_before[:-1]], ends[gap_before[1:]]


def active_lanes(form: Any) -> NDArray[np.bool_]:
    """For each repeat of a form on UB tensors, the lanes that do work."""
    repeats, lanes = int(form["repeats"]), int(form["lanes"])
    words = np.array([form["mask_low"], *[form["mask_high"]] * 3], "<i8")
    mask = np.unpackbits(words.view(np.uint8), bitorder="little")[:lanes].astype(bool)
    active = np.tile(mask, (repeats, 1))
    if repeats:
        by_round = form["unit"] in (Unit.GATHER_MASK, Unit.MOVE)
        period = repeats // int(form["rounds"]) if by_round else repeats
        active[period - 1 :: period, int(form["last_lanes"]) :] = False
    return active


def function_ranges(body: NDArray[Any], forms: NDArray[Any], writes: bool) -> Ranges:
    """What the loads, or the stores, of a vector function's body cover. A store's `value` is its reach."""
    stores = forms["src0"] >= 0
    steps = body[((forms["unit"] == Unit.REGISTER_MEMORY) & (stores == writes))[body["form"]]]
    op, address = forms["op"][steps["form"]], steps["address"]
    size = np.array([dtype.size for dtype in DType])[forms["dtype"][steps["form"]]]
    reach = steps["value"] if writes else np.select(
        [op == Op.LOAD_BROADCAST, op == Op.LOAD_UNPACKED, op == Op.LOAD_UNALIGNED_PRE],
        [size, REPEAT // 2, BLOCK - address % BLOCK],
        REPEAT,
    )  # fmt: skip
    by_block = (op == Op.LOAD_BLOCKS) | (op == Op.STORE_BLOCKS)
    stride = forms["dst_block" if writes else "src0_block"][steps["form"][by_block], None] * BLOCK
    blocks = address[by_block, None] + np.arange(8) * stride
    limit = (address + reach)[by_block, None] if writes else blocks + BLOCK
    return merged(
        np.concatenate([address[~by_block], blocks.ravel()]),
        np.concatenate([(address + reach)[~by_block], np.minimum(blocks + BLOCK, limit).ravel()]),
    )


def _spaced(start: int, count: int, pitch: int, length: int) -> Ranges:
    starts = start + np.arange(count) * pitch
    return merged(starts, starts + length)


def _whole(form: Any, operand: str) -> Ranges:
    return merged(form[operand], form[operand] + form[f"{operand}_bytes"])


def _lanes(form: Any, operand: str, dtype: int, active: NDArray[np.bool_] | None = None) -> Ranges:
    if form["dense"] and form["unit"] != Unit.REDUCE:
        return _whole(form, operand)
    repeat, lane = np.nonzero(active_lanes(form) if active is None else active)
    within = lane * DType(dtype).bits // 8
    blocks = repeat * form[f"{operand}_repeat"] + within // BLOCK * form[f"{operand}_block"]
    starts = form[operand] + blocks * BLOCK + within % BLOCK
    return merged(starts, starts + DType(dtype).size)


def _copy(form: Any, operand: str) -> Ranges:
    if form["options"] & Option.COMPACT:
        return _whole(form, operand)
    pitch = form["gm_pitch"] if form["unit"] == Unit.MOVE and operand == "src0" else form["ub_pitch"]
    return _spaced(
        form[operand], form["bursts"], pitch, form[f"{operand}_bytes"] - (form["bursts"] - 1) * pitch
    )


def _to_end_of_buffer(trace: Trace, form: Any, operand: str) -> Ranges:
    start, buffers = int(form[operand]), trace.buffers
    ends = buffers["address"] + buffers["bytes"]
    around = ends[(buffers["address"] <= start) & (start < ends)]
    return merged(
        start, min(start + form[f"{operand}_bytes"], around.max() if len(around) else trace.ub_bytes)
    )


def _gather_mask_source(form: Any, operand: str) -> Ranges:
    start, rounds, lanes = int(form[operand]), form["rounds"], form["round_lanes"]
    if operand == "src1":
        return _spaced(start, rounds, form["src1_repeat"] * BLOCK, ceil_div(lanes, 8))
    if form["src0_block"] == 1:
        return _spaced(start, rounds, form["src0_repeat"] * BLOCK, lanes * DType(form["dtype"]).size)
    return _lanes(form, operand, form["dtype"], np.ones((rounds, lanes), bool))


def _listed_blocks(trace: Trace, form: Any, operand: str) -> Ranges:
    """TransDataTo5HD's. With a single repeat, the stride is applied once before it."""
    targets, sources = np.reshape(trace.address_lists[form["body"]], (2, 16, 1))
    strides = np.arange(form["rounds"]) + (form["rounds"] == 1)
    starts = (sources if operand == "src0" else targets) + strides * form[f"{operand}_repeat"] * BLOCK
    return merged(starts, starts + BLOCK)


def _partial_results(form: Any, arch: Arch) -> Ranges:
    """On the A2 a group of lanes that is wholly masked leaves its result alone."""
    taken = active_lanes(form).reshape(form["repeats"], -1, form["round_lanes"]).any(axis=2)
    repeat, group = np.nonzero(taken | (arch is not Arch.A2))
    length = form["burst_bytes"] // taken.shape[1]
    starts = form["dst"] + repeat * form["ub_pitch"] + group * length
    return merged(starts, starts + length)


def _operand(trace: Trace, form: Any, operand: str, row: int | None) -> Ranges:
    op, size = OPS[form["op"]], DType(form["dtype"]).size
    family, start = op.family, int(form[operand])
    if operand == "src2" and form["scratch_piece"]:
        pitch, piece = form["scratch_pitch"], form["scratch_piece"]
        return _spaced(start, (form["src2_bytes"] - piece) // pitch + 1, pitch, piece)
    if family is Family.COPY or form["unit"] == Unit.MOVE:
        return _copy(form, operand)
    if family is Family.REARRANGE:
        return _whole(form, operand)
    if family is Family.FUNCTION:
        starts, ends = function_ranges(trace.bodies[form["body"]], trace.forms, operand == "dst")
        return merged(starts, np.minimum(ends, trace.ub_bytes))
    if (op, operand) in ((Op.GATHER, "src0"), (Op.GATHER_MASK, "dst")):
        if row is None:
            return _to_end_of_buffer(trace, form, operand)
        return merged(start, start + trace.value[row] * (size if operand == "dst" else 1))
    if op is Op.GATHER_MASK:
        return _gather_mask_source(form, operand)
    if op is Op.TRANS_DATA_TO_5HD:
        return _listed_blocks(trace, form, operand)
    if family is Family.PARTIAL_REDUCE and operand == "dst":
        return _partial_results(form, trace.arch)
    packed = (family, operand) in ((Family.COMPARE, "dst"), (Family.SELECT, "src2"))
    if packed or (op, operand) == (Op.BRCB, "src0") or (family is Family.REDUCE and operand != "src0"):
        return _whole(form, operand)
    if (op, operand) == (Op.GATHER, "src1"):
        return _lanes(form, operand, DType.UINT32)
    return _lanes(form, operand, form["dtype" if operand == "dst" else "src_dtype"])


def ub_accesses(trace: Trace, form_index: int, row: int | None = None) -> list[Access]:
    """What a form reads and writes in UB, reads first.

    GetValue, SetValue, Gather's source and GatherMask's output depend on the row. Without one, the first
    two give nothing and the others reach to the end of their buffer.
    """
    form = trace.forms[form_index]
    if form["op"] in (Op.GET_VALUE, Op.SET_VALUE) and row is not None:
        element = merged(trace.address[row], trace.address[row] + DType(form["dtype"]).size)
        return [Access(form["op"] == Op.SET_VALUE, *element)]
    scratch = "src2" if form["scratch_piece"] else "src1" if OPS[form["op"]].family is Family.REDUCE else ""
    accesses = [
        Access(operand in ("dst", scratch), *_operand(trace, form, operand, row), operand)
        for operand in sorted(("src0", "src2", "src1", "dst"), key=lambda name: name in ("dst", scratch))
        if form[f"{operand}_bytes"]
    ]
    if form["options"] & Option.REUSE_SOURCE and form["src0_bytes"]:
        accesses.insert(-1, Access(True, *_whole(form, "src0"), "src0"))
    if form["reads_dst"] and accesses:
        accesses.insert(0, Access(False, accesses[-1].starts, accesses[-1].ends, "dst"))
    return accesses
