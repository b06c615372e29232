"""The library's functions of lanes, which kernels reach as `asc.adv.sin` and so on.

Each is one instruction here, with an estimated time. Without a `count` it covers all of its source.
"""

from typing import Protocol

from npuscope.language.intrinsic import Instruction
from npuscope.language.tensors import LocalTensor
from npuscope.machine.isa import Op

# fmt: off


class OfOne(Protocol):
    """dst = f(src). It leaves junk in `temp_buffer`, and with `is_reuse_source` it may in `src`."""

    def __call__(self, dst: LocalTensor, src: LocalTensor, count: int | None = None,
                 temp_buffer: LocalTensor | None = None, is_reuse_source: bool = False) -> None: ...


class OfTwo(Protocol):
    """dst = f(src0, src1). It leaves junk in `temp_buffer`."""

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
gelu: OfOne = Instruction(Op.GELU, OfOne)
lgamma: OfOne = Instruction(Op.LGAMMA, OfOne)
log2: OfOne = Instruction(Op.LOG2, OfOne)
log10: OfOne = Instruction(Op.LOG10, OfOne)
round: OfOne = Instruction(Op.ROUND, OfOne)
sigmoid: OfOne = Instruction(Op.SIGMOID, OfOne)
sign: OfOne = Instruction(Op.SIGN, OfOne)
silu: OfOne = Instruction(Op.SILU, OfOne)
sin: OfOne = Instruction(Op.SIN, OfOne)
sinh: OfOne = Instruction(Op.SINH, OfOne)
tan: OfOne = Instruction(Op.TAN, OfOne)
tanh: OfOne = Instruction(Op.TANH, OfOne)
trunc: OfOne = Instruction(Op.TRUNC, OfOne)
log: OfOne = Instruction(Op.LN, OfOne)
fmod: OfTwo = Instruction(Op.FMOD, OfTwo)
hypot: OfTwo = Instruction(Op.HYPOT, OfTwo)
power: OfTwo = Instruction(Op.POWER, OfTwo)
xor: OfTwo = Instruction(Op.COMPOSED_XOR, OfTwo)
