"""Elements to lanes and back. A lane is a float64 or an int64, so one arithmetic serves every dtype."""

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.floats import from_16_bits, to_16_bits
from npuscope.machine.units.memory import move_bytes, size_of
from npuscope.support.jit import inlined, routine, view


@inlined
def _assign(target: np.ndarray, source: np.ndarray) -> None:
    for index in range(len(target)):
        target[index] = source[index]


@routine(int, int, int, int)
def widen(lanes: int, elements: int, count: int, dtype: int) -> int:
    integers, floats = view(lanes, count, np.int64), view(lanes, count, np.float64)
    halves = view(elements, count, np.uint16)
    if dtype == DType.FLOAT32:
        _assign(floats, view(elements, count, np.float32))
    elif dtype == DType.FLOAT16:
        for index in range(count):
            floats[index] = from_16_bits(halves[index] & 0xFFFF, 10, 15)
    elif dtype == DType.BFLOAT16:
        for index in range(count):
            floats[index] = np.uint32(halves[index] << 16).view(np.float32)
    elif dtype <= DType.UINT8:
        _assign(integers, view(elements, count, np.uint8))
    elif dtype == DType.UINT16:
        _assign(integers, halves)
    elif dtype == DType.UINT32:
        _assign(integers, view(elements, count, np.uint32))
    elif dtype == DType.INT8:
        _assign(integers, view(elements, count, np.int8))
    elif dtype == DType.INT16:
        _assign(integers, view(elements, count, np.int16))
    elif dtype == DType.INT32:
        _assign(integers, view(elements, count, np.int32))
    elif dtype == DType.INT4:
        pairs = view(elements, (count + 1) >> 1, np.int8)
        for index in range(count):
            integers[index] = (np.int64(pairs[index >> 1]) << (60 - 4 * (index & 1))) >> 60
    else:
        move_bytes(lanes, elements, 8 * count)
    return 0


@routine(int, int, int, int)
def narrow(elements: int, lanes: int, count: int, dtype: int) -> int:
    """Floats round to nearest even, and integers wrap."""
    integers, floats = view(lanes, count, np.int64), view(lanes, count, np.float64)
    halves = view(elements, count, np.uint16)
    size = size_of(dtype)
    if dtype == DType.FLOAT32:
        _assign(view(elements, count, np.float32), floats)
    elif dtype == DType.FLOAT16:
        for index in range(count):
            halves[index] = to_16_bits(floats[index], 10, 15)
    elif dtype == DType.BFLOAT16:
        for index in range(count):
            halves[index] = to_16_bits(floats[index], 7, 127)
    elif dtype == DType.INT4:
        pairs = view(elements, (count + 1) >> 1, np.uint8)
        for index in range(count):
            nibble = integers[index] & 15
            pairs[index >> 1] = (pairs[index >> 1] & 15) | (nibble << 4) if index & 1 else nibble
    elif size == 1:
        _assign(view(elements, count, np.uint8), integers)
    elif size == 2:
        _assign(halves, integers)
    elif size == 4:
        _assign(view(elements, count, np.uint32), integers)
    else:
        move_bytes(elements, lanes, 8 * count)
    return 0


@inlined
def round_lanes(lanes: int, stage: int, count: int, dtype: int) -> None:
    narrow(stage, lanes, count, dtype)
    widen(lanes, stage, count, dtype)


@inlined
def move_element(target: int, source: int, size: int) -> None:
    if size == 2:
        move_bytes(target, source, 2)
    elif size == 4:
        move_bytes(target, source, 4)
    else:
        move_bytes(target, source, size)
