"""Outputs that are left unwritten."""

from collections.abc import Collection, Iterator

import numpy as np

from npuscope.analysis.work import rows_of
from npuscope.checks.gm_walk import GmWalk
from npuscope.checks.subject import Paired, Subject
from npuscope.machine.isa import Op
from npuscope.machine.trace import Tensor, split_gm
from npuscope.support.translation import trn

_STORES = (Op.STORE, Op.STORE_PAD, Op.FIXPIPE, Op.SIMT_STORE, Op.SET_GM_VALUE, Op.UPDATE_GM_VALUE)


def is_scratch(tensor: Tensor, outputs: Collection[str]) -> bool:
    return "workspace" in tensor.name.lower() or (tensor.junk and tensor.name not in outputs)


def unwritten_outputs(subject: Subject, gm: GmWalk, outputs: Collection[str]) -> Iterator[Paired]:
    """A tensor that the kernel also reads is scratch, or is updated in place, and may be written in part."""
    trace = subject.trace
    stores = rows_of(trace, np.isin(trace.forms["op"], _STORES))
    targets, offsets = split_gm(trace.address[stores])
    unwritten = np.flatnonzero(gm.last_stores[:-1] < 0)
    for number, tensor in enumerate(trace.tensors):
        aimed = targets == number
        # A written tensor that no store names is another name for one that is checked.
        is_output = aimed.any() or (tensor.name in outputs and not tensor.written)
        is_read = tensor.initial is not None and (not tensor.junk or is_scratch(tensor, outputs))
        if is_read or not is_output or not tensor.nbytes or not len(trace):
            continue
        starts, ends = np.array([[0], [tensor.nbytes]])
        if tensor.written:
            starts, ends = (
                np.clip(gm.cells.starts[unwritten + side] - gm.bases[number], 0, tensor.nbytes)
                for side in (0, 1)
            )
            starts, ends = starts[ends > starts], ends[ends > starts]
        if not len(starts):
            continue
        size = tensor.dtype.size
        elements = -(-int((ends - starts).sum()) // size)
        row = int(trace.first_row[1]) - 1
        if aimed.any():
            before = np.where(offsets[aimed] <= starts[0], offsets[aimed], -1)
            row = int(stores[aimed][before.argmax()])
        message = trn(
            "{count:,} element of {tensor} is never written, starting with {place}. Check the stores' "
            "lengths, and that the tail has a tile and a core.",
            "{count:,} elements of {tensor} are never written, starting with {place}. Check the stores' "
            "lengths, and that the tail has a tile and a core.",
            elements,
            tensor=tensor.name,
            place=subject.gm_place(number, int(starts[0]), int(ends[0])),
        )
        yield subject.finding("uninitialised", "warning", row, message, len(starts))
