"""The Cube core's calls. A matrix goes from GM to L1, to L0A or L0B, and as a product from L0C out again."""

from collections.abc import Sequence
from typing import Any, overload

from npuscope.language.cube_params import (
    FixpipeConfig,
    FixpipeParamsV220,
    InitConstValueParams,
    LoadData2DParams,
    LoadData2DParamsV2,
    LoadData2dTransposeParams,
    LoadData2dTransposeParamsV2,
    LoadData3DParamsV2,
    LoadData3DParamsV2Pro,
    LoadDataRepeatParam,
    MmadParams,
)
from npuscope.language.enums import FmatrixMode
from npuscope.language.intrinsic import kernel_only
from npuscope.language.tensors import BaseTensor, LocalTensor


def init_const_value(dst: LocalTensor, init_const_value_params: InitConstValueParams) -> None:
    """Fill a part of L1, L0A or L0B."""
    kernel_only()


@overload
def load_data(dst: LocalTensor, src: BaseTensor, params: LoadData2DParams | LoadData2DParamsV2) -> None: ...
@overload
def load_data(
    dst: LocalTensor, src: LocalTensor, params: LoadData3DParamsV2 | LoadData3DParamsV2Pro
) -> None: ...
def load_data(*arguments: Any, **keywords: Any) -> None:
    """Move fractals towards the Cube. The 3D forms lay them out as the chip's L0A or L0B needs them."""
    kernel_only()


def load_data_with_transpose(
    dst: LocalTensor, src: LocalTensor, params: LoadData2dTransposeParams | LoadData2dTransposeParamsV2
) -> None:
    """Transpose squares on their way from L1. One of 8-bit or 32-bit elements takes two fractals."""
    kernel_only()


def load_data_with_sparse(
    dst: LocalTensor, src: LocalTensor, idx: LocalTensor, load_data_params: LoadData2DParams
) -> None:
    """On the 910B: int8 weights, of which two in every four are kept, and the places of those two."""
    kernel_only()


@overload
def mmad(dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, params: MmadParams) -> None: ...
@overload
def mmad(
    dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, bias: LocalTensor, params: MmadParams
) -> None: ...
def mmad(*arguments: Any, **keywords: Any) -> None:
    """Multiply `fm` in L0A by `filter` in L0B, into L0C. A bias needs `cmatrix_init_val=False`."""
    kernel_only()


def mmad_with_sparse(dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, mmad_params: MmadParams) -> None:
    """`mmad` of weights from `load_data_with_sparse`."""
    kernel_only()


@overload
def fixpipe(
    dst: BaseTensor, src: LocalTensor, params: FixpipeParamsV220, config: FixpipeConfig | None = None
) -> None: ...
@overload
def fixpipe(
    dst: BaseTensor,
    src: LocalTensor,
    cbuf_workspace: LocalTensor,
    params: FixpipeParamsV220,
    config: FixpipeConfig | None = None,
) -> None: ...
def fixpipe(*arguments: Any, **keywords: Any) -> None:
    """Convert a result in L0C and store it, by default as rows. `cbuf_workspace` has each column's scale."""
    kernel_only()


def set_fmatrix(l1_h: int, l1_w: int, pad_list: Sequence[int], fmatrix_mode: FmatrixMode) -> None:
    """The feature map that LoadData3DParamsV2Pro reads; the right one is for `f_matrix_ctrl`."""
    kernel_only()


def set_load_data_boundary(boundary: int) -> None:
    """On the 910B: the byte of L1 at which a 3D load goes on from the start. Zero is none."""
    kernel_only()


def set_load_data_padding_value(pad_value: float) -> None:
    """The padding of LoadData3DParamsV2Pro. `number(value, dtype)` says its type."""
    kernel_only()


def set_load_data_repeat(param: LoadDataRepeatParam) -> None:
    """For later 3D loads. On the 950 they move nothing until this has been called."""
    kernel_only()


def set_fix_pipe_pre_quant_flag(config: int) -> None:
    """The scale of a `data_copy` from L0C, as the bits of `deq_scalar`."""
    kernel_only()


def set_fixpipe_nz2nd_flag(nd_num: int, src_nd_stride: int, dst_nd_stride: int) -> None:
    """The matrices of a `data_copy` from L0C with `nz2nd_en`."""
    kernel_only()


def set_fix_pipe_config(pre: LocalTensor) -> None:
    """The scale of each column of a `data_copy` from L0C, at C2PIPE2GM."""
    kernel_only()


def set_hf32_mode(hf32_mode: bool) -> None:
    """Make `mmad` round float32 operands to fewer bits, and so run faster."""
    kernel_only()


def set_hf32_trans_mode(trans_mode: bool) -> None:
    """Make that rounding take ties towards zero, and not to even."""
    kernel_only()


def set_mm_layout_transform(mm_layout_mode: bool) -> None:
    """The order in which `mmad` works through its result, which changes no value."""
    kernel_only()
