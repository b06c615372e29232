"""Unaligned register accesses, which are right only in runs that start with a Pre or end with a Post."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.isa import BLOCK, REPEAT, Op
from npuscope.support.translation import tr

_ACCESSES = (Op.LOAD_UNALIGNED_PRE, Op.LOAD_UNALIGNED, Op.STORE_UNALIGNED, Op.STORE_UNALIGNED_POST)


def broken_runs(body: NDArray[Any], forms: NDArray[Any]) -> Iterator[tuple[str, str]]:
    """The cause and the message of each fault in a vector function's body. A store's `value` is its bytes."""
    steps = body[np.isin(forms["op"][body["form"]], _ACCESSES)]
    of_step = forms[["op", "src1"]][steps["form"]].tolist()
    cached_block: dict[int, int] = {}
    held_up_to: dict[int, int] = {}
    for (op, register), (address, nbytes) in zip(of_step, steps[["address", "value"]].tolist(), strict=True):
        if op == Op.LOAD_UNALIGNED_PRE:
            cached_block[register] = address & -BLOCK
        elif op == Op.LOAD_UNALIGNED:
            if address % BLOCK and cached_block.get(register) != address & -BLOCK:
                yield "no pre", _not_cached(address)
            cached_block[register] = (address + REPEAT - min(max(nbytes, 0), REPEAT)) & -BLOCK
        else:
            end = held_up_to.pop(register, address)
            if end != address:
                yield "no post", _never_written(end)
            if op == Op.STORE_UNALIGNED and (address + nbytes) % BLOCK:
                held_up_to[register] = address + nbytes
    for end in held_up_to.values():
        yield "no post", _never_written(end)


def _not_cached(address: int) -> str:
    return tr(
        "LoadUnAlign in this vector function takes UB byte {address} from an unaligned register "
        "that does not hold it. Call LoadUnAlignPre first, and again wherever a load does not "
        "start at the pointer that the last one left.",
        address=address,
    )


def _never_written(end: int) -> str:
    return tr(
        "StoreUnAlign in this vector function keeps the bytes just before UB byte {end} in its "
        "unaligned register, and on the chip they never reach UB. Call StoreUnAlignPost with the "
        "pointer where that run of stores ends.",
        end=end,
    )
