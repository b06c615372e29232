"""An execution, made small for the way back from the worker: sending it whole would rival running it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.driver import Execution
from npuscope.machine.units.packing import COLUMNS
from npuscope.support.mappings import file_of

_SPARSE = 32
_NOTHING = np.empty(0, np.uint8)


class _Column:
    """Only its few entries that are not zero, or else all of them in the narrowest type that holds them.

    One that is a file stays as it is, since the file itself is handed over.
    """

    def __init__(self, column: NDArray[Any]) -> None:
        self._length, self._dtype, self._rows = len(column), column.dtype, None
        if file_of(column):
            self._values = column
        elif np.count_nonzero(column) * _SPARSE <= len(column):
            self._rows = np.flatnonzero(column != 0)
            self._values = column[self._rows]
        else:
            bits = int(np.bitwise_or.reduce(column))
            self._values = column.astype(np.min_scalar_type(bits) if bits >= 0 else column.dtype, copy=False)

    def whole(self) -> NDArray[Any]:
        if self._rows is None:
            return self._values.astype(self._dtype, copy=False)
        column = np.zeros(self._length, self._dtype)
        column[self._rows] = self._values
        return column


class Parcel:
    """It leaves out what the parent can copy from the tensors that it `has`."""

    def __init__(self, execution: Execution, has: Mapping[str, NDArray[Any]]) -> None:
        trace = execution.trace
        self._columns = {name: _Column(getattr(trace, name)) for name in COLUMNS}
        tensors = tuple(
            replace(each, initial=_NOTHING) if each.name in has and each.initial is not None else each
            for each in trace.tensors
        )
        needed = [each.name for each in tensors if each.written or each.name not in has]
        emptied: dict[str, Any] = dict.fromkeys(COLUMNS, _NOTHING)
        self._execution = replace(
            execution,
            trace=replace(trace, tensors=tensors, **emptied),
            arrays={name: execution.arrays[name] for name in needed},
        )

    def opened(self, has: Mapping[str, NDArray[Any]]) -> Execution:
        trace, arrays, tensors = self._execution.trace, dict(self._execution.arrays), []
        for tensor in trace.tensors:
            if tensor.name in has and (tensor.initial is not None or tensor.name not in arrays):
                snapshot = np.array(has[tensor.name], tensor.dtype.numpy, order="C")
                arrays.setdefault(tensor.name, snapshot)
                if tensor.initial is not None:
                    tensor = replace(tensor, initial=snapshot.reshape(-1).view(np.uint8))
            tensors.append(tensor)
        columns: dict[str, Any] = {name: column.whole() for name, column in self._columns.items()}
        return replace(
            self._execution, trace=replace(trace, tensors=tuple(tensors), **columns), arrays=arrays
        )
