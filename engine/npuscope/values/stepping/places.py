"""Bytes of UB and GM by the names that the kernel gives them."""

import bisect
import math
from typing import NamedTuple

import numpy as np

from npuscope.machine.trace import Tensor, Trace


class Buffer(NamedTuple):
    name: str
    start: int
    end: int


class Buffers:
    """The buffers that a core has when `row` is issued, by address. A queue's are `name #0`, `name #1`."""

    def __init__(self, trace: Trace, row: int) -> None:
        every = trace.buffers
        held = every[(every["first_row"] <= row) & (row < every["end_row"]) & (every["bytes"] > 0)]
        named = {}
        for site, start, nbytes, slot, slots in held[["site", "address", "bytes", "slot", "slots"]].tolist():
            name = trace.sites[site].name or f"buffer of line {trace.sites[site].line}"
            name = f"{name} #{slot}" if slots > 1 else name
            # A helper function gives all its buffers one name.
            name = f"{name} @0x{start:X}" if name in named else name
            named[name] = Buffer(name, start, start + nbytes)
        self.all = sorted(named.values(), key=lambda buffer: (buffer.start, buffer.end))
        self.whole = Buffer("UB", 0, trace.ub_bytes)
        self._starts = [buffer.start for buffer in self.all]

    def holding(self, address: int) -> Buffer:
        """The buffer that starts nearest below `address` and holds it, or else the whole UB."""
        below = range(bisect.bisect_right(self._starts, address) - 1, -1, -1)
        return next((self.all[index] for index in below if address < self.all[index].end), self.whole)

    def place(self, address: int) -> str:
        """Such as `x_queue #1 + 64 B`."""
        buffer = self.holding(address)
        if buffer is self.whole:
            return f"UB 0x{address:X}"
        return buffer.name if address == buffer.start else f"{buffer.name} + {address - buffer.start:,} B"


def gm_element(tensor: Tensor, byte: int) -> str:
    """Such as `y[35] = y[1, 3]`."""
    index = byte // tensor.dtype.size
    flat = f"{tensor.name}[{index}]"
    if index >= math.prod(tensor.shape):
        return f"{flat}, past its end"
    by_axis = ", ".join(map(str, np.unravel_index(index, tensor.shape))) if len(tensor.shape) > 1 else ""
    return f"{flat} = {tensor.name}[{by_axis}]" if by_axis else flat
