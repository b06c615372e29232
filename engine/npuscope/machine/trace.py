"""What the machine records: one row for each instruction, and the side tables that rows point into."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.architecture import NO_CUBE, VECTOR_ONLY, CubeSizes, Mix, Pipe
from npuscope.machine.call import TENSOR_SHIFT
from npuscope.machine.cube import GIVEN
from npuscope.machine.isa import Arch
from npuscope.machine.layouts import LAYOUT_FIELDS
from npuscope.machine.spaces import LocalSpace, local_space
from npuscope.support.translation import tr

ABSENT = -1
OUR_LIBRARY = "npuscope"

_ASKED = (
    *("site", "op", "dtype", "src_dtype", "mode", "options", "span"),
    # The pipe that the instruction occupies. A barrier on all pipes, SyncAll and Exit are on the scalar pipe.
    "pipe",
)
_OPERANDS = (
    # UB operands and the bytes from each one's start to its last byte; ABSENT and 0 where unused.
    # In a vector function's body they are register numbers. `reads_dst` marks an accumulating operation.
    *("dst", "src0", "src1", "src2", "dst_bytes", "src0_bytes", "src1_bytes", "src2_bytes", "reads_dst"),
    # Strides, in blocks.
    *("dst_block", "src0_block", "src1_block", "dst_repeat", "src0_repeat", "src1_repeat"),
)
# 256-byte passes of `lanes` lanes each. In every pass the mask selects lanes; the last one ends after
# `last_lanes`. Of the `total_lanes` of all passes, `active_lanes` do work.
LANE_FIELDS = ("repeats", "lanes", "last_lanes", "mask_low", "mask_high", "active_lanes", "total_lanes")
# Copies: `bursts` of `burst_bytes`, starting `gm_pitch` and `ub_pitch` bytes apart. A UB to UB copy
# reads at `gm_pitch`. In GM they end `gm_high` past the row's address.
_BURSTS = ("bursts", "burst_bytes", "gm_pitch", "ub_pitch", "gm_high", "left_pad", "right_pad")
_EFFECTS = (
    # What a copy moves to or from GM, whether the instruction stores there, and by which Atomic.
    *("gm_bytes", "writes_gm", "atomic"),
    # Flags: `target` waits for `source`, on flag `flag`. A barrier has its pipe in `target`.
    *("source", "target", "flag"),
    # A vector function's index into `Trace.bodies`, or TransDataTo5HD's into `Trace.address_lists`.
    "body",
    # Scalar work since the row before: queue calls, InitBuffer calls, and writes of mask or mode registers.
    *("queue_calls", "buffer_inits", "state_writes"),
    # Whether the call itself makes the scalar pipe wait for its result, as ReduceSum does on the A2.
    "blocks_scalar",
    # The threads of a SIMT function, or the operations or the requests of its warps.
    "issues",
    # The Unit that carries it out, and whether its passes run as one stretch.
    *("unit", "dense"),
    # The Kinds of core that skip it, and which core of the block, from 1, holds its `dst`, if another does.
    *("absent_from", "peer"),
    # Mmad's sizes, with the bits of fraction that HF32 keeps. A copy of the Cube has `matrices` of m × n.
    *("m", "k", "n", "matrices", "hf32", "unit_flag"),
    # The stride of a sliding window, and the rows of the feature map that it passes to fill a fractal.
    *("window_stride", "window_rows"),
    # Whether Fixpipe scales what it stores, and cuts it off at zero.
    *("scaled", "relu"),
)
_FOR_UNITS = (
    # GatherMask makes `rounds` rounds over `round_lanes` lanes, each of which may take several passes.
    *("rounds", "round_lanes"),
    # The arithmetic, the types that it works in, and the compare outcomes or special values that apply.
    *("arithmetic", "read_as", "write_as", "atomic_dtype", "accepts", "saturate", "flush"),
    # The later steps of a compound instruction, the bits of Saturation, and whether `dst` is in half blocks.
    *("casts", "then", "control", "half_blocks"),
    # The unsigned type as wide as a register lane, and the place in such a lane of a narrower element.
    *("mask_dtype", "layout"),
    # A library call's scratch is `src2`: of the `scratch_room` bytes that it was given, it spoils pieces.
    *("scratch_room", "scratch_pitch", "scratch_piece"),
    # The rows that a call of the Cube comes to, and how far this one's GM lies from the call's address.
    *("pieces", "gm_offset", "element_bits"),
    *(f"{side}_{name}" for side in ("from", "to") for name in LAYOUT_FIELDS),
    *(f"given_{name}" for name in GIVEN),
)

FORM_FIELDS = (*_ASKED, *_OPERANDS, *LANE_FIELDS, *_BURSTS, *_EFFECTS, *_FOR_UNITS)
FACTS = (*_ASKED, *LANE_FIELDS, *_EFFECTS)
"""The fields that may be read outside the machine. The rest are for its units: others have `Trace.views`."""

FORM = np.dtype([(name, np.int64) for name in FORM_FIELDS], align=True)
"""An instruction, decoded: all that it has in common with other issues of it."""

STEP = np.dtype([("address", np.int64), ("value", np.int64), ("form", np.int32), ("active", np.int32)])
"""One register operation of a vector function, with the lanes that its mask enabled."""

BUFFER = np.dtype(
    [
        (name, np.int64)
        for name in ("core", "site", "address", "bytes", "position", "slot", "slots", "first_row", "end_row")
    ]
)
"""A piece of the local space, reserved from `first_row` up to `end_row`: buffer `slot` of the `slots` that
one call made. Its name is the site's. A tensor at a fixed address has `slots` 0."""

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


class Frame(NamedTuple):
    """One level of a call stack: a line, and the function that it is in."""

    file: str
    line: int
    function: str


@dataclass(frozen=True)
class Site:
    """Where a call is written, and by which calls the kernel came there.

    `name` is the variable that a buffer or queue is known by.
    """

    file: str
    line: int
    name: str = ""
    function: str = ""
    callers: tuple[Frame, ...] = ()
    """From the entry inwards. Recursion is folded back to the first call from a line."""
    library: tuple[Frame, ...] = ()
    """The frames beneath this line, if it calls Huawei's library. Their files are not among the sources."""

    @property
    def stack(self) -> tuple[Frame, ...]:
        return (*self.callers, Frame(self.file, self.line, self.function), *self.library)


@dataclass(frozen=True)
class Finding:
    """One cause of trouble. `row` is its first occurrence, or the last row before it."""

    kind: str
    severity: Severity
    file: str
    line: int
    message: str
    count: int = 1
    other_line: int | None = None
    row: int = ABSENT


@dataclass(frozen=True)
class Tensor:
    """A GM tensor of the launch. `initial` holds its first bytes, if the kernel reads it."""

    name: str
    dtype: DType
    shape: tuple[int, ...]
    nbytes: int
    initial: NDArray[np.uint8] | None
    written: bool
    junk: bool = False
    """Whether it started as junk, as memory does on a device when nobody clears it."""

    def slice_name(self, start: int, end: int) -> str:
        """Some of its bytes as a slice of its flattened elements, such as `y[11:16]`."""
        first, last = start // self.dtype.size, (end - 1) // self.dtype.size
        return f"{self.name}[{first}]" if first == last else f"{self.name}[{first}:{last + 1}]"


@dataclass(frozen=True, eq=False)
class Trace:
    """Rows are grouped by core, in program order: core `c` has `first_row[c]` up to `first_row[c + 1]`.

    A core that ran to its end closes with an Exit row. A block of the launch has the cores of its `mix`.
    """

    arch: Arch
    ub_bytes: int
    auto_sync: bool
    first_row: NDArray[np.int64]
    form: NDArray[np.int32]
    """Index into `forms`."""
    address: NDArray[np.int64]
    """The GM address of a copy or a GM access, or the UB address of a GetValue or SetValue, or of the
    buffer on whose behalf a queue call issues a flag."""
    value: NDArray[np.int64]
    """The raw bits of the scalar operand; for GetValue and GatherMask, the result; for Gather, the bytes
    from `src0` to the end of the furthest element read; for a flag or barrier that a queue or TPipe call
    issues, that call's Op."""
    scalar_ops: NDArray[np.uint32]
    """Integer operations and branches since the row before."""
    float_ops: NDArray[np.uint32]
    """Floating-point operations and conversions since the row before."""
    forms: NDArray[Any]
    """Of dtype FORM."""
    views: NDArray[Any]
    """By form and operand, of dtype `views.VIEW`."""
    bodies: tuple[NDArray[Any], ...]
    """Each distinct vector function, of dtype STEP."""
    buffers: NDArray[Any]
    """Of dtype BUFFER."""
    turns: NDArray[np.int64]
    """(core, first row, end row) of each stretch of execution, in an order that reproduces the run."""
    handoffs: NDArray[np.int64]
    """(row, awaited row), sorted: a read that polled GM and the store that ended that, or a cross-core wait
    and each of the sets that it needed."""
    tensors: tuple[Tensor, ...]
    sites: Sequence[Site]
    sources: Mapping[str, str]
    """The text of each file that a site names."""
    findings: tuple[Finding, ...]
    """What the machine noticed while executing."""
    address_lists: tuple[tuple[int, ...], ...] = ()
    """The 16 destination and 16 source blocks of each distinct TransDataTo5HD."""
    strict: bool = False
    """Whether warnings count as errors."""
    printed: str = ""
    """What the kernel wrote with printf and DumpTensor."""
    library: str = ""
    """Whose high-level calls a C++ kernel made, if any: OUR_LIBRARY, or such as `asc-devkit 3fa9c1d2`."""

    thread_stores: NDArray[np.uint8] = field(default_factory=lambda: np.empty(0, np.uint8))
    """What SIMT threads left in memory. The `value` of a row that writes is where its bytes start here."""
    mix: Mix = VECTOR_ONLY
    cube: CubeSizes = NO_CUBE

    def __len__(self) -> int:
        return len(self.form)

    @property
    def blocks(self) -> int:
        return self.cores // self.mix.size

    @property
    def pipes(self) -> tuple[Pipe, ...]:
        return self.mix.pipes

    @property
    def space(self) -> LocalSpace:
        """Where each memory lies among the addresses of views and buffers."""
        return local_space(self.ub_bytes, self.cube)

    @property
    def local_bytes(self) -> int:
        """How much of that space this launch can reach."""
        return self.space.nbytes if self.mix.cubes else self.ub_bytes

    @property
    def cores(self) -> int:
        return len(self.first_row) - 1

    def core_of(self, rows: Any) -> Any:
        return np.searchsorted(self.first_row, rows, side="right") - 1

    def turn_of(self, rows: Any) -> Any:
        """The number of the turn in which the machine carried out each row."""
        by_row = np.argsort(self.turns[:, 1])
        return by_row[np.searchsorted(self.turns[by_row, 1], rows, "right") - 1]

    def without_tensors(self) -> "Trace":
        """All that timing needs: the tensors keep their names and sizes, but not their bytes."""
        return replace(self, tensors=tuple(replace(tensor, initial=None) for tensor in self.tensors))

    def site_of(self, row: int) -> Site:
        return self.sites[int(self.forms["site"][self.form[row]])]


def buffer_name(buffer: Any, sites: Sequence[Site]) -> str:
    site = sites[buffer["site"]]
    name = site.name or tr("the buffer of line {line}", line=site.line)
    return tr("buffer {slot} of {name}", slot=buffer["slot"], name=name) if buffer["slots"] > 1 else name


def split_gm(address: Any) -> tuple[Any, Any]:
    """The tensor number and byte offset of a GM address, or of an array of them."""
    slot = (address + (1 << (TENSOR_SHIFT - 1))) >> TENSOR_SHIFT
    return slot - 1, address - (slot << TENSOR_SHIFT)
