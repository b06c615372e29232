"""The helpers of PyPTO's `tileop_common.h`, defects included. See `docs/kernel-language.md`.

They are plain functions: Python calls them, and the compiler inlines them into kernels. Those that issue
instructions (`set_*` and `wait_*`) have a meaning only in a kernel, and `cast` only in Python.
"""

# ruff: noqa: F401
from npuscope.tileop.constants import (
    BF16_FP32_MAN_LEN,
    BLOCK_NELEM_B16,
    BLOCK_NELEM_B32,
    BLOCK_NUM_ONE_REPEAT,
    BLOCK_SIZE,
    DUP_REPEAT_STRIDE_MAX,
    EPSILON,
    MASK_LEN,
    NBLOCK_PER_MASK_B16,
    REPEAT_BYTE,
    REPEAT_MAX,
    REPEAT_STRIDE_MAX,
    BroadcastOperand,
    CastMode,
    CopyInMode,
    CopyMode,
    CopyOutMode,
    DualDstMode,
    PaddingMode,
    ReLuType,
    TransMode,
)
from npuscope.tileop.helpers import (
    bf16_to_fp32,
    calc_linear_offset,
    continuous_mask,
    fp32_to_bf16_r,
    is_integer,
    round_mode,
    set_atomic_addition,
    set_continuous_mask,
    wait_pre_task,
    wait_task_fin,
)
from npuscope.tileop.rounding import cast
