"""The library's functions of lanes, which kernels reach as `asc.adv.sin` and so on.

Each is one instruction here, with an estimated time. Without a `count` it covers all of its source.
"""

from typing import Protocol

from npuscope.asc.intrinsic import Instruction
from npuscope.asc.tensors import LocalTensor
from npuscope.machine.isa import Op

# fmt: off


class OfOne(Protocol):
    """dst = f(src). `temp_buffer` is left untouched."""

    def __call__(self, dst: LocalTensor, src: LocalTensor, count: int | None = None,
                 temp_buffer: LocalTensor | None = None, is_reuse_source: bool = False) -> None: ...


class OfTwo(Protocol):
    """dst = f(src0, src1). `temp_buffer` is left untouched."""

    def __call__(self, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: int | None = None,
                 temp_buffer: LocalTensor | None = None, is_reuse_source: bool = False) -> None: ...


acos: OfOne = Instruction(Op.ACOS, OfOne)
acosh: OfOne = Instruction(Op.ACOSH, OfOne)
asin: OfOne = Instruction(Op.ASIN, OfOne)
asinh: OfOne = Instruction(Op.ASINH, OfOne)
atan: OfOne = Instruction(Op.ATAN, OfOne)
atanh: OfOne = Instruction(Op.ATANH, OfOne)
ceil: OfOne = Instruction(Op.CEIL, OfOne)
cos: OfOne = Instruction(Op.COS, OfOne)
cosh: OfOne = Instruction(Op.COSH, OfOne)
erf: OfOne = Instruction(Op.ERF, OfOne)
erfc: OfOne = Instruction(Op.ERFC, OfOne)
floor: OfOne = Instruction(Op.FLOOR, OfOne)
frac: OfOne = Instruction(Op.FRAC, OfOne)
lgamma: OfOne = Instruction(Op.LGAMMA, OfOne)
round: OfOne = Instruction(Op.ROUND, OfOne)
sign: OfOne = Instruction(Op.SIGN, OfOne)
sin: OfOne = Instruction(Op.SIN, OfOne)
sinh: OfOne = Instruction(Op.SINH, OfOne)
tan: OfOne = Instruction(Op.TAN, OfOne)
tanh: OfOne = Instruction(Op.TANH, OfOne)
trunc: OfOne = Instruction(Op.TRUNC, OfOne)
log: OfOne = Instruction(Op.LN, OfOne)
power: OfTwo = Instruction(Op.POWER, OfTwo)
xor: OfTwo = Instruction(Op.COMPOSED_XOR, OfTwo)
