"""What each architecture is made of: its kinds of core, their pipes and memories, and the routes between.

Nothing else lists the pipes. Saved runs hold the numbers of pipes and the codes of events, so a new pipe
takes a new number.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import product
from typing import Any, NamedTuple

from npuscope.machine.isa import Arch, Position
from npuscope.support.translation import marked


class Pipe(IntEnum):
    title: str
    word: str
    """As HardEvent and PIPE_ names spell it."""
    profiler: str
    """As the columns of Huawei's profiler spell it, and in capitals its simulator."""
    bound: str
    """What the verdict calls a run that this pipe bounds."""
    colour: str
    """After Okabe and Ito's palette for colour-blind readers."""
    lane_order: int
    lane_colour: str
    """This and the last are those of its lane in the traces of Huawei's simulator."""

    def __new__(cls, number: int, *names: str | int) -> Pipe:
        member = int.__new__(cls, number)
        member._value_ = number
        vars(member).update(zip(cls.__annotations__, names, strict=False))
        return member

    SCALAR = 0, "Scalar", "S", "scalar", marked("Scalar-bound"), "#CC79A7", 1, "startup"
    VECTOR = 1, "Vector", "V", "vec", marked("Vector-bound"), "#2B87D1", 7, "cq_build_failed"
    MTE2 = 2, "MTE2", "MTE2", "mte2", marked("Load-bound"), "#0FA97F", 6, "thread_state_iowait"
    MTE3 = 3, "MTE3", "MTE3", "mte3", marked("Store-bound"), "#E69F00", 8, "rail_response"
    ALL = 4, "all", "ALL", "all"
    """Only as the target of a barrier."""
    MTE1 = 5, "MTE1", "MTE1", "mte1", marked("L1-bound"), "#56B4E9", 3, "thread_state_runnable"
    CUBE = 6, "Cube", "M", "mac", marked("Cube-bound"), "#7A5FD0", 4, "rail_animation"
    FIX = 7, "Fixpipe", "FIX", "fixpipe", marked("Fixpipe-bound"), "#D55E00", 5, "thread_state_unknown"

    @property
    def key(self) -> str:
        """As our own columns and keys spell it."""
        return self.name.lower()


class Memory(IntEnum):
    NONE = 0
    GM = 1
    UB = 2
    COMPARE_MASK = 3
    REGISTERS = 4
    L1 = 5
    L0A = 6
    L0B = 7
    L0C = 8
    BIAS = 9
    FIXPIPE = 10
    SCALES_A = 11
    SCALES_B = 12
    SPARSE_INDICES = 13

    @property
    def title(self) -> str:
        """Show it through `tr`."""
        return _MEMORY_TITLES.get(self, self.name)


_MEMORY_TITLES = {
    Memory.BIAS: marked("Bias table"),
    Memory.FIXPIPE: marked("Fixpipe buffer"),
    Memory.SCALES_A: "L0A_MX",
    Memory.SCALES_B: "L0B_MX",
    Memory.SPARSE_INDICES: marked("Sparse index buffer"),
}
CUBE_MEMORIES = tuple(memory for memory in Memory if memory >= Memory.L1)


@dataclass(frozen=True)
class CoreKind:
    name: str
    profiler: str
    pipes: tuple[Pipe, ...]
    """In the order of the profiler's columns."""
    memories: tuple[Memory, ...]
    """Its own, beside the GM that all cores share."""
    routes: Mapping[tuple[Memory, Memory], Pipe]
    """The pipe that copies from one memory to another."""

    def column(self, pipe: Pipe) -> str:
        """Such as `aiv_vec`, with which the profiler's columns on that pipe start."""
        return f"{self.profiler}_{pipe.profiler}"


VECTOR_CORE = CoreKind(
    "vector",
    "aiv",
    (Pipe.VECTOR, Pipe.SCALAR, Pipe.MTE2, Pipe.MTE3),
    (Memory.UB, Memory.COMPARE_MASK),
    {
        (Memory.GM, Memory.UB): Pipe.MTE2,
        (Memory.UB, Memory.GM): Pipe.MTE3,
        (Memory.UB, Memory.UB): Pipe.VECTOR,
    },
)

CUBE_CORE = CoreKind(
    "cube",
    "aic",
    (Pipe.CUBE, Pipe.SCALAR, Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.FIX),
    CUBE_MEMORIES,
    {
        **{(Memory.GM, target): Pipe.MTE2 for target in (Memory.L1, Memory.L0A, Memory.L0B)},
        **{(Memory.L1, target): Pipe.MTE1 for target in (Memory.L0A, Memory.L0B, Memory.BIAS)},
        (Memory.L1, Memory.FIXPIPE): Pipe.FIX,
        (Memory.L1, Memory.GM): Pipe.MTE3,
        (Memory.L0C, Memory.GM): Pipe.FIX,
        (Memory.L0C, Memory.L1): Pipe.FIX,
    },
)

CORES = {
    Arch.A2: (VECTOR_CORE, CUBE_CORE),
    Arch.A5: (
        replace(
            VECTOR_CORE,
            memories=(*VECTOR_CORE.memories, Memory.REGISTERS),
            routes={**VECTOR_CORE.routes, (Memory.UB, Memory.L1): Pipe.MTE3},
        ),
        replace(
            CUBE_CORE,
            routes={**CUBE_CORE.routes, (Memory.L0C, Memory.UB): Pipe.FIX, (Memory.L1, Memory.UB): Pipe.MTE1},
        ),
    ),
}


class Kinds(IntEnum):
    """Bits for the kinds of core."""

    VECTOR = 1
    CUBE = 2


class CubeSizes(NamedTuple):
    """The bytes of the Cube's memories that a chip profile gives."""

    l1: int = 0
    l0a: int = 0
    l0b: int = 0
    l0c: int = 0
    bias: int = 0
    fixpipe: int = 0


NO_CUBE = CubeSizes()


class Mix(NamedTuple):
    """The cores that one block of a launch runs on. They are numbered in a row, the Cube core first."""

    cubes: int = 0
    vectors: int = 1

    @property
    def size(self) -> int:
        return self.cubes + self.vectors

    @property
    def kinds(self) -> tuple[CoreKind, ...]:
        return (CUBE_CORE,) * self.cubes + (VECTOR_CORE,) * bool(self.vectors)

    @property
    def pipes(self) -> tuple[Pipe, ...]:
        return tuple(sorted({pipe for kind in self.kinds for pipe in kind.pipes}))

    def is_cube(self, core: Any) -> Any:
        return core % self.size < self.cubes

    def kind_of(self, core: int) -> CoreKind:
        return CUBE_CORE if self.is_cube(core) else VECTOR_CORE

    def at_once(self, vector_cores: int) -> int:
        """How many blocks a chip runs at a time. It has a Cube core for every two vector cores."""
        return max(vector_cores // 2, 1) if self.cubes else vector_cores


MIXES = (Mix(0, 1), Mix(1, 0), Mix(1, 1), Mix(1, 2))
VECTOR_ONLY, CUBE_ONLY = MIXES[:2]

QUEUE_PIPES = {
    Position.VECIN: (Pipe.MTE2, Pipe.VECTOR),
    Position.VECOUT: (Pipe.VECTOR, Pipe.MTE3),
    Position.VECCALC: (Pipe.MTE2, Pipe.MTE3),
    Position.VECIN_VECOUT: (Pipe.MTE2, Pipe.MTE3),
    **dict.fromkeys((Position.A1, Position.B1, Position.C1, Position.TSCM), (Pipe.MTE2, Pipe.MTE1)),
    **dict.fromkeys((Position.A2, Position.B2, Position.C2), (Pipe.MTE1, Pipe.CUBE)),
    Position.CO1: (Pipe.CUBE, Pipe.FIX),
    Position.C2PIPE2GM: (Pipe.MTE1, Pipe.FIX),
}
"""The pipe that fills a queue's buffers, and the pipe that uses them up."""

MEMORY_AT = {
    **dict.fromkeys(Position, Memory.UB),
    **dict.fromkeys((Position.A1, Position.B1, Position.C1, Position.TSCM), Memory.L1),
    Position.A2: Memory.L0A,
    Position.B2: Memory.L0B,
    Position.C2: Memory.BIAS,
    Position.CO1: Memory.L0C,
    Position.C2PIPE2GM: Memory.FIXPIPE,
}

_KINDS = [kind for kinds in CORES.values() for kind in kinds]
_ROUTES = [(*ends, pipe) for kind in _KINDS for ends, pipe in kind.routes.items()]

EVERY_PIPE = tuple(sorted({pipe for kind in _KINDS for pipe in kind.pipes}))
PIPE_SLOTS = max(EVERY_PIPE) + 1
"""The length of an array that goes by Pipe. Numbers may have gaps: go through a trace's `pipes`."""
LOADING_PIPES = tuple(sorted({pipe for source, _, pipe in _ROUTES if source is Memory.GM}))
STORING_PIPES = tuple(sorted({pipe for _, target, pipe in _ROUTES if target is Memory.GM}))


def carrier(arch: Arch, source: Memory, target: Memory) -> CoreKind | None:
    """The kind of core that copies from one memory to the other, if any does."""
    return next((kind for kind in CORES[arch] if (source, target) in kind.routes), None)


def kinds_without(pipe: int) -> int:
    return Kinds.VECTOR * (pipe not in VECTOR_CORE.pipes) | Kinds.CUBE * (pipe not in CUBE_CORE.pipes)


def has_memory(arch: Arch, memory: Memory) -> bool:
    return any(memory in kind.memories for kind in CORES[arch])


def event(source: int, target: int) -> int:
    """The code of `HardEvent::SOURCE_TARGET`. The pipes that come before ALL share the first 16."""
    return Pipe.ALL * source + target if max(source, target) < Pipe.ALL else 16 * (source + 1) + target


def event_name(source: int, target: int) -> str:
    return f"{Pipe(source).word}_{Pipe(target).word}"


EVENTS = {
    event(source, target): (source, target)
    for source, target in product(EVERY_PIPE, repeat=2)
    if source is not target or source in (Pipe.VECTOR, Pipe.FIX)
}
"""By code, the pipe that sets each event and the pipe that waits for it."""
