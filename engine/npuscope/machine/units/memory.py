"""Raw access to a core's memories, and the few processor instructions that numba has no name for."""

from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from npuscope.dtypes import DType
from npuscope.machine.call import TENSOR_SHIFT
from npuscope.machine.isa import BLOCK, REGISTERS, REPEAT
from npuscope.machine.state import GM_TENSOR, LOADED, REGISTER_FILE, UPDATED, Outcome
from npuscope.support.jit import inlined, view

# Operands are checked before a unit runs. With numba's bounds checks on, each access is checked again.
_RECHECK = bool(numba.config.BOUNDSCHECK)

_LOG_SIZES = sum((dtype.size.bit_length() - 1) << (2 * dtype) for dtype in DType)


@inlined
def size_of(dtype: int) -> int:
    return 1 << ((_LOG_SIZES >> (2 * dtype)) & 3)


@inlined
def unsigned_like(dtype: int) -> int:
    return DType.UINT8.value + ((_LOG_SIZES >> (2 * dtype)) & 3)


@inlined
def bytes_of(lanes: int, dtype: int) -> int:
    return (lanes + 1) >> 1 if dtype == DType.INT4 else lanes * size_of(dtype)


@inlined
def strided(start: int, block_stride: int, byte: int) -> int:
    return start + (byte & -BLOCK) * block_stride + (byte & (BLOCK - 1))


@inlined
def ub_at(core: Any, offset: int, nbytes: int) -> int:
    if _RECHECK:
        assert offset >= 0 and nbytes >= 0 and offset + nbytes <= core.scratch - core.ub
    return core.ub + offset


@inlined
def register_at(core: Any, number: int) -> int:
    if _RECHECK:
        assert 0 <= number < REGISTERS
    return core.scratch + REGISTER_FILE + number * REPEAT


@inlined
def tensor_number(address: int) -> int:
    return ((address + (1 << (TENSOR_SHIFT - 1))) >> TENSOR_SHIFT) - 1


@inlined
def resolve_alias(core: Any, address: int) -> int:
    number = tensor_number(address)
    known = 0 <= number < core.tensor_count
    return address + view(core.tensors, core.tensor_count, GM_TENSOR)[number].alias if known else address


@inlined
def gm_at(core: Any, address: int, nbytes: int) -> int:
    number = tensor_number(address)
    tensor = view(core.tensors, core.tensor_count, GM_TENSOR)[number]
    offset = address - ((number + 1) << TENSOR_SHIFT)
    if _RECHECK:
        assert number >= 0 and offset >= 0 and offset + nbytes <= (tensor.nbytes + 31) & -32
    return tensor.data + offset


@inlined
def claim_gm(core: Any, form: Any, address: int) -> int:
    """Check an instruction's GM range, and note that its tensor is read or written."""
    number = tensor_number(address)
    if not 0 <= number < core.tensor_count:
        return Outcome.OUTSIDE_GM.value
    tensor = view(core.tensors, core.tensor_count, GM_TENSOR)[number]
    offset = address - ((number + 1) << TENSOR_SHIFT)
    if offset < 0 or offset + form.gm_high > (tensor.nbytes + 31) & -32:
        return Outcome.OUTSIDE_GM.value
    if form.writes_gm:
        tensor.written = 1
    if form.atomic or not form.writes_gm:
        tensor.read |= UPDATED if form.atomic else LOADED
    return Outcome.NOTICE.value if offset + form.gm_high > tensor.nbytes else Outcome.FINE.value


@intrinsic
def move_bytes(_: Any, target: Any, source: Any, nbytes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        to, origin = (builder.inttoptr(address, cgutils.voidptr_t) for address in arguments[:2])
        cgutils.raw_memmove(builder, to, origin, arguments[2], 1)
        return context.get_dummy_value()

    return types.void(types.int64, types.int64, types.int64), generate


@intrinsic
def address_of(_: Any, record: Any) -> Any:
    return types.int64(record), lambda _, builder, __, arguments: builder.ptrtoint(
        arguments[0], ir.IntType(64)
    )


@intrinsic
def call_at(_: Any, function: Any, words: Any) -> Any:
    """Call a C function whose arguments are all pointers or 64-bit integers, as is any result."""
    word = ir.IntType(64)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = [builder.extract_value(arguments[1], place) for place in range(len(words))]
        kind = ir.FunctionType(word, [word] * len(given))
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), given)

    return types.int64(types.int64, words), generate


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The number of the lowest bit that is set."""
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.cttz(
        arguments[0], cgutils.false_bit
    )


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@intrinsic
def shift_in_zeros(_: Any, word: Any, distance: Any) -> Any:
    return types.int64(types.int64, types.int64), lambda _, builder, __, arguments: builder.lshr(*arguments)


@intrinsic
def equal_lanes(_: Any, address: Any, keep: Any, wanted: Any, dtype: Any) -> Any:
    """A bit for each of the 32 integers at an address: whether `lane & keep == wanted`."""
    lane = ir.IntType(dtype.dtype.bitwidth)
    lanes = ir.VectorType(lane, 32)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def spread(number: Any) -> Any:
            first = builder.insert_element(
                lanes(ir.Undefined), builder.trunc(number, lane), ir.IntType(32)(0)
            )
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 32)(None))

        loaded = builder.load(builder.inttoptr(arguments[0], lanes.as_pointer()), align=1)
        equal = builder.icmp_unsigned("==", builder.and_(loaded, spread(arguments[1])), spread(arguments[2]))
        return builder.bitcast(equal, ir.IntType(32))

    return types.uint32(types.int64, types.int64, types.int64, dtype), generate
