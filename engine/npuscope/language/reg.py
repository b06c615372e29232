"""The 950's register calls (`MicroAPI`, or `Reg`, in Ascend C).

    with asc.reg.vector_function():
        a = asc.reg.RegTensor(x.dtype)
        for i in range(passes):
            mask, left = asc.reg.update_mask(x.dtype, left)
            asc.reg.load_aligned(a, x[i * lanes :])
            asc.reg.abs(a, a, mask)
            asc.reg.store_aligned(y[i * lanes :], a, mask)

A LocalTensor stands for a UB pointer. Lanes that a mask leaves out become zero. `copy` keeps them, as do
`add`, `max`, `min`, `duplicate` and `cast` with `merge`.
"""

from contextlib import AbstractContextManager
from enum import IntEnum
from typing import Protocol

from npuscope.language.datatypes import DataType
from npuscope.language.intrinsic import Instruction, instruction, kernel_only
from npuscope.language.tensors import LocalTensor
from npuscope.machine.isa import REPEAT, CompareMode, MaskPattern, Op, RoundMode

VECTOR_BYTES = REPEAT
"""Bytes of one register."""


class HighLowPart(IntEnum):
    LOWEST = 0
    HIGHEST = 1


class RegLayout(IntEnum):
    """Which of the narrow lanes within each wide lane a cast reads or writes."""

    ZERO = 0
    ONE = 1
    TWO = 2
    THREE = 3


class MemType(IntEnum):
    """The accesses of a vector function to UB."""

    VEC_STORE = 0
    VEC_LOAD = 1
    VEC_ALL = 4


def vector_function() -> AbstractContextManager[None]:
    """The `with` block that holds register calls. It runs on the vector pipe as one instruction."""
    kernel_only()


class RegTensor:
    """A 256-byte register."""

    dtype: DataType

    def __init__(self, dtype: DataType) -> None:
        kernel_only()

    def reinterpret_cast(self, dtype: DataType) -> "RegTensor":
        """The same register as another type."""
        kernel_only()


class MaskReg:
    """256 bits, one for each byte of a register. A lane obeys the bit of its first byte."""

    def __init__(self) -> None:
        kernel_only()


class UnalignReg:
    """Holds the partial block between one unaligned access and the next."""

    def __init__(self) -> None:
        kernel_only()


def create_mask(dtype: DataType, pattern: MaskPattern = MaskPattern.ALL) -> MaskReg:
    """A mask with a fixed pattern of lanes."""
    kernel_only()


def update_mask(dtype: DataType, count: int) -> tuple[MaskReg, int]:
    """The mask of the first `count` lanes, and the count that is left after one register."""
    kernel_only()


# fmt: off


class Unary(Protocol):
    def __call__(self, dst: RegTensor, src: RegTensor, mask: MaskReg, *,
                 keep_subnormals: bool = False) -> None: ...


class Binary(Protocol):
    def __call__(self, dst: RegTensor, src0: RegTensor, src1: RegTensor, mask: MaskReg, *,
                 keep_subnormals: bool = False) -> None: ...


class Merging(Protocol):
    def __call__(self, dst: RegTensor, src0: RegTensor, src1: RegTensor, mask: MaskReg, *,
                 merge: bool = False) -> None: ...


class WithScalar(Protocol):
    def __call__(self, dst: RegTensor, src: RegTensor, scalar: float, mask: MaskReg) -> None: ...


class Reduce(Protocol):
    """The result goes to lane 0; max and min put its index in lane 1."""

    def __call__(self, dst: RegTensor, src: RegTensor, mask: MaskReg) -> None: ...


class MaskLogic(Protocol):
    def __call__(self, dst: MaskReg, src0: MaskReg, src1: MaskReg, mask: MaskReg) -> None: ...


# fmt: on

abs: Unary = Instruction(Op.ABS, Unary)
exp: Unary = Instruction(Op.EXP, Unary)
ln: Unary = Instruction(Op.LN, Unary)
sqrt: Unary = Instruction(Op.SQRT, Unary)
relu: Unary = Instruction(Op.RELU, Unary)
bitwise_not: Unary = Instruction(Op.NOT, Unary)
neg: Unary = Instruction(Op.NEG, Unary)

add: Merging = Instruction(Op.ADD, Merging)
sub: Binary = Instruction(Op.SUB, Binary)
mul: Binary = Instruction(Op.MUL, Binary)
div: Binary = Instruction(Op.DIV, Binary)
max: Merging = Instruction(Op.MAX, Merging)
min: Merging = Instruction(Op.MIN, Merging)
bitwise_and: Binary = Instruction(Op.AND, Binary)
bitwise_or: Binary = Instruction(Op.OR, Binary)
bitwise_xor: Binary = Instruction(Op.XOR, Binary)
fused_mul_add: Binary = Instruction(Op.FUSED_MUL_ADD, Binary)
mul_add_dst: Binary = Instruction(Op.MUL_ADD_DST, Binary)

adds: WithScalar = Instruction(Op.ADDS, WithScalar)
muls: WithScalar = Instruction(Op.MULS, WithScalar)
maxs: WithScalar = Instruction(Op.MAXS, WithScalar)
mins: WithScalar = Instruction(Op.MINS, WithScalar)
leaky_relu: WithScalar = Instruction(Op.LEAKY_RELU, WithScalar)
axpy: WithScalar = Instruction(Op.AXPY, WithScalar)
shift_left: WithScalar = Instruction(Op.SHIFT_LEFT, WithScalar)
shift_right: WithScalar = Instruction(Op.SHIFT_RIGHT, WithScalar)

reduce_sum: Reduce = Instruction(Op.REDUCE_SUM, Reduce)
reduce_max: Reduce = Instruction(Op.REDUCE_MAX, Reduce)
reduce_min: Reduce = Instruction(Op.REDUCE_MIN, Reduce)

mask_and: MaskLogic = Instruction(Op.MASK_AND, MaskLogic)
mask_or: MaskLogic = Instruction(Op.MASK_OR, MaskLogic)
mask_xor: MaskLogic = Instruction(Op.MASK_XOR, MaskLogic)


@instruction(Op.COPY)
def copy(dst: RegTensor, src: RegTensor, mask: MaskReg | None = None, *, merge: bool = True) -> None:
    """`Move`: the lanes that `mask` leaves out keep their values. The chip has no other mode."""


@instruction(Op.MASK_NOT)
def mask_not(dst: MaskReg, src: MaskReg, mask: MaskReg) -> None:
    """Invert the bits that `mask` enables, and clear the others."""


@instruction(Op.MASK_PACK)
def mask_pack(dst: MaskReg, src: MaskReg, part: HighLowPart = HighLowPart.LOWEST) -> None:
    """Make a mask fit lanes of half the width: every second bit goes to one half of `dst`."""


@instruction(Op.MASK_UNPACK)
def mask_unpack(dst: MaskReg, src: MaskReg, part: HighLowPart = HighLowPart.LOWEST) -> None:
    """Make a mask fit lanes of twice the width: one half of `src` goes to every second bit."""


@instruction(Op.DUPLICATE)
def duplicate(dst: RegTensor, scalar: float, mask: MaskReg | None = None, *, merge: bool = False) -> None:
    """Put `scalar` in every lane."""


@instruction(Op.CREATE_VEC_INDEX)
def arange(dst: RegTensor, first_value: float) -> None:
    """Put `first_value + i` in lane i."""


@instruction(Op.CAST)
def cast(
    dst: RegTensor,
    src: RegTensor,
    round_mode: RoundMode,
    mask: MaskReg,
    layout: RegLayout = RegLayout.ZERO,
    *,
    merge: bool = False,
) -> None:
    """Convert in place within each lane of the wider type."""


@instruction(Op.COMPARE)
def compare(dst: MaskReg, src0: RegTensor, src1: RegTensor, cmp_mode: CompareMode, mask: MaskReg) -> None:
    """Set the bit of each enabled lane for which the comparison holds."""


@instruction(Op.COMPARE_SCALAR)
def compare_scalar(dst: MaskReg, src: RegTensor, scalar: float, cmp_mode: CompareMode, mask: MaskReg) -> None:
    """As `compare`, against one number."""


@instruction(Op.SELECT)
def select(dst: RegTensor, src0: RegTensor, src1: RegTensor, mask: MaskReg) -> None:
    """Take `src0` where `mask` is set, and `src1` elsewhere."""


@instruction(Op.LOAD_ALIGNED)
def load_aligned(dst: RegTensor, pointer: LocalTensor) -> None:
    """Load all 256 bytes from a 32-byte boundary."""


@instruction(Op.LOAD_BROADCAST)
def load_broadcast(dst: RegTensor, pointer: LocalTensor) -> None:
    """Load one element into every lane."""


@instruction(Op.LOAD_UNPACKED)
def load_unpacked(dst: RegTensor, pointer: LocalTensor) -> None:
    """Load 128 bytes, each element into the low half of a lane twice as wide."""


@instruction(Op.LOAD_BLOCKS)
def load_blocks(dst: RegTensor, pointer: LocalTensor, src_blk_stride: int, mask: MaskReg) -> None:
    """Load eight blocks that start `src_blk_stride` blocks apart."""


@instruction(Op.LOAD_UNALIGNED_PRE)
def load_unaligned_pre(unaligned: UnalignReg, pointer: LocalTensor) -> None:
    """Cache the block that holds `pointer`, for `load_unaligned`."""


@instruction(Op.LOAD_UNALIGNED)
def load_unaligned(dst: RegTensor, unaligned: UnalignReg, pointer: LocalTensor) -> None:
    """Load 256 bytes from any element."""


@instruction(Op.STORE_ALIGNED)
def store_aligned(pointer: LocalTensor, src: RegTensor, mask: MaskReg) -> None:
    """Store the enabled lanes, each in its own place, from a 32-byte boundary."""


@instruction(Op.STORE_FIRST)
def store_first(pointer: LocalTensor, src: RegTensor, mask: MaskReg | None = None) -> None:
    """Store lane 0. The chip ignores `mask`."""


@instruction(Op.STORE_PACKED)
def store_packed(pointer: LocalTensor, src: RegTensor, mask: MaskReg) -> None:
    """Store the low half of each lane that is twice as wide as the elements of `pointer`."""


@instruction(Op.STORE_BLOCKS)
def store_blocks(pointer: LocalTensor, src: RegTensor, dst_blk_stride: int, mask: MaskReg) -> None:
    """Store eight blocks that start `dst_blk_stride` blocks apart."""


@instruction(Op.STORE_UNALIGNED)
def store_unaligned(pointer: LocalTensor, src: RegTensor, unaligned: UnalignReg, elements: int) -> None:
    """Store the first `elements` lanes at any element. The pointer does not advance by itself."""


@instruction(Op.STORE_UNALIGNED_POST)
def store_unaligned_post(pointer: LocalTensor, unaligned: UnalignReg) -> None:
    """Write out what a run of `store_unaligned` left in `unaligned`. `pointer` is where the run ends."""


def local_mem_bar(src: MemType = MemType.VEC_ALL, dst: MemType = MemType.VEC_ALL) -> None:
    """Make this function's later accesses of the kind `dst` wait for its earlier ones of the kind `src`."""
    kernel_only()
