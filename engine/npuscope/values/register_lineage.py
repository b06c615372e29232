"""One step back in time, inside a 950 vector function."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.isa import BLOCK, REPEAT
from npuscope.machine.replay import Replay
from npuscope.machine.state import Unit
from npuscope.machine.trace import ABSENT, Trace
from npuscope.machine.units.register_shuffles import IN_UB, KEPT, ZERO, follows_origins, takes_bits
from npuscope.machine.views import ADDRESS, DST, Role, Trait, View, views_of
from npuscope.support.translation import tr
from npuscope.values.elements import Element, Source, scalar_note


class RegisterLineage:
    def __init__(self, trace: Trace, replay: Replay) -> None:
        self.trace, self.replay = trace, replay
        self._written = trace.views["start"][:, DST]
        self.register_steps = cache(self._register_steps)
        self.origins = cache(self._origins)

    def _register_steps(self, row: int) -> NDArray[np.uint8]:
        """For each step of a vector function, its `dst` register as it leaves it."""
        dst = np.maximum(self._written, 0)
        return np.array(
            [registers[dst[step["form"]]].copy() for step, registers in self.replay.step_function(row)]
        )

    def _origins(self, row: int) -> list[NDArray[np.int64] | None]:
        """For each step that moves lanes, where they came from."""
        core, forms = int(self.trace.core_of(row)), self.trace.forms
        return [
            self.replay.origins(core)[: form["lanes"]].copy() if follows_origins(form["op"]) else None
            for form in (forms[step["form"]] for step, _ in self.replay.step_function(row))
        ]

    def _moved(self, element: Element, step: int, form: Any, origins: NDArray[np.int64]) -> Source:
        lane, within = divmod(element.address % REPEAT, REPEAT // len(origins))
        origin, dtype = int(origins[lane]), DType(form["src_dtype"])
        if origin == KEPT:
            return Source(element.row, form, tr("this lane is masked off"), [element._replace(step=step)])
        if origin == ZERO or within >= dtype.size:
            return Source(element.row, form, tr("it leaves zeros here"))
        byte = origin // 8 + within
        if element.dtype.size <= dtype.size and not takes_bits(form["op"]):
            dtype = element.dtype
        if byte >= IN_UB:
            return Source(
                element.row, form, inputs=[Element("local", byte - IN_UB, dtype, element.row, step)]
            )
        return Source(element.row, form, inputs=[Element("register", byte, dtype, element.row, step)])

    def _body(self, row: int) -> NDArray[Any]:
        return self.trace.bodies[self.trace.forms["body"][self.trace.form[row]]]

    def last_step(self, element: Element) -> int:
        """The step that last wrote a register's element, or ABSENT."""
        steps = self._body(element.row)["form"][: element.step]
        found = np.flatnonzero(self._written[steps] == element.address // REPEAT)
        return int(found[-1]) if len(found) else ABSENT

    def _is_enabled(self, mask: View, byte: int, row: int, step: int) -> bool:
        made = self.last_step(Element("register", mask.start * REPEAT, DType.BOOL, row, step))
        return not mask.memory or (made >= 0 and bool(self.register_steps(row)[made, byte] & 1))

    def stored_by(self, element: Element, row: int, end: int) -> Source | None:
        body = self._body(row)[:end]
        stores = self.trace.views["traits"][body["form"], ADDRESS] & Trait.WRITES > 0
        into = element.address - body["address"]
        for step in np.flatnonzero(stores & (into >= 0) & (into < body["value"]))[::-1].tolist():
            _, source, _, mask, in_ub = views_of(self.trace, index := body["form"][step])
            block, byte = divmod(int(into[step]), BLOCK)
            block, skipped = divmod(block, max(in_ub.block, 1))
            byte = (block * BLOCK + byte) * 8 // in_ub.bits * source.bits // 8
            if in_ub.has(Trait.INDEXED) and (targets := self.origins(row)[step]) is not None:
                within = 8 * (IN_UB + element.address) - targets
                lanes = np.flatnonzero((within >= 0) & (within < in_ub.bits))
                skipped, byte = not len(lanes), int(lanes.max(initial=0)) * source.bits // 8
            if not skipped and self._is_enabled(mask, byte, row, step):
                stored = Element("register", source.start * REPEAT + byte, DType(source.dtype), row, step)
                return Source(row, self.trace.forms[index], inputs=[stored])
        return None

    def source(self, element: Element) -> Source:
        row, step, byte = element.row, self.last_step(element), element.address % REPEAT
        if step < 0:
            return Source(ABSENT, note=tr("not set in this vector function"))
        address, value, index, _ = self._body(row)[step].item()
        form, views = self.trace.forms[index], views_of(self.trace, index)
        target, first, second, mask, in_ub = views
        sources = [view for view in (first, second) if view.memory]

        def operand(view: View, at: int) -> Element:
            dtype = DType.BOOL if view.has(Trait.PACKED) else DType(view.dtype)
            return Element("register", view.start * REPEAT + view.lead + at, dtype, row, step)

        if follows_origins(form["op"]) and (origins := self.origins(row)[step]) is not None:
            return self._moved(element, step, form, origins)
        if in_ub.memory:
            at = min(
                address + in_ub.byte_of(0, 8 * byte // target.bits % in_ub.lanes), self.trace.ub_bytes - 8
            )
            as_it_lies = in_ub.length == REPEAT and not in_ub.has(Trait.BANKED)
            loaded = Element("local", at, element.dtype if as_it_lies else DType(in_ub.dtype), row, step)
            return Source(row, form, inputs=[loaded])
        if form["unit"] == Unit.REGISTER_MASK:
            lane = 8 * (byte - target.lead) // target.bits
            inputs = [operand(view, lane * view.bits // 8) for view in sources if 0 <= lane < view.lanes]
            return Source(row, form, inputs=inputs)
        if form["unit"] != Unit.REGISTER_LANES:
            inputs = [operand(view, 0) for view in sources or [mask] if view.memory]
            return Source(row, form, tr("over the register's lanes; the first follows"), inputs)
        at = byte & -(REPEAT // int(form["lanes"]))
        enabled = self._is_enabled(mask, at, row, step)
        if mask.role == Role.MASK:
            return Source(row, form, inputs=[operand(first if enabled else second, at), operand(mask, at)])
        if not enabled:
            kept = [element._replace(step=step)] if target.has(Trait.MERGES) else []
            return Source(row, form, tr("this lane is masked off"), [*kept, operand(mask, at)])
        sources += [target] * target.has(Trait.READS)
        return Source(row, form, scalar_note(form, views, value), [operand(view, at) for view in sources])
