"""How many vector instructions a library call stands for.

These are estimates, from the usual ways to compute each function: a range reduction, a polynomial and the
fixes for special values. An Exp, Ln or Div counts as two. A profile's `library` entry prices each
instruction, and an entry under a call's own name replaces the whole estimate. Nothing is published on the
950's copies of several dimensions: each of their bursts is taken to cost one instruction's repeat.
"""

from npuscope.machine.isa import Op

INSTRUCTIONS = {
    **dict.fromkeys((Op.FLOOR, Op.CEIL, Op.ROUND, Op.TRUNC), 1),
    **dict.fromkeys((Op.LOAD_PIECE, Op.INTERLEAVE_PIECE, Op.DEINTERLEAVE_PIECE), 1),
    Op.MOVE_PIECE: 6,
    Op.ADD_DEQ_RELU: 7,
    **dict.fromkeys((Op.FRAC, Op.BROADCAST), 2),
    **dict.fromkeys((Op.LOG2, Op.LOG10), 3),
    Op.COMPOSED_XOR: 4,
    **dict.fromkeys((Op.SIGN, Op.SIGMOID, Op.SILU, Op.SINH, Op.COSH, Op.ACOSH, Op.ATANH), 7),
    Op.TANH: 9,
    **dict.fromkeys((Op.GELU, Op.SORT32, Op.MRG_SORT), 16),
    **dict.fromkeys((Op.FMOD, Op.HYPOT), 25),
    **dict.fromkeys((Op.SIN, Op.COS, Op.ERF, Op.ASINH), 28),
    **dict.fromkeys((Op.TAN, Op.ASIN, Op.ACOS, Op.ERFC, Op.POWER), 42),
    **dict.fromkeys((Op.ATAN, Op.SORT), 60),
    Op.LGAMMA: 150,
}
