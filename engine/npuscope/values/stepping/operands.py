"""The operands of an instruction, as groups of strips whose lanes line up."""

from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory
from npuscope.machine.decode.simt import IN_UB, SIMT
from npuscope.machine.footprint import active_lanes, function_ranges, operand_ranges
from npuscope.machine.isa import Op
from npuscope.machine.matrix_places import MATRIX_UNITS
from npuscope.machine.trace import split_gm
from npuscope.machine.views import ADDRESS, DST, OPERANDS, SRC0, SRC1, SRC2, Role, Trait, View, memory_steps
from npuscope.values.stepping.history import Moment
from npuscope.values.stepping.journal import Bytes
from npuscope.values.stepping.matrices import matrix_group
from npuscope.values.stepping.places import Buffers
from npuscope.values.stepping.strips import Group, InGm, Lanes, Layout, Strip, contiguous, laid_out

_MOST_OF_A_FUNCTION = 6


def operand_groups(moment: Moment, buffers: Buffers) -> list[Group]:
    """What the instruction reads, and its destination before and after. Flags and barriers have none."""
    if moment.form["op"] in SIMT and moment.form["op"] not in IN_UB:
        return []
    if moment.form["unit"] in MATRIX_UNITS:
        return [matrix_group(moment, buffers)]
    operands = _Operands(moment, buffers)
    if moment.form["op"] == Op.VECTOR_FUNCTION:
        groups = operands.function()
    elif moment.views[ADDRESS].memory or moment.views[SRC0].has(Trait.BURSTS):
        groups = [Group("element", operands.moved())]
    else:
        groups = operands.computed()
    return [group for group in groups if group.strips and group.length]


class _Operands:
    def __init__(self, moment: Moment, buffers: Buffers) -> None:
        self.moment, self.buffers = moment, buffers
        self.trace, self.form, self.views = moment.trace, moment.form, moment.views
        self.address, self.value = int(self.trace.address[moment.row]), int(self.trace.value[moment.row])

    def computed(self) -> list[Group]:
        """Sources that are taken as a whole, then all that goes lane by lane, then any other result."""
        whole: list[Strip] = []
        by_lane: list[Strip] = []
        for operand in (SRC0, SRC1, SRC2):
            if (view := self.views[operand]).nbytes and view.has(Trait.READS):
                (by_lane if view.has(Trait.LANEWISE) else whole).append(
                    self._read(operand, self._layout(operand))
                )
        groups, target = [Group("element", whole), Group("lane", by_lane)], self.views[DST]
        if target.nbytes and target.has(Trait.LANEWISE):
            by_lane += self._written(self._layout(DST))
        elif target.has(Trait.PAIRS):
            half = target.bits // 16
            value_at = half * target.has(Trait.INDEX_FIRST)
            indices = laid_out(target._replace(lead=half - value_at, dtype=DType.parse(f"u{8 * half}")))
            index = Strip("its index", self._place(indices), indices, self.moment.after, self.moment.before)
            groups.append(Group("pair", [*self._written(laid_out(target._replace(lead=value_at))), index]))
        elif target.nbytes:
            groups.append(Group("element", self._written(self._layout(DST))))
        return groups

    def moved(self) -> list[Strip]:
        """A copy's or a scalar access's source and destination."""
        target, source, _, _, placed = self.views
        if placed.memory == Memory.UB:
            layout = laid_out(placed._replace(start=self.address))
            return self._written(layout) if placed.has(Trait.WRITES) else [self._read(SRC0, layout)]
        strips = [self._read(SRC0, laid_out(source))] if source.nbytes else []
        if not placed.memory:
            return strips + (self._written(laid_out(target)) if target.nbytes else [])
        if target.nbytes:
            return self._loaded(target, placed)
        in_gm, sent = laid_out(placed), self.moment.before.data
        if not strips:
            source, sent = placed, np.array([self.value], "<i8").view(np.uint8)

        def offsets(lanes: Lanes) -> Lanes:
            return in_gm.locate(lanes) // 8

        if placed.has(Trait.WRITES):
            return strips + self._stored(laid_out(source), offsets, sent)
        return [self._in_gm("src", in_gm, offsets, sent)]

    def _loaded(self, view: View, in_gm: View) -> list[Strip]:
        target = laid_out(view._replace(lead=0, lanes=8 * view.span // view.bits))

        def offsets(lanes: Lanes) -> Lanes:
            position = view.position_of(target.locate(lanes) // 8)
            return np.where(position < 0, -1, in_gm.address_of(position))

        # What a load found in GM is what it has put in place.
        source = target._replace(locate=lambda lanes: np.where(offsets(lanes) < 0, -1, target.locate(lanes)))
        return [self._in_gm("src", source, offsets, self.moment.after.data), *self._written(target)]

    def function(self) -> list[Group]:
        """For each buffer, the bytes that its register loads cover, and then those that its stores do."""
        strips: dict[bool, list[Strip]] = {False: [], True: []}
        for stores in strips:
            steps = memory_steps(self.trace.bodies[self.form["body"]], self.trace.views, stores)
            for _ in range(_MOST_OF_A_FUNCTION):
                if not len(steps):
                    break
                buffer = self.buffers.holding(steps["address"][0])
                inside = (buffer.start <= steps["address"]) & (steps["address"] < buffer.end)
                starts, ends = function_ranges(steps[inside], self.trace.views, stores)
                dtype, steps = DType(self.trace.views["dtype"][steps["form"][0], ADDRESS]), steps[~inside]
                if stores:
                    strips[stores] += self._written(_covering(starts, ends, dtype))
                else:
                    # A load takes a whole register even where the buffer ends sooner.
                    layout = _covering(starts, np.minimum(ends, buffer.end), dtype)
                    strips[stores].append(self._read(SRC0, layout))
        return [Group("element", each) for each in strips.values()]

    def _layout(self, operand: int) -> Layout:
        view, row = self.views[operand], self.moment.row
        if view.has(Trait.LANEWISE) and view.lanes == self.form["lanes"]:
            active = active_lanes(self.form)
            return laid_out(view)._replace(active=lambda lanes: active.take(lanes, mode="clip"))
        if view.has(Trait.LANEWISE) or view.has(Trait.PAIRS):
            return laid_out(view)
        dtype = DType(self.form["dtype"] if self.form["op"] == Op.FILL_MATRIX else view.dtype)
        return _covering(*operand_ranges(self.trace, self.trace.form[row], operand, view, row), dtype)

    def _place(self, layout: Layout) -> str:
        return self.buffers.place(int(layout.locate(np.zeros(1, np.int64))[0]) // 8) if layout.length else ""

    def _read(self, operand: int, layout: Layout) -> Strip:
        role = OPERANDS[operand] if self.views[SRC1].nbytes else "src"
        if self.views[operand].role != Role.DATA:
            role = Role(self.views[operand].role).name.lower()
        return Strip(role, self._place(layout), layout, self.moment.before)

    def _written(self, layout: Layout) -> list[Strip]:
        place, before, after = self._place(layout), self.moment.before, self.moment.after
        return [Strip("dst before", place, layout, before), Strip("dst after", place, layout, after, before)]

    def _stored(self, source: Layout, offsets: Any, sent: Bytes) -> list[Strip]:
        """A run does not keep what a tensor held if the kernel never reads it."""
        if self.moment.far is None:
            return [self._in_gm("dst after", source, offsets, sent)]
        before, after = self.moment.far
        layout = contiguous(0, len(after), source.dtype)
        return [
            self._in_gm("dst before", layout, offsets, before),
            self._in_gm("dst after", layout, offsets, after, before),
        ]

    def _in_gm(
        self, role: str, layout: Layout, offsets: Any, data: Bytes, earlier: Bytes | None = None
    ) -> Strip:
        number, start = split_gm(self.address)
        tensor = self.trace.tensors[number]
        if tensor.dtype.bits == layout.bits and not self.form["atomic"]:
            layout = layout._replace(dtype=tensor.dtype)
        place = tensor.slice_name(start, start + self.views[ADDRESS].nbytes)
        return Strip(role, place, layout, data, earlier, InGm(tensor, lambda lanes: start + offsets(lanes)))


def _covering(starts: Lanes, ends: Lanes, dtype: DType) -> Layout:
    """The elements of some ranges of bytes, one after another."""
    firsts = np.concatenate([[0], np.cumsum(np.maximum(ends - starts, 0) // dtype.size)])

    def locate(lanes: Lanes) -> Lanes:
        index = np.searchsorted(firsts, lanes, "right") - 1
        return 8 * (starts[index] + (lanes - firsts[index]) * dtype.size)

    return Layout(DType.UINT8 if dtype.bits == 4 else dtype, int(firsts[-1]), locate)
