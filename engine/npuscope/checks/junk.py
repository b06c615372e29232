"""Uninitialised bytes that reach GM or steer the program, followed byte by byte."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.wording import sentences
from npuscope.checks.gm_walk import GmWalk
from npuscope.checks.outputs import is_scratch
from npuscope.checks.shadowing import Shadowing, Sources
from npuscope.checks.subject import Paired, Subject
from npuscope.checks.walks.cores import ATOMIC
from npuscope.checks.walks.tables import Use
from npuscope.machine.architecture import Memory
from npuscope.machine.call import Option, gm_address
from npuscope.machine.isa import BLOCK, OPS, Family, Op
from npuscope.machine.matrix_places import element_bits
from npuscope.machine.shadows.absorbing import FINITE_ORIGINS, pads_with_data
from npuscope.machine.shadows.lanes import ALL_BITS
from npuscope.machine.trace import ABSENT, Severity, split_gm
from npuscope.machine.views import ADDRESS, DST, SRC0, View, gm_reach
from npuscope.support import spill
from npuscope.support.translation import marked, tr, trn

_FIRST_FRESH, _FIRST_BROUGHT, _LAST = FINITE_ORIGINS + 1, 128, 255
"""Origins: buffers that were never written; then tensors and calls that bring junk. More share the last."""
_STEERING = {
    Op.GET_VALUE: marked("GetValue reads an uninitialised value, at {place}."),
    **dict.fromkeys(
        (Op.GATHER, Op.GATHER_BLOCKS), marked("Gather is given uninitialised offsets, at {place}.")
    ),
    Op.GATHER_MASK: marked(
        "GatherMask is steered by uninitialised pattern bits, so its count is junk too, at {place}."
    ),
}


class _Origins:
    """Numbers the places where junk comes from. A shadow has that number above its eight bits of junk.

    Where junk mixes, the higher number stays.
    """

    def __init__(self, subject: Subject) -> None:
        trace, forms = subject.trace, subject.trace.forms
        buffers = trace.buffers
        edges = np.r_[
            trace.space.starts if trace.mix.cubes else 0,
            buffers["address"],
            buffers["address"] + buffers["bytes"],
        ]
        self.starts = np.unique(edges)[: _FIRST_BROUGHT - _FIRST_FRESH]
        blocks = np.arange(0, trace.local_bytes + BLOCK, BLOCK)
        self.fresh = _shadow(_FIRST_FRESH - 1 + np.searchsorted(self.starts, blocks, "right")).astype(
            np.uint16
        )

        self.tensors = [each for each in trace.tensors if each.junk and each.initial is not None]
        self.makers: dict[int, Any] = {}
        self.filler = np.zeros(len(forms), np.uint16)
        spoiling = np.flatnonzero(subject.touched.operands["uses"] & Use.SPOILS)
        makes_junk = np.searchsorted(subject.touched.first, spoiling, "right") - 1
        is_finite = pads_with_data(forms[makes_junk])
        self._number(forms, makes_junk[is_finite], 1, FINITE_ORIGINS)
        self._number(forms, makes_junk[~is_finite], _FIRST_BROUGHT + len(self.tensors), _LAST)

    def _number(self, forms: NDArray[Any], makers: NDArray[np.int64], first: int, last: int) -> None:
        _, examples, number = np.unique(forms["site"][makers], return_index=True, return_inverse=True)
        self.filler[makers] = _shadow(np.minimum(first + number, last))
        self.makers |= dict(zip(range(first, last + 1), forms[makers[examples]], strict=False))


def _shadow(origin: Any) -> Any:
    return np.minimum(origin, _LAST) << 8 | ALL_BITS


def leaks(subject: Subject, gm: GmWalk, outputs: Collection[str]) -> list[Paired]:
    origins = _Origins(subject)
    scratch = [is_scratch(tensor, outputs) for tensor in subject.trace.tensors]
    shadowing = Shadowing(subject, subject.touched)
    *_, found = shadowing.leaks(
        Sources(origins.fresh, origins.filler, _gm_shadows(subject, origins), scratch)
    )
    described = []
    for index, in_scratch, adds in np.argwhere(found["count"]).tolist():
        # Whole fractals and messages go between the two kinds of core. What is loaded again is followed.
        if in_scratch and not adds and subject.trace.mix.cubes:
            continue
        leak = found[index, in_scratch, adds]
        remark, severity = _remark(subject, gm, leak, bool(in_scratch))
        described.append(((int(subject.line_of_form[index]), adds, severity), int(leak["row"]), leak, remark))
    by_line: dict[tuple[int, int, Severity], list[Any]] = {}
    for cause, _, *told in sorted(described, key=lambda each: each[1]):
        by_line.setdefault(cause, []).append(told)
    return [_finding(subject, origins, severity, told) for (*_, severity), told in by_line.items()]


def _gm_shadows(subject: Subject, origins: _Origins) -> list[NDArray[np.uint16] | None]:
    """For the tensors that are read, and that start as junk or may have junk stored in them."""
    starting = {
        tensor.name: _shadow(_FIRST_BROUGHT + number) for number, tensor in enumerate(origins.tensors)
    }
    shadows: list[NDArray[np.uint16] | None] = []
    for tensor in subject.trace.tensors:
        tracked = tensor.initial is not None and (tensor.junk or tensor.written)
        shadows.append(shadow := np.zeros(tensor.nbytes + BLOCK, np.uint16) if tracked else None)
        if shadow is not None and tensor.junk:
            shadow[: tensor.nbytes] = starting[tensor.name]
    return shadows


def _finding(subject: Subject, origins: _Origins, severity: Severity, told: list[Any]) -> Paired:
    """`told` has the leaks of one line, in order, each with its remark."""
    (first, remark), of_line = told[0], np.array([leak for leak, _ in told])
    row = int(first["row"])
    problem = _problem(subject, row, int(first["address"]), int(of_line["bytes"].sum()))
    origin, other = _origin(subject, origins, row, int(first["junk"]) >> 8)
    message = sentences(problem, remark, origin)
    return subject.finding("uninitialised", severity, row, message, of_line["count"].sum(), **other)


def _landing(subject: Subject, row: int, address: int) -> tuple[int, int]:
    """The tensor and the byte that a leak's address is, or is stored to."""
    if address >= gm_address(0):
        return split_gm(address)
    views, (tensor, offset) = subject.views(row), split_gm(int(subject.trace.address[row]))
    form = subject.form(row)
    if form["op"] == Op.FIXPIPE:
        read, written = (element_bits(form, operand, views[operand]) // 8 for operand in (SRC0, ADDRESS))
        return tensor, offset + int(written[read == address][0])
    return tensor, offset + views[ADDRESS].address_of(int(views[SRC0].position_of(address)))


def _problem(subject: Subject, row: int, address: int, nbytes: int) -> str:
    op = OPS[subject.form(row)["op"]]
    if not gm_reach(subject.trace.views[subject.trace.form[row]]):
        return tr(_STEERING[op], place=subject.place(row, address))
    tensor, offset = _landing(subject, row, address)
    place = subject.gm_place(tensor, offset, offset + 1)
    if op is Op.GET_GM_VALUE:
        return tr(_STEERING[Op.GET_VALUE], place=place)
    if address >= gm_address(0):
        return tr(
            "An atomic {label} updates uninitialised GM, from {place} on.",
            label=subject.label(row),
            place=place,
        )
    return trn(
        "{count:,} uninitialised element reaches GM, from {place} on.",
        "{count:,} uninitialised elements reach GM, from {place} on.",
        -(-nbytes // subject.trace.tensors[tensor].dtype.size),
        place=place,
    )


def _remark(subject: Subject, gm: GmWalk, leak: Any, in_scratch: bool) -> tuple[str, Severity]:
    """Junk in GM that is loaded again is followed from there, so where it may be ignored it is a warning."""
    row, address = int(leak["row"]), int(leak["address"])
    form = subject.form(row)
    if form["op"] == Op.GET_VALUE and leak["highest_junk"] >> 8 <= FINITE_ORIGINS:
        return tr(
            "It is only a copy of the burst's first element, and harmless if the kernel ignores it."
        ), "warning"
    if form["op"] == Op.GET_GM_VALUE or not gm_reach(subject.trace.views[subject.trace.form[row]]):
        return "", "warning" if form["op"] == Op.GATHER_MASK else "error"
    if address < gm_address(0) and not leak["whole_blocks"]:
        if all(_is_replaced(gm, int(leak[f"{at}row"]), int(leak[f"{at}address"])) for at in ("", "last_")):
            return tr("They only fill up a last block, and a later store replaces them."), "warning"
        if in_scratch or (
            not form["atomic"] and _is_handed_over(gm, row, _landing(subject, row, address)[0])
        ):
            return tr(
                "They only fill up a last block, and are harmless if the kernel ignores them."
            ), "warning"
    if in_scratch:
        return tr("In scratch memory that is harmless, if the kernel ignores it."), "warning"
    return "", "error"


def _is_replaced(gm: GmWalk, row: int, address: int) -> bool:
    tensor, offset = _landing(gm.subject, row, address)
    last = gm.last_stores[np.searchsorted(gm.cells.starts, gm.bases[tensor] + offset, "right") - 1]
    return bool(last != row and not gm.subject.form(last)["atomic"])


def _made_by(maker: Any, line: str) -> str:
    op = OPS[maker["op"]]
    if op is Op.LOAD_PAD:
        return tr(
            "The junk is the filler that DataCopyPad on {line} puts in its last block. Work "
            "on the exact length, or ask for padding with isPad and rightPadding.",
            line=line,
        )
    if op is Op.VECTOR_FUNCTION:
        return tr(
            "The junk is a register that the vector function on {line} reads before it sets it.",
            line=line,
        )
    if op.family is Family.REDUCE:
        return tr(
            "The junk is what {op} on {line} leaves in its work tensor. Give it one of its own.",
            op=op.label,
            line=line,
        )
    where = (
        tr("the UB that no buffer has taken")
        if maker["options"] & Option.FREE_UB
        else tr("its scratch tensor")
    )
    where += tr(", or with isReuseSource in its source") if maker["options"] & Option.REUSE_SOURCE else ""
    return tr(
        "The junk is what the library call on {line} leaves in {where}. Keep live data elsewhere.",
        line=line,
        where=where,
    )


def _origin(subject: Subject, origins: _Origins, row: int, number: int) -> tuple[str, dict[str, int]]:
    """Where the junk comes from: in words, and as the other place of a finding."""
    if 0 <= (brought := number - _FIRST_BROUGHT) < len(origins.tensors):
        return (
            tr(
                "The junk comes from {tensors}, which starts with whatever the device's memory held. "
                "Clear it in the kernel first, or have the host clear it.",
                tensors=origins.tensors[brought].name,
            )
        ), {}
    if (maker := origins.makers.get(number)) is not None:
        return _made_by(maker, subject.line_of_site(maker["site"])), {"other_site": int(maker["site"])}
    trace, start = subject.trace, int(origins.starts[max(number - _FIRST_FRESH, 0)])
    memory, core = trace.space.locate(start)[0], int(trace.core_of(row))
    if memory not in trace.mix.kind_of(core).memories:
        row = subject.row_meanwhile(row, core - core % trace.mix.size + (memory is Memory.UB))
    if (buffer := subject.buffer_at(row, start)) is None:
        return tr(
            "The junk is {memory} that nothing has written. Write it first, or use a shorter length.",
            memory=tr(memory.title),
        ), {}
    name, writer = subject.buffer_name(buffer), _last_writer(subject, row, buffer)
    if writer < 0:
        sentence = tr("The junk comes from {name}, which nothing had written. Fill it first.", name=name)
        return sentence, {"other_site": int(buffer["site"])}
    return (
        tr(
            "The junk comes from bytes of {name} that {mention} does not cover. Make the two lengths "
            "agree, or clear the buffer first.",
            name=name,
            mention=subject.mention(writer),
        )
    ), {"other_row": writer}


def _last_writer(subject: Subject, row: int, buffer: Any) -> int:
    """The last row before `row` that writes into a buffer."""
    trace, (start, end) = subject.trace, (buffer["address"], buffer["address"] + buffer["bytes"])
    target = View.of_columns(trace.views[:, DST])
    into = (target.nbytes > 0) & (start <= target.start) & (target.start < end)
    sets = trace.forms["op"] == Op.SET_VALUE
    for rows in reversed([*spill.pieces(int(buffer["first_row"]), row)]):
        address, form = trace.address[rows], trace.form[rows]
        if len(found := np.flatnonzero(into[form] | (sets[form] & (start <= address) & (address < end)))):
            return rows.start + int(found[-1])
    return ABSENT


def _is_handed_over(gm: GmWalk, row: int, tensor: int) -> bool:
    """Whether a tensor is polled, or read after the next SyncAll, as scratch is."""
    trace = gm.subject.trace
    later = gm.accesses[np.argmax(gm.accesses["row"] == row) :]
    inside = (gm.bases[tensor] <= later["start"]) & (later["start"] < gm.bases[tensor + 1])
    read = inside & (later["kind"] < ATOMIC) & (later["epoch"] > later["epoch"][0])
    return bool(read.any() or tensor in split_gm(trace.address[gm.handoffs.polls[:, 0]])[0])
