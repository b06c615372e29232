"""The language's enumerations. Members must be known at compile time."""

from enum import Enum, IntEnum

from npuscope.machine.architecture import Pipe, event


class TPosition(IntEnum):
    """Where a tensor lives. The three VEC positions are all UB; they choose a queue's events.

    A1, B1, C1 and TSCM are in L1, A2 is L0A, B2 is L0B, C2 the bias table and CO1 is L0C. CO2 is GM.
    """

    GM = 0
    A1 = 1
    A2 = 2
    B1 = 3
    B2 = 4
    C1 = 5
    C2 = 6
    CO1 = 7
    CO2 = 8
    VECIN = 9
    VECOUT = 10
    VECCALC = 11
    MAX = 12
    TSCM = 13
    C2PIPE2GM = 14


class Hardware(IntEnum):
    UB = 1
    L1 = 2
    L0A = 3
    L0B = 4
    L0C = 5
    BIAS = 6
    FIXBUF = 7


class KernelType(Enum):
    """The cores of a block: AIV is a vector core and AIC a Cube core. MIX_AIC_1_2 has one and two."""

    AIV_ONLY = 0
    AIC_ONLY = 1
    MIX_AIV_HARD_SYNC = 2
    MIX_AIC_HARD_SYNC = 3
    MIX_AIV_1_0 = 4
    MIX_AIC_1_0 = 5
    MIX_AIC_1_1 = 6
    MIX_AIC_1_2 = 7


class PipeID(IntEnum):
    PIPE_S = Pipe.SCALAR
    PIPE_V = Pipe.VECTOR
    PIPE_MTE2 = Pipe.MTE2
    PIPE_MTE3 = Pipe.MTE3
    PIPE_ALL = Pipe.ALL
    PIPE_MTE1 = Pipe.MTE1
    PIPE_M = Pipe.CUBE
    PIPE_FIX = Pipe.FIX


class HardEvent(IntEnum):
    """`A_B`: pipe B waits for pipe A."""

    S_V = event(Pipe.SCALAR, Pipe.VECTOR)
    S_MTE2 = event(Pipe.SCALAR, Pipe.MTE2)
    S_MTE3 = event(Pipe.SCALAR, Pipe.MTE3)
    V_S = event(Pipe.VECTOR, Pipe.SCALAR)
    V_V = event(Pipe.VECTOR, Pipe.VECTOR)
    V_MTE2 = event(Pipe.VECTOR, Pipe.MTE2)
    V_MTE3 = event(Pipe.VECTOR, Pipe.MTE3)
    MTE2_S = event(Pipe.MTE2, Pipe.SCALAR)
    MTE2_V = event(Pipe.MTE2, Pipe.VECTOR)
    MTE2_MTE3 = event(Pipe.MTE2, Pipe.MTE3)
    MTE3_S = event(Pipe.MTE3, Pipe.SCALAR)
    MTE3_V = event(Pipe.MTE3, Pipe.VECTOR)
    MTE3_MTE2 = event(Pipe.MTE3, Pipe.MTE2)
    S_MTE1 = event(Pipe.SCALAR, Pipe.MTE1)
    S_M = event(Pipe.SCALAR, Pipe.CUBE)
    S_FIX = event(Pipe.SCALAR, Pipe.FIX)
    V_MTE1 = event(Pipe.VECTOR, Pipe.MTE1)
    V_M = event(Pipe.VECTOR, Pipe.CUBE)
    V_FIX = event(Pipe.VECTOR, Pipe.FIX)
    MTE2_MTE1 = event(Pipe.MTE2, Pipe.MTE1)
    MTE2_M = event(Pipe.MTE2, Pipe.CUBE)
    MTE2_FIX = event(Pipe.MTE2, Pipe.FIX)
    MTE3_MTE1 = event(Pipe.MTE3, Pipe.MTE1)
    MTE3_M = event(Pipe.MTE3, Pipe.CUBE)
    MTE3_FIX = event(Pipe.MTE3, Pipe.FIX)
    MTE1_S = event(Pipe.MTE1, Pipe.SCALAR)
    MTE1_V = event(Pipe.MTE1, Pipe.VECTOR)
    MTE1_MTE2 = event(Pipe.MTE1, Pipe.MTE2)
    MTE1_MTE3 = event(Pipe.MTE1, Pipe.MTE3)
    MTE1_M = event(Pipe.MTE1, Pipe.CUBE)
    MTE1_FIX = event(Pipe.MTE1, Pipe.FIX)
    M_S = event(Pipe.CUBE, Pipe.SCALAR)
    M_V = event(Pipe.CUBE, Pipe.VECTOR)
    M_MTE2 = event(Pipe.CUBE, Pipe.MTE2)
    M_MTE3 = event(Pipe.CUBE, Pipe.MTE3)
    M_MTE1 = event(Pipe.CUBE, Pipe.MTE1)
    M_FIX = event(Pipe.CUBE, Pipe.FIX)
    FIX_S = event(Pipe.FIX, Pipe.SCALAR)
    FIX_V = event(Pipe.FIX, Pipe.VECTOR)
    FIX_MTE2 = event(Pipe.FIX, Pipe.MTE2)
    FIX_MTE3 = event(Pipe.FIX, Pipe.MTE3)
    FIX_MTE1 = event(Pipe.FIX, Pipe.MTE1)
    FIX_M = event(Pipe.FIX, Pipe.CUBE)
    FIX_FIX = event(Pipe.FIX, Pipe.FIX)


class QuantModes(IntEnum):
    """What Fixpipe converts from and to. A mode that starts with V has a scale for each column."""

    NoQuant = 0
    F322F16 = 1
    F322BF16 = 2
    DEQF16 = 3
    VDEQF16 = 4
    QF322B8_PRE = 5
    VQF322B8_PRE = 6
    REQ8 = 7
    VREQ8 = 8


class CO2Layout(IntEnum):
    NZ = 0
    ROW_MAJOR = 1
    COLUMN_MAJOR = 2


class FmatrixMode(IntEnum):
    FMATRIX_LEFT = 0
    FMATRIX_RIGHT = 1


class MaskMode(IntEnum):
    NORMAL = 0
    COUNTER = 1


class GatherMaskMode(IntEnum):
    DEFAULT = 0


class PaddingMode(IntEnum):
    """COMPACT (950 only) packs the bursts of a padded copy in UB."""

    NORMAL = 0
    COMPACT = 1


class CacheMode(IntEnum):
    """CACHE_MODE_DISABLE makes a tensor's copies bypass L2."""

    CACHE_MODE_NORMAL = 0
    CACHE_MODE_DISABLE = 1
    CACHE_MODE_LAST = 2
    CACHE_MODE_PERSISTENT = 4


class CacheRwMode(IntEnum):
    READ = 1
    WRITE = 2
    RW = 3


class CacheLine(IntEnum):
    SINGLE_CACHE_LINE = 0
    ENTIRE_DATA_CACHE = 1


class DcciDst(IntEnum):
    CACHELINE_ALL = 0
    CACHELINE_UB = 1
    CACHELINE_OUT = 2
    CACHELINE_ATOMIC = 3


class MemDsbT(IntEnum):
    ALL = 0
    DDR = 1
    UB = 2
    SEQ = 3


class AtomicDtype(IntEnum):
    ATOMIC_NONE = 0
    ATOMIC_F32 = 1
    ATOMIC_F16 = 2
    ATOMIC_S16 = 3
    ATOMIC_S32 = 4
    ATOMIC_S8 = 5
    ATOMIC_BF16 = 6


class AtomicOp(IntEnum):
    ATOMIC_SUM = 0


class TransposeType(IntEnum):
    TRANSPOSE_ND2ND_B16 = 10
    TRANSPOSE_NCHW2NHWC = 11
    TRANSPOSE_NHWC2NCHW = 12
