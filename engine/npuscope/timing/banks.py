"""UB bank conflicts of a tensor-level vector call, from its operands' real addresses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.support.jit import compiled

BANK_SHIFT = 11
"""Blocks of one group lie in the same bank while they are within the same 64 KiB."""
PERIOD = 16
"""Repeats after which the pattern of groups comes round again, so that no more need looking at."""

STREAM = np.dtype([(name, np.int64) for name in ("block", "blocks", "block_stride", "repeat_stride")])
"""An operand: its first block, how many a repeat touches (0 if unused), and its strides."""


@compiled
def cycles_per_repeat(
    streams: NDArray[Any],
    repeats: NDArray[np.int64],
    cycles: NDArray[np.float64],
    clash_cycles: float,
    load: NDArray[np.int64],
    written: NDArray[np.int64],
) -> None:
    """Raise each call's `cycles` a repeat to what its bank conflicts allow, on average.

    `streams` holds each call's reads, then its write. A group serves one read and one write a cycle, and a
    repeat's write goes out during the next repeat's reads. `load` and `written` are scratch, by group.
    """
    groups, write = len(load), streams.shape[1] - 1
    for call in range(len(repeats)):
        sampled = min(repeats[call], PERIOD)
        total = 0.0
        for repeat in range(sampled):
            worst = cycles[call]
            for operand in range(write, -1, -1):
                if operand >= write - 1:
                    for group in range(groups):
                        load[group] = 0
                        if operand == write:
                            written[group] = -1
                stream = streams[call, operand]
                first = stream.block + repeat * stream.repeat_stride
                for place in range(stream.blocks if stream.block_stride else min(stream.blocks, 1)):
                    block = first + place * stream.block_stride
                    load[block % groups] += 1
                    worst = max(worst, load[block % groups])
                    if operand == write and repeat:
                        block -= stream.repeat_stride
                        written[block % groups] = block >> BANK_SHIFT
                    elif operand != write and written[block % groups] == block >> BANK_SHIFT:
                        worst = max(worst, 1.0 + clash_cycles)
            total += worst
        if sampled:
            cycles[call] = total / sampled
