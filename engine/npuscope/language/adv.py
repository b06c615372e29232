"""pyasc's high-level calls: the functions of lanes, and some that are written in the kernel language.

The results are those of the reference. The instructions, and so the predicted times, are our own choice:
a function of lanes is one, with an estimated time. Without a `count` it covers all of its source.
"""

from typing import Protocol

from npuscope.language.composites import flag_pair
from npuscope.language.crosslane import reduce_max, reduce_sum
from npuscope.language.datatypes import float16
from npuscope.language.elementwise import adds, cast, div, duplicate, exp, muls
from npuscope.language.enums import HardEvent, PipeID
from npuscope.language.intrinsic import Instruction, instruction
from npuscope.language.sorting import concat, extract
from npuscope.language.sync import pipe_barrier
from npuscope.language.tensors import LocalTensor, LocalTensorAuto
from npuscope.machine.isa import BLOCK, Op, RoundMode
from npuscope.support.translation import tr

__all__ = [
    "QuantConfig", "SoftmaxTiling", "acos", "acosh", "asin", "asinh", "atan", "atanh", "ceil", "concat",
    "cos", "cosh", "erf", "erfc", "extract", "floor", "fmod", "frac", "geglu", "gelu", "hypot", "lgamma",
    "log", "log2", "log10", "power", "quant", "round", "sigmoid", "sign", "silu", "sin", "sinh", "softmax",
    "swiglu", "swish", "tan", "tanh", "trunc", "xor",
]  # fmt: skip

_SCRATCH_ELEMENTS = 1024
"""Taken from UB when a call is given no `temp_buffer`."""

# fmt: off


class OfOne(Protocol):
    """dst = f(src). It leaves junk in `temp_buffer`, and with `is_reuse_source` it may in `src`."""

    def __call__(self, dst: LocalTensor, src: LocalTensor, count: int | None = None,
                 temp_buffer: LocalTensor | None = None, is_reuse_source: bool = False) -> None: ...


class OfTwo(Protocol):
    """dst = f(src0, src1). It leaves junk in `temp_buffer`."""

    def __call__(self, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: int | None = None,
                 temp_buffer: LocalTensor | None = None, is_reuse_source: bool = False) -> None: ...


# fmt: on

acos: OfOne = Instruction(Op.ACOS, OfOne)
acosh: OfOne = Instruction(Op.ACOSH, OfOne)
asin: OfOne = Instruction(Op.ASIN, OfOne)
asinh: OfOne = Instruction(Op.ASINH, OfOne)
atan: OfOne = Instruction(Op.ATAN, OfOne)
atanh: OfOne = Instruction(Op.ATANH, OfOne)
ceil: OfOne = Instruction(Op.CEIL, OfOne)
cos: OfOne = Instruction(Op.COS, OfOne)
cosh: OfOne = Instruction(Op.COSH, OfOne)
erf: OfOne = Instruction(Op.ERF, OfOne)
erfc: OfOne = Instruction(Op.ERFC, OfOne)
floor: OfOne = Instruction(Op.FLOOR, OfOne)
frac: OfOne = Instruction(Op.FRAC, OfOne)
gelu: OfOne = Instruction(Op.GELU, OfOne)
lgamma: OfOne = Instruction(Op.LGAMMA, OfOne)
log2: OfOne = Instruction(Op.LOG2, OfOne)
log10: OfOne = Instruction(Op.LOG10, OfOne)
round: OfOne = Instruction(Op.ROUND, OfOne)
sigmoid: OfOne = Instruction(Op.SIGMOID, OfOne)
sign: OfOne = Instruction(Op.SIGN, OfOne)
silu: OfOne = Instruction(Op.SILU, OfOne)
sin: OfOne = Instruction(Op.SIN, OfOne)
sinh: OfOne = Instruction(Op.SINH, OfOne)
tan: OfOne = Instruction(Op.TAN, OfOne)
tanh: OfOne = Instruction(Op.TANH, OfOne)
trunc: OfOne = Instruction(Op.TRUNC, OfOne)
log: OfOne = Instruction(Op.LN, OfOne)
fmod: OfTwo = Instruction(Op.FMOD, OfTwo)
hypot: OfTwo = Instruction(Op.HYPOT, OfTwo)
power: OfTwo = Instruction(Op.POWER, OfTwo)
xor: OfTwo = Instruction(Op.COMPOSED_XOR, OfTwo)


class QuantConfig:
    """Sizes that Huawei's library may fix at compile time. Only `calc_count` matters here."""

    def __init__(
        self, calc_count: int = 0, offset_count: int = 0, scale_count: int = 0, work_local_size: int = 0
    ) -> None:
        self.calc_count = calc_count


class SoftmaxTiling:
    """Empty: `softmax` reads the shape from `src`."""


@instruction(Op.GELU)
def _gelu(dst: LocalTensor, src: LocalTensor, count: int) -> None: ...


@instruction(Op.MUL)
def _last_mul(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    count: int,
    temp_buffer: LocalTensor | None,
    spoilt_bytes: int,
) -> None: ...


@instruction(Op.CAST, mode=RoundMode.CAST_RINT)
def _last_cast(
    dst: LocalTensor, src: LocalTensor, count: int, temp_buffer: LocalTensor, spoilt_bytes: int
) -> None: ...


def _require_apart(dst: LocalTensor, src: LocalTensor) -> None:
    is_apart = dst.get_phy_addr() != src.get_phy_addr()
    assert is_apart, tr("swish, swiglu and geglu need a destination that is not a source.")


def swish(dst: LocalTensor, src: LocalTensor, count: int, beta: float) -> None:
    """`src / (1 + exp(-beta * src))`."""
    _require_apart(dst, src)
    muls(dst, src, -beta, count)
    pipe_barrier(PipeID.PIPE_V)
    exp(dst, dst, count)
    pipe_barrier(PipeID.PIPE_V)
    adds(dst, dst, 1, count)
    pipe_barrier(PipeID.PIPE_V)
    div(dst, src, dst, count)
    pipe_barrier(PipeID.PIPE_V)


def swiglu(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    beta: float,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
) -> None:
    """`src0 * swish(src1)`."""
    total = src0.get_size() if count is None else count
    swish(dst, src1, total, beta)
    _gate(dst, src0, total, temp_buffer)


def geglu(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
) -> None:
    """`src0 * gelu(src1)`."""
    total = src0.get_size() if count is None else count
    _gelu(dst, src1, total)
    pipe_barrier(PipeID.PIPE_V)
    _gate(dst, src0, total, temp_buffer)


def _gate(dst: LocalTensor, src: LocalTensor, count: int, temp_buffer: LocalTensor | None) -> None:
    """The A2 works out the float16 forms in float32, in scratch."""
    _require_apart(dst, src)
    _last_mul(dst, dst, src, count, temp_buffer, 4 * count if dst.dtype.sizeof() == 2 else 0)


def quant(
    dst: LocalTensor,
    src: LocalTensor,
    scale: float,
    offset: float,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    config: QuantConfig | None = None,
) -> None:
    """`src * scale + offset`, worked out in float16 and rounded to the int8 of `dst`.

    Huawei's call ignores `reuse_source`.
    """
    if config is not None and config.calc_count > 0:
        count = config.calc_count
    total = src.get_size() if count is None else count
    scratch = LocalTensorAuto(float16, _SCRATCH_ELEMENTS) if temp_buffer is None else temp_buffer
    halves = scratch.reinterpret_cast(float16)
    chunk = halves.get_size() // BLOCK * BLOCK
    assert chunk > 0, tr("quant needs a temp_buffer of at least 64 bytes.")
    for start in range(0, total, chunk):
        length, values = min(chunk, total - start), src[start:]
        if src.dtype != float16:
            cast(halves, values, RoundMode.CAST_NONE, length)
            pipe_barrier(PipeID.PIPE_V)
        muls(halves, values if src.dtype == float16 else halves, scale, length)
        pipe_barrier(PipeID.PIPE_V)
        adds(halves, halves, offset, length)
        pipe_barrier(PipeID.PIPE_V)
        _last_cast(dst[start:], halves, length, halves, 2 * length)
        pipe_barrier(PipeID.PIPE_V)


def softmax(
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    tiling: SoftmaxTiling,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    basic_block: bool = False,
) -> None:
    """The softmax of each row of `src`, whose shape info is (rows, columns).

    Only the columns of the original shape count. A row's maximum, and its sum of exponentials, fill one block
    each of `max` and `sum`. The last two switches change no result on the chip.
    """
    shape, lanes = src.get_shape_info(), BLOCK // src.dtype.sizeof()
    assert len(shape._shape) == 2, tr("softmax takes a shape of two axes: give it (rows, columns).")
    rows, pitch, columns = shape.shape(0), shape.shape(1), shape.original_shape(1)
    assert pitch % lanes == 0, tr("softmax takes rows of whole 32-byte blocks.")
    scratch = LocalTensorAuto(src.dtype, _SCRATCH_ELEMENTS) if temp_buffer is None else temp_buffer
    work = scratch.reinterpret_cast(src.dtype)
    for row in range(rows):
        values, result = src[row * pitch :], dst[row * pitch :]
        reduce_max(max[row * lanes :], values, work, columns)
        adds(result, values, -_spread(max[row * lanes :], lanes), columns)
        pipe_barrier(PipeID.PIPE_V)
        exp(result, result, columns)
        pipe_barrier(PipeID.PIPE_V)
        reduce_sum(sum[row * lanes :], result, work, columns)
        muls(result, result, 1 / _spread(sum[row * lanes :], lanes), columns)
        pipe_barrier(PipeID.PIPE_V)


def _spread(block: LocalTensor, lanes: int) -> float:
    """Read the first element of a block, and fill the block with it."""
    flag_pair(HardEvent.V_S)
    value: float = block.get_value(0)
    flag_pair(HardEvent.S_V)
    duplicate(block, value, lanes)
    return value
