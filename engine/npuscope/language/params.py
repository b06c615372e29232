"""The parameter structs of copies and vector calls. Values wrap to each field's width, as on the device."""

from collections.abc import Sequence
from dataclasses import dataclass

from npuscope.language.datatypes import DataType
from npuscope.language.enums import TransposeType


@dataclass
class DataCopyParams:
    """`block_count` bursts of `block_len`, with gaps between them.

    `data_copy` counts 32-byte blocks. `data_copy_pad` counts bytes, except for the gap in UB.
    """

    block_count: int = 1
    block_len: int = 0
    src_stride: int = 0
    dst_stride: int = 0


@dataclass
class DataCopyExtParams:
    """Bursts for `data_copy_pad`, with 32-bit fields: bytes, except for the gap in UB, which is in blocks."""

    block_count: int = 1
    block_len: int = 0
    src_stride: int = 0
    dst_stride: int = 0
    rsv: int = 0


@dataclass
class DataCopyPadParams:
    """Elements of padding either side of each burst. `padding_value` is raw bits."""

    is_pad: bool = False
    left_padding: int = 0
    right_padding: int = 0
    padding_value: int = 0


@dataclass
class DataCopyPadExtParams:
    """Elements of padding either side of each burst. `padding_value` is a number of `dtype`."""

    dtype: DataType
    is_pad: bool = False
    left_padding: int = 0
    right_padding: int = 0
    padding_value: float = 0


@dataclass
class SliceInfo:
    """One axis of a slice, innermost first. `stride` is a gap in elements; `burst_len` is in blocks."""

    start_index: int = 0
    end_index: int = 31
    stride: int = 0
    burst_len: int = 32
    shape_value: int = 0


@dataclass
class UnaryRepeatParams:
    """Distances, in 32-byte blocks, from one block of a repeat to the next, and from repeat to repeat."""

    dst_blk_stride: int = 1
    src_blk_stride: int = 1
    dst_rep_stride: int = 8
    src_rep_stride: int = 8


@dataclass
class BinaryRepeatParams:
    """Distances, in 32-byte blocks, from one block of a repeat to the next, and from repeat to repeat."""

    dst_blk_stride: int = 1
    src0_blk_stride: int = 1
    src1_blk_stride: int = 1
    dst_rep_stride: int = 8
    src0_rep_stride: int = 8
    src1_rep_stride: int = 8


@dataclass
class CopyRepeatParams:
    """Block strides, then repeat strides, in blocks."""

    dst_stride: int = 0
    src_stride: int = 0
    dst_repeat_size: int = 0
    src_repeat_size: int = 0


@dataclass
class BrcbRepeatParams:
    dst_blk_stride: int = 1
    dst_rep_stride: int = 8


@dataclass
class GatherRepeatParams:
    dst_blk_stride: int = 1
    dst_rep_stride: int = 8


@dataclass
class VdeqInfo:
    """What `cast_deq` does to each of the 16 elements of a block."""

    scale: Sequence[float]
    offset: Sequence[int]
    sign_mode: Sequence[bool]


@dataclass
class GatherMaskParams:
    """The defaults are pyasc's; those of Ascend C are (1, 0, 8, 8)."""

    src0_block_stride: int = 1
    repeat_times: int = 1
    src0_repeat_stride: int = 0
    src1_repeat_stride: int = 0


@dataclass
class TransDataTo5HDParams:
    """The two `high_half` switches matter only to 8-bit data, which is not supported."""

    dst_high_half: bool = False
    src_high_half: bool = False
    repeat_times: int = 1
    dst_rep_stride: int = 0
    src_rep_stride: int = 0


@dataclass
class TransposeParamsExt:
    n_size: int = 0
    c_size: int = 0
    h_size: int = 0
    w_size: int = 0
    transpose_type: TransposeType = TransposeType.TRANSPOSE_ND2ND_B16
