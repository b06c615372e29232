"""Bytes of a core's memories and of GM by the names that the kernel gives them."""

import bisect
import math
from typing import NamedTuple

import numpy as np

from npuscope.analysis.cores import core_words
from npuscope.machine.footprint import peer_of
from npuscope.machine.trace import Tensor, Trace
from npuscope.support.translation import marked, tr

_UNNAMED = marked("buffer of line {line}")


class Buffer(NamedTuple):
    name: str
    start: int
    end: int
    title: str
    """The name as it is shown. Links hold `name`, which is the same in every language."""


class Buffers:
    """The buffers that a core has when `row` is issued, by address. A queue's are `name #0`, `name #1`."""

    def __init__(self, trace: Trace, row: int) -> None:
        every = trace.buffers
        held = every[(every["first_row"] <= row) & (row < every["end_row"]) & (every["bytes"] > 0)]
        named = {}
        for site, start, nbytes, slot, slots in held[["site", "address", "bytes", "slot", "slots"]].tolist():
            given, line = trace.sites[site].name, trace.sites[site].line
            name, ending = given or _UNNAMED.format(line=line), f" #{slot}" if slots > 1 else ""
            # A helper function gives all its buffers one name.
            ending += f" @0x{start:X}" if name + ending in named else ""
            title = given or tr(_UNNAMED, line=line)
            named[name + ending] = Buffer(name + ending, start, start + nbytes, title + ending)
        self.all = sorted(named.values(), key=lambda buffer: (buffer.start, buffer.end))
        self._trace, space = trace, trace.space
        own = trace.mix.kind_of(int(trace.core_of(row))).memories
        self.wholes = [
            Buffer(
                memory.name,
                space.starts[memory],
                space.starts[memory] + space.sizes[memory],
                tr(memory.title),
            )
            for memory in own
            if memory in space.memories
        ]
        """Each of the core's memories."""
        self._starts = [buffer.start for buffer in self.all]

    def holding(self, address: int) -> Buffer:
        """The buffer that starts nearest below `address` and holds it, or else its whole memory."""
        below = range(bisect.bisect_right(self._starts, address) - 1, -1, -1)
        holders = (self.all[index] for index in below if address < self.all[index].end)
        return next(holders, None) or self.memory_of(address)

    def memory_of(self, address: int) -> Buffer:
        return next((whole for whole in self.wholes if address < whole.end), self.wholes[-1])

    def bare_place(self, address: int) -> str:
        """Such as `L1 0x2000`."""
        whole = self.memory_of(address)
        return f"{whole.title} 0x{address - whole.start:X}"

    def place_abroad(self, row: int, address: int) -> str:
        """In the peer that a row writes to, as that has its buffers at its end."""
        trace = self._trace
        core = peer_of(trace, int(trace.core_of(row)), trace.form[row])
        place = Buffers(trace, max(trace.first_row[core + 1] - 1, trace.first_row[core])).place(address)
        return tr("{place} on {core}", place=place, core=core_words(trace, core))

    def place(self, address: int) -> str:
        """Such as `x_queue #1 + 64 B`."""
        buffer = self.holding(address)
        if buffer in self.wholes:
            return self.bare_place(address)
        return buffer.title if address == buffer.start else f"{buffer.title} + {address - buffer.start:,} B"


def gm_element(tensor: Tensor, byte: int) -> str:
    """Such as `y[35] = y[1, 3]`."""
    index = byte // tensor.dtype.size
    flat = f"{tensor.name}[{index}]"
    if index >= math.prod(tensor.shape):
        return tr("{flat}, past its end", flat=flat)
    by_axis = ", ".join(map(str, np.unravel_index(index, tensor.shape))) if len(tensor.shape) > 1 else ""
    return f"{flat} = {tensor.name}[{by_axis}]" if by_axis else flat
