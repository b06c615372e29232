"""What each architecture is made of: its kinds of core, their pipes and memories, and the routes between.

Nothing else lists the pipes. Saved runs hold the numbers of pipes and the codes of events, so a new pipe
takes a new number.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import product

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

CORES = {
    Arch.A2: (VECTOR_CORE,),
    Arch.A5: (replace(VECTOR_CORE, memories=(*VECTOR_CORE.memories, Memory.REGISTERS)),),
}

QUEUE_PIPES = {
    Position.VECIN: (Pipe.MTE2, Pipe.VECTOR),
    Position.VECOUT: (Pipe.VECTOR, Pipe.MTE3),
    Position.VECCALC: (Pipe.MTE2, Pipe.MTE3),
    Position.VECIN_VECOUT: (Pipe.MTE2, Pipe.MTE3),
}
"""The pipe that fills a queue's buffers, and the pipe that uses them up."""

_KINDS = [kind for kinds in CORES.values() for kind in kinds]
_ROUTES = [(*ends, pipe) for kind in _KINDS for ends, pipe in kind.routes.items()]

PIPES = tuple(sorted({pipe for kind in _KINDS for pipe in kind.pipes}))
PIPE_SLOTS = max(PIPES) + 1
"""The length of an array that goes by Pipe. Numbers may have gaps: go through PIPES, and index by each."""
LOADING_PIPES = tuple(sorted({pipe for source, _, pipe in _ROUTES if source is Memory.GM}))
STORING_PIPES = tuple(sorted({pipe for _, target, pipe in _ROUTES if target is Memory.GM}))


def route(arch: Arch, source: Memory, target: Memory) -> Pipe:
    return next(kind.routes[source, target] for kind in CORES[arch] if (source, target) in kind.routes)


def has_memory(arch: Arch, memory: Memory) -> bool:
    return any(memory in kind.memories for kind in CORES[arch])


def event(source: int, target: int) -> int:
    """The code of `HardEvent::SOURCE_TARGET`. The pipes that come before ALL share the first 16."""
    return Pipe.ALL * source + target if max(source, target) < Pipe.ALL else 16 * (source + 1) + target


def event_name(source: int, target: int) -> str:
    return f"{Pipe(source).word}_{Pipe(target).word}"


EVENTS = {
    event(source, target): (source, target)
    for kind in _KINDS
    for source, target in product(sorted(kind.pipes), repeat=2)
    if source is not target or source is Pipe.VECTOR
}
"""By code, the pipe that sets each event and the pipe that waits for it."""
