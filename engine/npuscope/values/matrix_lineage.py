"""One step back through an instruction of the Cube."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory
from npuscope.machine.matrix_places import element_bits, index_bits, is_sparse, window_bits
from npuscope.machine.state import Unit
from npuscope.machine.trace import ABSENT, Trace
from npuscope.machine.views import ADDRESS, DST, SRC0, SRC1, SRC2, Trait, View, views_of
from npuscope.support.caches import cached_property
from npuscope.support.translation import tr
from npuscope.values.elements import JUNK_NOTES, Element, Source
from npuscope.values.stepping.history import History, Moment
from npuscope.values.stepping.strips import Layout, State, Strip, as_values


class MatrixLineage:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace

    @cached_property
    def _history(self) -> History:
        return History(self._trace)

    def source(self, element: Element, row: int) -> Source:
        """`row` is the last to have written the element."""
        trace = self._trace
        form, views = trace.forms[trace.form[row]], views_of(trace, trace.form[row])
        written, read = ADDRESS if form["writes_gm"] else DST, SRC0 if views[SRC0].nbytes else ADDRESS
        byte = element.address - (int(trace.address[row]) if written == ADDRESS else 0)
        into = 8 * byte + max(element.bit, 0) - element_bits(form, written, views[written])
        if not len(found := np.argwhere((into >= 0) & (into < views[written].bits))):
            return Source(row, form, tr(JUNK_NOTES["padding"]))
        at = tuple(found[-1].tolist())
        if form["unit"] == Unit.MMAD:
            return self._product(row, form, views, *at[1:])
        if form["unit"] == Unit.CONVERT:
            inputs = [self._at(row, views[read], element_bits(form, read, views[read])[at])]
            inputs += [self._at(row, views[SRC1], views[SRC1].bit_of(0, at[2]))] if views[SRC1].nbytes else []
            steps = ["ReLU"] * int(form["relu"]) + [tr("scaled")] * int(form["scaled"])
            return Source(row, form, ", ".join(steps), inputs)
        is_window = form["unit"] == Unit.IMG2COL
        bit = (window_bits(form, views[read]) if is_window else element_bits(form, read, views[read]))[at]
        if bit < 0:
            return Source(row, form, tr(JUNK_NOTES["padding"]))
        return Source(row, form, inputs=[self._at(row, views[read], bit + into[at], element.dtype)])

    def _at(self, row: int, view: View, bit: int, dtype: DType | None = None) -> Element:
        dtype, (byte, within) = DType(view.dtype) if dtype is None else dtype, divmod(int(bit), 8)
        within = within if dtype.bits < 8 else ABSENT
        if view.memory == Memory.GM:
            return Element("gm", byte + int(self._trace.address[row]), dtype, row, bit=within)
        return Element("local", byte, dtype, row, bit=within)

    def _product(self, row: int, form: Any, views: list[View], i: int, j: int) -> Source:
        """Of the terms, the one that counts most: junk or a NaN if there is one, and else the largest."""
        a, b = element_bits(form, SRC0, views[SRC0])[0, i], element_bits(form, SRC1, views[SRC1])[0, :, j]
        moment = self._history.at(row)
        depths = _sparse_depths(moment, j)[: len(b)] if is_sparse(form) else np.arange(len(a))
        a, b, depths = a[depths[depths < len(a)]], b[depths < len(a)], depths[depths < len(a)]
        with np.errstate(all="ignore"):
            terms = _magnitudes(moment, views[SRC0], a) * _magnitudes(moment, views[SRC1], b)
        term = int(np.argmax(terms))
        inputs = [self._at(row, views[SRC0], a[term]), self._at(row, views[SRC1], b[term])]
        if views[SRC2].nbytes:
            inputs.append(self._at(row, views[SRC2], views[SRC2].bit_of(0, j)))
        elif views[DST].has(Trait.READS):
            inputs.append(self._at(row, views[DST], element_bits(form, DST, views[DST])[0, i, j]))
        names = {"count": len(terms), "i": i, "j": j, "k": depths[term]}
        if np.isnan(terms[term]):
            note = tr("sums {count:,} products, of which A[{i}, {k}] × B[{k}, {j}] is junk or NaN", **names)
        else:
            note = tr("sums {count:,} products, of which A[{i}, {k}] × B[{k}, {j}] is the largest", **names)
        return Source(row, form, note, inputs)


def _magnitudes(moment: Moment, view: View, bits: NDArray[np.int64]) -> NDArray[np.float64]:
    """NaN for what nothing has written."""
    layout = Layout(DType(view.dtype), len(bits), bits.take)
    cells = Strip("", "", layout, moment.before).cells(moment.trace, np.arange(len(bits)))
    values = np.abs(as_values(cells.raw, layout.dtype).astype(np.float64))
    return np.where(cells.state == State.UNWRITTEN, np.nan, values)


def _sparse_depths(moment: Moment, column: int) -> NDArray[np.int64]:
    """Where along K each kept weight of a column of B belongs."""
    bits = index_bits(moment.form, column)
    codes = moment.before.data[bits // 8] >> bits % 8 & 3
    kept = np.arange(len(bits))
    return np.asarray(4 * (kept // 2) + codes + kept % 2)
