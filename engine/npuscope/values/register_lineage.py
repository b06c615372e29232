"""One step back in time, inside a 950 vector function."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.call import Option
from npuscope.machine.isa import BLOCK, OPS, REPEAT, Op
from npuscope.machine.replay import Replay
from npuscope.machine.state import Unit
from npuscope.machine.trace import ABSENT, Trace
from npuscope.values.elements import Element, Source, scalar_note


class RegisterLineage:
    def __init__(self, trace: Trace, replay: Replay) -> None:
        self.trace, self.replay = trace, replay
        self.register_steps = cache(self._register_steps)

    def _register_steps(self, row: int) -> NDArray[np.uint8]:
        """For each step of a vector function, its `dst` register as it leaves it."""
        dst = np.maximum(self.trace.forms["dst"], 0)
        return np.array(
            [registers[dst[step["form"]]].copy() for step, registers in self.replay.step_function(row)]
        )

    def _body(self, row: int) -> NDArray[Any]:
        return self.trace.bodies[self.trace.forms["body"][self.trace.form[row]]]

    def last_step(self, element: Element) -> int:
        """The step that last wrote a register's element, or ABSENT."""
        steps = self._body(element.row)["form"][: element.step]
        found = np.flatnonzero(self.trace.forms["dst"][steps] == element.address // REPEAT)
        return int(found[-1]) if len(found) else ABSENT

    def _is_enabled(self, form: Any, byte: int, row: int, step: int) -> bool:
        made = self.last_step(Element("register", form["src2"] * REPEAT, DType.BOOL, row, step))
        return form["src2"] < 0 or (made >= 0 and bool(self.register_steps(row)[made, byte] & 1))

    def stored_by(self, element: Element, row: int, end: int) -> Source | None:
        forms, body = self.trace.forms, self._body(row)[:end]
        stores = ((forms["unit"] == Unit.REGISTER_MEMORY) & (forms["src0"] >= 0))[body["form"]]
        into = element.address - body["address"]
        for step in np.flatnonzero(stores & (into >= 0) & (into < body["value"]))[::-1].tolist():
            form = forms[body["form"][step]]
            dtype, (block, byte) = DType(form["dtype"]), divmod(int(into[step]), BLOCK)
            block, skipped = divmod(block, max(int(form["dst_block"]), 1))
            byte = (block * BLOCK + byte) * (2 if form["op"] == Op.STORE_PACKED else 1) & -dtype.size
            if not skipped and self._is_enabled(form, byte, row, step):
                return Source(
                    row,
                    form,
                    inputs=[Element("register", int(form["src0"]) * REPEAT + byte, dtype, row, step)],
                )
        return None

    def source(self, element: Element) -> Source:
        row, step, byte = element.row, self.last_step(element), element.address % REPEAT
        if step < 0:
            return Source(ABSENT, note="not set in this vector function")
        address, value, index, _ = self._body(row)[step].item()
        form = self.trace.forms[index]
        op, dtype = OPS[form["op"]], DType(form["src_dtype"])

        def operand(name: str, at: int, dtype: DType = dtype) -> Element:
            return Element("register", int(form[name]) * REPEAT + at, dtype, row, step)

        if form["unit"] == Unit.REGISTER_MEMORY:
            offsets = {
                Op.LOAD_BROADCAST: 0,
                Op.LOAD_UNPACKED: byte // 2 & -dtype.size,
                Op.LOAD_BLOCKS: (byte & -BLOCK) * int(form["src0_block"]) + byte % BLOCK,
            }
            at = min(address + offsets.get(op, byte & -dtype.size), self.trace.ub_bytes - 8)
            return Source(
                row, form, inputs=[Element("ub", at, dtype if op in offsets else element.dtype, row, step)]
            )
        if form["unit"] == Unit.REGISTER_MASK:
            half = int(form["mode"]) * REPEAT // 2
            at = {Op.MASK_PACK: 2 * (byte - half), Op.MASK_UNPACK: half + byte // 2}.get(op, byte)
            names = [name for name in ("src0", "src1") if form[name] >= 0 and 0 <= at < REPEAT]
            return Source(row, form, inputs=[operand(name, at, DType.BOOL) for name in names])
        if form["unit"] != Unit.REGISTER_LANES:
            inputs = [operand("src0", 0)] if form["src0"] >= 0 else []
            return Source(row, form, "over the register's lanes; the first follows", inputs)
        width = REPEAT // int(form["lanes"])
        lane, enabled = byte & -width, self._is_enabled(form, byte & -width, row, step)
        mask, at = operand("src2", lane, DType.BOOL), lane + int(form["layout"]) * dtype.size % width
        if op is Op.SELECT:
            return Source(row, form, inputs=[operand("src0" if enabled else "src1", at), mask])
        if not enabled:
            kept = [element._replace(step=step)] if form["options"] & Option.MERGE else []
            return Source(row, form, "this lane is masked off", [*kept, mask])
        names = [name for name in ("src0", "src1") if form[name] >= 0] + ["dst"] * int(form["reads_dst"])
        return Source(row, form, scalar_note(form, value), [operand(name, at) for name in names])
