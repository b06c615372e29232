"""Local arrays. Each is a run of registers, and every index is checked."""

from functools import reduce
from typing import Any

import numpy as np

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.python.arithmetic import convert, covering, type_of
from npuscope.frontends.python.builder import Builder, as_int64
from npuscope.frontends.python.bytecode import Code
from npuscope.frontends.python.lowering.dispatch import lowers
from npuscope.frontends.python.values import Number, Object, Refusal, Scalar, describe, is_integer, is_number
from npuscope.support.translation import tr


def _new(b: Builder, dtype: asc.DataType, length: int) -> Object:
    return Object(asc.Array, {"dtype": dtype, "address": b.array(length), "length": length})


@lowers(asc.array)
def _array(b: Builder, dtype: asc.DataType, length_or_values: Any, fill_value: Number) -> Object:
    values = length_or_values if isinstance(length_or_values, tuple) else ()
    length = len(values) if isinstance(length_or_values, tuple) else length_or_values
    if not isinstance(length, int) or length < 1:
        raise Refusal(
            tr(
                "An array's length must be a positive compile-time constant, not {length}.",
                length=describe(length),
            )
        )
    array = _new(b, dtype, length)
    if not values:
        b.emit(
            Code.FILL, 0, convert(b, fill_value, dtype.element), array.members["address"], length, cost=length
        )
    for index, value in enumerate(values):
        store_element(b, array, index, value)
    return array


def table_of(b: Builder, numbers: tuple[int | float, ...]) -> Object:
    """Constants as an array that is filled before the kernel starts."""
    dtype = reduce(covering, map(type_of, numbers))
    table = _new(b, asc.DataType(dtype), len(numbers))
    first = table.members["address"]
    if dtype is DType.FLOAT32:
        with np.errstate(over="ignore"):
            reals = np.array([max(-1e300, min(x, 1e300)) if x == x else x for x in numbers], np.float32)
        numbers = reals.astype(np.float64).view(np.int64).tolist()
    b.contents[first : first + len(numbers)] = [as_int64(int(each)) for each in numbers]
    b.spend(len(numbers) // 8)
    return table


def _place(b: Builder, array: Object, index: Any) -> tuple[Any, ...]:
    if not is_integer(index):
        raise Refusal(tr("An array's index is an integer, not {index}.", index=describe(index)))
    return index, b.read(array, "address"), b.read(array, "length")


def load_element(b: Builder, array: Object, index: Any) -> Scalar:
    load = b.emit(Code.LOAD, b.register(), *_place(b, array, index), cost=1, may_trap=True)
    return Scalar(load.dst, array.members["dtype"].element)


def store_element(b: Builder, array: Object, index: Any, value: Any) -> None:
    if not is_number(value):
        raise Refusal(tr("An array holds numbers, not {value}.", value=describe(value)))
    source = b.operand(convert(b, value, array.members["dtype"].element))
    b.emit(Code.STORE, source, *_place(b, array, index), cost=1)
