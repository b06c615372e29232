"""Vector calls that work lane by lane.

Each takes a `count` of elements, or a `mask`, `repeat_times` and strides. With `is_set_mask=False` it
ignores `mask` and uses the mask register.
"""

from typing import Any, Protocol, overload

from npuscope.language.intrinsic import Instruction, Mask, instruction, kernel_only
from npuscope.language.params import BinaryRepeatParams, CopyRepeatParams, UnaryRepeatParams
from npuscope.language.tensors import LocalTensor
from npuscope.machine.isa import CompareMode, Op, RoundMode, SelectMode

# fmt: off


class Unary(Protocol):
    """dst = f(src). On the 950, `keep_subnormals` stops exp, ln and the like from flushing them."""

    @overload
    def __call__(self, dst: LocalTensor, src: LocalTensor, count: int, *,
                 keep_subnormals: bool = False) -> None: ...
    @overload
    def __call__(self, dst: LocalTensor, src: LocalTensor, mask: Mask, repeat_times: int,
                 repeat_params: UnaryRepeatParams, is_set_mask: bool = True, *,
                 keep_subnormals: bool = False) -> None: ...


class Binary(Protocol):
    """dst = f(src0, src1). On the 950, `keep_subnormals` stops div from flushing them."""

    @overload
    def __call__(self, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: int,
                 is_set_mask: bool = True, *, keep_subnormals: bool = False) -> None: ...
    @overload
    def __call__(self, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, mask: Mask, repeat_times: int,
                 repeat_params: BinaryRepeatParams, is_set_mask: bool = True, *,
                 keep_subnormals: bool = False) -> None: ...


class WithScalar(Protocol):
    """dst = f(src, scalar). On the 910B, `round_en` makes shift_right add the last bit shifted out."""

    @overload
    def __call__(self, dst: LocalTensor, src: LocalTensor, scalar: float, count: int,
                 is_set_mask: bool = True) -> None: ...
    @overload
    def __call__(self, dst: LocalTensor, src: LocalTensor, scalar: float, mask: Mask, repeat_times: int,
                 repeat_params: UnaryRepeatParams, is_set_mask: bool = True, *,
                 round_en: bool = False) -> None: ...


abs: Unary = Instruction(Op.ABS, Unary)
exp: Unary = Instruction(Op.EXP, Unary)
ln: Unary = Instruction(Op.LN, Unary)
sqrt: Unary = Instruction(Op.SQRT, Unary)
rsqrt: Unary = Instruction(Op.RSQRT, Unary)
reciprocal: Unary = Instruction(Op.RECIPROCAL, Unary)
relu: Unary = Instruction(Op.RELU, Unary)
bitwise_not: Unary = Instruction(Op.NOT, Unary)
neg: Unary = Instruction(Op.NEG, Unary)

add: Binary = Instruction(Op.ADD, Binary)
sub: Binary = Instruction(Op.SUB, Binary)
mul: Binary = Instruction(Op.MUL, Binary)
div: Binary = Instruction(Op.DIV, Binary)
max: Binary = Instruction(Op.MAX, Binary)
min: Binary = Instruction(Op.MIN, Binary)
bitwise_and: Binary = Instruction(Op.AND, Binary)
bitwise_or: Binary = Instruction(Op.OR, Binary)
bitwise_xor: Binary = Instruction(Op.XOR, Binary)
fused_mul_add: Binary = Instruction(Op.FUSED_MUL_ADD, Binary)
"""dst = src0 * dst + src1"""
mul_add_dst: Binary = Instruction(Op.MUL_ADD_DST, Binary)
"""dst += src0 * src1"""
add_relu: Binary = Instruction(Op.ADD_RELU, Binary)
sub_relu: Binary = Instruction(Op.SUB_RELU, Binary)
fused_mul_add_relu: Binary = Instruction(Op.MUL_ADD_RELU, Binary)
add_relu_cast: Binary = Instruction(Op.ADD_RELU_CAST, Binary)
sub_relu_cast: Binary = Instruction(Op.SUB_RELU_CAST, Binary)
mul_cast: Binary = Instruction(Op.MUL_CAST, Binary)
add_deq_relu: Binary = Instruction(Op.ADD_DEQ_RELU, Binary)
"""From int32 to float16, by the factor of `set_deq_scale`."""

adds: WithScalar = Instruction(Op.ADDS, WithScalar)
muls: WithScalar = Instruction(Op.MULS, WithScalar)
maxs: WithScalar = Instruction(Op.MAXS, WithScalar)
mins: WithScalar = Instruction(Op.MINS, WithScalar)
leaky_relu: WithScalar = Instruction(Op.LEAKY_RELU, WithScalar)
axpy: WithScalar = Instruction(Op.AXPY, WithScalar)
"""dst += scalar * src"""
shift_left: WithScalar = Instruction(Op.SHIFT_LEFT, WithScalar)
shift_right: WithScalar = Instruction(Op.SHIFT_RIGHT, WithScalar)


@instruction(Op.COPY)
def copy(dst: LocalTensor, src: LocalTensor, mask: Mask, repeat_time: int, repeat_params: CopyRepeatParams,
         is_set_mask: bool = True) -> None:
    """A masked, strided move within UB."""


@overload
def duplicate(dst: LocalTensor, scalar: float, count: int) -> None: ...
@overload
def duplicate(dst: LocalTensor, scalar: float, mask: Mask, repeat_times: int, dst_block_stride: int,
              dst_repeat_stride: int, is_set_mask: bool = True) -> None: ...
@instruction(Op.DUPLICATE)
def duplicate(*arguments: Any, **keywords: Any) -> None:
    """Fill `dst` with `scalar`."""


@overload
def create_vec_index(dst: LocalTensor, first_value: float, count: int) -> None: ...
@overload
def create_vec_index(dst: LocalTensor, first_value: float, mask: Mask, repeat_times: int,
                     dst_block_stride: int, dst_repeat_stride: int) -> None: ...
@instruction(Op.CREATE_VEC_INDEX)
def create_vec_index(*arguments: Any, **keywords: Any) -> None:
    """Fill `dst` with `first_value`, `first_value + 1` and so on."""


@overload
def cast(dst: LocalTensor, src: LocalTensor, round_mode: RoundMode, count: int) -> None: ...
@overload
def cast(dst: LocalTensor, src: LocalTensor, round_mode: RoundMode, mask: Mask, repeat_times: int,
         repeat_params: UnaryRepeatParams, is_set_mask: bool = True) -> None: ...
@instruction(Op.CAST)
def cast(*arguments: Any, **keywords: Any) -> None:
    """Convert to the type of `dst`. Integers saturate. A repeat has the lanes of the wider type."""


@overload
def cast_deq(dst: LocalTensor, src: LocalTensor, count: int, is_vec_deq: bool = True,
             half_block: bool = True) -> None: ...
@overload
def cast_deq(dst: LocalTensor, src: LocalTensor, mask: Mask, repeat_times: int,
             repeat_params: UnaryRepeatParams, is_set_mask: bool = True, is_vec_deq: bool = True,
             half_block: bool = True) -> None: ...
def cast_deq(*arguments: Any, **keywords: Any) -> None:
    """Scale int16 to bytes in the upper or lower half of each block, or int32 to float16."""
    kernel_only()


@overload
def compare(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, cmp_mode: CompareMode,
            count: int) -> None: ...
@overload
def compare(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, cmp_mode: CompareMode, mask: Mask,
            repeat_times: int, repeat_params: BinaryRepeatParams, is_set_mask: bool = True) -> None: ...
@overload
def compare(src0: LocalTensor, src1: LocalTensor, cmp_mode: CompareMode, mask: Mask,
            repeat_params: BinaryRepeatParams, is_set_mask: bool = True) -> None: ...
@instruction(Op.COMPARE)
def compare(*arguments: Any, **keywords: Any) -> None:
    """Write one bit an element. The 910B compares whole 256-byte repeats only, and skips the tail.

    Without `dst`, the bits of one repeat go to the compare mask register.
    """


@overload
def compare_scalar(dst: LocalTensor, src0: LocalTensor, src1_scalar: float, cmp_mode: CompareMode,
                   count: int) -> None: ...
@overload
def compare_scalar(dst: LocalTensor, src0: LocalTensor, src1_scalar: float, cmp_mode: CompareMode, mask: Mask,
                   repeat_times: int, repeat_params: UnaryRepeatParams, is_set_mask: bool = True) -> None: ...
@instruction(Op.COMPARE_SCALAR)
def compare_scalar(*arguments: Any, **keywords: Any) -> None:
    """As `compare`, against one number."""


@overload
def select(dst: LocalTensor, sel_mask: LocalTensor, src0: LocalTensor, src1: LocalTensor | float,
           sel_mode: SelectMode, count: int) -> None: ...
@overload
def select(dst: LocalTensor, sel_mask: LocalTensor, src0: LocalTensor, src1: LocalTensor | float,
           sel_mode: SelectMode, mask: Mask, repeat_times: int, repeat_params: BinaryRepeatParams,
           is_set_mask: bool = True) -> None: ...
@overload
def select(dst: LocalTensor, sel_mask: LocalTensor, src0: LocalTensor, repeat_times: int,
           repeat_params: BinaryRepeatParams) -> None: ...
@overload
def select(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, repeat_times: int,
           repeat_params: BinaryRepeatParams, sel_mode: SelectMode) -> None: ...
@instruction(Op.SELECT)
def select(*arguments: Any, **keywords: Any) -> None:
    """Take `src0` where the bit of `sel_mask` is 1, and `src1` elsewhere.

    The last two forms take what they lack from the compare mask register, and obey the mask register.
    """
