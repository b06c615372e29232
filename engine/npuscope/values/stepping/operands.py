"""The operands of each kind of instruction, as groups of strips whose lanes line up."""

from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.call import Option
from npuscope.machine.footprint import function_ranges, ub_accesses
from npuscope.machine.isa import BLOCK, OPS, PAIR, Family, Op, ReduceOrder, SelectMode
from npuscope.machine.state import Unit
from npuscope.machine.trace import Trace, split_gm
from npuscope.values.stepping.history import Moment
from npuscope.values.stepping.journal import Bytes
from npuscope.values.stepping.places import Buffers, gm_range
from npuscope.values.stepping.strips import Group, InGm, Lanes, Layout, Strip, contiguous, strided

_MOST_OF_A_FUNCTION = 6
_ROLES = {
    (Op.SELECT, "src2"): "mask",
    (Op.GATHER, "src1"): "offsets",
    (Op.GATHER_MASK, "src1"): "pattern",
    (Op.SORT, "src1"): "indices",
    (Op.SORT32, "src1"): "indices",
}


def operand_groups(moment: Moment, buffers: Buffers) -> list[Group]:
    """What the instruction reads, and its destination before and after. Flags and barriers have none."""
    operands = _Operands(moment, buffers)
    by_unit = {
        Unit.COPY_IN: operands.load,
        Unit.COPY_OUT: operands.store,
        Unit.MOVE: operands.move,
        Unit.LANES: operands.lanewise,
        Unit.FIND_EQUAL: operands.lanewise,
        Unit.GATHER_MASK: operands.gather_mask,
        Unit.SHUFFLE: operands.rearranged,
        Unit.REARRANGE: operands.rearranged,
        Unit.PARTIAL_REDUCE: operands.reduced,
        Unit.REDUCE: operands.reduced,
        Unit.ACCESS: operands.access,
        Unit.FUNCTION: operands.function,
    }
    groups = by_unit.get(Unit(moment.form["unit"]), list)()
    return [group for group in groups if group.strips and group.length]


class _Operands:
    def __init__(self, moment: Moment, buffers: Buffers) -> None:
        self.moment, self.buffers = moment, buffers
        self.trace, self.form = moment.trace, moment.form
        self.op, self.dtype = OPS[self.form["op"]], DType(self.form["dtype"])
        self.address, self.value = int(self.trace.address[moment.row]), int(self.trace.value[moment.row])

    def lanewise(self) -> list[Group]:
        form, op = self.form, self.op
        if op is Op.GATHER:
            offsets = self._by_repeat("src1", DType.UINT32)
            table = self._read("src0", contiguous(form["src0"], self.value, self.dtype))
            results = [self._read("src1", offsets), *self._written(self._by_repeat("dst", self.dtype))]
            return [Group("element", [table]), Group("lane", results)]
        source = DType(form["src_dtype"])
        strips = [self._read(name, self._by_repeat(name, source)) for name in self._present("src0", "src1")]
        if op is Op.SELECT and form["src2_bytes"]:
            pitch = 0 if form["mode"] == SelectMode.VSEL_CMPMASK_SPR else form["lanes"] // 8
            picks = strided(form["src2"], None, form["lanes"], form["repeats"], pitch)
            strips.append(self._read("src2", picks._replace(active=self._active)))
        if not form["dst_bytes"]:
            results = []
        elif op.family is Family.COMPARE:
            results = self._written(
                contiguous(form["dst"], form["dst_bytes"], None)._replace(active=self._active)
            )
        else:
            results = self._written(self._by_repeat("dst", self.dtype))
        return [Group("lane", strips + results)]

    def gather_mask(self) -> list[Group]:
        form, shape = self.form, (self.form["round_lanes"], self.form["rounds"])
        if not form["rounds"]:
            return []
        source = strided(form["src0"], self.dtype, *shape, form["src0_repeat"] * BLOCK, form["src0_block"])
        strips = [self._read("src0", source)]
        if form["src1_bytes"]:
            strips.append(
                self._read("src1", strided(form["src1"], None, *shape, form["src1_repeat"] * BLOCK))
            )
        kept = contiguous(form["dst"], self.value * self.dtype.size, self.dtype)
        return [Group("lane", strips), Group("element", self._written(kept))]

    def reduced(self) -> list[Group]:
        form, size = self.form, self.dtype.size
        source = Group("lane", [self._read("src0", self._by_repeat("src0", self.dtype))])
        if form["unit"] == Unit.PARTIAL_REDUCE:
            order, count = ReduceOrder(form["mode"]), form["repeats"]
        else:
            indexed = form["options"] & Option.WITH_INDEX
            order, count = ReduceOrder.ORDER_VALUE_INDEX if indexed else ReduceOrder.ORDER_ONLY_VALUE, 1
        if order in (ReduceOrder.ORDER_ONLY_VALUE, ReduceOrder.ORDER_ONLY_INDEX):
            dtype = self.dtype if order is ReduceOrder.ORDER_ONLY_VALUE else DType.UINT32
            return [source, Group("element", self._written(self._touched("dst", dtype)))]
        value_at = size * (order is ReduceOrder.ORDER_INDEX_VALUE)
        values = strided(form["dst"] + value_at, self.dtype, 1, count, form["ub_pitch"])
        indices = strided(form["dst"] + size - value_at, self.dtype.unsigned, 1, count, form["ub_pitch"])
        return [source, self._written_pairs(values, indices)]

    def rearranged(self) -> list[Group]:
        if self.op not in (Op.SORT, Op.SORT32, Op.MRG_SORT):
            source = self._read("src0", self._touched("src0", self.dtype))
            return [
                Group("element", [source]),
                Group("element", self._written(self._touched("dst", self.dtype))),
            ]
        if self.op is Op.MRG_SORT:
            sources = [self._read(name, self._pairs(name)[0]) for name in self._present("src0", "src1")]
        else:
            dtypes = {"src0": self.dtype, "src1": DType.UINT32}
            sources = [self._read(name, self._touched(name, dtype)) for name, dtype in dtypes.items()]
        return [Group("element", sources), self._written_pairs(*self._pairs("dst"))]

    def move(self) -> list[Group]:
        form = self.form
        shape = self.dtype, form["burst_bytes"] // self.dtype.size, form["bursts"]
        source = strided(form["src0"], *shape, form["gm_pitch"])
        strips = [self._read(name, source) for name in self._present("src0")]
        if form["dst_bytes"]:
            strips += self._written(strided(form["dst"], *shape, form["ub_pitch"]))
        return [Group("element", strips)]

    def load(self) -> list[Group]:
        form, dtype = self.form, self._copied_as(self.dtype)
        bursts, length, pitch, left = (
            form[name] for name in ("bursts", "burst_bytes", "ub_pitch", "left_pad")
        )
        rounds = 1 if form["options"] & Option.COMPACT else bursts
        filled = form["dst_bytes"] - (rounds - 1) * pitch
        target = strided(form["dst"], dtype, filled // dtype.size, rounds, pitch)

        def offsets(lanes: Lanes) -> Lanes:
            burst, byte = np.divmod(target.locate(lanes) // 8 - form["dst"], pitch)
            is_data = (left <= byte) & (byte < left + length) & (burst < bursts)
            return np.where(is_data, burst * form["gm_pitch"] + byte - left, -1)

        # What a load found in GM is what it has put in UB.
        source = target._replace(locate=lambda lanes: np.where(offsets(lanes) < 0, -1, target.locate(lanes)))
        return [
            Group(
                "element",
                [self._in_gm("src", source, offsets, self.moment.after.data), *self._written(target)],
            )
        ]

    def store(self) -> list[Group]:
        form = self.form
        dtype = self._copied_as(DType(form["atomic_dtype"]) if form["atomic"] else self.dtype)
        shape = dtype, form["burst_bytes"] // dtype.size, form["bursts"]
        source, target = strided(form["src0"], *shape, form["ub_pitch"]), strided(0, *shape, form["gm_pitch"])
        stored = self._stored(source, lambda lanes: target.locate(lanes) // 8, self.moment.before.data)
        return [Group("element", [self._read("src0", source), *stored])]

    def access(self) -> list[Group]:
        size = self.dtype.size
        if self.op in (Op.GET_VALUE, Op.SET_VALUE):
            layout = contiguous(self.address, size, self.dtype)
            strips = self._written(layout) if self.op is Op.SET_VALUE else [self._read("src", layout)]
            return [Group("element", strips)]
        layout, element = contiguous(0, size, self.dtype), np.array([self.value], "<i8").view(np.uint8)
        if self.op is Op.SET_GM_VALUE:
            return [Group("element", self._stored(layout, np.zeros_like, element))]
        return [Group("element", [self._in_gm("src", layout, np.zeros_like, element)])]

    def function(self) -> list[Group]:
        """For each buffer, the bytes that its register loads cover, and then those that its stores do."""
        strips: dict[bool, list[Strip]] = {False: [], True: []}
        for stores in strips:
            steps = memory_steps(self.trace, self.form, stores)
            for _ in range(_MOST_OF_A_FUNCTION):
                if not len(steps):
                    break
                buffer = self.buffers.holding(steps["address"][0])
                inside = (buffer.start <= steps["address"]) & (steps["address"] < buffer.end)
                starts, ends = function_ranges(steps[inside], self.trace.forms, stores)
                form, steps = self.trace.forms[steps["form"][0]], steps[~inside]
                if stores:
                    strips[stores] += self._written(_covering(starts, ends, stored_dtype(form)))
                else:
                    # A load takes a whole register even where the buffer ends sooner.
                    layout = _covering(starts, np.minimum(ends, buffer.end), DType(form["dtype"]))
                    strips[stores].append(self._read("src", layout))
        return [Group("element", each) for each in strips.values()]

    def _present(self, *names: str) -> list[str]:
        return [name for name in names if self.form[f"{name}_bytes"]]

    def _by_repeat(self, name: str, dtype: DType) -> Layout:
        form = self.form
        strides = form[f"{name}_repeat"] * BLOCK, form[f"{name}_block"]
        return strided(form[name], dtype, form["lanes"], form["repeats"], *strides)._replace(
            active=self._active
        )

    def _active(self, lanes: Lanes) -> Any:
        form = self.form
        lane = lanes % form["lanes"]
        enabled = np.where(lane < 64, form["mask_low"], form["mask_high"]) >> lane % 64 & 1 > 0
        return enabled & (lanes < (form["repeats"] - 1) * form["lanes"] + form["last_lanes"])

    def _touched(self, name: str, dtype: DType) -> Layout:
        accesses = ub_accesses(self.trace, self.trace.form[self.moment.row], self.moment.row)
        access = next(each for each in accesses if each.operand == name)
        return _covering(access.starts, access.ends, dtype)

    def _pairs(self, name: str) -> tuple[Layout, Layout]:
        """The scores and the indices that sorting interleaves."""
        start, count = self.form[name], self.form[f"{name}_bytes"] // PAIR
        return strided(start, self.dtype, 1, count, PAIR), strided(start + 4, DType.UINT32, 1, count, PAIR)

    def _written_pairs(self, values: Layout, indices: Layout) -> Group:
        index = Strip("its index", self._place(indices), indices, self.moment.after, self.moment.before)
        return Group("pair", [*self._written(values), index])

    def _copied_as(self, dtype: DType) -> DType:
        return DType.UINT8 if self.form["burst_bytes"] % dtype.size or dtype is DType.INT4 else dtype

    def _place(self, layout: Layout) -> str:
        return self.buffers.place(int(layout.locate(np.zeros(1, np.int64))[0]) // 8) if layout.length else ""

    def _read(self, name: str, layout: Layout) -> Strip:
        role = _ROLES.get((self.op, name), name if self.form["src1_bytes"] else "src")
        return Strip(role, self._place(layout), layout, self.moment.before)

    def _written(self, layout: Layout) -> list[Strip]:
        place, before, after = self._place(layout), self.moment.before, self.moment.after
        return [Strip("dst before", place, layout, before), Strip("dst after", place, layout, after, before)]

    def _stored(self, source: Layout, offsets: Any, sent: Bytes) -> list[Strip]:
        """A run does not keep what a tensor held if the kernel never reads it."""
        if self.moment.gm is None:
            return [self._in_gm("dst after", source, offsets, sent)]
        before, after = self.moment.gm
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
        place = gm_range(tensor, start, start + self.form["gm_high"])
        return Strip(role, place, layout, data, earlier, InGm(tensor, lambda lanes: start + offsets(lanes)))


def _covering(starts: Lanes, ends: Lanes, dtype: DType) -> Layout:
    """The elements of some ranges of bytes, one after another."""
    firsts = np.concatenate([[0], np.cumsum(np.maximum(ends - starts, 0) // dtype.size)])

    def locate(lanes: Lanes) -> Lanes:
        index = np.searchsorted(firsts, lanes, "right") - 1
        return 8 * (starts[index] + (lanes - firsts[index]) * dtype.size)

    return Layout(DType.UINT8 if dtype is DType.INT4 else dtype, int(firsts[-1]), locate)


def memory_steps(trace: Trace, form: Any, stores: bool) -> Any:
    """The register stores, or the loads, of a vector function."""
    forms, body = trace.forms, trace.bodies[form["body"]]
    return body[((forms["unit"] == Unit.REGISTER_MEMORY) & ((forms["src0"] >= 0) == stores))[body["form"]]]


def stored_dtype(form: Any) -> DType:
    """A packing store keeps the low half of each lane."""
    dtype = DType(form["dtype"])
    return DType.parse(f"u{dtype.bits // 2}") if form["op"] == Op.STORE_PACKED else dtype
