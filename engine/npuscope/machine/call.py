"""The record of integers in which a front end hands one Ascend C call to the machine.

A front end passes arguments on as the kernel gave them. Wrapping, rounding, masks, queues and every
other rule of the API are the machine's. Fields that a call does not use are zero.

UB operands (`dst`, `src0`, `src1`, `src2`) are byte addresses. They may carry a home (`homes.py`), as do
the results of buffer calls. `address` is a GM address from `gm_address`, or the UB address of a scalar or
register access. `value` holds a scalar operand as the raw bits of its dtype. `dtype` is the type of `dst`,
and `src_dtype` that of `src0`, given only where the two may differ. Results come back in the core's
`result` and `result_bytes`.

COPY             `address`, and `dst` or `src0` (MOVE: both). COUNT: `count`. BURSTS or WIDE_BURSTS:
                 `bursts`, `length`, `src_gap`, `dst_gap`; for LOAD_PAD also `left_pad`, `right_pad`,
                 `value` and the options PAD and COMPACT. Option BYPASS_L2.
                 SET_CMP_MASK: `src0`. GET_CMP_MASK: `dst`. Both take the span BURSTS.
                 A copy of more dimensions comes in pieces, the operations *_PIECE (of which PAD_PIECE
                 writes `value`): `bursts` of `length` bytes, which start `src_gap` and `dst_gap` bytes apart.
Vector families  COUNT: `count`. LANES: `mask_low` is the mask argument. BITS: `mask_low`, `mask_high`.
                 The last two take `repeats` and the six strides, and the option KEEP_MASK, which the
                 count forms of WITH_SCALAR and REDUCE_SUM take too.
  UNARY, BINARY  `dst`, `src0`, and `src1`. Option KEEP_SUBNORMALS.
                 TRUNCATE: `mode` (RoundMode).
  WITH_SCALAR    `dst`, `src0`, `value`. Option ROUND for ShiftRight. Whatever has a scalar on tensors
                 takes the options SCALAR_FIRST and SCALAR_IN_UB.
  FILL           `dst`, `value`.
  CAST           `dst`, `src0`, `mode` (RoundMode). CAST_DEQUANT: `value` has the DEQSCALE register, or with
                 SCALAR_IN_UB `src1` has sixteen of them. Option UPPER_HALF.
  COMPARE        `dst` (bits), `src0`, `src1` or `value`, `mode` (CompareMode). `dtype` is the sources'.
                 With the option CMP_MASK there is no `dst`. With KEEP_MASK, `count` has the mask argument.
  SELECT         `dst`, `src2` (bits), `src0`, `src1` or `value`, `mode` (SelectMode). With the option
                 CMP_MASK that register gives the bits (mode 0), the scalar (1) or the bits' address (2).
  GATHER         `dst`, `src0`, `src1` (offsets), `length` (srcBaseAddr); of the strides only `dst_repeat`.
                 GATHER_BLOCKS takes the span BURSTS, `repeats` and `dst_block` too, and no `length`.
  PARTIAL_REDUCE `dst`, `src0`, `dst_repeat`, `src0_block`, `src0_repeat`, `mode` (ReduceOrder).
  REDUCE         `dst`, `src0`, `src1` (work tensor), `src0_repeat`. Option WITH_INDEX. The result is the bits
                 of the value; for WholeReduceMax and Min that of all repeats, with its index from bit 32.
  MATH           `dst`, `src0`; for a function of two, `mode` (Operands) and `src1` or `value`.
REARRANGE        BROADCAST: `bursts` rows of `length` elements at `src0`, each `repeats` times to `dst`.
                 SORT32, SORT: `count` scores at `src0` and indices at `src1`, to 8-byte pairs at `dst`.
                 MRG_SORT: `count` pairs at `src0`, which may be `dst`, and `length` pairs at `src1`.
GATHER_MASK      `dst`, `src0`, `mode` (pattern 1 to 7, or 0 and `src1`), `count` (mask), `repeats`,
                 `src0_block`, `src0_repeat`, `src1_repeat`. Option REDUCE_MODE. Result: elements kept.
SHUFFLE          `dst`, `src0`. BRCB: `repeats`, `dst_block`, `dst_repeat`. TRANS_DATA_TO_5HD: `repeats`,
                 `dst_repeat`, `src0_repeat`, after 32 SET_ADDRESS calls (`count` 0 to 15 for the
                 destinations and 16 to 31 for the sources, `address`).
ACCESS           `address`, and `value` to set. Result: the element's raw bits, zero-extended.
                 On GM, `mode` 1 bypasses the cache. CLEAN_CACHE: `address`, `mode` (0 a line, 1 all).
                 UPDATE_GM_VALUE: `count` (Atomic); the result is what the element held.
SYNC             Flags: `mode` (`event`), `count` (id). PIPE_BARRIER: `mode` (Pipe). EXIT ends the core.
                 LOCK and UNLOCK: `mode` (Pipe), `count` (the mutex).
STATE            SET_VECTOR_MASK: LANES or BITS as above, and `mode` (MaskMode). SET_ATOMIC: `mode` (Atomic),
                 and `dtype`, or BOOL to keep the type. SET_PAD_VALUE, SET_DEQ_SCALE (float16 bits),
                 SET_SATURATION (bits of Saturation): `value`.
BUFFER           INIT_QUEUE: `mode` (Position), `count` (buffers), `length` (bytes), `repeats` (depth);
                 the result is a handle, never zero. INIT_BUFFER: `mode`, `length`; the result is the
                 address and size. DECLARE_TENSOR names `length` bytes at `dst`; with the option
                 ALLOCATE it takes them as INIT_BUFFER does. Queue calls give the handle in `src0`,
                 the tensor in `dst`, and in `mode` an explicit event or zero; ALLOC_TENSOR and DEQUE
                 return the address and size. Event calls: `mode` (`event`), `count` (id to release).
                 DEQUE with `count` 1 takes the tensor in `dst`. User tags: `dst`, and `value` to set.
                 INIT_POOL takes `length` bytes for buffers that are placed later. With the option PLACED,
                 INIT_QUEUE takes no UB. PLACE_BUFFER gives `length` bytes at `dst` to buffer `count` of the
                 queue `src0`, or to a TBuf. In both, `value` is any number that names the pool. RESET_POOL
                 waits for the buffers of the pool `value`, and with `count` 1 forgets them.
SIMT             The front end runs the threads itself, and then tells what they did. SIMT_FUNCTION: `count`
                 threads. The rest follow with the option CONTINUED, each at a line of the function.
                 SIMT_WORK: `count` operations of whole warps. SIMT_REQUESTS: `count` requests to memory.
                 The others: `length` bytes at `address`. If they were written, `value` is their place in
                 `Trace.thread_stores`. `mode` is the Atomic of SIMT_UPDATE, or SYNCHRONISED.

Between BEGIN_FUNCTION and VECTOR_FUNCTION, which ends it, operands are register numbers. The vector
families but GATHER, SHUFFLE and PARTIAL_REDUCE take the span PREDICATE, with the mask register in
`src2` (NO_MASK for none) and the option MERGE. There COMPARE writes a mask register, SELECT takes
`src0` where `src2` is set, CREATE_VEC_INDEX is Arange, and CAST takes the lane layout in `count`.
REGISTER         Loads: `dst`, `address`; `src1` is the unaligned register, also for LOAD_UNALIGNED_PRE.
                 Stores: `src0`, `address`, `src2`; STORE_UNALIGNED: `value` elements and `src1`, no mask.
                 The BLOCKS forms: `src0_block` or `dst_block`, and `src2`. LOAD_UNPACKED widens elements
                 of `dtype` to twice their size; STORE_PACKED narrows lanes of `dtype` to half of it.
                 CREATE_MASK: `dst`, `mode` (MaskPattern). UPDATE_MASK: `dst`, `value`; the result is
                 what remains. MASK_PACK, MASK_UNPACK: `dst`, `src0`, `mode` (0 lowest, 1 highest).
                 Mask logic: `dst`, `src0`, `src1`, `src2`. STORE_UNALIGNED_POST: `address`, `src1`.
                 LOCAL_MEM_BAR: `mode` has the bits 1 (store, then load), 2 (load, then store) and
                 4 (store, then store), or 8 for none; 0 means all.
                 LOAD_UNALIGNED: `value` is how many bytes short of a register the pointer moves on.
                 An instruction with two results is a call for each, with `mode` 0 and 1. `mode` is also
                 the half of PACK and UNPACK, the MaskDist of LOAD_MASK and STORE_MASK, and the offset of
                 MASK_FROM_REGISTER. These have the dtype of `dst`. MOVE_MASK takes KEEP_MASK.
                 Gathers and scatters: `src1` (indices, as wide as `dtype`), `src2`, and in `src_dtype` the
                 type in UB. SQUEEZE returns the bytes kept. MASK_BITS packs a bit for each lane of `src2`
                 into `dst`, for STORE_MASK. HISTOGRAM: `mode` has the bits 1 (BIN1) and 2 (ACCUMULATE).
                 ADD_WITH_CARRY, CARRY: `mode` has the bits 1 (subtract) and 2 (`dst` holds a carry).
                 With the option CONTINUED a step takes no time: it only stands between two of ours.
"""

from enum import IntEnum

import numpy as np


class Span(IntEnum):
    """How a call says which elements it covers."""

    COUNT = 0
    LANES = 1
    BITS = 2
    BURSTS = 3
    """DataCopyParams."""
    WIDE_BURSTS = 4
    """DataCopyExtParams."""
    PREDICATE = 5


class Option(IntEnum):
    """Bits of `options`."""

    PAD = 1
    COMPACT = 2
    BYPASS_L2 = 4
    KEEP_MASK = 8
    """`isSetMask=false`."""
    KEEP_SUBNORMALS = 16
    ROUND = 32
    WITH_INDEX = 64
    REDUCE_MODE = 128
    MERGE = 256
    ALLOCATE = 512
    LIBRARY = 1024
    """Part of a library call whose instructions are our own choice."""
    CMP_MASK = 2048
    """The compare mask register takes the place of an operand."""
    SCRATCH = 4096
    """A library call, or its last instruction, whose scratch is `dst_gap` bytes at `src2`."""
    FREE_UB = 8192
    """That scratch is the UB that no buffer has taken, from `src2` up."""
    REUSE_SOURCE = 16384
    """`isReuseSource=true`."""
    UNALIGNED = 32768
    """Part of a library call that reads rows at any address."""
    WAITS = 65536
    """Set by the machine: Huawei's code for this reduction makes the scalar pipe wait for it."""
    CONTINUED = 1 << 17
    """On the chip, this is a part of the instruction before it."""
    SCALAR_FIRST = 1 << 18
    SCALAR_IN_UB = 1 << 19
    """The scalar is the element at `src1`."""
    UPPER_HALF = 1 << 20
    PLACED = 1 << 21

    NO_SATURATION = 1 << 24
    """A Cast's `SatMode::NO_SAT`."""


NO_MASK = -1

ROW_FIELDS = ("address", "value", "scalar_ops", "float_ops")
"""What changes from one issue of an instruction to the next. The last two count the integer and the
floating-point scalar operations done since the call before; the machine zeroes them as it takes them."""

KEY_FIELDS = (
    *("site", "op", "dtype", "src_dtype", "mode", "options"),
    *("dst", "src0", "src1", "src2"),
    *("span", "count", "repeats", "mask_low", "mask_high"),
    *("dst_block", "src0_block", "src1_block", "dst_repeat", "src0_repeat", "src1_repeat"),
    *("bursts", "length", "src_gap", "dst_gap", "left_pad", "right_pad"),
    "state",
)
"""What identifies an instruction. `site` indexes the front end's sites; the machine fills `state`."""

CALL = np.dtype([(name, np.int64) for name in (*ROW_FIELDS, *KEY_FIELDS)], align=True)

TENSOR_SHIFT = 40


def gm_address(tensor: int, offset: int = 0) -> int:
    """The address of a byte of the launch's tensor number `tensor`. Zero is the null pointer."""
    return ((tensor + 1) << TENSOR_SHIFT) + offset
