"""The parameter structs of the Cube's calls. A fractal is 512 bytes: 16 rows of one 32-byte block each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from npuscope.language.enums import CO2Layout, QuantModes


@dataclass
class Nd2NzParams:
    """`nd_num` row-major matrices of `n_value` rows and `d_value` columns, which are cut into fractals.

    `src_d_value` is the elements from row to row in GM. In L1, `dst_nz_n_stride` is the blocks from row to
    row, and `dst_nz_c0_stride` those from one column of fractals to the next. The other two are in elements.
    """

    nd_num: int
    n_value: int
    d_value: int
    src_nd_matrix_stride: int
    src_d_value: int
    dst_nz_c0_stride: int
    dst_nz_n_stride: int
    dst_nz_matrix_stride: int


@dataclass
class InitConstValueParams:
    """Runs of `block_num`, with gaps between them: blocks in L1, and fractals in L0A and L0B."""

    repeat_times: int = 0
    block_num: int = 0
    dst_gap: int = 0
    init_value: float = 0


@dataclass
class LoadData2DParams:
    """One fractal a repeat. The start, the stride and the gap count fractals."""

    start_index: int = 0
    repeat_times: int = 1
    src_stride: int = 0
    sid: int = 0
    dst_gap: int = 0
    if_transpose: bool = False
    addr_mode: int = 0


@dataclass
class LoadData2DParamsV2:
    """For the 950: a rectangle of fractals. The strides go from one column of fractals to the next."""

    m_start_position: int = 0
    k_start_position: int = 0
    m_step: int = 0
    k_step: int = 0
    src_stride: int = 0
    dst_stride: int = 0
    if_transpose: bool = False
    sid: int = 0


@dataclass
class LoadData3DParamsV2:
    """A filter slides over a feature map: each of its places gives a row, and the extensions pick a part.

    With a 1 × 1 filter, a matrix in NZ is a map that is `l1_w` rows wide and has a channel for each column.
    `pad_list` is left, right, top and bottom.
    """

    pad_list: Sequence[int] = (0, 0, 0, 0)
    l1_h: int = 1
    l1_w: int = 1
    channel_size: int = 1
    k_extension: int = 1
    m_extension: int = 1
    k_start_pt: int = 0
    m_start_pt: int = 0
    stride_w: int = 1
    stride_h: int = 1
    filter_w: int = 1
    filter_h: int = 1
    dilation_filter_w: int = 1
    dilation_filter_h: int = 1
    en_transpose: bool = False
    pad_value: float = 0
    filter_size_w: bool = False
    filter_size_h: bool = False
    f_matrix_ctrl: bool = False


@dataclass
class LoadData3DParamsV2Pro:
    """The same, for the feature map that is already set. The two words hold fields of 16 and of 8 bits."""

    channel_size: int = 0
    en_transpose: bool = False
    en_small_k: bool = False
    filter_size_w: bool = False
    filter_size_h: bool = False
    f_matrix_ctrl: bool = False
    ext_config: int = 0
    filter_config: int = 0x010101010101


@dataclass
class LoadDataRepeatParam:
    """How often a 3D load repeats: down the rows with `repeat_mode` 0, and along them with 1."""

    repeat_time: int = 1
    repeat_stride: int = 0
    repeat_mode: int = 0


@dataclass
class LoadData2dTransposeParams:
    """One square a repeat. The start and the stride count squares, and the gaps fractals."""

    start_index: int = 0
    repeat_times: int = 1
    src_stride: int = 0
    dst_gap: int = 0
    dst_frac_gap: int = 0
    addr_mode: int = 0


@dataclass
class LoadData2dTransposeParamsV2:
    """For the 950, with everything in fractals."""

    start_index: int = 0
    repeat_times: int = 0
    src_stride: int = 0
    dst_gap: int = 0
    dst_frac_gap: int = 0
    src_frac_gap: int = 0
    addr_mode: int = 0


@dataclass
class MmadParams:
    """The sum starts from zero with `cmatrix_init_val`, and otherwise from the bias or from what C holds.

    `is_bias` is the older way to keep C. Neither chip reads the four fields that follow it.
    """

    m: int = 0
    n: int = 0
    k: int = 0
    is_bias: bool = False
    fm_offset: int = 0
    en_ssparse: bool = False
    en_winograd_a: bool = False
    en_winograd_b: bool = False
    unit_flag: int = 0
    cmatrix_source: bool = False
    cmatrix_init_val: bool = True


@dataclass
class FixpipeConfig:
    layout: CO2Layout

    @staticmethod
    def cfg_nz() -> FixpipeConfig:
        return FixpipeConfig(CO2Layout.NZ)

    @staticmethod
    def cfg_row_major() -> FixpipeConfig:
        return FixpipeConfig(CO2Layout.ROW_MAJOR)


@dataclass
class FixpipeParamsV220:
    """`src_stride` is the rows of the matrix in L0C, a multiple of 16.

    `dst_stride` is the elements from row to row. For NZ it goes from one column of fractals to the next: in
    blocks on the 910B, and in elements on the 950.
    """

    n_size: int
    m_size: int
    src_stride: int
    dst_stride: int
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: int = 0
    nd_num: int = 1
    src_nd_stride: int = 0
    dst_nd_stride: int = 0
    relu_en: bool = False
    unit_flag: int = 0
    is_channel_split: bool = False


@dataclass
class DataCopyCO12DstParams:
    """A Fixpipe that takes its scale and its number of matrices from the registers, as they were last set."""

    n_size: int
    m_size: int
    dst_stride: int
    src_stride: int
    quant_pre: QuantModes = QuantModes.NoQuant
    relu_pre: int = 0
    channel_split: bool = False
    nz2nd_en: bool = False
