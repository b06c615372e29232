"""The instruction set: one row for each operation, with the dtypes that each architecture allows."""

from __future__ import annotations

from enum import Enum, IntEnum, auto

from npuscope.dtypes import DType

BLOCK = 32
"""Bytes of a UB block."""
REPEAT = 256
"""Bytes of one vector repeat, and of a 950 register."""
PAIR = 8
"""Bytes of a score and its index, as sorting writes them."""
REGISTERS = 256
"""Register numbers that a vector function may use; vector, mask and unaligned registers share them."""
CMP_MASK_BYTES = 16
EVENT_IDS = 8
MAX_BUFFERS = 64
MUTEXES = 32
FLAG_IDS = EVENT_IDS + MAX_BUFFERS + MUTEXES
"""On the 950 each queue buffer's lock, and each Mutex, is traced as a flag with an id past the event ids."""


class Arch(IntEnum):
    A2 = 0
    """Ascend 910B."""
    A5 = 1
    """Ascend 950."""


class Family(Enum):
    """Operations of one family take the same operands. `call.py` lists them."""

    COPY = auto()
    UNARY = auto()
    BINARY = auto()
    WITH_SCALAR = auto()
    FILL = auto()
    CAST = auto()
    COMPARE = auto()
    SELECT = auto()
    GATHER_MASK = auto()
    GATHER = auto()
    SHUFFLE = auto()
    PARTIAL_REDUCE = auto()
    REDUCE = auto()
    ACCESS = auto()
    SYNC = auto()
    FUNCTION = auto()
    REGISTER = auto()
    STATE = auto()
    BUFFER = auto()
    MATH = auto()
    """Functions that Huawei's library builds from many instructions. Each is one row here."""
    REARRANGE = auto()
    """Likewise, for calls that move the elements of a whole tensor."""
    SIMT = auto()
    """The rows that sum up a SIMT function."""
    CUBE = auto()
    """`cube.py` lists their operands."""


_SHORT_NAMES = {
    "i4": DType.INT4,
    "e4m3": DType.FLOAT8_E4M3FN,
    "e5m2": DType.FLOAT8_E5M2,
    "e8m0": DType.FLOAT8_E8M0FNU,
    "hif8": DType.HIFLOAT8,
    "e2m1": DType.FLOAT4_E2M1,
    "e1m2": DType.FLOAT4_E1M2,
}


def dtypes_named(names: str) -> frozenset[DType]:
    return frozenset(_SHORT_NAMES.get(name) or DType.parse(name) for name in names.split())


_FLOATS = "f16 f32"
_COMMON = "i16 i32 f16 f32"
_INTEGERS = "i8 u8 i16 u16 i32 u32 i64 u64"
_B16_B32 = "i16 u16 i32 u32 f16 bf16 f32"
_NUMBERS = f"{_INTEGERS} f16 bf16 f32"
_ANY = f"{_NUMBERS} bool f64"
_FLOAT8 = "e4m3 e5m2 e8m0 hif8"
_TO_B32 = f"i8 u8 {_B16_B32}"
_MATRICES = f"i4 {_TO_B32}"
_SMALL_FLOATS = f"{_FLOAT8} e2m1 e1m2"


class Op(IntEnum):
    """An operation: its Ascend C name, its family, its dtypes on the A2, and those that the 950 adds.

    `exact` is false where public information does not settle the last bit of the result.
    """

    label: str
    family: Family
    dtypes: dict[Arch, frozenset[DType]]
    exact: bool

    def __new__(cls, label: str, family: Family, a2: str = _ANY, a5: str = "", exact: bool = True) -> Op:
        member = int.__new__(cls, len(cls.__members__))
        member._value_ = len(cls.__members__)
        member.label = label
        member.family = family
        if "bool" in f"{a2} {a5}":  # What only moves bytes moves the 950's 8-bit floats too.
            a5 += f" {_FLOAT8}"
        member.dtypes = {Arch.A2: dtypes_named(a2), Arch.A5: dtypes_named(f"{a2} {a5}")}
        member.exact = exact
        return member

    LOAD = "DataCopy", Family.COPY
    STORE = "DataCopy", Family.COPY
    MOVE = "DataCopy", Family.COPY
    LOAD_PAD = "DataCopyPad", Family.COPY, _ANY, "e2m1 e1m2"
    STORE_PAD = "DataCopyPad", Family.COPY, _ANY, "e2m1 e1m2"
    LOAD_PIECE = "DataCopy (NDDMA)", Family.COPY, "", _ANY
    MOVE_PIECE = "Transpose (NCHW, NHWC)", Family.COPY, f"i8 u8 {_B16_B32}"
    INTERLEAVE_PIECE = "Interleave", Family.COPY, "", _ANY
    DEINTERLEAVE_PIECE = "DeInterleave", Family.COPY, "", _ANY

    COPY = "Copy", Family.UNARY, _B16_B32, _ANY
    ABS = "Abs", Family.UNARY, _FLOATS, "i8 i16 i32 i64"
    EXP = "Exp", Family.UNARY, _FLOATS, "", False
    LN = "Ln", Family.UNARY, _FLOATS, "", False
    SQRT = "Sqrt", Family.UNARY, _FLOATS, "", False
    RSQRT = "Rsqrt", Family.UNARY, _FLOATS, "", False
    RECIPROCAL = "Reciprocal", Family.UNARY, _FLOATS, "i64 u64", False
    RELU = "Relu", Family.UNARY, "f16 f32 i32", "i64"
    NOT = "Not", Family.UNARY, "i16 u16", _INTEGERS
    NEG = "Neg", Family.UNARY, "", "i8 i16 i32 i64 f16 f32"
    TRUNCATE = "Truncate", Family.UNARY, "", "f16 bf16 f32"

    ADD = "Add", Family.BINARY, _COMMON, _NUMBERS
    SUB = "Sub", Family.BINARY, _COMMON, _NUMBERS
    MUL = "Mul", Family.BINARY, _COMMON, "u16 u32 i64 u64 bf16"
    DIV = "Div", Family.BINARY, _FLOATS, "i16 u16 i32 u32 i64 u64", False
    MAX = "Max", Family.BINARY, _COMMON, _NUMBERS
    MIN = "Min", Family.BINARY, _COMMON, _NUMBERS
    AND = "And", Family.BINARY, "i16 u16 i32 u32", _INTEGERS
    OR = "Or", Family.BINARY, "i16 u16 i32 u32", _INTEGERS
    XOR = "Xor", Family.BINARY, "", _INTEGERS
    FUSED_MUL_ADD = "FusedMulAdd", Family.BINARY, _FLOATS, "bf16 i64 u64", False
    MUL_ADD_DST = "MulAddDst", Family.BINARY, _FLOATS, "bf16 i64 u64", False
    ADD_RELU = "AddRelu", Family.BINARY, "i16 f16 f32", "i64 u64"
    SUB_RELU = "SubRelu", Family.BINARY, "i16 f16 f32", "i64 u64"
    MUL_ADD_RELU = "MulAddRelu", Family.BINARY, _FLOATS, "i64 u64", False
    PRELU = "Prelu", Family.BINARY, "", _FLOATS
    ABS_SUB = "AbsSub", Family.BINARY, "", f"{_FLOATS} i64"
    EXP_SUB = "ExpSub", Family.BINARY, "", "f32", False
    SHIFT_LEFT_BY = "ShiftLeft (by a tensor)", Family.BINARY, "", _INTEGERS
    SHIFT_RIGHT_BY = "ShiftRight (by a tensor)", Family.BINARY, "", _INTEGERS
    ADD_RELU_CAST = "AddReluCast", Family.BINARY, "i8 f16", "i32 f32"
    SUB_RELU_CAST = "SubReluCast", Family.BINARY, "i8 f16", "i32 f32"
    MUL_CAST = "MulCast", Family.BINARY, "i8 u8", "i32 f32"
    ADD_DEQ_RELU = "AddDeqRelu", Family.BINARY, "f16"

    ADDS = "Adds", Family.WITH_SCALAR, _COMMON, _NUMBERS
    MULS = "Muls", Family.WITH_SCALAR, _COMMON, "i64 u64 bf16"
    MAXS = "Maxs", Family.WITH_SCALAR, _COMMON, "i8 u8 i64 u64 bf16"
    MINS = "Mins", Family.WITH_SCALAR, _COMMON, "i8 u8 i64 u64 bf16"
    LEAKY_RELU = "LeakyRelu", Family.WITH_SCALAR, _FLOATS
    AXPY = "Axpy", Family.WITH_SCALAR, _FLOATS, "bf16 i64 u64", False
    SHIFT_LEFT = "ShiftLeft", Family.WITH_SCALAR, "i16 u16 i32 u32", _INTEGERS
    SHIFT_RIGHT = "ShiftRight", Family.WITH_SCALAR, "i16 u16 i32 u32", _INTEGERS
    SUBS = "Subs", Family.WITH_SCALAR, "", _NUMBERS
    DIVS = "Divs", Family.WITH_SCALAR, "", "i64 u64 f16 f32", False
    ANDS = "Ands", Family.WITH_SCALAR, "", _INTEGERS
    ORS = "Ors", Family.WITH_SCALAR, "", _INTEGERS
    MULS_CAST = "MulsCast", Family.WITH_SCALAR, "", "f16"

    DUPLICATE = "Duplicate", Family.FILL, _B16_B32, f"{_INTEGERS} bool"
    CREATE_VEC_INDEX = "CreateVecIndex", Family.FILL, _COMMON, "i8 i64"
    PAD_PIECE = "DataCopy (NDDMA padding)", Family.FILL, "", _ANY
    CAST_DEQUANT = "CastDequant", Family.CAST, "i8 u8"
    CAST = "Cast", Family.CAST, f"{_ANY} i4", "e2m1 e1m2"
    COMPARE = "Compare", Family.COMPARE, "f16 f32 i32", _NUMBERS
    COMPARE_SCALAR = "CompareScalar", Family.COMPARE, "f16 f32 i32", _NUMBERS
    SELECT = "Select", Family.SELECT, _FLOATS, _NUMBERS
    GATHER_MASK = "GatherMask", Family.GATHER_MASK, _B16_B32, "i8 u8"
    GATHER = "Gather", Family.GATHER, _B16_B32, _INTEGERS
    GATHER_BLOCKS = "Gatherb", Family.GATHER, _B16_B32, _INTEGERS
    BRCB = "Brcb", Family.SHUFFLE, _B16_B32, _INTEGERS
    TRANSPOSE = "Transpose", Family.SHUFFLE, "i16 u16 f16 bf16"
    TRANS_DATA_TO_5HD = "TransDataTo5HD", Family.SHUFFLE, f"i8 u8 {_B16_B32}"

    WHOLE_REDUCE_SUM = "WholeReduceSum", Family.PARTIAL_REDUCE, _FLOATS, "i16 u16 i32 u32"
    WHOLE_REDUCE_MAX = "WholeReduceMax", Family.PARTIAL_REDUCE, _FLOATS, "i16 u16 i32 u32"
    WHOLE_REDUCE_MIN = "WholeReduceMin", Family.PARTIAL_REDUCE, _FLOATS, "i16 u16 i32 u32"
    BLOCK_REDUCE_SUM = "BlockReduceSum", Family.PARTIAL_REDUCE, _FLOATS
    BLOCK_REDUCE_MAX = "BlockReduceMax", Family.PARTIAL_REDUCE, _FLOATS
    BLOCK_REDUCE_MIN = "BlockReduceMin", Family.PARTIAL_REDUCE, _FLOATS
    PAIR_REDUCE_SUM = "PairReduceSum", Family.PARTIAL_REDUCE, _FLOATS
    REDUCE_SUM = "ReduceSum", Family.REDUCE, _FLOATS, "i32 u32 i64 u64"
    REDUCE_MAX = "ReduceMax", Family.REDUCE, _FLOATS, "i16 u16 i32 u32 i64 u64"
    REDUCE_MIN = "ReduceMin", Family.REDUCE, _FLOATS, "i16 u16 i32 u32 i64 u64"

    GET_VALUE = "GetValue", Family.ACCESS
    SET_VALUE = "SetValue", Family.ACCESS
    GET_GM_VALUE = "GetValue", Family.ACCESS
    SET_GM_VALUE = "SetValue", Family.ACCESS
    UPDATE_GM_VALUE = "AtomicAdd, Max, Min, Exch", Family.ACCESS, "", "i32 u32 i64 u64 f32"
    CLEAN_CACHE = "DataCacheCleanAndInvalid", Family.ACCESS

    SET_FLAG = "SetFlag", Family.SYNC
    WAIT_FLAG = "WaitFlag", Family.SYNC
    PIPE_BARRIER = "PipeBarrier", Family.SYNC
    SYNC_ALL = "SyncAll", Family.SYNC
    UNLOCK = "Unlock", Family.SYNC, "", _ANY
    EXIT = "Exit", Family.SYNC

    BEGIN_FUNCTION = "__VEC_SCOPE__", Family.STATE, "", _ANY
    VECTOR_FUNCTION = "VectorFunction", Family.FUNCTION, "", _ANY
    LOAD_ALIGNED = "LoadAlign", Family.REGISTER, "", _ANY
    LOAD_BROADCAST = "LoadAlign<DIST_BRC>", Family.REGISTER, "", _ANY
    LOAD_UNPACKED = "LoadAlign<DIST_UNPACK>", Family.REGISTER, "", _ANY
    LOAD_BLOCKS = "LoadAlign<DATA_BLOCK_COPY>", Family.REGISTER, "", _ANY
    LOAD_UNALIGNED_PRE = "LoadUnAlignPre", Family.REGISTER, "", _ANY
    LOAD_UNALIGNED = "LoadUnAlign", Family.REGISTER, "", _ANY
    STORE_ALIGNED = "StoreAlign", Family.REGISTER, "", _ANY
    STORE_FIRST = "StoreAlign<DIST_FIRST_ELEMENT>", Family.REGISTER, "", _ANY
    STORE_PACKED = "StoreAlign<DIST_PACK>", Family.REGISTER, "", _ANY
    STORE_BLOCKS = "StoreAlign<DATA_BLOCK_COPY>", Family.REGISTER, "", _ANY
    STORE_UNALIGNED = "StoreUnAlign", Family.REGISTER, "", _ANY
    STORE_UNALIGNED_POST = "StoreUnAlignPost", Family.REGISTER, "", _ANY
    CREATE_MASK = "CreateMask", Family.REGISTER, "", _ANY
    UPDATE_MASK = "UpdateMask", Family.REGISTER, "", _ANY
    MASK_PACK = "MaskPack", Family.REGISTER, "", _ANY
    MASK_UNPACK = "MaskUnPack", Family.REGISTER, "", _ANY
    MASK_AND = "MaskAnd", Family.REGISTER, "", _ANY
    MASK_OR = "MaskOr", Family.REGISTER, "", _ANY
    MASK_XOR = "MaskXor", Family.REGISTER, "", _ANY
    MASK_NOT = "MaskNot", Family.REGISTER, "", _ANY
    LOCAL_MEM_BAR = "LocalMemBar", Family.REGISTER, "", _ANY
    MOVE_MASK = "MoveMask", Family.REGISTER, "", _B16_B32
    STORE_PACKED4 = "StoreAlign<DIST_PACK4>", Family.REGISTER, "", "i32 u32 f32"
    STORE_MASK = "StoreAlign (a mask)", Family.REGISTER, "", "u8"
    # From here to MASK_FROM_REGISTER, in this order, for units/register_shuffles.py.
    LOAD_UNPACKED4 = "LoadAlign<DIST_UNPACK4>", Family.REGISTER, "", "u32"
    LOAD_UPSAMPLED = "LoadAlign<DIST_US>", Family.REGISTER, "", _ANY
    LOAD_DOWNSAMPLED = "LoadAlign<DIST_DS>", Family.REGISTER, "", _ANY
    LOAD_DEINTERLEAVED = "LoadAlign<DIST_DINTLV>", Family.REGISTER, "", _ANY
    LOAD_BLOCK = "LoadAlign<DIST_BLK>", Family.REGISTER, "", _ANY
    LOAD_TO_BLOCKS = "LoadAlign<DIST_E2B>", Family.REGISTER, "", _B16_B32
    LOAD_MASK = "LoadAlign (a mask)", Family.REGISTER, "", "u8"
    LOAD_GATHERED = "Gather (from UB)", Family.REGISTER, "", _ANY
    LOAD_GATHERED_BLOCKS = "GatherB", Family.REGISTER, "", _ANY
    STORE_SCATTERED = "Scatter", Family.REGISTER, "", _ANY
    GATHER_LANES = "Gather (from a register)", Family.REGISTER, "", _ANY
    DUPLICATE_LANE = "Duplicate (a lane)", Family.REGISTER, "", _ANY
    INTERLEAVE = "Interleave", Family.REGISTER, "", _ANY
    DEINTERLEAVE = "DeInterleave", Family.REGISTER, "", _ANY
    PACK = "Pack", Family.REGISTER, "", "u8 u16 u32"
    UNPACK = "UnPack", Family.REGISTER, "", "i16 u16 i32 u32 i64 u64"
    SQUEEZE = "Squeeze", Family.REGISTER, "", _TO_B32
    MASK_INTERLEAVE = "MaskInterleave", Family.REGISTER, "", "u8 u16 u32"
    MASK_DEINTERLEAVE = "MaskDeInterleave", Family.REGISTER, "", "u8 u16 u32"
    MASK_SELECT = "MaskSel", Family.REGISTER, "", "u8"
    MASK_FROM_REGISTER = "MaskGenWithRegTensor", Family.REGISTER, "", _B16_B32
    MASK_BITS = "(a mask's bits)", Family.REGISTER, "", "u8 u16 u32"
    UNSQUEEZE = "Unsqueeze", Family.REGISTER, "", "i8 u8 i16 u16 i32 u32"
    HISTOGRAM = "Histograms", Family.REGISTER, "", "u8"
    SUM_WIDENED = "Reduce<SUM> (to 32 bits)", Family.REGISTER, "", "i16 u16"
    SUM_PAIRS = "PairReduceElem", Family.REGISTER, "", _FLOATS
    SUM_BLOCKS = "ReduceDataBlock<SUM>", Family.REGISTER, "", "i16 u16 i32 u32 f16 f32"
    MAX_OF_BLOCKS = "ReduceDataBlock<MAX>", Family.REGISTER, "", "i16 u16 i32 u32 f16 f32"
    MIN_OF_BLOCKS = "ReduceDataBlock<MIN>", Family.REGISTER, "", "i16 u16 i32 u32 f16 f32"
    MUL_HIGH = "Mull (the high half)", Family.REGISTER, "", "i32 u32"
    ADD_WITH_CARRY = "AddC, SubC", Family.REGISTER, "", "i32 u32"
    CARRY = "AddC, SubC (the carry)", Family.REGISTER, "", "i32 u32"

    SET_MASK_COUNT = "SetMaskCount", Family.STATE
    SET_MASK_NORM = "SetMaskNorm", Family.STATE
    SET_VECTOR_MASK = "SetVectorMask", Family.STATE
    RESET_MASK = "ResetMask", Family.STATE
    SET_ATOMIC = "SetAtomicAdd, Max, Min, None", Family.STATE, "i8 i16 i32 f16 bf16 f32"
    SET_ATOMIC_TYPE = "SetAtomicType", Family.STATE, "i8 i16 i32 f16 bf16 f32"
    SET_PAD_VALUE = "SetPadValue", Family.STATE
    SET_DEQ_SCALE = "SetDeqScale", Family.STATE
    SET_SATURATION = "SetSaturationFlag", Family.STATE
    SET_ADDRESS = "(address list)", Family.STATE
    GET_GATHERED = "GetRsvdCnt", Family.STATE

    INIT_QUEUE = "InitBuffer", Family.BUFFER
    INIT_BUFFER = "InitBuffer", Family.BUFFER
    DECLARE_TENSOR = "LocalTensor", Family.BUFFER
    ALLOC_TENSOR = "AllocTensor", Family.BUFFER
    ENQUE = "EnQue", Family.BUFFER
    DEQUE = "DeQue", Family.BUFFER
    FREE_TENSOR = "FreeTensor", Family.BUFFER
    COUNT_QUEUED = "GetTensorCountInQue", Family.BUFFER
    COUNT_IDLE = "HasIdleBuffer", Family.BUFFER
    FETCH_EVENT = "FetchEventID", Family.BUFFER
    ALLOC_EVENT = "AllocEventID", Family.BUFFER
    RELEASE_EVENT = "ReleaseEventID", Family.BUFFER
    RESET_PIPE = "Reset", Family.BUFFER
    DESTROY_PIPE = "Destroy", Family.BUFFER

    SIN = "Sin", Family.MATH, _FLOATS, "", False
    COS = "Cos", Family.MATH, _FLOATS, "", False
    TAN = "Tan", Family.MATH, _FLOATS, "", False
    ASIN = "Asin", Family.MATH, _FLOATS, "", False
    ACOS = "Acos", Family.MATH, _FLOATS, "", False
    ATAN = "Atan", Family.MATH, _FLOATS, "", False
    SINH = "Sinh", Family.MATH, _FLOATS, "", False
    COSH = "Cosh", Family.MATH, _FLOATS, "", False
    TANH = "Tanh", Family.MATH, _FLOATS, "", False
    ASINH = "Asinh", Family.MATH, _FLOATS, "", False
    ACOSH = "Acosh", Family.MATH, _FLOATS, "", False
    ATANH = "Atanh", Family.MATH, _FLOATS, "", False
    ERF = "Erf", Family.MATH, _FLOATS, "", False
    ERFC = "Erfc", Family.MATH, _FLOATS, "", False
    LGAMMA = "Lgamma", Family.MATH, _FLOATS, "", False
    LOG2 = "Log2", Family.MATH, _FLOATS, "", False
    LOG10 = "Log10", Family.MATH, _FLOATS, "", False
    SIGMOID = "Sigmoid", Family.MATH, _FLOATS, "", False
    SILU = "Silu", Family.MATH, _FLOATS, "", False
    GELU = "Gelu", Family.MATH, _FLOATS, "", False
    SIGN = "Sign", Family.MATH, _FLOATS
    FLOOR = "Floor", Family.MATH, _FLOATS
    CEIL = "Ceil", Family.MATH, _FLOATS
    ROUND = "Round", Family.MATH, _FLOATS
    TRUNC = "Trunc", Family.MATH, _FLOATS
    FRAC = "Frac", Family.MATH, _FLOATS
    POWER = "Power", Family.MATH, "i32 f16 f32", "i8 u8 i16 u16 u32 bf16", False
    FMOD = "Fmod", Family.MATH, _FLOATS, "", False
    HYPOT = "Hypot", Family.MATH, _FLOATS, "bf16", False
    COMPOSED_XOR = "Xor (library)", Family.MATH, "i16 u16"
    BROADCAST = "Broadcast", Family.REARRANGE, "i8 u8 f16 f32", _ANY
    SORT32 = "Sort32", Family.REARRANGE, _FLOATS
    SORT = "Sort", Family.REARRANGE, _FLOATS
    MRG_SORT = "MrgSort", Family.REARRANGE, _FLOATS

    SET_CMP_MASK = "SetCmpMask", Family.COPY
    GET_CMP_MASK = "GetCmpMask", Family.COPY
    FREE_EVENTS = "FreeAllEvent", Family.BUFFER
    SET_USER_TAG = "SetUserTag", Family.BUFFER
    GET_USER_TAG = "GetUserTag", Family.BUFFER
    INIT_POOL = "InitBufPool", Family.BUFFER
    PLACE_BUFFER = "InitBuffer", Family.BUFFER
    RESET_POOL = "Reset", Family.BUFFER
    LOCK = "Lock", Family.BUFFER, "", _ANY

    SIMT_FUNCTION = "SIMT function", Family.SIMT, "", _ANY
    SIMT_WORK = "SIMT arithmetic", Family.SIMT, "", _ANY
    SIMT_REQUESTS = "SIMT requests", Family.SIMT, "", _ANY
    SIMT_READ = "SIMT load (UB)", Family.SIMT, "", _ANY
    SIMT_WRITE = "SIMT store (UB)", Family.SIMT, "", _ANY
    SIMT_LOAD = "SIMT load", Family.SIMT, "", _ANY
    SIMT_STORE = "SIMT store", Family.SIMT, "", _ANY
    SIMT_UPDATE = "SIMT atomic", Family.SIMT, "", _ANY

    ND_TO_NZ = "DataCopy (ND to NZ)", Family.CUBE, _MATRICES, _SMALL_FLOATS
    DN_TO_NZ = "DataCopy (DN to NZ)", Family.CUBE, "", f"{_TO_B32} {_SMALL_FLOATS}"
    LOAD_2D = "LoadData", Family.CUBE, _MATRICES, _SMALL_FLOATS
    LOAD_2D_V2 = "LoadData (2D, V2)", Family.CUBE, "", f"{_MATRICES} {_SMALL_FLOATS}"
    LOAD_TRANSPOSED = "LoadDataWithTranspose", Family.CUBE, _MATRICES, _SMALL_FLOATS
    LOAD_3D = "LoadData (3D)", Family.CUBE, _MATRICES, _FLOAT8
    LOAD_SPARSE = "LoadDataWithSparse", Family.CUBE, "i8"
    LOAD_SCALES = "LoadData (MX scales)", Family.CUBE, "", "e8m0"
    FILL_MATRIX = "Fill", Family.CUBE, _B16_B32
    MMAD = "Mmad", Family.CUBE, "i32 f32", "", False
    FIXPIPE = "Fixpipe", Family.CUBE, "i8 u8 i32 f16 bf16 f32", "e4m3 hif8"
    SET_CUBE_REGISTER = "SetFmatrix, SetHF32Mode and the like", Family.STATE
    CROSS_SET = "CrossCoreSetFlag", Family.SYNC
    CROSS_WAIT = "CrossCoreWaitFlag", Family.SYNC


OPS = tuple(Op)
"""Operations by their number."""
ALSO_ON_REGISTERS = {
    **dict.fromkeys((Op.MULS, Op.MAXS, Op.MINS), dtypes_named("u16 u32")),
    Op.MUL_ADD_DST: dtypes_named("i16 u16 i32 u32"),
}
"""Dtypes that an operation takes on registers, and not on tensors."""
MATH_OF_TWO = (Op.POWER, Op.FMOD, Op.HYPOT, Op.COMPOSED_XOR)


class RoundMode(IntEnum):
    CAST_NONE = 0
    CAST_RINT = 1
    CAST_FLOOR = 2
    CAST_CEIL = 3
    CAST_ROUND = 4
    CAST_TRUNC = 5
    CAST_ODD = 6
    CAST_HYBRID = 7


class CompareMode(IntEnum):
    LT = 0
    GT = 1
    EQ = 2
    LE = 3
    GE = 4
    NE = 5


class SelectMode(IntEnum):
    VSEL_CMPMASK_SPR = 0
    VSEL_TENSOR_SCALAR_MODE = 1
    VSEL_TENSOR_TENSOR_MODE = 2


class ReduceOrder(IntEnum):
    ORDER_VALUE_INDEX = 0
    ORDER_INDEX_VALUE = 1
    ORDER_ONLY_VALUE = 2
    ORDER_ONLY_INDEX = 3


class Operands(IntEnum):
    """What a library function of two is given."""

    TENSORS = 0
    TENSOR_SCALAR = 1
    SCALAR_TENSOR = 2


class MaskMode(IntEnum):
    NORMAL = 0
    COUNTER = 1


class Atomic(IntEnum):
    NONE = 0
    ADD = 1
    MAX = 2
    MIN = 3
    EXCHANGE = 4
    """Only on the scalar pipe and in SIMT, where it stands for every other kind too."""


class Saturation(IntEnum):
    """Bits of what the control register says about overflow. Zero is how a kernel starts."""

    FLOATS = 1
    """CTRL[48] is 0."""
    KEEPS_NAN = 2
    """CTRL[50] is 1."""
    INTEGERS = 4
    """CTRL[53] is 1."""
    CASTS_WRAP = 8
    """CTRL[59] is 1."""
    BY_CALL = 16
    """CTRL[60] is 0."""


class Position(IntEnum):
    VECIN = 0
    VECOUT = 1
    VECCALC = 2
    VECIN_VECOUT = 3
    """`TQueBind<VECIN, VECOUT>`."""
    A1 = 4
    B1 = 5
    C1 = 6
    A2 = 7
    B2 = 8
    C2 = 9
    CO1 = 10
    C2PIPE2GM = 11
    TSCM = 12
    """L1, taken from its top down."""


class MaskPattern(IntEnum):
    ALL = 0
    VL1 = 1
    VL2 = 2
    VL3 = 3
    VL4 = 4
    VL8 = 5
    VL16 = 6
    VL32 = 7
    VL64 = 8
    VL128 = 9
    M3 = 10
    M4 = 11
    H = 12
    Q = 13
    ALLF = 15
