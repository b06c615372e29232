"""Puts into words what the compiled units report."""

from collections.abc import Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.decode.draft import Remark
from npuscope.machine.frontend import Target, Trap
from npuscope.machine.homes import byte_of, home_of, strays
from npuscope.machine.isa import BLOCK, EVENT_IDS, OPS, Family, Op
from npuscope.machine.memories import GlobalMemory
from npuscope.machine.state import Outcome
from npuscope.machine.trace import Site, buffer_name, split_gm

_QUEUE_FAULTS = {
    Outcome.NO_QUEUE: ("misuse", "is called on a queue that has no buffers. Call InitBuffer first."),
    Outcome.NO_FREE_BUFFER: (
        "deadlock",
        "waits for ever: every buffer of this queue is in use. Free a tensor first, or add a buffer.",
    ),
    Outcome.QUEUE_EMPTY: ("misuse", "is called on an empty queue. EnQue a tensor first."),
    Outcome.NOT_ENQUEUED: ("deadlock", "waits for ever: this tensor is not in the queue. EnQue it first."),
    Outcome.NOT_A_QUEUE_TENSOR: ("misuse", "is given a tensor that no queue allocated."),
    Outcome.NO_EVENT_ID: (
        "misuse",
        f"finds all {EVENT_IDS} event ids of its pair of pipes taken. Release some, or use fewer buffers.",
    ),
}

_NOTICES = {
    Op.SHIFT_LEFT: Remark(
        "misuse",
        "warning",
        "sign",
        "This signed ShiftLeft moves a different bit into the sign position. Huawei's documents disagree on "
        "the result, and npuscope keeps the sign bit. Reinterpret the tensor as unsigned for a plain shift.",
    ),
    Op.GATHER: Remark(
        "misuse",
        "error",
        "overlap",
        "An offset of Gather points into its own destination. Give the result a place of its own.",
    ),
    Op.ENQUE: Remark(
        "misuse",
        "error",
        "depth",
        "EnQue on a full queue overwrites the tensor in it. DeQue first, or raise the queue's depth.",
    ),
    Op.FREE_TENSOR: Remark(
        "misuse", "warning", "freed", "FreeTensor is given a tensor that is already free."
    ),
}


def _outside_gm(form: Any, address: int, memory: GlobalMemory) -> str:
    action = f"{OPS[form['op']].label} {'writes' if form['writes_gm'] else 'reads'}"
    number, offset = split_gm(address)
    if not 0 <= number < len(memory.names):
        return (
            f"{action} GM through a pointer to no tensor. Call SetGlobalBuffer with a tensor argument first."
        )
    name, nbytes = memory.names[number], len(memory.storage[number])
    if offset < 0:
        return f"{action} {-offset} B before the start of {name}. Check its offset."
    excess = offset + form["gm_high"] - nbytes
    return f"{action} {excess} B past the end of {name}, which has {nbytes} B. Check its offset and length."


def trap_for(state: Any, forms: NDArray[Any], memory: GlobalMemory, target: Target) -> Trap:
    outcome, form = Outcome(state["outcome"]), forms[state["outcome_form"]]
    op, address = OPS[form["op"]], int(state["call"]["address"])
    if outcome in _QUEUE_FAULTS:
        kind, predicate = _QUEUE_FAULTS[outcome]
        return Trap(kind, f"{op.label} {predicate}")
    if outcome is Outcome.OUTSIDE_GM:
        return Trap("out-of-bounds", _outside_gm(form, address, memory))
    by_address = op.family in (Family.ACCESS, Family.REGISTER)
    if outcome is Outcome.OUTSIDE_UB:
        where = f" at byte {byte_of(address)}" if by_address else ""
        return Trap("out-of-bounds", f"{op.label}{where} reaches outside the {target.ub_bytes} B of UB.")
    if by_address and op is not Op.LOAD_BROADCAST:
        message = f"{op.label} needs a UB address that is a multiple of {BLOCK}, not {byte_of(address)}."
        return Trap("misaligned", f"{message} Use the unaligned form.")
    return Trap(
        "misaligned", f"{op.label} is given an address in the middle of a {DType(form['dtype'])} element."
    )


def remark_for_notice(form: Any, address: int, memory: GlobalMemory) -> Remark:
    if not form["gm_high"] and strays(address):
        op = OPS[form["op"]]
        verb = "reads" if op is Op.GET_VALUE else "writes"
        return Remark("out-of-bounds", "error", "stray", f"{op.label} {verb}", address)
    if not form["gm_high"]:
        return _NOTICES[OPS[form["op"]]]
    message = f"{_outside_gm(form, address, memory)} It stays within the tensor's last {BLOCK}-byte block."
    return Remark("out-of-bounds", "warning", "last block", message)


def about_stray(remark: Remark, buffers: NDArray[Any], sites: Sequence[Site]) -> str:
    """`buffers` are those that the core holds at that moment."""
    byte, (first, end) = byte_of(remark.stray), home_of(remark.stray)

    def holder(address: int) -> str:
        found = buffers[(buffers["address"] <= address) & (address < buffers["address"] + buffers["bytes"])]
        return buffer_name(found[0], sites) if len(found) else ""

    side = f"{first - byte} B before the start" if byte < first else f"from byte {byte - first}"
    lands = f"That is in {holder(byte)}" if holder(byte) else "That lies in no buffer"
    return (
        f"{remark.message} {side} of {holder(first) or 'its buffer'}, which has {end - first} B. {lands}. "
        "Make the buffer larger, or check the tensor's offset."
    )


def leftovers(state: Any) -> Iterator[tuple[int, Remark]]:
    """What a core that has ended leaves behind, with the site that caused it."""
    if state["atomic"]:
        message = (
            "Atomic mode is still on at kernel end, and would affect the next kernel. Call SetAtomicNone."
        )
        yield int(state["atomic_site"]), Remark("leftover", "warning", "atomic", message)
    if state["counter_mode"]:
        message = "The mask is still in counter mode at kernel end. Call SetMaskNorm and ResetMask."
        yield int(state["counter_site"]), Remark("leftover", "warning", "counter", message)
    elif state["mask_site"] and state["mask_low"] & state["mask_high"] != -1:
        # Huawei's own calls leave their masks too, so only the kernel's SetVectorMask counts.
        message = (
            "The mask that is set here still turns lanes off at kernel end, and would spoil a next kernel "
            "that relies on the full mask. Call ResetMask."
        )
        yield int(state["mask_site"]) - 1, Remark("leftover", "warning", "mask", message)
    buffers = state["buffers"][: state["buffer_count"]]
    for site in buffers["site"][buffers["taken"] != 0].tolist():
        message = "The tensor allocated here is never freed. Call FreeTensor."
        yield site, Remark("leftover", "warning", "tensor", message)
