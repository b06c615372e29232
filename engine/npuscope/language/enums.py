"""The language's enumerations. Members must be known at compile time."""

from enum import IntEnum

from npuscope.machine.architecture import Pipe, event


class TPosition(IntEnum):
    """Where a tensor lives. The three VEC positions are all UB; they choose a queue's events."""

    GM = 0
    VECIN = 9
    VECOUT = 10
    VECCALC = 11
    MAX = 12


class PipeID(IntEnum):
    PIPE_S = Pipe.SCALAR
    PIPE_V = Pipe.VECTOR
    PIPE_MTE2 = Pipe.MTE2
    PIPE_MTE3 = Pipe.MTE3
    PIPE_ALL = Pipe.ALL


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
