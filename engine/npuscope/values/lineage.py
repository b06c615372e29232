"""One step back in time: which instruction wrote an element, and from which elements."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import rows_of
from npuscope.checks.subject import Subject
from npuscope.checks.walks.tables import Role
from npuscope.dtypes import DType
from npuscope.machine.footprint import active_lanes, ub_accesses
from npuscope.machine.isa import BLOCK, OPS, PAIR, Family, Op, SelectMode
from npuscope.machine.replay import Replay
from npuscope.machine.state import Unit
from npuscope.machine.trace import ABSENT
from npuscope.values.elements import Element, Source, scalar_note
from npuscope.values.register_lineage import RegisterLineage


class Lineage:
    def __init__(self, subject: Subject) -> None:
        self.trace = trace = subject.trace
        self.replay = Replay(trace)
        self.functions = RegisterLineage(trace, self.replay)
        touched = subject.touched
        writes = np.flatnonzero(touched.operands["role"] & Role.WRITES)
        self._written = written = touched.operands[writes]
        self._writing_form = np.searchsorted(touched.first, writes, "right") - 1
        self._low = written["base"] + touched.ranges[written["first"], 0]
        self._high = written["base"] + touched.ranges[written["end"] - 1, 1]
        self._stores = rows_of(trace, trace.forms["writes_gm"] > 0)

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
        return self._in_ub(element)

    def _in_ub(self, element: Element) -> Source:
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
        missed: set[tuple[int, int, int]] = set()
        for row in (first + np.flatnonzero(may_hit[form] | set_here)[::-1]).tolist():
            if (key := (trace.form[row], trace.value[row], trace.address[row])) in missed:
                continue
            for access in reversed(ub_accesses(trace, trace.form[row], row)):
                hit = access.writes and ((access.starts <= address) & (address < access.ends)).any()
                if hit and (found := self._written_by(element, row, access.operand)):
                    return found
            missed.add(key)
        return Source(ABSENT, note="never written: junk")

    def _in_gm(self, element: Element) -> Source:
        trace, stores = self.trace, self._stores
        pitch, length, reach = (
            trace.forms[name][trace.form[stores]] for name in ("gm_pitch", "burst_bytes", "gm_high")
        )
        into = element.address - trace.address[stores]
        hit = (into >= 0) & (into < reach) & ((length == 0) | (into % np.maximum(pitch, 1) < length))
        moments = np.where(hit, self.moment(stores), -1)
        moments[moments >= self.moment(np.int64(element.row))] = -1
        if moments.max(initial=-1) < 0:
            return Source(
                ABSENT, note="never stored" if element.row == len(trace) else "as given to the kernel"
            )
        row = int(stores[moments.argmax()])
        form = trace.forms[trace.form[row]]
        if form["op"] == Op.SET_GM_VALUE:
            return Source(row, form, "worked out by scalar code")
        burst, byte = divmod(element.address - int(trace.address[row]), int(form["gm_pitch"]))
        sent = Element("ub", int(form["src0"] + burst * form["ub_pitch"] + byte), element.dtype, row)
        if form["atomic"]:
            note = f"atomic {OPS[form['arithmetic']].label}"
            return Source(row, form, note, [sent, element._replace(row=row)])
        return Source(row, form, inputs=[sent])

    def _ub(self, row: int) -> NDArray[np.uint8]:
        self.replay.run_to(row)
        return self.replay.ub(int(self.trace.core_of(row)))

    def _written_by(self, element: Element, row: int, operand: str) -> Source | None:
        form = self.trace.forms[self.trace.form[row]]
        unit, into, dtype = form["unit"], element.address - int(form["dst"]), DType(form["src_dtype"])
        if unit == Unit.FUNCTION:
            return self.functions.stored_by(element, row, len(self.trace.bodies[form["body"]]))
        if unit == Unit.ACCESS:
            return Source(row, form, "worked out by scalar code")
        if operand == "src1":
            return Source(row, form, "junk left in its work tensor")
        if unit in (Unit.COPY_IN, Unit.MOVE):
            burst, byte = divmod(into, int(form["ub_pitch"]))
            byte -= int(form["left_pad"])
            if not 0 <= byte < form["burst_bytes"] or burst >= form["bursts"]:
                return Source(row, form, "padding, not data")
            start = self.trace.address[row] if unit == Unit.COPY_IN else form["src0"]
            origin = element._replace(
                address=int(start + burst * form["gm_pitch"] + byte), row=row, step=ABSENT
            )
            return Source(row, form, inputs=[origin._replace(space="gm") if unit == Unit.COPY_IN else origin])
        if unit in (Unit.LANES, Unit.FIND_EQUAL):
            return self._by_lane(element, row, form)
        addresses = self._drawn_from(form, row, into)
        note = f"over {len(addresses):,} lanes; the first and the last follow" if len(addresses) > 2 else ""
        ends = dict.fromkeys(addresses[[0, -1]].tolist() if len(addresses) else [])
        return Source(row, form, note, [Element("ub", address, dtype, row) for address in ends])

    def _drawn_from(self, form: Any, row: int, into: int) -> NDArray[np.int64]:
        """The source elements of a reduction's or a rearrangement's byte `into`."""
        unit, size = form["unit"], DType(form["dtype"]).size
        if unit == Unit.REDUCE:
            repeats, lanes = np.nonzero(active_lanes(form))
            return _lane_address(form, "src0", repeats, lanes, 8 * size)
        if form["op"] == Op.BROADCAST:
            copy, byte = divmod(into & -size, int(form["round_lanes"]) * size)
            return np.array([form["src0"] + copy // form["rounds"] * form["round_lanes"] * size + byte])
        if unit == Unit.REARRANGE:
            return form["src0"] + np.arange(
                0, form["src0_bytes"], PAIR if form["op"] == Op.MRG_SORT else size
            )
        if unit == Unit.PARTIAL_REDUCE:
            repeat, byte = (
                divmod(into, int(form["ub_pitch"])) if form["ub_pitch"] else (form["repeats"] - 1, into)
            )
            lanes = np.flatnonzero(active_lanes(form)[repeat])
            group = byte * (form["lanes"] // form["round_lanes"]) // form["burst_bytes"]
            return _lane_address(form, "src0", repeat, lanes[lanes // form["round_lanes"] == group], 8 * size)
        if unit == Unit.GATHER_MASK:
            return self._gathered(form, row, size)[into // size, None]
        if form["op"] == Op.BRCB:
            numbers = np.arange(8 * form["repeats"])
            blocks = numbers // 8 * form["dst_repeat"] + numbers % 8 * form["dst_block"]
            return form["src0"] + numbers[blocks == into // BLOCK][-1:] * size
        return self._transposed(form, form["dst"] + into, size)

    def _gathered(self, form: Any, row: int, size: int) -> NDArray[np.int64]:
        """The elements that a GatherMask keeps. Mode 0 has its pattern in UB, and the others are fixed."""
        rounds, lanes = np.indices((form["rounds"], form["round_lanes"]))
        mode = int(form["mode"])
        if mode == 0:
            pattern = self._ub(row)[form["src1"] + rounds * form["src1_repeat"] * BLOCK + lanes // 8]
            keep = (pattern >> lanes % 8) & 1 == 1
        elif mode <= 2:
            keep = lanes % 2 == mode - 1
        else:
            keep = (lanes % 4 == mode - 3) | (mode == 7)
        return _lane_address(form, "src0", rounds[keep], lanes[keep], 8 * size)

    def _transposed(self, form: Any, address: int, size: int) -> NDArray[np.int64]:
        """The element that a transpose of 16 blocks puts at `address`."""
        targets, sources = (form[name] + BLOCK * np.arange(16)[None] for name in ("dst", "src0"))
        if form["op"] == Op.TRANS_DATA_TO_5HD:
            steps = BLOCK * (np.arange(form["rounds"])[:, None] + (form["rounds"] == 1))
            targets, sources = np.reshape(self.trace.address_lists[form["body"]], (2, 1, 16))
            targets, sources = targets + steps * form["dst_repeat"], sources + steps * form["src0_repeat"]
        round_, line = np.argwhere((targets <= address) & (address < targets + BLOCK))[-1]
        column, source = divmod((line * BLOCK + address - targets[round_, line]) // size, 16)
        return sources[round_, source, None] + column * size

    def _by_lane(self, element: Element, row: int, form: Any) -> Source:
        op, dtype = OPS[form["op"]], DType(form["src_dtype"])
        if op.family is Family.COMPARE:
            repeat, lane = divmod(8 * (element.address - form["dst"]) + max(element.bit, 0), form["lanes"])
        else:
            repeats, lanes = np.nonzero(active_lanes(form))
            into = element.address - _lane_address(form, "dst", repeats, lanes, DType(form["dtype"]).bits)
            last = np.flatnonzero((into >= 0) & (into < DType(form["dtype"]).size))[-1]
            repeat, lane = repeats[last], lanes[last]

        def operand(name: str, dtype: DType = dtype) -> Element:
            return Element("ub", int(_lane_address(form, name, repeat, lane, dtype.bits)), dtype, row)

        inputs = [operand(name) for name in ("src0", "src1") if form[name] >= 0]
        if op is Op.GATHER:
            offset = operand("src1", DType.UINT32)
            picked = form["src0"] + self._ub(row)[offset.address :][:4].view(np.uint32)[0]
            inputs = [Element("ub", int(picked), dtype, row), offset]
        elif op is Op.SELECT:
            reuses_bits = form["mode"] == SelectMode.VSEL_CMPMASK_SPR
            byte, bit = divmod(int(lane if reuses_bits else lane + repeat * form["lanes"]), 8)
            pick = Element("ub", int(form["src2"]) + byte, DType.BOOL, row, bit=bit)
            inputs = [*(inputs[:1] if self._ub(row)[pick.address] >> bit & 1 else inputs[1:]), pick]
        elif form["reads_dst"]:
            inputs.append(operand("dst", DType(form["dtype"])))
        return Source(row, form, scalar_note(form, self.trace.value[row]), list(dict.fromkeys(inputs)))


def _lane_address(form: Any, operand: str, repeat: Any, lane: Any, bits: int) -> Any:
    block, byte = np.divmod(lane * bits // 8, BLOCK)
    return (
        form[operand] + (repeat * form[f"{operand}_repeat"] + block * form[f"{operand}_block"]) * BLOCK + byte
    )
