"""Whole rows of a fractal in the processor's vector registers."""

import platform
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from npuscope.machine.cube import SIDE

_HALVES, _WORDS, _FLOATS = (
    ir.VectorType(lane, SIDE) for lane in (ir.IntType(16), ir.IntType(32), ir.FloatType())
)


def _converts_float16(context: Any) -> bool:
    """Elsewhere LLVM would call a library that is not there."""
    return "+f16c" in context.codegen().magic_tuple()[2] or platform.machine() in ("arm64", "aarch64")


def _widen_by_hand(builder: Any, bits: Any) -> Any:
    """The subnormals of float16 are whole multiples of 2⁻²⁴."""

    def each(number: int) -> Any:
        return _WORDS([number] * SIDE)

    size = builder.and_(bits, each(0x7FFF))
    normal = builder.add(builder.shl(size, each(13)), each(112 << 23))
    normal = builder.select(
        builder.icmp_signed(">=", size, each(0x7C00)), builder.or_(normal, each(255 << 23)), normal
    )
    tiny = builder.bitcast(builder.fmul(builder.sitofp(size, _FLOATS), _FLOATS([2.0**-24] * SIDE)), _WORDS)
    widened = builder.select(builder.icmp_signed("<", size, each(0x400)), tiny, normal)
    return builder.or_(widened, builder.shl(builder.xor(bits, size), each(16)))


@intrinsic
def widen_halves(_: Any, target: Any, source: Any, is_bfloat: Any) -> Any:
    """A block of float16 or bfloat16 to float32, all at once."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        halves = builder.load(builder.inttoptr(arguments[1], _HALVES.as_pointer()), align=1)
        bits = builder.zext(halves, _WORDS)
        if _converts_float16(context):
            numbers = builder.fpext(builder.bitcast(halves, ir.VectorType(ir.HalfType(), SIDE)), _FLOATS)
            widened = builder.bitcast(numbers, _WORDS)
        else:
            widened = _widen_by_hand(builder, bits)
        widened = builder.select(arguments[2], builder.shl(bits, _WORDS([16] * SIDE)), widened)
        builder.store(widened, builder.inttoptr(arguments[0], _WORDS.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.void(types.int64, types.int64, types.boolean), generate


@intrinsic
def add_floats(_: Any, target: Any, first: Any, second: Any) -> Any:
    """Sixteen of them. LLVM leaves such a loop scalar, since the target may be a source."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        to, *sources = (builder.inttoptr(address, _FLOATS.as_pointer()) for address in arguments)
        builder.store(builder.fadd(*(builder.load(each, align=1) for each in sources)), to, align=1)
        return context.get_dummy_value()

    return types.void(*[types.int64] * 3), generate


@intrinsic
def transpose_halves(_: Any, target: Any, target_pitch: Any, source: Any, source_pitch: Any) -> Any:
    """16 × 16 elements, whose rows are so many bytes apart. Four perfect shuffles of the rows do it."""
    half = SIDE // 2
    orders = [_WORDS([first + lane // 2 + lane % 2 * SIDE for lane in range(SIDE)]) for first in (0, half)]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def row_at(start: Any, pitch: Any, row: int) -> Any:
            address = builder.add(start, builder.mul(pitch, pitch.type(row)))
            return builder.inttoptr(address, _HALVES.as_pointer())

        rows = [builder.load(row_at(arguments[2], arguments[3], row), align=1) for row in range(SIDE)]
        for _ in range(4):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(*pair, order) for pair in pairs for order in orders]
        for row, lanes in enumerate(rows):
            builder.store(lanes, row_at(arguments[0], arguments[1], row), align=1)
        return context.get_dummy_value()

    return types.void(*[types.int64] * 4), generate
