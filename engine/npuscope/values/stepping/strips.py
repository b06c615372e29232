"""An operand as a strip of lanes: where each lies, what it holds, and whether it takes part."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine import small_floats
from npuscope.machine.trace import ABSENT, Tensor, Trace
from npuscope.machine.views import DST, Trait, View
from npuscope.values.stepping.history import Local
from npuscope.values.stepping.journal import Bytes

Lanes = NDArray[np.int64]


class Layout(NamedTuple):
    """`locate` gives each lane's first bit, or a negative number. With no dtype, a lane is one bit."""

    dtype: DType | None
    length: int
    locate: Callable[[Lanes], Lanes]
    active: Callable[[Lanes], NDArray[np.bool_]] | None = None

    @property
    def bits(self) -> int:
        return 1 if self.dtype is None else self.dtype.bits


def contiguous(start: int, nbytes: int, dtype: DType | None) -> Layout:
    bits = 1 if dtype is None else dtype.bits
    return Layout(dtype, 8 * int(nbytes) // bits, lambda lanes: 8 * int(start) + lanes * bits)


def laid_out(view: View) -> Layout:
    """The lanes of a view, round after round."""
    dtype = None if view.has(Trait.PACKED) else DType(view.dtype)
    return Layout(dtype, view.rounds * view.lanes, lambda lanes: view.bit_of(*np.divmod(lanes, view.lanes)))


class State(IntEnum):
    """What a lane holds."""

    ABSENT = 0
    DATA = 1
    PADDING = 2
    """What DataCopyPad adds to its data."""
    UNWRITTEN = 3
    """No instruction has written all of it, so on a chip it is whatever an earlier kernel left."""


class Cells(NamedTuple):
    """Some lanes of a strip. `raw` has their bits, and `writer` the row that last wrote them, or ABSENT."""

    address: Lanes
    raw: NDArray[np.uint64]
    state: NDArray[Any]
    active: NDArray[np.bool_]
    changed: NDArray[np.bool_]
    writer: NDArray[Any]


class InGm(NamedTuple):
    """The tensor that a strip's bytes come from or go to, and the byte of it that each lane is."""

    tensor: Tensor
    offsets: Callable[[Lanes], Lanes]


class Grid(NamedTuple):
    """A strip's lanes as a matrix, row after row. What lies past the used ones only fills up fractals."""

    rows: int
    columns: int
    used_rows: int
    used_columns: int
    height: int
    width: int
    """These two are a fractal's, or zero."""
    axes: str
    """What its rows and its columns run along: `i` and `j` of the result, `k` of a product, or `_`."""
    format: str


@dataclass(frozen=True, eq=False)
class Strip:
    """One operand, or one side of it. A lane has changed where it differs from `earlier`."""

    role: str
    place: str
    layout: Layout
    memory: Local | Bytes
    earlier: Local | Bytes | None = None
    gm: InGm | None = None
    grid: Grid | None = None

    def cells(self, trace: Trace, lanes: Lanes) -> Cells:
        layout = self.layout
        bit = layout.locate(np.minimum(lanes, layout.length - 1)) if layout.length else lanes
        size = max(layout.bits // 8, 1)
        present = (lanes < layout.length) & (bit >= 0) & (bit // 8 + size <= len(_data(self.memory)))
        bit = np.where(present, bit, 0)
        each_byte = (bit // 8)[:, None] + np.arange(size)
        raw, state, writer = _read(trace, self.memory, each_byte, bit, layout.bits)
        changed = np.zeros(len(lanes), bool)
        if self.earlier is not None:
            old_raw, old_state, _ = _read(trace, self.earlier, each_byte, bit, layout.bits)
            # Junk that happens to equal the new value has changed all the same.
            changed = present & ((raw != old_raw) | ((old_state == State.UNWRITTEN) & (state != old_state)))
        active = present if layout.active is None else present & layout.active(lanes)
        return Cells(bit // 8, raw, np.where(present, state, State.ABSENT), active, changed, writer)

    def values(self, trace: Trace) -> NDArray[Any]:
        """The value in every lane that takes part."""
        cells = self.cells(trace, np.arange(self.layout.length))
        return as_values(cells.raw[cells.active], self.layout.dtype)


class Group(NamedTuple):
    """Strips whose lanes line up. `noun` is what their numbers count."""

    noun: str
    strips: list[Strip]

    @property
    def length(self) -> int:
        return max(strip.layout.length for strip in self.strips)


def as_values(raw: NDArray[np.uint64], dtype: DType | None) -> NDArray[Any]:
    if dtype is DType.INT4:
        return (raw.astype(np.int8) ^ 8) - 8
    if dtype in (None, DType.BOOL):
        return raw.astype(np.uint8)
    if dtype.is_small_float:
        return small_floats.VALUES[dtype - small_floats.FIRST, raw.astype(np.uint8)].astype(np.float32)
    return raw.astype(f"u{dtype.size}").view(dtype.numpy)


def byte_states(trace: Trace, local: Local, addresses: NDArray[Any]) -> NDArray[Any]:
    writer = local.writer[addresses]
    state = np.where(writer >= 0, State.DATA, State.UNWRITTEN)
    form = trace.form[writer]
    padded = (writer >= 0) & (trace.views["traits"][form, DST] & Trait.PADDED > 0)
    is_data = View.of_columns(trace.views[form[padded], DST]).position_of(addresses[padded]) >= 0
    state[padded] = np.where(is_data, State.DATA, State.PADDING)
    return state


def _data(memory: Local | Bytes) -> Bytes:
    return memory.data if isinstance(memory, Local) else memory


def _read(
    trace: Trace, memory: Local | Bytes, each_byte: Lanes, bit: Lanes, bits: int
) -> tuple[Any, Any, Any]:
    """The bits, state and writer of lanes."""
    raw = _data(memory)[each_byte].view(f"<u{each_byte.shape[1]}")[:, 0].astype(np.uint64)
    if bits < 8:
        raw = raw >> (bit % 8).astype(np.uint64) & np.uint64((1 << bits) - 1)
    if not isinstance(memory, Local):
        return raw, np.full(len(raw), State.DATA), np.full(len(raw), ABSENT)
    return raw, byte_states(trace, memory, each_byte).max(axis=1), memory.writer[each_byte].max(axis=1)
