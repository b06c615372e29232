"""One step back in time: which instruction wrote an element, and from which elements."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import rows_of
from npuscope.checks.subject import Subject
from npuscope.checks.walks.tables import Use
from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory
from npuscope.machine.decode.simt import SIMT
from npuscope.machine.footprint import Access, active_lanes, listed_blocks, local_accesses, touched_lanes
from npuscope.machine.isa import BLOCK, Atomic, Op
from npuscope.machine.matrix_places import MATRIX_UNITS
from npuscope.machine.replay import Replay
from npuscope.machine.state import Unit
from npuscope.machine.trace import ABSENT
from npuscope.machine.views import ADDRESS, DST, SRC0, SRC1, Role, Trait, View, gm_reach, views_of
from npuscope.support.translation import tr
from npuscope.values.elements import JUNK_NOTES, Element, Source, scalar_note
from npuscope.values.matrix_lineage import MatrixLineage
from npuscope.values.register_lineage import RegisterLineage
from npuscope.values.stepping.arrivals import Arrivals


class Lineage:
    def __init__(self, subject: Subject) -> None:
        self.trace = trace = subject.trace
        self.replay = Replay(trace)
        self.functions = RegisterLineage(trace, self.replay)
        self._matrices = MatrixLineage(trace)
        touched = subject.touched
        writes = np.flatnonzero(touched.operands["uses"] & (Use.WRITES | Use.PEER) == Use.WRITES)
        self._written = written = touched.operands[writes]
        self._writing_form = np.searchsorted(touched.first, writes, "right") - 1
        self._low = written["base"] + touched.ranges[written["first"], 0]
        self._high = written["base"] + touched.ranges[written["end"] - 1, 1]
        self._stores = rows_of(trace, trace.forms["writes_gm"] > 0)
        self._arrivals = Arrivals.of(trace)

    def moment(self, rows: Any) -> Any:
        """A number that rises in the order in which the machine carried rows out."""
        turns = self.trace.turns
        turn = self.trace.turn_of(rows) if len(turns) else 0
        return np.where(rows < len(self.trace), turn, len(turns)) * (len(self.trace) + 1) + rows

    def source(self, element: Element) -> Source:
        if element.space == "gm":
            return self._in_gm(element)
        if element.space == "register":
            return self.functions.source(element)
        own = self._in_own_core(element)
        return self._from_a_peer(element, own.row) or own

    def _from_a_peer(self, element: Element, since: int) -> Source | None:
        """What another core has copied there after the row `since`."""
        trace, (rows, found_by) = self.trace, self._arrivals
        first = max(since + 1, trace.first_row[trace.core_of(element.row)])
        for row in rows[(first <= found_by) & (found_by <= element.row)][::-1].tolist():
            target = local_accesses(trace, trace.form[row], row)[-1]
            if ((target.starts <= element.address) & (element.address < target.ends)).any():
                return self._matrices.source(element, row)
        return None

    def _in_own_core(self, element: Element) -> Source:
        """Goes back through its core's rows that may have written it, until one has."""
        trace = self.trace
        if element.step >= 0 and (found := self.functions.stored_by(element, element.row, element.step)):
            return found
        written, address = self._written, element.address
        may_hit = np.zeros(len(trace.forms), bool)
        near = (self._low <= address) & ((address < self._high) | (written["by_value"] > 0))
        may_hit[self._writing_form[near]] = True
        first = int(trace.first_row[trace.core_of(element.row)])
        form, at = trace.form[first : element.row], trace.address[first : element.row]
        set_here = (trace.forms["op"] == Op.SET_VALUE)[form] & (at <= address) & (address < at + 8)
        set_here |= (trace.forms["op"] == Op.SIMT_WRITE)[form] & (at <= address)
        missed: set[tuple[int, int, int]] = set()
        for row in (first + np.flatnonzero(may_hit[form] | set_here)[::-1]).tolist():
            if (key := (trace.form[row], trace.value[row], trace.address[row])) in missed:
                continue
            for access in reversed(local_accesses(trace, trace.form[row], row)):
                is_own = access.writes and not access.view.has(Trait.PEER)
                hit = is_own and ((access.starts <= address) & (address < access.ends)).any()
                if hit and (found := self._written_by(element, row, access)):
                    return found
            missed.add(key)
        return Source(ABSENT, note=tr(JUNK_NOTES["unwritten"]))

    def _in_gm(self, element: Element) -> Source:
        trace, stores = self.trace, self._stores
        into = element.address - trace.address[stores]
        near = (into >= 0) & (into < gm_reach(trace.views)[trace.form[stores]])
        stores, into = stores[near], into[near]
        hit = View.of_columns(trace.views[trace.form[stores], ADDRESS]).position_of(into) >= 0
        moments = np.where(hit, self.moment(stores), -1)
        moments[moments >= self.moment(np.int64(element.row))] = -1
        if moments.max(initial=-1) < 0:
            return Source(
                ABSENT,
                note=tr(JUNK_NOTES["unstored"])
                if element.row == len(trace)
                else tr("as given to the kernel"),
            )
        row = int(stores[moments.argmax()])
        form, views = trace.forms[trace.form[row]], views_of(trace, trace.form[row])
        if not views[SRC0].memory:
            return Source(row, form, _made_by_code(form))
        if form["unit"] in MATRIX_UNITS:
            source = self._matrices.source(element, row)
        else:
            position = int(views[ADDRESS].position_of(into[moments.argmax()]))
            source = Source(
                row, form, inputs=[Element("local", views[SRC0].address_of(position), element.dtype, row)]
            )
        if form["atomic"]:
            note = tr("atomic {kind}", kind=Atomic(form["atomic"]).name.title())
            return Source(row, form, note, [*source.inputs, element._replace(row=row)])
        return source

    def _ub(self, row: int) -> NDArray[np.uint8]:
        self.replay.run_to(row)
        return self.replay.ub(int(self.trace.core_of(row)))

    def _written_by(self, element: Element, row: int, access: Access) -> Source | None:
        trace, target = self.trace, access.view
        form, views = trace.forms[trace.form[row]], views_of(trace, trace.form[row])
        if form["unit"] in MATRIX_UNITS:
            return self._matrices.source(element, row)
        if form["op"] == Op.FILL_MATRIX:
            return Source(row, form)
        if target.has(Trait.BY_STEPS):
            return self.functions.stored_by(element, row, len(trace.bodies[form["body"]]))
        if access.operand == ADDRESS:
            return Source(row, form, _made_by_code(form))
        if access.operand != DST:
            return Source(row, form, tr(JUNK_NOTES["work" if target.role == Role.WORK else "scratch"]))
        if far := next((view for view in views if view.has(Trait.BURSTS)), None):
            if (position := _position_in(form, target, element.address)) < 0:
                return Source(row, form, tr(JUNK_NOTES["padding"]))
            origin = element._replace(address=far.address_of(position), row=row, step=ABSENT)
            if far.memory == Memory.GM:
                origin = origin._replace(space="gm", address=origin.address + int(trace.address[row]))
            return Source(row, form, inputs=[origin])
        if target.has(Trait.LANEWISE):
            return self._by_lane(element, row, form, views)
        addresses = self._drawn_from(element.address, row, form, views)
        note = (
            tr("over {count:,} lanes; the first and the last follow", count=len(addresses))
            if len(addresses) > 2
            else ""
        )
        ends = dict.fromkeys(addresses[[0, -1]].tolist() if len(addresses) else [])
        return Source(
            row, form, note, [Element("local", each, DType(form["src_dtype"]), row) for each in ends]
        )

    def _drawn_from(self, address: int, row: int, form: Any, views: list[View]) -> NDArray[np.int64]:
        """The source elements behind a byte of a reduction's or a rearrangement's result: by default all."""
        target, source = views[DST], views[SRC0]
        if source.has(Trait.SPREADS):
            round_, lane = _lane_at(form, target, address)
            number, per_round = round_ * target.lanes + lane, target.rounds * target.lanes // source.rounds
            return np.array([source.byte_of(number // per_round, number % source.lanes)])
        if form["unit"] == Unit.SHUFFLE:
            return self._transposed(address, form, target, source)
        if form["unit"] == Unit.GATHER_MASK:
            return self._gathered(row, form, views)[_lane_at(form, target, address)[1], None]
        if form["unit"] == Unit.PARTIAL_REDUCE:
            repeat, group = _lane_at(form, target, address)
            lanes = np.flatnonzero(active_lanes(form)[repeat])
            return source.byte_of(repeat, lanes[lanes * target.lanes // source.lanes == group])
        return source.byte_of(*touched_lanes(form, source))

    def _gathered(self, row: int, form: Any, views: list[View]) -> NDArray[np.int64]:
        """The elements that a GatherMask keeps. Mode 0 has its pattern in UB, and the others are fixed."""
        rounds, lanes = touched_lanes(form, views[SRC0])
        mode = int(form["mode"])
        if mode == 0:
            keep = (self._ub(row)[views[SRC1].byte_of(rounds, lanes)] >> lanes % 8) & 1 == 1
        elif mode <= 2:
            keep = lanes % 2 == mode - 1
        else:
            keep = (lanes % 4 == mode - 3) | (mode == 7)
        return views[SRC0].byte_of(rounds[keep], lanes[keep])

    def _transposed(self, address: int, form: Any, target: View, source: View) -> NDArray[np.int64]:
        """The element that a transpose of 16 blocks puts at `address`."""
        targets, sources = (
            listed_blocks(self.trace.address_lists[form["body"]], operand, view)
            if view.has(Trait.LISTED)
            else view.start + BLOCK * np.arange(16)[None]
            for operand, view in ((DST, target), (SRC0, source))
        )
        size = source.bits // 8
        width = min(BLOCK, 16 * size)
        round_, line = np.argwhere((targets <= address) & (address < targets + width))[-1]
        column, block = divmod((line * width + address - targets[round_, line]) // size, 16)
        return sources[round_, block, None] + column * size

    def _by_lane(self, element: Element, row: int, form: Any, views: list[View]) -> Source:
        target, first, second, picks, _ = views
        if target.has(Trait.PACKED):
            repeat, lane = divmod(8 * (element.address - target.start) + max(element.bit, 0), target.lanes)
        else:
            repeat, lane = _lane_at(form, target, element.address)

        def of_lane(view: View) -> Element:
            """Lanes may share an element, as those of a block share their offset in Gatherb."""
            own = lane * view.lanes // target.lanes if view.lanes < target.lanes else lane
            return Element("local", view.byte_of(repeat % view.rounds, own), DType(view.dtype), row)

        inputs = [of_lane(view) for view in (first, second) if view.memory]
        if second.role == Role.OFFSETS:
            offset = self._ub(row)[inputs[1].address :][:4].view(np.uint32)[0]
            within = lane % (target.lanes // second.lanes) * target.bits // 8
            inputs[0] = inputs[0]._replace(address=first.start + int(offset) + within)
        elif picks.role == Role.MASK and picks.memory == Memory.UB:
            byte, bit = divmod(picks.bit_of(repeat, lane), 8)
            pick = Element("local", byte, DType.BOOL, row, bit=bit)
            inputs = [*(inputs[:1] if self._ub(row)[byte] >> bit & 1 else inputs[1:]), pick]
        elif target.has(Trait.READS):
            inputs.append(of_lane(target))
        return Source(row, form, scalar_note(form, views, self.trace.value[row]), list(dict.fromkeys(inputs)))


def _lane_at(form: Any, view: View, address: int) -> tuple[int, int]:
    """The round and the lane of the last element of an operand to cover a byte."""
    rounds, lanes = touched_lanes(form, view)
    into = address - view.byte_of(rounds, lanes)
    last = np.flatnonzero((into >= 0) & (8 * into < view.bits))[-1]
    return int(rounds[last]), int(lanes[last])


def _position_in(form: Any, view: View, address: int) -> int:
    """Which byte of a copy's data it has put at an address, or ABSENT."""
    if view.block == 1:
        return int(view.position_of(address))
    round_, lane = _lane_at(form, view, address)
    return int(round_ * view.length + lane * view.bits // 8 + address - view.byte_of(round_, lane))


def _made_by_code(form: Any) -> str:
    if form["op"] in SIMT:
        return tr("worked out by SIMT threads, which are not followed further")
    return tr("worked out by scalar code")
