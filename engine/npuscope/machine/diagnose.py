"""Puts into words what the compiled units report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.architecture import Kinds, Mix
from npuscope.machine.decode.draft import Remark, access_by
from npuscope.machine.frontend import Target, Trap
from npuscope.machine.homes import byte_of, home_of, memory_of, strays, tag_of
from npuscope.machine.isa import BLOCK, EVENT_IDS, OPS, Family, Op
from npuscope.machine.memories import GlobalMemory
from npuscope.machine.spaces import LocalSpace
from npuscope.machine.state import Outcome
from npuscope.machine.trace import Site, buffer_name, split_gm
from npuscope.support.translation import marked, tr

_QUEUE_FAULTS = {
    Outcome.NO_QUEUE: (
        "misuse",
        marked("{op} is called on a queue that has no buffers. Call InitBuffer first."),
    ),
    Outcome.NO_FREE_BUFFER: (
        "deadlock",
        marked(
            "{op} waits for ever: every buffer of this queue is in use. Free a tensor first, or add a buffer."
        ),
    ),
    Outcome.QUEUE_EMPTY: ("misuse", marked("{op} is called on an empty queue. EnQue a tensor first.")),
    Outcome.NOT_ENQUEUED: (
        "deadlock",
        marked("{op} waits for ever: this tensor is not in the queue. EnQue it first."),
    ),
    Outcome.NOT_A_QUEUE_TENSOR: ("misuse", marked("{op} is given a tensor that no queue allocated.")),
    Outcome.NO_PEER: ("misuse", marked("{op} writes to a core that this kernel's blocks do not have.")),
    Outcome.NO_EVENT_ID: (
        "misuse",
        marked(
            "{op} finds all {ids} event ids of its pair of pipes taken. Release some, or use fewer buffers."
        ),
    ),
}

_NOTICES = {
    Op.SHIFT_LEFT: Remark(
        "misuse",
        "warning",
        "sign",
        marked(
            "This signed ShiftLeft moves a different bit into the sign position. Huawei's documents "
            "disagree on the result, and npuscope keeps the sign bit. Reinterpret the tensor as "
            "unsigned for a plain shift."
        ),
    ),
    Op.GATHER: Remark(
        "misuse",
        "error",
        "overlap",
        marked("An offset of Gather points into its own destination. Give the result a place of its own."),
    ),
    Op.ENQUE: Remark(
        "misuse",
        "error",
        "depth",
        marked("EnQue on a full queue overwrites the tensor in it. DeQue first, or raise the queue's depth."),
    ),
    Op.DEQUE: Remark(
        "misuse",
        "warning",
        "empty",
        marked("DeQue on an empty queue gives its last tensor again, and waits for nothing. EnQue first."),
    ),
    Op.FREE_TENSOR: Remark(
        "misuse", "warning", "freed", marked("FreeTensor is given a tensor that is already free.")
    ),
}


def _outside_gm(form: Any, address: int, memory: GlobalMemory) -> str:
    access = access_by(OPS[form["op"]], form["writes_gm"])
    number, offset = split_gm(address)
    if not 0 <= number < len(memory.names):
        return tr(
            "{access} GM through a pointer to no tensor. Call SetGlobalBuffer with a tensor argument first.",
            access=access,
        )
    name, nbytes = memory.names[number], len(memory.storage[number])
    if offset < 0:
        return tr(
            "{access} {excess} B before the start of {name}. Check its offset.",
            access=access,
            excess=-offset,
            name=name,
        )
    excess = offset + form["gm_high"] - nbytes
    return tr(
        "{access} {excess} B past the end of {name}, which has {nbytes} B. Check its offset and length.",
        access=access,
        excess=excess,
        name=name,
        nbytes=nbytes,
    )


def trap_for(state: Any, forms: NDArray[Any], memory: GlobalMemory, target: Target) -> Trap:
    outcome, form = Outcome(state["outcome"]), forms[state["outcome_form"]]
    op, address = OPS[form["op"]], int(state["call"]["address"] + form["gm_offset"])
    if outcome in _QUEUE_FAULTS:
        kind, message = _QUEUE_FAULTS[outcome]
        return Trap(kind, tr(message, op=op.label, ids=EVENT_IDS))
    if outcome is Outcome.OUTSIDE_GM:
        return Trap("out-of-bounds", _outside_gm(form, address, memory))
    by_address = op.family in (Family.ACCESS, Family.REGISTER, Family.SIMT)
    if outcome is Outcome.OUTSIDE_UB:
        message = (
            marked("{op} at byte {byte} reaches outside the {ub_bytes} B of UB.")
            if by_address
            else marked("{op} reaches outside the {ub_bytes} B of UB.")
        )
        return Trap(
            "out-of-bounds", tr(message, op=op.label, byte=byte_of(address), ub_bytes=target.ub_bytes)
        )
    if op is Op.GATHER_BLOCKS:
        return Trap(
            "misaligned", tr("Gatherb is given an offset that is no multiple of {block}.", block=BLOCK)
        )
    if op is Op.LOAD_GATHERED_BLOCKS:
        message = tr("GatherB is given an address or offset that is no multiple of {block}.", block=BLOCK)
        return Trap("misaligned", message)
    if by_address and op not in (Op.LOAD_BROADCAST, Op.LOAD_GATHERED, Op.STORE_SCATTERED):
        message = tr(
            "{op} needs a UB address that is a multiple of {block}, not {byte}. Use the unaligned form.",
            op=op.label,
            block=form["lanes"] if op is Op.STORE_MASK else form["burst_bytes"] or BLOCK,
            byte=byte_of(address),
        )
        return Trap("misaligned", message)
    return Trap(
        "misaligned",
        tr(
            "{op} is given an address in the middle of a {dtype} element.",
            op=op.label,
            dtype=DType(form["dtype"]),
        ),
    )


def remark_for_notice(form: Any, address: int, memory: GlobalMemory, mix: Mix) -> Remark:
    if form["absent_from"] == Kinds.VECTOR and not mix.cubes:
        message = tr(
            "{op} does nothing, since this kernel is launched without a Cube core.", op=OPS[form["op"]].label
        )
        return Remark("misuse", "error", "skipped", message)
    if form["absent_from"] == Kinds.CUBE and not mix.vectors:
        message = tr(
            "{op} does nothing, since this kernel is launched without a vector core.",
            op=OPS[form["op"]].label,
        )
        return Remark("misuse", "warning", "skipped", message)
    if not form["gm_high"] and strays(address):
        op = OPS[form["op"]]
        return Remark(
            "out-of-bounds", "error", "stray", access_by(op, op not in (Op.GET_VALUE, Op.SIMT_READ)), address
        )
    if not form["gm_high"]:
        notice = _NOTICES[OPS[form["arithmetic"]]]
        return replace(notice, message=tr(notice.message))
    message = tr(
        "{message} It stays within the tensor's last {block}-byte block.",
        message=_outside_gm(form, address, memory),
        block=BLOCK,
    )
    return Remark("out-of-bounds", "warning", "last block", message)


def about_stray(remark: Remark, buffers: NDArray[Any], sites: Sequence[Site], space: LocalSpace) -> str:
    """`buffers` are those that the core holds at that moment."""
    base = space.starts[memory_of(remark.stray)]
    byte = base + byte_of(remark.stray) - tag_of(remark.stray)
    first, end = (base + edge for edge in home_of(remark.stray))

    def holder(address: int) -> str:
        found = buffers[(buffers["address"] <= address) & (address < buffers["address"] + buffers["bytes"])]
        return buffer_name(found[0], sites) if len(found) else ""

    where = (
        marked("{access} {distance} B before the start of {home}, which has {nbytes} B.")
        if byte < first
        else marked("{access} from byte {distance} of {home}, which has {nbytes} B.")
    )
    lands = tr("That is in {buffer}.", buffer=holder(byte)) if holder(byte) else tr("That lies in no buffer.")
    home = holder(first) or tr("its buffer")
    return tr(
        "{where} {lands} Make the buffer larger, or check the tensor's offset.",
        where=tr(where, access=remark.message, distance=abs(byte - first), home=home, nbytes=end - first),
        lands=lands,
    )


def leftovers(state: Any) -> Iterator[tuple[int, Remark]]:
    """What a core that has ended leaves behind, with the site that caused it."""
    if state["atomic"]:
        message = tr(
            "Atomic mode is still on at kernel end, and would affect the next kernel. Call SetAtomicNone."
        )
        yield int(state["atomic_site"]), Remark("leftover", "warning", "atomic", message)
    if state["counter_mode"]:
        message = tr("The mask is still in counter mode at kernel end. Call SetMaskNorm and ResetMask.")
        yield int(state["counter_site"]), Remark("leftover", "warning", "counter", message)
    elif state["mask_site"] and state["mask_low"] & state["mask_high"] != -1:
        # Huawei's own calls leave their masks too, so only the kernel's SetVectorMask counts.
        message = tr(
            "The mask that is set here still turns lanes off at kernel end, and would spoil a next "
            "kernel that relies on the full mask. Call ResetMask."
        )
        yield int(state["mask_site"]) - 1, Remark("leftover", "warning", "mask", message)
    buffers = state["buffers"][: state["buffer_count"]]
    for site in buffers["site"][buffers["taken"] != 0].tolist():
        message = tr("The tensor allocated here is never freed. Call FreeTensor.")
        yield site, Remark("leftover", "warning", "tensor", message)
