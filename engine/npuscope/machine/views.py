"""Where each operand of an instruction lies, and what is done with it.

The decoder makes a form's views, beside the rule that places each operand. Whatever looks at a trace takes
geometry from them alone, so that it needs no change for a new instruction.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import Memory
from npuscope.machine.isa import BLOCK
from npuscope.machine.trace import ABSENT, Trace

OPERANDS = ("dst", "src0", "src1", "src2", "address")
DST, SRC0, SRC1, SRC2, ADDRESS = range(len(OPERANDS))
"""A form has a view for each operand of a call. The last is placed by the row, or by the step of a vector
function: its `start` counts from their address."""


class Role(IntEnum):
    """What an operand is for."""

    DATA = 0
    MASK = 1
    """Its bits pick one source or the other."""
    PREDICATE = 2
    """Its bits turn lanes off."""
    OFFSETS = 3
    PATTERN = 4
    INDICES = 5
    SCRATCH = 6
    """A library call's."""
    WORK = 7
    """A reduction's work tensor."""
    CARRY = 8
    """The register that holds what is left over between unaligned accesses."""


class Trait(IntEnum):
    """Bits of a view's `traits`."""

    READS = 1 << 0
    WRITES = 1 << 1
    MERGES = 1 << 2
    """Lanes of a register that are turned off keep what they held."""
    SPOILS = 1 << 3
    """It is left holding junk: all of it, or if it is PADDED its padding."""
    PADDED = 1 << 4
    """Each round is filled up before and after its data."""
    PACKED = 1 << 5
    """It holds a bit for each lane."""
    PAIRS = 1 << 6
    """Each lane has a value in one half and its index in the other."""
    INDEX_FIRST = 1 << 7
    LANEWISE = 1 << 8
    """Its lanes line up with those that the instruction works on."""
    MASKED = 1 << 9
    """A lane is touched only if one of the instruction's lanes that it stands for is active."""
    BANKED = 1 << 10
    """Its strides are the kernel's choice, and decide which banks of UB it meets."""
    BURSTS = 1 << 11
    """Its rounds are the bursts of a copy."""
    SPREADS = 1 << 12
    """Each of its rounds goes to the destination several times over."""
    LISTED = 1 << 13
    """A round is 16 blocks or half blocks, whose places are in the form's entry of `Trace.address_lists`."""
    BY_STEPS = 1 << 14
    """Which of its bytes are touched follows from the steps of the form's body."""
    IN_BLOCK = 1 << 15
    """It ends with the block in which it starts."""
    UNBOUNDED = 1 << 16
    """It need not lie within one buffer."""
    HALF_BLOCKS = 1 << 17
    """Its lanes fill half of each block."""
    PEER = 1 << 18
    """It is in the memory of another core of the block: the form's `peer`."""
    INDEXED = 1 << 24
    """A register says which of the bytes within its reach are touched."""


class View(NamedTuple):
    """`rounds` of `length` bytes, `pitch` bytes apart. Each has `lanes` lanes of `bits`, after `lead` bytes.

    Within a round, blocks are `block` blocks apart. Addresses may be arrays, and so may the fields.
    """

    memory: int = Memory.NONE
    role: int = Role.DATA
    traits: int = 0
    dtype: int = 0
    start: int = ABSENT
    """A byte, or the number of a register."""
    nbytes: int = 0
    """From `start` to the end of the last round. Zero for a register, and within a vector function."""
    rounds: int = 0
    pitch: int = 0
    length: int = 0
    lanes: int = 0
    bits: int = 0
    block: int = 1
    lead: int = 0
    per_value: int = 0
    """Unless this is zero, the operand reaches only so many bytes for each of its row's or step's `value`."""

    @staticmethod
    def of_columns(views: NDArray[Any]) -> Any:
        """A View whose every field is a column of `views`."""
        return View._make(views[name] for name in View._fields)

    def has(self, trait: Trait) -> Any:
        return self.traits & trait != 0

    @property
    def span(self) -> Any:
        """The bytes of the last round, with its padding."""
        return self.nbytes - (self.rounds - 1) * self.pitch

    @property
    def is_one_stretch(self) -> bool:
        """Whether each block follows the last, from round to round too."""
        is_gapless = self.block == 1 and not self.has(Trait.HALF_BLOCKS)
        return is_gapless and (self.rounds == 1 or self.pitch == self.length)

    def meets(self, other: "View") -> bool:
        """Whether the two overlap, from their starts to their ends."""
        return bool(self.nbytes) and -self.nbytes < self.start - other.start < other.nbytes

    def bit_of(self, round_: Any, lane: Any) -> Any:
        """Where a lane starts, in bits."""
        blocks, within = divmod(lane * self.bits, 8 * BLOCK >> self.has(Trait.HALF_BLOCKS))
        return 8 * (self.start + self.lead + round_ * self.pitch + blocks * self.block * BLOCK) + within

    def byte_of(self, round_: Any, lane: Any) -> Any:
        return self.bit_of(round_, lane) // 8

    def address_of(self, position: Any) -> Any:
        """Where a byte of the data lies, counting through all rounds."""
        round_, byte = divmod(position, self.length)
        return self.start + self.lead + round_ * self.pitch + byte + (byte & -BLOCK) * (self.block - 1)

    def position_of(self, address: Any) -> Any:
        """Which byte of the data lies at an address, or ABSENT. Of rounds that overlap, the last counts.

        It ignores `block`.
        """
        into, last = address - self.start, self.rounds - 1
        round_ = np.where(self.pitch, np.minimum(into // np.maximum(self.pitch, 1), last), last)
        byte = into - round_ * self.pitch - self.lead
        return np.where((into >= 0) & (byte >= 0) & (byte < self.length), round_ * self.length + byte, ABSENT)


VIEW = np.dtype([(name, np.int64) for name in View._fields], align=True)
UNUSED = View()


def views_of(trace: Trace, form: int) -> list[View]:
    """One form's, by operand."""
    return list(map(View._make, trace.views[form].tolist()))


def gm_reach(views: NDArray[Any]) -> Any:
    """By form: the bytes of GM from its row's address to the end of the last that it touches, or zero."""
    placed = views[..., ADDRESS]
    return placed["nbytes"] * (placed["memory"] == Memory.GM)


def bursts_of(views: NDArray[Any]) -> View:
    """By form: the side of a copy that is in GM, or else its source. What is no copy has no rounds."""
    sides = [views[..., operand] for operand in (ADDRESS, SRC0)]
    found = np.array(UNUSED, VIEW)
    for side in reversed(sides):
        found = np.where(side["traits"] & Trait.BURSTS, side, found)
    return View.of_columns(found[()])


def joined(views: NDArray[Any]) -> NDArray[Any]:
    """The views, with a single round where their rounds leave no gap."""
    views, gapless = views.copy(), (views["rounds"] < 2) | (views["pitch"] <= views["length"])
    views["rounds"][gapless] = 1
    views["length"][gapless] = views["pitch"][gapless] = views["nbytes"][gapless]
    return views


def memory_steps(body: NDArray[Any], views: NDArray[Any], stores: bool) -> NDArray[Any]:
    """The register stores, or the loads, among the steps of a vector function."""
    chosen = views["traits"][:, ADDRESS] & (Trait.WRITES if stores else Trait.READS) > 0
    return body[chosen[body["form"]]]
