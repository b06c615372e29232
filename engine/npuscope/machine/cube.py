"""The calls of the Cube core, as a front end hands them over: the chip's own instructions, in its units.

Each local operand is an address from `spaces.address_in`. The side of a copy that is in GM is IN_GM, with
the place in `address`. The parameters of PARAMETERS go into the fields ARGUMENTS, in order. `dtype` is that
of `dst`, and `src_dtype` that of `src0`.

LOAD, STORE, LOAD_PAD and MOVE also take the Cube's memories, with DataCopy's parameters. A MOVE to the bias
table converts from `src_dtype`, and one from L1 to UB goes to the vector core `mode`.

ND_TO_NZ, DN_TO_NZ     `dst`, `src0`. Option BYPASS_L2, here and wherever else GM is one side.
LOAD_2D                `dst`, `src0`. On the 950 it is turned into the next, as Huawei's header does.
LOAD_2D_V2             `dst`, `src0`.
LOAD_TRANSPOSED        `dst`, `src0`. `start` and `src_stride` count squares, or fractals with `in_fractals`.
LOAD_3D                `dst`, `src0`, `mode` (fMatrixCtrl). The filter's sizes include their ninth bit.
LOAD_SPARSE            `dst`, `src0`, `src1` (the indices).
LOAD_SCALES            `dst` is the matrix in L0A or L0B that the scales at `src0` belong to.
FILL_MATRIX            `dst`, `value`.
MMAD                   `dst`, `src0` (A), `src1` (B), `src2` (the bias, if `from_bias`). `kind` is a Product.
FIXPIPE                `dst`, `src0`. `quant` is a Quant, and `layout` an Arrangement.
SET_CUBE_REGISTER      `mode` (CubeRegister), `value`.

CROSS_SET, CROSS_WAIT  `mode` (CrossMode), `count` (the id), `repeats` (Pipe).
SYNC_ALL               `mode` is 0 for `isAIVOnly`, and 1 for all cores.
INIT_QUEUE             `left_pad` and `right_pad` may name the two pipes of a TQueBind, each plus one.
"""

from enum import IntEnum

from npuscope.machine.isa import Op

FRACTAL = 512
"""Bytes of a fractal in L1, L0A or L0B: 16 rows of one block each."""
SIDE = 16
"""The rows of any fractal, and the columns of one in L0C."""

_FIELDS = (
    *("count", "repeats", "mask_low", "mask_high"),
    *("dst_block", "src0_block", "src1_block", "dst_repeat", "src0_repeat", "src1_repeat"),
    *("bursts", "length", "src_gap", "dst_gap", "left_pad", "right_pad"),
)
ARGUMENTS = _FIELDS[:12]
REGISTER_WORDS = _FIELDS[12:15]
"""Here the machine puts those of the Cube's registers that a call reads, and in the last field its piece."""
GIVEN = (*_FIELDS, "dst", "src0", "src1", "src2")
"""What a form keeps of its call."""

_TO_NZ = "matrices rows columns src_matrix_stride src_stride dst_c0_stride dst_n_stride dst_matrix_stride"
_NAMES = {
    Op.ND_TO_NZ: _TO_NZ,
    Op.DN_TO_NZ: _TO_NZ,
    Op.LOAD_2D: "start repeats src_stride dst_gap transpose descends",
    Op.LOAD_2D_V2: "m_start k_start m_step k_step src_stride dst_stride transpose",
    Op.LOAD_TRANSPOSED: "start repeats src_stride dst_gap dst_frac_gap src_frac_gap descends in_fractals",
    Op.LOAD_3D: "k_extension m_extension k_start m_start stride_w stride_h filter_w filter_h"
    " dilation_w dilation_h transpose channels",
    Op.LOAD_SPARSE: "start repeats",
    Op.LOAD_SCALES: "x_start y_start x_step y_step src_stride dst_stride",
    Op.FILL_MATRIX: "repeats blocks dst_gap",
    Op.MMAD: "m k n unit_flag k_aligned from_bias from_zero no_gemv b_dtype kind",
    Op.FIXPIPE: "n m dst_stride src_stride unit_flag quant relu channel_split layout dual sub_block",
}
PARAMETERS = {op: tuple(names.split()) for op, names in _NAMES.items()}


def arguments(op: Op, **parameters: object) -> dict[str, object]:
    """The fields of a call that hold these parameters."""
    return {ARGUMENTS[PARAMETERS[op].index(name)]: given for name, given in parameters.items()}


class CubeRegister(IntEnum):
    """Each has the bits that Huawei's intrinsic of that name takes."""

    FMATRIX = 0
    FMATRIX_B = 1
    PADDING = 2
    L3D_RPT = 3
    L1_3D_SIZE = 4
    ND_PARA = 5
    """The 950's LOOP3_PARA."""
    CHANNEL_PARA = 6
    QUANT_PRE = 7
    FPC = 8
    HF32 = 9
    """CTRL[46]."""
    HF32_TIES_TO_ZERO = 10
    """CTRL[47]."""
    ROW_MAJOR = 11
    """CTRL[51]: the order in which Mmad works through its result, which changes no value."""


class Product(IntEnum):
    DENSE = 0
    SPARSE = 1
    MX = 2


class Arrangement(IntEnum):
    """CO2Layout."""

    NZ = 0
    ROW_MAJOR = 1
    COLUMN_MAJOR = 2


class Quant(IntEnum):
    """QuantMode_t, in numbers of our own. A mode that starts with V has a scale for each column."""

    NoQuant = 0
    F322F16 = 1
    F322BF16 = 2
    DEQF16 = 3
    VDEQF16 = 4
    QF322B8_PRE = 5
    VQF322B8_PRE = 6
    REQ8 = 7
    VREQ8 = 8
    QF322FP8_PRE = 9
    VQF322FP8_PRE = 10
    QF322HIF8_PRE = 11
    VQF322HIF8_PRE = 12
    QF322HIF8_PRE_HYBRID = 13
    VQF322HIF8_PRE_HYBRID = 14
    QS322BF16_PRE = 15
    VQS322BF16_PRE = 16
    QF322F16_PRE = 17
    VQF322F16_PRE = 18
    QF322BF16_PRE = 19
    VQF322BF16_PRE = 20
    QF322F32_PRE = 21
    VQF322F32_PRE = 22


class CrossMode(IntEnum):
    """Who takes part in a cross-core flag. The 910B's wait takes any."""

    ALL_OF_A_KIND = 0
    VECTOR_PAIR = 1
    BLOCK = 2
    ONE_TO_ONE = 4
    """On the Cube core, ids from 16 up stand for the second vector core."""


CROSS_IDS = 16
