"""The header's enumerations and limits, under its names."""

from enum import IntEnum

MASK_LEN = 64
"""Lanes in each word of the mask register."""
BLOCK_SIZE = 32
BLOCK_NELEM_B16 = 16
BLOCK_NELEM_B32 = 8
NBLOCK_PER_MASK_B16 = 4
BLOCK_NUM_ONE_REPEAT = 8
REPEAT_BYTE = 256
REPEAT_MAX = 255
REPEAT_STRIDE_MAX = 255
DUP_REPEAT_STRIDE_MAX = 4095
BF16_FP32_MAN_LEN = 16
"""Fraction bits that float32 has and bfloat16 lacks."""
EPSILON = 9.999999974752427e-07
"""10⁻⁶ as a float32."""


class CastMode(IntEnum):
    """Numbered differently from Ascend C's RoundMode: convert with `round_mode`, never by value."""

    CAST_NONE = 0
    CAST_RINT = 1
    CAST_ROUND = 2
    CAST_FLOOR = 3
    CAST_CEIL = 4
    CAST_TRUNC = 5
    CAST_ODD = 6


class BroadcastOperand(IntEnum):
    NONE = 0
    LEFT_OPERAND = 1
    RIGHT_OPERAND = 2


class CopyInMode(IntEnum):
    ND2ND = 0
    ND2NZ = 1
    NZ2NZ = 2
    DN2NZ = 3


class CopyOutMode(IntEnum):
    NZ2ND = 0
    NZ2NZ = 1
    ND2ND = 2
    NZ2DN = 3


class CopyMode(IntEnum):
    UNKNOWN = 0
    EXTRACT = 1
    INSERT = 2
    MOVE = 3


class DualDstMode(IntEnum):
    DUAL_DST_DISABLE = 0
    DUAL_DST_SPLIT_M = 1
    DUAL_DST_SPLIT_N = 2


class TransMode(IntEnum):
    CAST_NONE = 0
    CAST_RINT = 1
    CAST_ROUND = 2


class PaddingMode(IntEnum):
    NO_PADDING = 0
    PADDING_OUTER = 1
    PADDING_INNER = 2


class ReLuType(IntEnum):
    NoReLu = 0
    ReLu = 1
