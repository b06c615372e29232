"""The memory that a run works in: the GM tensors, and each core's own."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.architecture import VECTOR_ONLY, Kinds, Memory, Mix, has_memory
from npuscope.machine.call import gm_address
from npuscope.machine.cube import CubeRegister
from npuscope.machine.isa import BLOCK, CMP_MASK_BYTES, REPEAT, Arch
from npuscope.machine.spaces import LocalSpace
from npuscope.machine.state import CORE, GM_TENSOR, LOADED, ORIGINS, REGISTER_FILE, SCRATCH_BYTES, UB_SLACK
from npuscope.machine.trace import Tensor, Trace
from npuscope.machine.units.blas import sgemm_address
from npuscope.machine.units.cube_units import carry_out_on_cube
from npuscope.support.jit import address_for_c

_CACHE_LINE = 64
_FIRST_PATIENCE = 256

Allocate = Callable[[int, int], NDArray[np.uint8]]
"""From a tensor's number and a size in bytes to the memory for it."""


def _aligned(nbytes: int) -> NDArray[np.uint8]:
    raw = np.empty(nbytes + _CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % _CACHE_LINE
    return raw[skip : skip + nbytes]


@lru_cache(maxsize=4)
def _garbage(nbytes: int) -> NDArray[np.uint8]:
    return np.random.default_rng(0).integers(0, 256, nbytes, np.uint8)


def _in_gm_layout(
    array: NDArray[Any], allocate: Callable[[int], NDArray[np.uint8]] = _aligned
) -> NDArray[np.uint8]:
    """A little-endian, row-major copy, with room to the end of its last block."""
    dtype = DType.parse(array.dtype).numpy
    storage = allocate(array.nbytes + BLOCK)
    storage[array.nbytes :] = 0
    np.copyto(storage[: array.nbytes].view(dtype).reshape(array.shape), array)
    return storage[: array.nbytes]


class GlobalMemory:
    """Working copies of a launch's tensors. Arguments that are one array share one copy."""

    def __init__(
        self,
        arrays: Mapping[str, NDArray[Any]],
        allocate: Allocate | None = None,
        as_they_are: Container[int] = (),
    ) -> None:
        """`as_they_are` has the numbers of those that need no copy: whole blocks of bytes, never written."""
        self._given = arrays
        self.names = tuple(arrays)
        self.table = np.zeros(max(len(arrays), 1), GM_TENSOR)
        self.storage: list[NDArray[np.uint8]] = []
        first_number: dict[int, int] = {}
        self._owners = [
            first_number.setdefault(id(array), number) for number, array in enumerate(arrays.values())
        ]
        for number, (array, owner) in enumerate(zip(arrays.values(), self._owners, strict=True)):
            memory = partial(allocate, number) if allocate else _aligned
            if owner != number:
                self.storage.append(self.storage[owner])
            else:
                self.storage.append(array if number in as_they_are else _in_gm_layout(array, memory))
            address = self.storage[number].ctypes.data
            self.table[number] = (address, array.nbytes, 0, 0, gm_address(owner) - gm_address(number))

    @staticmethod
    def at_start(tensors: Sequence[Tensor]) -> "GlobalMemory":
        """The memory as a traced run found it, as far as the run read it."""
        blank = np.zeros((), np.uint8)
        return GlobalMemory(
            {
                str(number): np.broadcast_to(
                    blank if tensor.initial is None else tensor.initial, tensor.nbytes
                )
                for number, tensor in enumerate(tensors)
            },
            as_they_are={
                number
                for number, tensor in enumerate(tensors)
                if tensor.initial is not None and not tensor.written and not tensor.nbytes % BLOCK
            },
        )

    @property
    def is_exchanged(self) -> NDArray[np.bool_]:
        """By tensor: whether the run both stored to it and loaded from it."""
        return (self.table["written"] > 0) & (self.table["read"] & LOADED > 0)

    @contextmanager
    def as_at_start(self) -> Iterator[None]:
        """Lend the memory to another run of the same launch, and then put back what this one left."""
        table, given = self.table.copy(), list(self._given.values())
        written = {number: self.storage[number].copy() for number in np.flatnonzero(table["written"])}
        for number in written:
            self.storage[number][:] = _in_gm_layout(given[number])
        try:
            yield
        finally:
            for number in np.flatnonzero(self.table["written"]):
                self.storage[number][:] = (
                    written[number] if number in written else _in_gm_layout(given[number])
                )
            self.table[:] = table

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {
            name: storage.view(DType.parse(array.dtype).numpy).reshape(array.shape)
            for (name, array), storage in zip(self._given.items(), self.storage, strict=True)
        }

    def tensors(self) -> tuple[Tensor, ...]:
        described: list[Tensor] = []
        for number, ((name, array), owner) in enumerate(zip(self._given.items(), self._owners, strict=True)):
            read, written = bool(self.table[owner]["read"]), bool(self.table[owner]["written"])
            if owner != number:
                initial = described[owner].initial
            else:
                initial = (_in_gm_layout(array) if written else self.storage[number]) if read else None
            described.append(
                Tensor(name, DType.parse(array.dtype), array.shape, array.nbytes, initial, written)
            )
        return tuple(described)


class CoreMemory:
    """One core's state record, memories and registers, as they are when a kernel starts."""

    def __init__(
        self, block: int, arch: Arch, space: LocalSpace, memory: GlobalMemory, mix: Mix = VECTOR_ONLY
    ) -> None:
        self.record = np.zeros(1, CORE)
        self.state = state = self.record[0]
        ub_bytes, is_cube = space.sizes[Memory.UB], mix.is_cube(block)
        end = space.nbytes if is_cube else ub_bytes + UB_SLACK + -ub_bytes % _CACHE_LINE
        self._bytes = _aligned(end + (SCRATCH_BYTES if has_memory(arch, Memory.REGISTERS) else REGISTER_FILE))
        self._bytes[:end] = _garbage(end)
        self._bytes[end:] = 0
        self.ub, self.local = self._bytes[:ub_bytes], self._bytes[:end]
        self.compare_mask = self._bytes[ub_bytes + UB_SLACK - CMP_MASK_BYTES : ub_bytes + UB_SLACK]
        self.registers = self._bytes[end + REGISTER_FILE :]
        self.origins = self._bytes[end + ORIGINS :][: 8 * REPEAT].view(np.int64)
        self._kept: list[NDArray[np.uint8]] = []
        """What the record points to besides."""
        state["block"], state["arch"], state["patience"] = block, arch, _FIRST_PATIENCE
        state["ub"], state["ub_bytes"] = self._bytes.ctypes.data, ub_bytes
        state["scratch"], state["memory_starts"] = self._bytes.ctypes.data + end, space.starts
        state["tensors"], state["tensor_count"] = memory.table.ctypes.data, len(memory.storage)
        state["mask_low"] = state["mask_high"] = -1
        state["atomic_dtype"], state["deq_scale"] = DType.FLOAT32, np.float16(1).view(np.uint16)
        state["is_cube"], state["kind"] = is_cube, Kinds.CUBE if is_cube else Kinds.VECTOR
        state["group"], state["sub_block"] = block // mix.size, max(block % mix.size - mix.cubes, 0)
        state["missing"] = Kinds.CUBE * (not mix.cubes) | Kinds.VECTOR * (not mix.vectors)
        if is_cube:
            # Mmad widens elements of as few as 4 bits to 32, and doubles a sparse B.
            widened = 16 * (space.sizes[Memory.L0A] + space.sizes[Memory.L0B]) + space.sizes[Memory.L0C]
            self._kept.append(_aligned(widened))
            state["matrices"], state["sgemm"] = self._kept[0].ctypes.data, sgemm_address()
            state["cube_registers"][[CubeRegister.L3D_RPT, CubeRegister.ND_PARA]] = 1 << 16, 1

    @staticmethod
    def of_block(
        block: int, arch: Arch, space: LocalSpace, memory: GlobalMemory, mix: Mix
    ) -> list["CoreMemory"]:
        """The cores of a block, which on the 950 write to one another's memories."""
        cores = [
            CoreMemory(block * mix.size + member, arch, space, memory, mix) for member in range(mix.size)
        ]
        for core in cores if mix.cubes else ():
            core.state["peers"][: mix.size] = [peer.state["ub"] for peer in cores]
            core.state["cube_units"] = address_for_c(carry_out_on_cube)
            core._kept += [peer._bytes for peer in cores]
        return cores

    @staticmethod
    def replaying(trace: Trace, block: int, memory: GlobalMemory) -> "CoreMemory":
        """One core alone. It may be used for as long as the trace is kept."""
        return CoreMemory.replaying_block(trace, block // trace.mix.size, memory)[block % trace.mix.size]

    @staticmethod
    def replaying_block(trace: Trace, block: int, memory: GlobalMemory) -> list["CoreMemory"]:
        cores = CoreMemory.of_block(block, trace.arch, trace.space, memory, trace.mix)
        for core in cores:
            core.state["thread_stores"] = trace.thread_stores.ctypes.data if len(trace.thread_stores) else 0
        return cores
