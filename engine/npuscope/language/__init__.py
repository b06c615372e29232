"""The kernel language, in the spelling of Huawei's pyasc. See `docs/kernel-language.md`.

These are signatures for editors, type checkers and the compiler. Python never runs a kernel's body.
Users reach them as `npuscope.asc`, which adds `jit`.
"""

# ruff: noqa: F401
from npuscope.language import adv, reg
from npuscope.language.composites import LocalMemAllocator, bilinear_interpolation, sync_all, transpose
from npuscope.language.copies import (
    data_cache_clean_and_invalid,
    data_copy,
    data_copy_pad,
    set_atomic_add,
    set_atomic_max,
    set_atomic_min,
    set_atomic_none,
    set_atomic_type,
    set_pad_value,
)
from npuscope.language.crosslane import (
    block_reduce_max,
    block_reduce_min,
    block_reduce_sum,
    brcb,
    gather,
    gather_mask,
    get_gather_mask_remain_count,
    pair_reduce_sum,
    reduce_max,
    reduce_min,
    reduce_sum,
    trans_data_to_5hd,
    whole_reduce_max,
    whole_reduce_min,
    whole_reduce_sum,
)
from npuscope.language.datatypes import (
    ConstExpr,
    DataType,
    bfloat16,
    bit,
    bool_,
    double,
    float16,
    float32,
    float64,
    float_,
    half,
    int1,
    int4,
    int8,
    int16,
    int32,
    int64,
    int_,
    uint8,
    uint16,
    uint32,
    uint64,
)
from npuscope.language.elementwise import (
    abs,
    add,
    adds,
    axpy,
    bitwise_and,
    bitwise_not,
    bitwise_or,
    bitwise_xor,
    cast,
    compare,
    compare_scalar,
    copy,
    create_vec_index,
    div,
    duplicate,
    exp,
    fused_mul_add,
    leaky_relu,
    ln,
    max,
    maxs,
    min,
    mins,
    mul,
    mul_add_dst,
    muls,
    neg,
    reciprocal,
    relu,
    rsqrt,
    select,
    shift_left,
    shift_right,
    sqrt,
    sub,
)
from npuscope.language.enums import (
    CacheLine,
    CacheMode,
    CacheRwMode,
    DcciDst,
    GatherMaskMode,
    HardEvent,
    MaskMode,
    PaddingMode,
    PipeID,
    TPosition,
    TransposeType,
)
from npuscope.language.modes import (
    MASK_PLACEHOLDER,
    reset_mask,
    set_deq_scale,
    set_mask_count,
    set_mask_norm,
    set_saturation_flag,
    set_vector_mask,
)
from npuscope.language.params import (
    BinaryRepeatParams,
    BrcbRepeatParams,
    CopyRepeatParams,
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    GatherMaskParams,
    TransDataTo5HDParams,
    TransposeParamsExt,
    UnaryRepeatParams,
)
from npuscope.language.queues import TBuf, TPipe, TQue, TQueBind, get_tpipe_ptr
from npuscope.language.scalars import (
    Array,
    array,
    ascend_is_aic,
    ascend_is_aiv,
    bit_cast,
    get_block_idx,
    get_block_num,
    get_data_block_size_in_bytes,
    get_sub_block_idx,
    get_sub_block_num,
    get_task_ratio,
    number,
    range,
    scalar_cast,
    static_range,
    trap,
)
from npuscope.language.structs import Field, Struct, StructField
from npuscope.language.sync import pipe_barrier, set_flag, wait_flag
from npuscope.language.tensors import (
    BaseTensor,
    GlobalAddress,
    GlobalTensor,
    LocalTensor,
    LocalTensorAuto,
    ShapeInfo,
)
from npuscope.machine.isa import CompareMode as CMPMODE
from npuscope.machine.isa import ReduceOrder, RoundMode
from npuscope.machine.isa import SelectMode as SelMode
