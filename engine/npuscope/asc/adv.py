"""pyasc's high-level calls: the functions of lanes, and two that are written in the kernel language.

The results are those of the reference. The instructions, and so the predicted times, are our own choice.
"""

from npuscope.asc.composites import flag_pair
from npuscope.asc.crosslane import reduce_max, reduce_sum
from npuscope.asc.datatypes import float16
from npuscope.asc.elementwise import adds, cast, duplicate, exp, muls
from npuscope.asc.enums import HardEvent, PipeID
from npuscope.asc.functions import (
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atanh,
    ceil,
    cos,
    cosh,
    erf,
    erfc,
    floor,
    frac,
    lgamma,
    log,
    power,
    round,
    sign,
    sin,
    sinh,
    tan,
    tanh,
    trunc,
    xor,
)
from npuscope.asc.sync import pipe_barrier
from npuscope.asc.tensors import LocalTensor, LocalTensorAuto
from npuscope.machine.isa import BLOCK, RoundMode

__all__ = [
    "QuantConfig", "SoftmaxTiling", "acos", "acosh", "asin", "asinh", "atan", "atanh", "ceil", "cos", "cosh",
    "erf", "erfc", "floor", "frac", "lgamma", "log", "power", "quant", "round", "sign", "sin", "sinh",
    "softmax", "tan", "tanh", "trunc", "xor",
]  # fmt: skip

_SCRATCH_ELEMENTS = 1024
"""Taken from UB when a call is given no `temp_buffer`."""


class QuantConfig:
    """Sizes that Huawei's library may fix at compile time. Only `calc_count` matters here."""

    def __init__(
        self, calc_count: int = 0, offset_count: int = 0, scale_count: int = 0, work_local_size: int = 0
    ) -> None:
        self.calc_count = calc_count


class SoftmaxTiling:
    """Empty: `softmax` reads the shape from `src`."""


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
    """`src * scale + offset`, worked out in float16 and rounded to the int8 of `dst`."""
    if config is not None and config.calc_count > 0:
        count = config.calc_count
    total = src.get_size() if count is None else count
    scratch = LocalTensorAuto(float16, _SCRATCH_ELEMENTS) if temp_buffer is None else temp_buffer
    halves = scratch.reinterpret_cast(float16)
    chunk = halves.get_size() // BLOCK * BLOCK
    assert chunk > 0, "quant needs a temp_buffer of at least 64 bytes."
    for start in range(0, total, chunk):
        length, values = min(chunk, total - start), src[start:]
        if src.dtype != float16:
            cast(halves, values, RoundMode.CAST_NONE, length)
            pipe_barrier(PipeID.PIPE_V)
        muls(halves, values if src.dtype == float16 else halves, scale, length)
        pipe_barrier(PipeID.PIPE_V)
        adds(halves, halves, offset, length)
        pipe_barrier(PipeID.PIPE_V)
        cast(dst[start:], halves, RoundMode.CAST_NONE, length)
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

    A row's maximum, and its sum of exponentials, fill one block each of `max` and `sum`.
    """
    shape, lanes = src.get_shape_info(), BLOCK // src.dtype.sizeof()
    rows, columns = shape.shape(0), shape.shape(1)
    assert columns % lanes == 0, "softmax takes rows of whole 32-byte blocks."
    scratch = LocalTensorAuto(src.dtype, _SCRATCH_ELEMENTS) if temp_buffer is None else temp_buffer
    work = scratch.reinterpret_cast(src.dtype)
    for row in range(rows):
        values, result = src[row * columns :], dst[row * columns :]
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
