"""Which of a core's memories an address means.

In a call, an address names its memory in the bits above the byte; one that names none is in UB. In a form and
in the trace, all memories lie one after another in a single local space, which starts with the UB.
"""

from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from npuscope.machine.architecture import CUBE_MEMORIES, CubeSizes, Memory

MEMORY_SHIFT = 26
_GAP = 1024
"""After each memory. What reads whole words past its end finds bytes there."""


def address_in(memory: Memory, byte: int = 0) -> int:
    return byte if memory is Memory.UB else (memory << MEMORY_SHIFT) + byte


IN_GM = address_in(Memory.GM)


class LocalSpace:
    """`starts` and `sizes` go by Memory."""

    def __init__(self, ub_bytes: int, cube: CubeSizes) -> None:
        self.memories = (Memory.UB, *CUBE_MEMORIES)
        sizes = [ub_bytes, *cube, cube.l0a // 16, cube.l0b // 16, cube.l0b // 4]
        starts = list(accumulate((size + -size % _GAP + _GAP for size in sizes), initial=0))
        self.nbytes = starts.pop()
        self.starts, self.sizes = [0] * len(Memory), [0] * len(Memory)
        for memory, start, size in zip(self.memories, starts, sizes, strict=True):
            self.starts[memory], self.sizes[memory] = start, size
        self._edges = np.array(starts[1:])

    def memory_at(self, local: Any) -> Any:
        """The number of the Memory in which a byte of the space lies, or each of an array of them."""
        return np.array(self.memories)[np.searchsorted(self._edges, local, "right")]

    def address_of(self, local: int) -> int:
        """As a call would give it."""
        return address_in(*self.locate(local))

    def locate(self, local: int) -> tuple[Memory, int]:
        """The memory, and the byte within it."""
        memory = Memory(int(self.memory_at(local)))
        return memory, int(local) - self.starts[memory]


local_space = lru_cache(maxsize=16)(LocalSpace)
